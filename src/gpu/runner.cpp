#include "gpu/runner.hpp"

#include <fmt/format.h>

#include "core/base/lists.hpp"
#include "system/encoding.hpp"

namespace cudafit::gpu {
namespace {

void take_abnormal_end(Check& check, const ChildEnd& end) {
    check.call = end.last_call;
    check.output = to_utf8(end.output);
    const Argument call{"call", end.last_call.empty() ? check.name : end.last_call};
    // A signal as the shell's status, or Windows' exception code.
    const auto code = static_cast<unsigned>(end.status);
    const Argument status{"status", code < 256 ? std::to_string(code) : fmt::format("0x{:08X}", code)};
    if (end.how == ChildEnd::How::hung) {
        check.end = Check::End::hung;
        check.detail = {"gpu.hung", {call}};
    } else {
        const bool crashed = end.how == ChildEnd::How::crashed;
        check.end = crashed ? Check::End::crashed : Check::End::failed;
        check.detail = {crashed ? "gpu.crashed" : "gpu.quit", {call, status}};
    }
}

std::vector<Check> follow_checks(std::vector<Check> plan, Child& child, const OnProgress& on_progress,
                                 const std::function<ChildEnd()>& run) {
    using Clock = std::chrono::steady_clock;
    if (plan.empty()) return plan;
    auto next = plan.begin();
    auto began = Clock::now();
    const auto conclude = [&] {
        const auto now = Clock::now();
        next->milliseconds = std::chrono::duration_cast<std::chrono::milliseconds>(now - began).count();
        began = now;
        ++next;
    };
    child.on_record = [&](const Record& record) {
        if (next == plan.end()) return;
        if (record.kind == "progress") on_progress({*next, record.number("percent"), record.number("temperature_c")});
        if (record.kind != "outcome") return;
        next->take_outcome(record);
        conclude();
    };
    const ChildEnd end = run();
    if (end.how != ChildEnd::How::done && next != plan.end()) {
        take_abnormal_end(*next, end);
        conclude();
    }
    // Libraries often say why they failed on standard error.
    if (next != plan.begin() && next[-1].end == Check::End::failed && next[-1].output.empty())
        next[-1].output = to_utf8(end.output);
    for (; next != plan.end(); ++next) next->detail = Message{"gpu.after-failure"};
    return plan;
}

}  // namespace

std::vector<Check> plan_for(int ordinal, const std::vector<std::string>& names) {
    return mapped(names, [&](const std::string& name) { return Check{.name = name, .gpu = ordinal}; });
}

std::vector<Check> peer_plan(const std::string& name, const std::vector<int>& ordinals) {
    std::vector<Check> plan;
    for (const int from : ordinals) {
        for (const int to : ordinals) {
            if (from != to) plan.push_back({.name = name, .gpu = from, .peer = to});
        }
    }
    return plan;
}

std::vector<Check> run_checks(std::vector<Check> plan, Record settings, Child child, const OnProgress& on_progress) {
    settings.kind = "checks";
    settings.set("plan", plan_text(plan));
    return follow_checks(std::move(plan), child, on_progress, [&] { return run_job(settings, child); });
}

Check run_program_check(Check check, const std::vector<std::string>& command, Child child,
                        const OnProgress& on_progress) {
    on_progress({check});
    return follow_checks({std::move(check)}, child, on_progress, [&] { return run_reporting(command, child); }).front();
}

}  // namespace cudafit::gpu

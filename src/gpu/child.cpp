#include "gpu/child.hpp"

#include <algorithm>
#include <array>

#include "core/base/strings.hpp"

namespace cudafit::gpu {
namespace {

constexpr std::size_t longest_kept = std::size_t{1} << 20;

// Sorts a child's output into records and other text.
void take_line(std::string_view line, const Child& child, ChildEnd& end) {
    const auto record = Record::from_line(line);
    if (!record) {
        end.output.append(line).append("\n");
        if (end.output.size() > 2 * longest_kept) end.output.erase(0, longest_kept);
    } else if (record->kind == "call") {
        end.calls[record->small_number("gpu").value_or(-1)] = end.last_call = record->text("name");
    } else if (record->kind == "done") {
        end.how = ChildEnd::How::done;
    } else if (child.on_record) {
        child.on_record(*record);
    }
}

}  // namespace

std::chrono::milliseconds call_limit() {
    const auto seconds = parse_integer(trim(value_of(current_variables(), "CUDAFIT_GPU_TIMEOUT").value_or("")));
    return std::chrono::seconds(std::clamp<std::int64_t>(seconds.value_or(15), 1, 86400));
}

ChildEnd run_reporting(const std::vector<std::string>& command, const Child& child) {
    ChildEnd end;
    std::array<std::string, 2> unfinished_lines;
    const auto read = [&](Stream stream, std::string_view piece) {
        std::string& pending = unfinished_lines.at(static_cast<std::size_t>(stream));
        pending += piece;
        const std::size_t whole = pending.size() > longest_kept ? pending.size() : pending.rfind('\n') + 1;
        for (const auto line : split_lines(std::string_view(pending).substr(0, whole))) take_line(line, child, end);
        pending.erase(0, whole);
        return child.await_exit || end.how != ChildEnd::How::done;
    };
    const auto outcome = run_captured(
        {.command = command, .variables = child.variables, .silence_limit = child.silence_limit, .on_output = read});
    for (const auto& pending : unfinished_lines) end.output += pending;
    if (!outcome || end.how == ChildEnd::How::done) return end;
    end.status = outcome->status;
    if (outcome->end == Outcome::End::timed_out) end.how = ChildEnd::How::hung;
    if (outcome->end == Outcome::End::crashed) end.how = ChildEnd::How::crashed;
    return end;
}

ChildEnd run_job(const Record& job, const Child& child) {
    // A program that links this code but lacks the hidden command would otherwise start itself without end.
    const std::string inside_worker = "CUDAFIT_GPU_WORKER";
    if (current_variables().contains(inside_worker)) return {};
    Child worker = child;
    worker.variables[inside_worker] = "1";
    // Jobs use one stream, and a context with one work queue instead of eight is created in half the time.
    worker.variables["CUDA_DEVICE_MAX_CONNECTIONS"] = "1";
    auto command = job.words();
    command.insert(command.begin(), {own_executable(), std::string(worker_command)});
    ChildEnd end = run_reporting(command, worker);
    // Our own code always finishes, so a library ended the process.
    if (end.how == ChildEnd::How::quit && !end.last_call.empty()) end.how = ChildEnd::How::crashed;
    return end;
}

}  // namespace cudafit::gpu

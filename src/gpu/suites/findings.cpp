#include "gpu/suites/findings.hpp"

#include <cmath>

#include "core/base/lists.hpp"
#include "core/base/strings.hpp"
#include "core/model/driver_errors.hpp"

namespace cudafit::gpu {
namespace {

Fix advice(const std::string& key) { return {.summary = Message{key}}; }

struct Cause {
    FindingId id{};
    std::string message;
    Fix fix;
};

Cause cause_of_failed_call(const Check& check) {
    if (check.error == driver_error::out_of_memory)
        return {FindingId::out_of_memory, "gpu.found-out-of-memory", advice("gpu.fix-free-memory")};
    if (check.error == driver_error::device_unavailable)
        return {FindingId::gpu_busy, "gpu.found-unavailable", advice("gpu.fix-unavailable")};
    if (check.error == driver_error::jit_compiler_not_found)
        return {FindingId::library_missing, "gpu.found-no-compiler", advice("gpu.fix-reinstall")};
    if (check.error == driver_error::jit_compilation_disabled) {
        return {
            FindingId::ptx_compilation_disabled,
            "gpu.found-compilation-disabled",
            {.scope = Fix::Scope::variable,
             .actions = {ChangeVariable::unset("CUDA_DISABLE_PTX_JIT"), ChangeVariable::unset("CUDA_DISABLE_JIT")}}};
    }
    return {FindingId::gpu_test_failed, "gpu.found-failed", advice("gpu.fix-restart")};
}

Cause cause_of(const Check& check) {
    const bool own = check.tests_gpu();
    const Fix run_check{.summary = Message{"gpu.fix-check"}, .actions = {Manual::run({"cudafit", "check"})}};
    const Fix for_fault = own ? advice("gpu.fix-restart") : run_check;
    const Fix for_error = own ? advice(check.peer ? "gpu.fix-peer" : "gpu.fix-hardware") : run_check;
    switch (check.end) {
        case Check::End::wrong_result: return {FindingId::gpu_wrong_result, "gpu.found-wrong", for_error};
        case Check::End::nan: return {FindingId::gpu_nan_result, "gpu.found-nan", for_error};
        case Check::End::hung:
            return {own ? FindingId::driver_hung : FindingId::program_hung, "gpu.found-hang", for_fault};
        case Check::End::crashed:
            return {own ? FindingId::driver_crashed : FindingId::program_crashed, "gpu.found-crash", for_fault};
        case Check::End::overheated:
            return {FindingId::gpu_overheating, "gpu.found-overheating", advice("gpu.fix-cooling")};
        default: break;
    }
    if (own) return cause_of_failed_call(check);
    const auto program = check.names_package ? FindingId::framework_test_failed : FindingId::nvcc_test_failed;
    return {check.tests_library() ? FindingId::library_test_failed : program, "gpu.found-failed", for_fault};
}

// A traceback ends with its point; a compiler starts with it.
std::string telling_line(const Check& check) {
    auto lines = split_lines(check.output);
    std::erase_if(lines, [](std::string_view line) { return trim(line).empty() || line.starts_with(' '); });
    if (check.name != "nvcc") std::ranges::reverse(lines);
    if (lines.empty()) return "";
    const auto* error = find_first(lines, [](std::string_view line) { return contains(lower(line), "error"); });
    constexpr std::size_t longest = 400;
    return std::string((error == nullptr ? lines.front() : *error).substr(0, longest));
}

Finding warning_about(const Card& card, FindingId id, const std::string& key, Fix fix) {
    return {.id = id,
            .severity = Severity::warning,
            .layer = Layer::gpu,
            .subject = card.gpu.name,
            .message = {key, {{"gpu", title_of(card)}}},
            .fixes = {std::move(fix)}};
}

void add_found(Finding& finding, Message text) { finding.evidence.push_back(Evidence::found(std::move(text))); }

Message link_text(Reading generation, Reading width) {
    return {"gpu.link", {{"generation", generation.value_or(0)}, {"width", width.value_or(0)}}};
}

// Many cards and laptops have 8 lanes while NVML gives 16 as possible, so half the rate is only worth a note.
std::optional<Finding> link_finding(const Check& copy, const Card& card) {
    const Readings& link = copy.readings;
    if (!peak_for(copy, card) || !link.max_link_generation || !link.max_link_width) return std::nullopt;
    const auto lost_generations = std::clamp<std::int64_t>(*link.max_link_generation - *link.link_generation, 0, 8);
    const auto loss = *link.max_link_width / *link.link_width << lost_generations;
    if (loss < 2) return std::nullopt;
    Finding finding = warning_about(card, FindingId::pcie_link_narrow, "gpu.found-narrow-link", advice("gpu.fix-link"));
    const Message possible = link_text(link.max_link_generation, link.max_link_width);
    add_found(finding, {"gpu.link-under-load",
                        {{"link", link_text(link.link_generation, link.link_width)}, {"possible", possible}}});
    finding.evidence.push_back(Evidence::note(Message{"gpu.link-remark"}));
    if (loss > 2) return finding;
    finding.severity = Severity::note;
    finding.fixes.clear();
    return finding;
}

// Before the measurements began. A desktop alone stays below this.
bool is_busy(const Card& card) { return card.readings.load_percent >= 40; }

Finding sharing_finding(const Card& card) {
    Finding finding = warning_about(card, FindingId::gpu_busy, "gpu.found-busy", advice("gpu.fix-busy"));
    add_found(finding, {"gpu.load-before", {{"percent", *card.readings.load_percent}}});
    auto processes = card.readings.processes.value_or(std::vector<GpuProcess>{});
    std::ranges::stable_sort(processes, std::greater<>{}, &GpuProcess::memory_bytes);
    processes.resize(std::min<std::size_t>(processes.size(), 3));
    for (const auto& user : processes) add_found(finding, {"gpu.process", {{"pid", user.pid}, {"name", user.name}}});
    return finding;
}

Finding clock_finding(const Readings& now, const Card& card) {
    const Fix fix = advice(now.throttled_by(Throttle::thermal) ? "gpu.fix-cooling" : "gpu.fix-power");
    Finding finding = warning_about(card, FindingId::gpu_throttled, "gpu.found-throttled", fix);
    std::vector<Message> reasons;
    for (const auto& reason : now.throttle_reasons()) reasons.emplace_back("gpu.throttle-" + reason);
    add_found(finding, {"gpu.throttled-by", {{"reasons", reasons}}});
    if (now.clock_mhz && now.max_clock_mhz)
        add_found(finding, {"gpu.clock-under-load", {{"clock", *now.clock_mhz}, {"most", *now.max_clock_mhz}}});
    if (now.temperature_c) add_found(finding, {"gpu.celsius", {{"degrees", *now.temperature_c}}});
    return finding;
}

// Under half of what a healthy card reaches. Kepler and Fermi need hand-written machine code to pass half their peak.
double least_share(const std::string& name, const Card& card) {
    if (name != "fp32") return 0.4;
    const double least = card.gpu.capability >= Capability{5, 0} ? 0.35 : 0.15;
    // A busy neighbour takes half of the time, which leaves a fast card just above that.
    return is_busy(card) ? 1.5 * least : least;
}

// The likeliest reason for a low rate that the readings show.
Finding slowness_finding(const Check& slow, const Card& card) {
    if (is_busy(card)) return sharing_finding(card);
    if (auto throttled = throttling_finding(slow, card)) return *throttled;
    if (slow.readings.throttled_by(Throttle::power_cap) || slow.readings.throttled_by(Throttle::clock_setting))
        return clock_finding(slow.readings, card);
    const Fix fix = advice(slow.name == "fp32" || slow.name == "device-local" ? "gpu.fix-slow" : "gpu.fix-slow-copy");
    return warning_about(card, FindingId::gpu_slow, "gpu.found-slow", fix);
}

}  // namespace

Message title_of(const Check& check) {
    if (check.peer) return {"gpu.check-peer-to", {{"peer", *check.peer}}};
    if (check.names_package || check.name == "nvcc") return Message::verbatim(check.name);
    return Message{"gpu.check-" + check.name};
}

Message title_of(const Card& card) {
    if (!card.ordinal) return Message::verbatim(card.gpu.name);
    return {"gpu.numbered", {{"ordinal", *card.ordinal}, {"name", card.gpu.name}}};
}

Finding failure_finding(const Check& check, const Card& card) {
    const Cause cause = cause_of(check);
    Finding finding{.id = cause.id,
                    .layer = check.tests_gpu() ? Layer::gpu : Layer::program,
                    .subject = check.tests_gpu() ? card.gpu.name : check.name,
                    .message = {cause.message, {{"gpu", title_of(card)}, {"check", title_of(check)}}},
                    .evidence = {Evidence::found(check.detail)},
                    .fixes = {cause.fix}};
    const std::string line = telling_line(check);
    if (!line.empty() && line != check.detail.argument("reason")) add_found(finding, Message::verbatim(line));
    return finding;
}

std::optional<Finding> ecc_finding(const Card& card) {
    const auto count = card.readings.ecc_uncorrected_errors.value_or(0);
    if (count == 0) return std::nullopt;
    const Fix fix{.summary = Message{"gpu.fix-ecc"}, .actions = {Manual::run({"cudafit", "test", "--memory", "all"})}};
    Finding finding = warning_about(card, FindingId::gpu_memory_errors, "gpu.found-ecc", fix);
    finding.evidence = {Evidence::found({"gpu.ecc-count", {{"count", count}}}, "NVML")};
    return finding;
}

// Running at the power limit is how every card behaves under full load, and is not counted.
std::optional<Finding> throttling_finding(const Check& check, const Card& card) {
    for (const Throttle reason : {Throttle::thermal, Throttle::slowdown, Throttle::power_brake}) {
        if (check.readings.throttled_by(reason)) return clock_finding(check.readings, card);
    }
    return std::nullopt;
}

std::vector<Finding> speed_findings(const BenchResults& results, const Card& card) {
    std::vector<Finding> findings;
    for (const char* name : {"fp32", "device-local", "host-to-device", "device-to-host"}) {
        const Check* check = results.find(*card.ordinal, name);
        const auto share = check != nullptr ? share_of_peak(*check, card) : std::nullopt;
        if (!share || *share >= least_share(name, card)) continue;
        if (findings.empty()) findings.push_back(slowness_finding(*check, card));
        const auto percent = std::lround(*share * 100);
        add_found(findings.front(), {"gpu.share-of-peak", {{"check", title_of(*check)}, {"percent", percent}}});
    }
    if (const Check* copy = results.find(*card.ordinal, "host-to-device")) {
        if (auto narrow = link_finding(*copy, card)) findings.push_back(*narrow);
    }
    return findings;
}

}  // namespace cudafit::gpu

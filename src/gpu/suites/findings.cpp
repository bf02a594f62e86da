#include "gpu/suites/findings.hpp"

#include <array>
#include <cmath>

#include "core/base/strings.hpp"
#include "core/model/driver_errors.hpp"

namespace cudafit::gpu {
namespace {

constexpr std::array own_checks{"context",
                                "compilation",
                                "copies",
                                "memory",
                                "arithmetic",
                                "matrix-product",
                                "peer-copy",
                                "stress",
                                "host-to-device",
                                "device-to-host",
                                "host-to-device-pageable",
                                "device-to-host-pageable",
                                "device-local",
                                "peer",
                                "launch-latency",
                                "fp32",
                                "fp32-baseline",
                                "fp64"};

bool is_library_check(const Check& check) { return check.name.starts_with("cublas") || check.name == "cudnn"; }

Fix advice(const std::string& key) { return {.summary = Message{key}}; }
Fix run_cudafit_check() {
    return {.summary = Message{"gpu.fix-check"}, .actions = {Manual::run({"cudafit", "check"})}};
}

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
    const bool own = is_among(check.name, own_checks);
    const Fix for_fault = own ? advice("gpu.fix-restart") : run_cudafit_check();
    const Fix for_error = own ? advice(check.peer ? "gpu.fix-peer" : "gpu.fix-hardware") : run_cudafit_check();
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
    if (is_library_check(check)) return {FindingId::library_test_failed, "gpu.found-failed", for_fault};
    return {check.name == "nvcc" ? FindingId::nvcc_test_failed : FindingId::framework_test_failed, "gpu.found-failed",
            for_fault};
}

// A traceback ends with its point; a compiler starts with it.
std::string telling_line(const Check& check) {
    auto lines = split_lines(check.output);
    std::erase_if(lines, [](std::string_view line) { return trim(line).empty() || line.starts_with(' '); });
    if (check.name != "nvcc") std::ranges::reverse(lines);
    const auto error =
        std::ranges::find_if(lines, [](std::string_view line) { return contains(lower(line), "error"); });
    if (lines.empty()) return "";
    constexpr std::size_t longest = 400;
    return std::string((error == lines.end() ? lines.front() : *error).substr(0, longest));
}

Finding about(const Card& card, FindingId id, Severity severity, const std::string& key) {
    return {.id = id,
            .severity = severity,
            .layer = Layer::gpu,
            .subject = card.gpu.name,
            .message = {key, {{"gpu", title_of(card)}}}};
}

Evidence share_evidence(const Check& check, double share) {
    return Evidence::found({"gpu.share-of-peak", {{"check", title_of(check)}, {"percent", std::lround(share * 100)}}});
}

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
    Finding finding = about(card, FindingId::pcie_link_narrow, loss > 2 ? Severity::warning : Severity::note,
                            "gpu.found-narrow-link");
    finding.evidence = {Evidence::found({"gpu.link-under-load",
                                         {{"link", link_text(link.link_generation, link.link_width)},
                                          {"possible", link_text(link.max_link_generation, link.max_link_width)}}}),
                        Evidence::note(Message{"gpu.link-remark"})};
    if (loss > 2) finding.fixes = {advice("gpu.fix-link")};
    return finding;
}

// Before the measurements began. A desktop alone stays below this.
bool is_busy(const Card& card) { return card.readings.load_percent >= 40; }

std::optional<Finding> sharing_finding(const Card& card) {
    if (!is_busy(card)) return std::nullopt;
    Finding finding = about(card, FindingId::gpu_busy, Severity::warning, "gpu.found-busy");
    finding.evidence = {Evidence::found({"gpu.load-before", {{"percent", *card.readings.load_percent}}})};
    auto processes = card.readings.processes.value_or(std::vector<GpuProcess>{});
    std::ranges::stable_sort(processes, std::greater<>{}, &GpuProcess::memory_bytes);
    processes.resize(std::min<std::size_t>(processes.size(), 3));
    for (const GpuProcess& process : processes) {
        finding.evidence.push_back(Evidence::found({"gpu.process", {{"pid", process.pid}, {"name", process.name}}}));
    }
    finding.fixes = {advice("gpu.fix-busy")};
    return finding;
}

Finding clock_finding(const Check& check, const Card& card) {
    const Readings& readings = check.readings;
    Finding finding = about(card, FindingId::gpu_throttled, Severity::warning, "gpu.found-throttled");
    std::vector<Message> reasons;
    for (const auto& reason : readings.throttle_reasons()) reasons.emplace_back("gpu.throttle-" + reason);
    finding.evidence = {Evidence::found({"gpu.throttled-by", {{"reasons", reasons}}})};
    if (readings.clock_mhz && readings.max_clock_mhz) {
        finding.evidence.push_back(Evidence::found(
            {"gpu.clock-under-load", {{"clock", *readings.clock_mhz}, {"most", *readings.max_clock_mhz}}}));
    }
    if (readings.temperature_c)
        finding.evidence.push_back(Evidence::found({"gpu.celsius", {{"degrees", *readings.temperature_c}}}));
    finding.fixes = {advice(readings.throttled_by("thermal") ? "gpu.fix-cooling" : "gpu.fix-power")};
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
    if (auto shared = sharing_finding(card)) return *shared;
    const Readings& readings = slow.readings;
    const bool held_down = readings.throttled_by("power-cap") || readings.throttled_by("clock-setting");
    if (auto throttled = throttling_finding(slow, card)) return *throttled;
    if (held_down) return clock_finding(slow, card);
    Finding finding = about(card, FindingId::gpu_slow, Severity::warning, "gpu.found-slow");
    finding.fixes = {advice(slow.name == "fp32" || slow.name == "device-local" ? "gpu.fix-slow" : "gpu.fix-slow-copy")};
    return finding;
}

}  // namespace

Message title_of(const Check& check) {
    if (check.peer) return {"gpu.check-peer-to", {{"peer", *check.peer}}};
    const bool named = is_among(check.name, own_checks) || is_library_check(check) || check.name == "python";
    return named ? Message{"gpu.check-" + check.name} : Message::verbatim(check.name);
}

Message title_of(const Card& card) {
    if (!card.ordinal) return Message::verbatim(card.gpu.name);
    return {"gpu.numbered", {{"ordinal", *card.ordinal}, {"name", card.gpu.name}}};
}

Finding failure_finding(const Check& check, const Card& card) {
    const Cause cause = cause_of(check);
    const bool own = is_among(check.name, own_checks);
    Finding finding{.id = cause.id,
                    .layer = own ? Layer::gpu : Layer::program,
                    .subject = own ? card.gpu.name : check.name,
                    .message = {cause.message, {{"gpu", title_of(card)}, {"check", title_of(check)}}},
                    .evidence = {Evidence::found(check.detail)},
                    .fixes = {cause.fix}};
    const std::string line = telling_line(check);
    if (!line.empty() && line != check.detail.argument("reason"))
        finding.evidence.push_back(Evidence::found(Message::verbatim(line)));
    return finding;
}

std::optional<Finding> ecc_finding(const Card& card) {
    const auto count = card.readings.ecc_uncorrected_errors.value_or(0);
    if (count == 0) return std::nullopt;
    Finding finding = about(card, FindingId::gpu_memory_errors, Severity::warning, "gpu.found-ecc");
    finding.evidence = {Evidence::found({"gpu.ecc-count", {{"count", count}}}, "NVML")};
    finding.fixes = {
        {.summary = Message{"gpu.fix-ecc"}, .actions = {Manual::run({"cudafit", "test", "--memory", "all"})}}};
    return finding;
}

// Running at the power limit is how every card behaves under full load, and is not counted.
std::optional<Finding> throttling_finding(const Check& check, const Card& card) {
    const auto held_by = [&](const char* reason) { return check.readings.throttled_by(reason); };
    if (!std::ranges::any_of(std::array{"thermal", "hardware-slowdown", "power-brake"}, held_by)) return std::nullopt;
    return clock_finding(check, card);
}

std::vector<Finding> speed_findings(const BenchResults& results, const Card& card) {
    std::vector<Finding> findings;
    for (const char* name : {"fp32", "device-local", "host-to-device", "device-to-host"}) {
        const Check* check = results.find(*card.ordinal, name);
        const auto share = check != nullptr ? share_of_peak(*check, card) : std::nullopt;
        if (!share || *share >= least_share(name, card)) continue;
        if (findings.empty()) findings.push_back(slowness_finding(*check, card));
        findings.front().evidence.push_back(share_evidence(*check, *share));
    }
    if (const Check* copy = results.find(*card.ordinal, "host-to-device")) {
        if (auto narrow = link_finding(*copy, card)) findings.push_back(*narrow);
    }
    return findings;
}

}  // namespace cudafit::gpu

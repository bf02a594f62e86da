#include <fmt/format.h>
#include <algorithm>
#include <cmath>
#include "app/gpu/documents.hpp"
#include "core/base/lists.hpp"
#include "gpu/suites/findings.hpp"

namespace cudafit::report {
namespace {

// "51.7 TFLOP/s" from 5.17e13 and "FLOP/s", in powers of 1000.
std::string rate_text(std::int64_t per_second, std::string_view unit) {
    // Bandwidth stays in GB/s however large, as data sheets give it.
    const bool tera = per_second >= 1'000'000'000'000 && unit != "B/s";
    const double amount = static_cast<double>(per_second) / (tera ? 1e12 : 1e9);
    const int decimals = static_cast<int>(amount < 100) + static_cast<int>(amount < 10);
    return fmt::format("{:.{}f} {}{}", amount, decimals, tera ? "T" : "G", unit);
}

Text outcome_mark(const gpu::Check& check) {
    if (check.passed()) return mark(Tone::good);
    return mark(check.went_wrong() ? Tone::bad : Tone::faint);
}

Record check_record(const gpu::Check& check) {
    return {{"name", check.name},
            {"gpu", check.gpu},
            {"peer", if_any(check.peer)},
            {"result", check.went_wrong() ? "failed" : check.end_name()},
            {"failure", if_any(check.went_wrong() ? check.end_name() : "")},
            {"detail", if_any(check.detail)},
            {"call", if_any(check.call)},
            {"error", if_any(check.error)},
            {"output", if_any(check.went_wrong() ? check.output : "")},
            {"readings", if_any(readings_record(check.readings))},
            {"milliseconds", check.milliseconds},
            {"value", if_any(check.value)}};
}

std::string measurement_unit(const gpu::Check& check) {
    if (check.name == "launch-latency") return "ns";
    return check.name.starts_with("fp") || check.name.starts_with("cublas") || check.name == "stress" ? "FLOP/s"
                                                                                                      : "B/s";
}

std::string measured_text(const gpu::Check& check) {
    if (!check.value) return "";
    const auto unit = measurement_unit(check);
    return unit == "ns" ? fmt::format("{:.1f} us", static_cast<double>(*check.value) / 1e3)
                        : rate_text(*check.value, unit);
}

Text check_detail(const gpu::Check& check) {
    return check.end == gpu::Check::End::skipped ? say("gpu.skipped", {{"reason", check.detail}}) : check.detail;
}

std::vector<Text> measurement_row(const gpu::Check& check, const gpu::Card& card) {
    constexpr int bar_width = 16;
    const Text title = gpu::title_of(check);
    if (!check.passed()) return {title, outcome_mark(check), check_detail(check)};
    const auto share = gpu::share_of_peak(check, card);
    if (!share) return {title, measured_text(check), check_detail(check)};
    const std::string peak = rate_text(*gpu::peak_for(check, card), measurement_unit(check));
    return {
        title, measured_text(check),
        bar(*share, bar_width) + " " + say("gpu.of-peak", {{"percent", std::lround(*share * 100)}, {"peak", peak}})};
}

// Returns how many times as fast the GPU is; null if either was not measured.
Value add_cpu_comparison(Document& document, const gpu::BenchResults& results, const gpu::Card& card) {
    const gpu::Check* fp32 = card.ordinal ? results.find(*card.ordinal, "fp32") : nullptr;
    if (fp32 == nullptr || !results.cpu) return {};
    const auto& cpu = *results.cpu;
    const double times = static_cast<double>(fp32->value.value_or(0)) / static_cast<double>(cpu.operations_per_second);
    document.gap();
    document.paragraph(say("gpu.against-cpu", {{"times", fmt::format("{:.{}f}", times, times < 10 ? 1 : 0)},
                                               {"rate", rate_text(cpu.operations_per_second, "FLOP/s")},
                                               {"threads", cpu.threads},
                                               {"instructions", cpu.instructions}}),
                       "  ");
    return times;
}

}  // namespace

Document checks_document(const gpu::Inventory& inventory, const std::vector<gpu::Check>& checks) {
    Document document;
    List devices;
    for (const auto& card : inventory.cards) {
        devices.emplace_back(add_card_heading(document, card));
        Rows rows;
        for (const auto& check : checks) {
            if (check.gpu != card.ordinal) continue;
            const auto hottest = check.passed() ? check.readings.temperature_c : std::nullopt;
            rows.push_back({outcome_mark(check) + gpu::title_of(check),
                            dotted({check_detail(check), measured_text(check),
                                    hottest ? say("gpu.hottest", {{"degrees", *hottest}}) : ""})});
        }
        document.table(std::move(rows), "  ");
    }
    document.fields = {{"devices", devices}, {"checks", mapped(checks, check_record)}};
    if (checks.empty()) return document;
    const auto passed = std::ranges::count_if(checks, &gpu::Check::passed);
    const auto failed = std::ranges::count_if(checks, &gpu::Check::went_wrong);
    const Message tally{"gpu.tally",
                        {{"passed", passed}, {"failed", failed}, {"skipped", std::ssize(checks) - passed - failed}}};
    document.gap();
    document.paragraph(paint(tally, failed == 0 ? Tone::good : Tone::bad));
    return document;
}

Document bench_document(const gpu::Inventory& inventory, const gpu::BenchResults& results) {
    Document document;
    List devices;
    for (const auto& card : inventory.cards) {
        Record device = add_card_heading(document, card);
        Rows rows;
        for (const auto& check : results.measurements) {
            if (check.gpu == card.ordinal) rows.push_back(measurement_row(check, card));
        }
        document.table(std::move(rows), "  ");
        device.push_back({"times_the_cpu", if_any(add_cpu_comparison(document, results, card))});
        devices.emplace_back(device);
    }
    List measurements;
    for (const auto& check : results.measurements) {
        Record record = check_record(check);
        record.push_back({"unit", measurement_unit(check)});
        record.push_back({"peak", if_any(gpu::peak_for(check, inventory.cards.at(check.gpu)))});
        measurements.emplace_back(record);
    }
    Value cpu;
    if (const auto& rate = results.cpu) {
        cpu = Record{{"value", rate->operations_per_second},
                     {"unit", "FLOP/s"},
                     {"threads", rate->threads},
                     {"instructions", rate->instructions},
                     {"size", rate->size}};
    }
    document.fields = {{"devices", devices}, {"measurements", measurements}, {"cpu", cpu}};
    if (measurements.empty()) return document;
    document.gap();
    document.paragraph(paint(say("gpu.peak-remark"), Tone::faint));
    return document;
}

}  // namespace cudafit::report

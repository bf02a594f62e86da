#include "app/gpu/gpu_results.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "app/gpu/gpu_common.hpp"
#include "core/model/json/json.hpp"
#include "gpu/suites/findings.hpp"

namespace cudafit::report {
namespace {

std::string_view measurement_unit(const gpu::Check& check) {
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

std::string check_detail(const Page& page, const gpu::Check& check) {
    const std::string detail = check.detail.empty() ? "" : page.say(check.detail);
    return check.end == gpu::Check::End::skipped ? page.say("gpu.skipped", {{"reason", check.detail}}) : detail;
}

std::vector<std::string> measurement_row(const Page& page, const gpu::Check& check, const gpu::Card& card) {
    constexpr int bar_width = 16;
    const std::string title = page.say(gpu::title_of(check));
    if (!check.passed()) return {title, page.mark(tone_of(check)), check_detail(page, check)};
    const auto share = gpu::share_of_peak(check, card);
    if (!share) return {title, measured_text(check), check_detail(page, check)};
    const std::string peak = rate_text(*gpu::peak_for(check, card), measurement_unit(check));
    return {title, measured_text(check),
            bar(page, *share, bar_width) + " " +
                page.say("gpu.of-peak", {{"percent", std::lround(*share * 100)}, {"peak", peak}})};
}

std::optional<double> gpu_speedup(const gpu::BenchResults& results, int ordinal) {
    const gpu::Check* fp32 = results.find(ordinal, "fp32");
    if (fp32 == nullptr || !results.cpu) return std::nullopt;
    return static_cast<double>(fp32->value.value_or(0)) / static_cast<double>(results.cpu->operations_per_second);
}

void write_cpu_comparison(Page& page, const gpu::BenchResults& results, int ordinal) {
    const auto speedup = gpu_speedup(results, ordinal);
    if (!speedup) return;
    page.gap();
    page.paragraph(page.say("gpu.against-cpu", {{"times", fmt::format("{:.{}f}", *speedup, *speedup < 10 ? 1 : 0)},
                                                {"rate", rate_text(results.cpu->operations_per_second, "FLOP/s")},
                                                {"threads", results.cpu->threads},
                                                {"instructions", results.cpu->instructions}}),
                   "  ");
}

Json cards_json(const gpu::Inventory& inventory) {
    Json cards = Json::array();
    for (const auto& card : inventory.cards) cards.push_back(card_json(card));
    return cards;
}

}  // namespace

void write_checks(Page& page, const gpu::Inventory& inventory, const std::vector<gpu::Check>& checks) {
    for (const auto& card : inventory.cards) {
        write_card_heading(page, card);
        std::vector<std::vector<std::string>> rows;
        for (const auto& check : checks) {
            if (check.gpu != card.ordinal) continue;
            const auto hottest = check.passed() ? check.readings.temperature_c : std::nullopt;
            rows.push_back({page.mark(tone_of(check)) + " " + page.say(gpu::title_of(check)),
                            page.dotted({check_detail(page, check), measured_text(check),
                                         hottest ? page.say("gpu.hottest", {{"degrees", *hottest}}) : ""})});
        }
        page.table(rows, "  ");
    }
    if (checks.empty()) return;
    const auto passed = std::ranges::count_if(checks, &gpu::Check::passed);
    const auto failed = std::ranges::count_if(checks, &gpu::Check::went_wrong);
    const Message tally{"gpu.tally",
                        {{"passed", passed}, {"failed", failed}, {"skipped", std::ssize(checks) - passed - failed}}};
    page.gap();
    page.paragraph(page.paint(page.say(tally), failed == 0 ? Tone::good : Tone::bad));
}

void add_checks_json(Json& json, const gpu::Inventory& inventory, const std::vector<gpu::Check>& checks,
                     const Style& style) {
    json["devices"] = cards_json(inventory);
    json["checks"] = Json::array();
    for (const auto& check : checks)
        write_field(json["checks"].emplace_back(check_json(check, style)), "value", check.value);
}

void write_bench(Page& page, const gpu::Inventory& inventory, const gpu::BenchResults& results) {
    for (const auto& card : inventory.cards) {
        write_card_heading(page, card);
        std::vector<std::vector<std::string>> rows;
        for (const auto& check : results.measurements) {
            if (check.gpu == card.ordinal) rows.push_back(measurement_row(page, check, card));
        }
        page.table(rows, "  ");
        if (card.ordinal) write_cpu_comparison(page, results, *card.ordinal);
    }
    if (results.measurements.empty()) return;
    page.gap();
    page.paragraph(page.paint(page.say("gpu.peak-remark"), Tone::faint));
}

void add_bench_json(Json& json, const gpu::Inventory& inventory, const gpu::BenchResults& results, const Style& style) {
    json["devices"] = cards_json(inventory);
    for (const int ordinal : inventory.ordinals())
        write_field(json["devices"][ordinal], "times_the_cpu", gpu_speedup(results, ordinal));
    json["measurements"] = Json::array();
    for (const auto& check : results.measurements) {
        Json& measurement = json["measurements"].emplace_back(check_json(check, style));
        write_field(measurement, "value", check.value);
        measurement["unit"] = measurement_unit(check);
        write_field(measurement, "peak", gpu::peak_for(check, inventory.cards.at(check.gpu)));
    }
    json["cpu"] = nullptr;
    if (const auto& cpu = results.cpu) {
        json["cpu"] = {{"value", cpu->operations_per_second},
                       {"unit", "FLOP/s"},
                       {"threads", cpu->threads},
                       {"instructions", cpu->instructions},
                       {"size", cpu->size}};
    }
}

}  // namespace cudafit::report

#include "app/gpu/gpu_watch.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "app/gpu/gpu_common.hpp"
#include "app/gpu/gpu_devices.hpp"
#include "core/base/display.hpp"

namespace cudafit::report {
namespace {

constexpr std::size_t longest_history = 60;

struct Gauge {
    const char* label;
    double share;
    std::string value;
};

std::vector<Gauge> gauges_of(const Page& page, const gpu::Readings& now) {
    const auto share = [](std::int64_t part, std::int64_t whole) {
        return static_cast<double>(part) / static_cast<double>(whole);
    };
    std::vector<Gauge> gauges;
    if (now.memory_used_bytes && now.memory_total_bytes > 0) {
        gauges.push_back({"devices.memory", share(*now.memory_used_bytes, *now.memory_total_bytes),
                          size_text(*now.memory_used_bytes) + " / " + size_text(*now.memory_total_bytes)});
    }
    if (now.load_percent) {
        gauges.push_back({"devices.load", share(*now.load_percent, 100),
                          page.say("devices.percent", {{"value", *now.load_percent}})});
    }
    if (now.temperature_c) {
        gauges.push_back({"devices.temperature", share(*now.temperature_c, 100),
                          page.say("devices.celsius", {{"value", *now.temperature_c}})});
    }
    return gauges;
}

const char* history_cell(const Page& page, double share) {
    constexpr std::array blocks{"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    constexpr std::array ascii{"_", ".", ",", "-", "=", "+", "*", "#"};
    const auto level = static_cast<std::size_t>(std::clamp(share * blocks.size(), 0.0, blocks.size() - 1.0));
    return (page.style().marks ? blocks : ascii).at(level);
}

}  // namespace

void WatchView::remember(const gpu::Inventory& now) {
    history_.push_back(now.cards);
    for (int index = 0; auto& card : history_.back()) card.ordinal = index++;
    if (history_.size() > longest_history) history_.pop_front();
}

void WatchView::write_screen(Page& page) const {
    constexpr int bar_width = 16;
    constexpr std::size_t value_width = 17;
    constexpr std::size_t used_columns = 52;
    const std::size_t room = std::max(page.style().width, used_columns + 8) - used_columns;
    const std::size_t oldest = history_.size() - std::min(history_.size(), room);
    const auto& cards = history_.back();
    for (std::size_t index = 0; index < cards.size(); ++index) {
        write_card_heading(page, cards[index]);
        auto rows = reading_rows(page, cards[index].readings);
        for (const Gauge& gauge : gauges_of(page, cards[index].readings)) {
            std::string cells;
            for (std::size_t moment = oldest; moment < history_.size(); ++moment) {
                const auto then = gauges_of(page, history_[moment].at(index).readings);
                const auto same = std::ranges::find(then, gauge.label, &Gauge::label);
                cells += same == then.end() ? " " : history_cell(page, same->share);
            }
            const auto row =
                std::ranges::find(rows, page.say(gauge.label), [](const auto& texts) { return texts.front(); });
            row->back() = bar(page, gauge.share, bar_width) + " " + pad_right(gauge.value, value_width) + cells;
        }
        // With several cards the screen has room for little more than the gauges.
        if (cards.size() > 2) rows.resize(gauges_of(page, cards[index].readings).size());
        page.table(rows, "  ");
    }
}

void WatchView::write_lines(Page& page) const {
    for (const auto& card : history_.back()) {
        std::string line = fmt::format("GPU {}", *card.ordinal);
        for (const Gauge& gauge : gauges_of(page, card.readings)) {
            line += fmt::format("  {} {} {}", page.say(gauge.label), bar(page, gauge.share, 5), gauge.value);
        }
        page.line(line);
    }
}

}  // namespace cudafit::report

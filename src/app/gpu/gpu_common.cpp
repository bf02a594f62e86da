#include "app/gpu/gpu_common.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/base/display.hpp"
#include "core/model/json/json.hpp"

namespace cudafit::report {

void write_card_heading(Page& page, const gpu::Card& card) {
    const Gpu& gpu = card.gpu;
    const std::string label = card.ordinal ? fmt::format("GPU {}", *card.ordinal) : "GPU";
    page.gap();
    page.paragraph(page.dotted({page.paint(printable(gpu.name), Tone::strong),
                                gpu.capability ? page.say("gpu.capability", {{"value", gpu.capability->text()}}) : "",
                                gpu.memory_bytes ? size_text(*gpu.memory_bytes) : "",
                                gpu.visible == false ? page.say("gpu.hidden") : ""}),
                   page.paint(label, Tone::strong) + "  ");
}

std::string bar(const Page& page, double share, int width) {
    const auto filled = std::lround(std::clamp(share, 0.0, 1.0) * width);
    std::string full;
    std::string empty;
    for (int cell = 0; cell < width; ++cell) {
        if (cell < filled) full += page.style().marks ? "█" : "#";
        if (cell >= filled) empty += page.style().marks ? "░" : ".";
    }
    return full + page.paint(empty, Tone::faint);
}

std::string rate_text(std::int64_t per_second, std::string_view unit) {
    // Bandwidth stays in GB/s however large, as data sheets give it.
    const bool tera = per_second >= 1'000'000'000'000 && unit != "B/s";
    const double amount = static_cast<double>(per_second) / (tera ? 1e12 : 1e9);
    const int decimals = static_cast<int>(amount < 100) + static_cast<int>(amount < 10);
    return fmt::format("{:.{}f} {}{}", amount, decimals, tera ? "T" : "G", unit);
}

Tone tone_of(const gpu::Check& check) {
    if (check.passed()) return Tone::good;
    return check.went_wrong() ? Tone::bad : Tone::faint;
}

Json card_json(const gpu::Card& card) {
    Json json = Json::object();
    write_field(json, "ordinal", card.ordinal);
    write_field(json, "name", card.gpu.name);
    write_field(json, "capability", card.gpu.capability);
    write_field(json, "memory_bytes", card.gpu.memory_bytes);
    write_field(json, "uuid", card.gpu.uuid);
    write_field(json, "pci_address", card.gpu.pci_address);
    write_field(json, "visible", card.gpu.visible);
    return json;
}

Json readings_json(const gpu::Readings& readings) {
    Json json = Json::object();
    for (const auto& field : gpu::reading_fields()) write_field(json, field.name, readings.*field.member);
    if (readings.throttle_mask) json["throttle_reasons"] = readings.throttle_reasons();
    if (!readings.processes) return json;
    json["processes"] = Json::array();
    for (const auto& process : *readings.processes) {
        Json& entry = json["processes"].emplace_back(Json{{"pid", process.pid}});
        write_field(entry, "name", process.name);
        write_field(entry, "memory_bytes", process.memory_bytes);
    }
    return json;
}

Json check_json(const gpu::Check& check, const Style& style) {
    Json json{{"name", check.name}, {"gpu", check.gpu}};
    write_field(json, "peer", check.peer);
    json["result"] = check.went_wrong() ? "failed" : check.end_name();
    if (check.went_wrong()) json["failure"] = check.end_name();
    if (!check.detail.empty()) json["detail"] = word(check.detail, style.language);
    write_field(json, "call", check.call);
    write_field(json, "error", check.error);
    if (check.went_wrong()) write_field(json, "output", check.output);
    write_field(json, "readings", readings_json(check.readings));
    json["milliseconds"] = check.milliseconds;
    return json;
}

}  // namespace cudafit::report

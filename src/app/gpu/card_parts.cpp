#include "app/gpu/documents.hpp"

#include <algorithm>
#include <cmath>

namespace cudafit::report {

Record add_card_heading(Document& document, const gpu::Card& card) {
    const Gpu& gpu = card.gpu;
    document.gap();
    document.paragraph(
        dotted({paint(gpu.name, Tone::strong),
                gpu.capability ? say("gpu.capability", {{"value", gpu.capability->text()}}) : "",
                gpu.memory_bytes ? size_text(*gpu.memory_bytes) : "", gpu.visible == false ? say("gpu.hidden") : ""}),
        paint(card.ordinal ? "GPU " + std::to_string(*card.ordinal) : "GPU", Tone::strong) + "  ");
    return {{"ordinal", if_any(card.ordinal)},
            {"name", if_any(gpu.name)},
            {"capability", if_any(gpu.capability)},
            {"memory_bytes", if_any(gpu.memory_bytes)},
            {"uuid", if_any(gpu.uuid)},
            {"pci_address", if_any(gpu.pci_address)},
            {"visible", if_any(gpu.visible)}};
}

Text bar(double share, int width) {
    const auto filled = std::lround(std::clamp(share, 0.0, 1.0) * width);
    Text cells;
    for (int cell = 0; cell < width; ++cell) {
        cells = std::move(cells) + (cell < filled ? sign("█", "#") : paint(sign("░", "."), Tone::faint));
    }
    return cells;
}

Record readings_record(const gpu::Readings& now) {
    Record record;
    for (const auto& field : gpu::reading_fields()) record.push_back({field.name, if_any(now.*field.member)});
    if (now.throttle_mask) record.push_back({"throttle_reasons", now.throttle_reasons()});
    if (!now.processes) return record;
    List processes;
    for (const auto& process : *now.processes) {
        processes.emplace_back(Record{
            {"pid", process.pid}, {"name", if_any(process.name)}, {"memory_bytes", if_any(process.memory_bytes)}});
    }
    record.push_back({"processes", processes});
    return record;
}

}  // namespace cudafit::report

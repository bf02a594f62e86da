#include <algorithm>
#include <array>

#include "app/gpu/documents.hpp"
#include "core/base/data_files.hpp"
#include "core/base/lists.hpp"
#include "core/catalog/gpus.hpp"
#include "core/catalog/table.hpp"
#include "system/environment.hpp"

namespace cudafit::report {
namespace {

void add_device_row(Rows& rows, const std::string& label, const Text& value) {
    if (!value.empty()) rows.push_back({say("devices." + label), value});
}

// The sentence `key` about the reading, divided by `unit`; empty if the card lacks it.
Text reading_text(const std::string& key, gpu::Reading reading, std::int64_t unit = 1) {
    return reading ? say("devices." + key, {{"value", (*reading + unit / 2) / unit}}) : "";
}

Text link_reading(const std::string& key, gpu::Reading generation, gpu::Reading width) {
    if (!generation || !width) return "";
    return say("devices." + key, {{"link", Message{"gpu.link", {{"generation", *generation}, {"width", *width}}}}});
}

Text link_readings(const gpu::Readings& now) {
    const bool card_can_do_more = now.max_link_generation && now.card_link_generation > now.max_link_generation;
    const bool resting = now.link_generation && now.link_generation < now.max_link_generation && now.load_percent < 20;
    return dotted({link_reading("link-now", now.link_generation, now.link_width),
                   link_reading("link-possible", now.max_link_generation, now.max_link_width),
                   card_can_do_more ? reading_text("link-card", now.card_link_generation) : "",
                   resting ? say("devices.link-resting") : ""});
}

Text throttle_readings(const gpu::Readings& now) {
    const auto reasons = mapped(now.throttle_reasons(), [](const auto& name) { return say("gpu.throttle-" + name); });
    return now.throttle_mask && reasons.empty() ? say("devices.none") : dotted(reasons);
}

Text ecc_readings(const gpu::Readings& now) {
    if (!now.ecc_enabled) return "";
    return dotted({say(now.ecc_enabled == 1 ? "devices.on" : "devices.off"),
                   reading_text("corrected", now.ecc_corrected_errors),
                   reading_text("uncorrected", now.ecc_uncorrected_errors)});
}

Text process_readings(const gpu::Readings& now) {
    if (!now.processes) return "";
    std::vector<Text> lines;
    for (const auto& process : *now.processes) {
        lines.push_back(dotted(
            {std::to_string(process.pid), process.memory_bytes ? size_text(*process.memory_bytes) : "", process.name}));
    }
    return lines.empty() ? say("devices.none") : joined(lines, sign("\n", "\n"));
}

Text exact_size(std::int64_t bytes) {
    const Text exact = say("devices.bytes", {{"value", bytes}});
    return bytes < 1024 ? exact : dotted({size_text(bytes), exact});
}

Text property_text(const gpu::Card& card, std::string_view form, const std::vector<std::string>& names) {
    constexpr std::array modes{"devices.mode-default", "devices.mode-thread", "devices.mode-prohibited",
                               "devices.mode-process"};
    if (!std::ranges::all_of(names, [&](const auto& name) { return card.property(name).has_value(); })) return "";
    const std::int64_t last = *card.property(names.back());
    if (form == "bytes") return exact_size(last);
    if (form == "yes-or-no") return say(last != 0 ? "devices.yes" : "devices.no");
    if (form == "megahertz") return reading_text("megahertz", last, 1000);
    if (form == "bits") return reading_text("bits", last);
    if (form == "compute-mode" && last >= 0 && last < std::ssize(modes)) return say(modes.at(last));
    if (form == "driver-model") return on_windows ? std::array{"WDDM", "TCC"}.at(last != 0 ? 1 : 0) : "";
    auto numbers = mapped(names, [&](const auto& name) { return Text(std::to_string(*card.property(name))); });
    if (form == "layered") numbers.pop_back();
    return dotted({joined(numbers, sign(" × ", " x ")), form == "layered" ? reading_text("layers", last) : ""});
}

std::string architecture_name(const Gpu& gpu) {
    const auto* architecture = gpu.capability ? catalog::architecture_of(*gpu.capability) : nullptr;
    return architecture != nullptr ? architecture->name : "";
}

Rows property_rows(const gpu::Card& card) {
    Rows rows;
    add_device_row(rows, "architecture", architecture_name(card.gpu));
    add_device_row(rows, "cores",
                   dotted({card.cores() ? std::to_string(*card.cores()) : "",
                           reading_text("multiprocessors", card.property("multiprocessors")),
                           card.cores() ? reading_text("cores-each", card.cores_per_multiprocessor()) : ""}));
    if (card.cuda_memory_bytes)
        add_device_row(rows, "cuda-memory", exact_size(static_cast<std::int64_t>(*card.cuda_memory_bytes)));
    static const catalog::Table layout(asset("device_properties.tsv"));
    for (const auto& row : layout)
        add_device_row(rows, row.text("label"), property_text(card, row["form"], row.list("properties")));
    add_device_row(rows, "pci-address", card.gpu.pci_address);
    add_device_row(rows, "uuid", card.gpu.uuid);
    for (const auto& [other, possible] : card.peer_access) {
        rows.push_back({say("devices.peer", {{"other", other}}), say(possible ? "devices.yes" : "devices.no")});
    }
    return rows;
}

}  // namespace

Rows reading_rows(const gpu::Readings& now) {
    Rows rows;
    const auto add = [&](const char* label, const std::vector<Text>& parts) {
        add_device_row(rows, label, dotted(parts));
    };

    if (now.memory_used_bytes && now.memory_total_bytes) {
        add("memory", {say("devices.used-of", {{"used", size_text(*now.memory_used_bytes)},
                                               {"total", size_text(*now.memory_total_bytes)}})});
    }
    add("load", {reading_text("percent", now.load_percent), reading_text("state", now.performance_state)});
    add("temperature",
        {reading_text("celsius", now.temperature_c), reading_text("slows-at", now.slowdown_temperature_c)});
    add("fan", {reading_text("percent", now.fan_percent)});
    add("power", {reading_text("watts", now.power_mw, 1000), reading_text("watts-limit", now.power_limit_mw, 1000)});
    add("clock", {reading_text("megahertz", now.clock_mhz), reading_text("megahertz-most", now.max_clock_mhz)});
    add("memory-clock",
        {reading_text("megahertz", now.memory_clock_mhz), reading_text("megahertz-most", now.max_memory_clock_mhz)});
    add("throttling", {throttle_readings(now)});
    add("link", {link_readings(now)});
    add("ecc", {ecc_readings(now)});
    add("processes", {process_readings(now)});
    return rows;
}

Document devices_document(const gpu::Inventory& inventory) {
    Document document;
    const Driver& driver = inventory.driver;
    if (driver.version || driver.cuda) {
        document.paragraph(
            dotted({driver.version, driver.cuda ? say("devices.runs-cuda", {{"version", *driver.cuda}}) : ""}),
            paint(say("devices.driver"), Tone::strong) + "  ");
    }
    List devices;
    for (const auto& card : inventory.cards) {
        Record device = add_card_heading(document, card);
        document.table(reading_rows(card.readings), "  ");
        document.gap();
        document.table(property_rows(card), "  ");
        Record peers;
        for (const auto& [other, possible] : card.peer_access) peers.push_back({std::to_string(other), possible});
        device.insert(device.end(), {{"architecture", if_any(architecture_name(card.gpu))},
                                     {"cuda_cores", if_any(card.cores())},
                                     {"cores_per_multiprocessor", if_any(card.cores_per_multiprocessor())},
                                     {"cuda_memory_bytes", if_any(card.cuda_memory_bytes)},
                                     {"properties", if_any(record_of(card.properties))},
                                     {"peer_access", if_any(peers)},
                                     {"readings", readings_record(card.readings)}});
        devices.emplace_back(device);
    }
    document.fields = {{"driver", Record{{"version", driver.version}, {"cuda", driver.cuda}}}, {"devices", devices}};
    return document;
}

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

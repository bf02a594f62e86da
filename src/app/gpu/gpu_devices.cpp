#include "app/gpu/gpu_devices.hpp"

#include <fmt/format.h>

#include <array>

#include "app/gpu/gpu_common.hpp"
#include "core/base/display.hpp"
#include "core/base/strings.hpp"
#include "core/catalog/gpus.hpp"
#include "core/model/json/json.hpp"
#include "system/environment.hpp"

namespace cudafit::report {
namespace {

using DeviceRows = std::vector<std::vector<std::string>>;

void add_device_row(DeviceRows& rows, const Page& page, const std::string& label, const std::string& value) {
    if (!value.empty()) rows.push_back({page.say("devices." + label), value});
}

// The sentence `key` about the reading, divided by `unit`; empty if the card lacks it.
std::string reading_text(const Page& page, const std::string& key, gpu::Reading reading, std::int64_t unit = 1) {
    return reading ? page.say("devices." + key, {{"value", (*reading + unit / 2) / unit}}) : "";
}

std::string link_reading(const Page& page, const std::string& key, gpu::Reading generation, gpu::Reading width) {
    if (!generation || !width) return "";
    return page.say("devices." + key,
                    {{"link", Message{"gpu.link", {{"generation", *generation}, {"width", *width}}}}});
}

std::string link_readings(const Page& page, const gpu::Readings& now) {
    const bool card_can_do_more = now.max_link_generation && now.card_link_generation > now.max_link_generation;
    const bool resting = now.link_generation && now.link_generation < now.max_link_generation && now.load_percent < 20;
    return page.dotted({link_reading(page, "link-now", now.link_generation, now.link_width),
                        link_reading(page, "link-possible", now.max_link_generation, now.max_link_width),
                        card_can_do_more ? reading_text(page, "link-card", now.card_link_generation) : "",
                        resting ? page.say("devices.link-resting") : ""});
}

std::string throttle_readings(const Page& page, const gpu::Readings& now) {
    std::vector<std::string> reasons;
    for (const auto& reason : now.throttle_reasons()) reasons.push_back(page.say("gpu.throttle-" + reason));
    return now.throttle_mask && reasons.empty() ? page.say("devices.none") : page.dotted(reasons);
}

std::string ecc_readings(const Page& page, const gpu::Readings& now) {
    if (!now.ecc_enabled) return "";
    return page.dotted({page.say(now.ecc_enabled == 1 ? "devices.on" : "devices.off"),
                        reading_text(page, "corrected", now.ecc_corrected_errors),
                        reading_text(page, "uncorrected", now.ecc_uncorrected_errors)});
}

std::string process_readings(const Page& page, const gpu::Readings& now) {
    if (!now.processes) return "";
    std::vector<std::string> lines;
    for (const auto& process : *now.processes) {
        lines.push_back(
            page.dotted({std::to_string(process.pid), process.memory_bytes ? size_text(*process.memory_bytes) : "",
                         printable(process.name)}));
    }
    return lines.empty() ? page.say("devices.none") : join(lines, "\n");
}

enum class PropertyKind { numbers, bytes, yes_or_no, megahertz, bits, layered, compute_mode, driver_model };

struct PropertyRow {
    const char* label;
    PropertyKind kind;
    std::vector<std::string> names;
};

// In deviceQuery's order.
std::vector<PropertyRow> property_layout() {
    using Kind = PropertyKind;
    return {
        {"max-clock", Kind::megahertz, {"clock_khz"}},
        {"max-memory-clock", Kind::megahertz, {"memory_clock_khz"}},
        {"memory-bus", Kind::bits, {"memory_bus_bits"}},
        {"l2-cache", Kind::bytes, {"l2_cache_bytes"}},
        {"texture-1d", Kind::numbers, {"texture_1d_width"}},
        {"texture-2d", Kind::numbers, {"texture_2d_width", "texture_2d_height"}},
        {"texture-3d", Kind::numbers, {"texture_3d_width", "texture_3d_height", "texture_3d_depth"}},
        {"layered-1d", Kind::layered, {"layered_1d_width", "layered_1d_layers"}},
        {"layered-2d", Kind::layered, {"layered_2d_width", "layered_2d_height", "layered_2d_layers"}},
        {"constant-memory", Kind::bytes, {"constant_memory_bytes"}},
        {"shared-per-block", Kind::bytes, {"shared_memory_per_block_bytes"}},
        {"shared-opt-in", Kind::bytes, {"shared_memory_opt_in_bytes"}},
        {"shared-per-multiprocessor", Kind::bytes, {"shared_memory_per_multiprocessor_bytes"}},
        {"registers", Kind::numbers, {"registers_per_block"}},
        {"warp", Kind::numbers, {"warp_size"}},
        {"threads-per-multiprocessor", Kind::numbers, {"threads_per_multiprocessor"}},
        {"threads-per-block", Kind::numbers, {"threads_per_block"}},
        {"block", Kind::numbers, {"block_x", "block_y", "block_z"}},
        {"grid", Kind::numbers, {"grid_x", "grid_y", "grid_z"}},
        {"pitch", Kind::bytes, {"memory_pitch_bytes"}},
        {"texture-alignment", Kind::bytes, {"texture_alignment_bytes"}},
        {"surface-alignment", Kind::bytes, {"surface_alignment_bytes"}},
        {"concurrent-copy", Kind::yes_or_no, {"concurrent_copy"}},
        {"copy-engines", Kind::numbers, {"copy_engines"}},
        {"concurrent-kernels", Kind::yes_or_no, {"concurrent_kernels"}},
        {"time-limit", Kind::yes_or_no, {"kernel_time_limit"}},
        {"integrated", Kind::yes_or_no, {"integrated"}},
        {"maps-host", Kind::yes_or_no, {"maps_host_memory"}},
        {"ecc-enabled", Kind::yes_or_no, {"ecc_enabled"}},
        {"driver-model", Kind::driver_model, {"tcc_driver"}},
        {"unified-addressing", Kind::yes_or_no, {"unified_addressing"}},
        {"managed-memory", Kind::yes_or_no, {"managed_memory"}},
        {"preemption", Kind::yes_or_no, {"compute_preemption"}},
        {"cooperative", Kind::yes_or_no, {"cooperative_launch"}},
        {"cooperative-multi", Kind::yes_or_no, {"multi_device_cooperative_launch"}},
        {"compute-mode", Kind::compute_mode, {"compute_mode"}},
    };
}

std::string exact_size(const Page& page, std::int64_t bytes) {
    const std::string exact = page.say("devices.bytes", {{"value", bytes}});
    return bytes < 1024 ? exact : page.dotted({size_text(bytes), exact});
}

std::string property_text(const Page& page, const gpu::Card& card, const PropertyRow& row) {
    constexpr std::array modes{"devices.mode-default", "devices.mode-thread", "devices.mode-prohibited",
                               "devices.mode-process"};
    std::vector<std::string> numbers;
    for (const auto& name : row.names) {
        if (!card.property(name)) return "";
        numbers.push_back(std::to_string(*card.property(name)));
    }
    const std::int64_t last = *card.property(row.names.back());
    const char* times = page.style().marks ? " × " : " x ";
    switch (row.kind) {
        case PropertyKind::bytes: return exact_size(page, last);
        case PropertyKind::yes_or_no: return page.say(last != 0 ? "devices.yes" : "devices.no");
        case PropertyKind::megahertz: return reading_text(page, "megahertz", last, 1000);
        case PropertyKind::bits: return reading_text(page, "bits", last);
        case PropertyKind::layered:
            numbers.pop_back();
            return page.dotted({join(numbers, times), reading_text(page, "layers", last)});
        case PropertyKind::compute_mode:
            return last >= 0 && last < std::ssize(modes) ? page.say(modes.at(last)) : numbers.back();
        case PropertyKind::driver_model: return on_windows ? std::array{"WDDM", "TCC"}.at(last != 0 ? 1 : 0) : "";
        default: return join(numbers, times);
    }
}

std::string architecture_name(const Gpu& gpu) {
    const auto* architecture = gpu.capability ? catalog::architecture_of(*gpu.capability) : nullptr;
    return architecture != nullptr ? architecture->name : "";
}

DeviceRows property_rows(const Page& page, const gpu::Card& card) {
    DeviceRows rows;
    add_device_row(rows, page, "architecture", architecture_name(card.gpu));
    add_device_row(
        rows, page, "cores",
        page.dotted({card.cores() ? std::to_string(*card.cores()) : "",
                     reading_text(page, "multiprocessors", card.property("multiprocessors")),
                     card.cores() ? reading_text(page, "cores-each", card.cores_per_multiprocessor()) : ""}));
    if (card.cuda_memory_bytes)
        add_device_row(rows, page, "cuda-memory", exact_size(page, static_cast<std::int64_t>(*card.cuda_memory_bytes)));
    for (const auto& row : property_layout()) add_device_row(rows, page, row.label, property_text(page, card, row));
    add_device_row(rows, page, "pci-address", printable(card.gpu.pci_address));
    add_device_row(rows, page, "uuid", printable(card.gpu.uuid));
    for (const auto& [other, possible] : card.peer_access) {
        rows.push_back(
            {page.say("devices.peer", {{"other", other}}), page.say(possible ? "devices.yes" : "devices.no")});
    }
    return rows;
}

}  // namespace

DeviceRows reading_rows(const Page& page, const gpu::Readings& now) {
    DeviceRows rows;
    const auto add = [&](const char* label, std::vector<std::string> parts) {
        add_device_row(rows, page, label, page.dotted(std::move(parts)));
    };
    const auto text = [&](const char* key, gpu::Reading reading, std::int64_t unit = 1) {
        return reading_text(page, key, reading, unit);
    };
    if (now.memory_used_bytes && now.memory_total_bytes) {
        add("memory", {page.say("devices.used-of", {{"used", size_text(*now.memory_used_bytes)},
                                                    {"total", size_text(*now.memory_total_bytes)}})});
    }
    add("load", {text("percent", now.load_percent), text("state", now.performance_state)});
    add("temperature", {text("celsius", now.temperature_c), text("slows-at", now.slowdown_temperature_c)});
    add("fan", {text("percent", now.fan_percent)});
    add("power", {text("watts", now.power_mw, 1000), text("watts-limit", now.power_limit_mw, 1000)});
    add("clock", {text("megahertz", now.clock_mhz), text("megahertz-most", now.max_clock_mhz)});
    add("memory-clock", {text("megahertz", now.memory_clock_mhz), text("megahertz-most", now.max_memory_clock_mhz)});
    add("throttling", {throttle_readings(page, now)});
    add("link", {link_readings(page, now)});
    add("ecc", {ecc_readings(page, now)});
    add("processes", {process_readings(page, now)});
    return rows;
}

void write_devices(Page& page, const gpu::Inventory& inventory) {
    const Driver& driver = inventory.driver;
    if (driver.version || driver.cuda) {
        page.paragraph(page.dotted({driver.version ? driver.version->text() : "",
                                    driver.cuda ? page.say("devices.runs-cuda", {{"version", *driver.cuda}}) : ""}),
                       page.paint(page.say("devices.driver"), Tone::strong) + "  ");
    }
    for (const auto& card : inventory.cards) {
        write_card_heading(page, card);
        page.table(reading_rows(page, card.readings), "  ");
        page.gap();
        page.table(property_rows(page, card), "  ");
    }
}

void add_devices_json(Json& json, const gpu::Inventory& inventory) {
    json["driver"] = {{"version", or_null(inventory.driver.version)}, {"cuda", or_null(inventory.driver.cuda)}};
    json["devices"] = Json::array();
    for (const auto& card : inventory.cards) {
        Json& device = json["devices"].emplace_back(card_json(card));
        write_field(device, "architecture", architecture_name(card.gpu));
        write_field(device, "cuda_cores", card.cores());
        write_field(device, "cores_per_multiprocessor", card.cores_per_multiprocessor());
        write_field(device, "cuda_memory_bytes", card.cuda_memory_bytes);
        write_field(device, "properties", card.properties);
        for (const auto& [other, possible] : card.peer_access) device["peer_access"][std::to_string(other)] = possible;
        device["readings"] = readings_json(card.readings);
    }
}

}  // namespace cudafit::report

#include "core/catalog/gpus.hpp"

#include "core/base/strings.hpp"
#include "core/catalog/table.hpp"

namespace cudafit::catalog {
namespace {

Message ambiguity_of(std::string_view text, const std::vector<GpuModel>& models) {
    Message variants;
    for (const auto& model : models) {
        const std::string ids = join(model.pci_ids, " ");
        const Message variant{ids.empty() ? "catalog.gpu-variant" : "catalog.gpu-variant-with-ids",
                              {{"name", model.name}, {"capability", model.capability.text()}, {"ids", ids}}};
        variants = variants.empty() ? variant : Message{"catalog.lines", {{"first", variants}, {"next", variant}}};
    }
    return {"catalog.gpu-ambiguous",
            {{"name", text}, {"variants", variants}, {"example", models.back().capability.text()}}};
}

// "86" is a capability, while "101" and "100" could as well be the start of a model's number.
std::optional<Capability> typed_capability(std::string_view text) {
    const auto targets = parse_targets(text);
    if (targets.size() != 1 || split_words(text).size() != 1) return std::nullopt;
    const Capability capability = targets.front().capability;
    if (parse_integer(text) && architecture_of(capability) == nullptr) return std::nullopt;
    return capability;
}

}  // namespace

const std::vector<Architecture>& architectures() {
    static const auto all = mapped(table("nvidia/architectures"), [](const Row& row) {
        return Architecture{
            .capability = Capability::parse(row["capability"]).value_or(Capability{}),
            .name = row.text("name"),
            .cores_per_sm = row.number("cores_per_sm"),
            .first_toolkit = row.version("first_toolkit").value_or(Version{}),
            .last_toolkit = row.version("last_toolkit"),
            .first_driver = row.number("first_driver"),
            .last_driver = row.number("last_driver"),
            .kernel_module = row.choice<KernelModuleNeed>("kernel_module", {"", "proprietary", "either", "open"}),
            .tegra = row.yes("tegra")};
    });
    return all;
}

const Architecture* architecture_of(Capability capability) {
    return find_by(architectures(), &Architecture::capability, capability);
}

bool is_tegra(Capability capability) {
    const Architecture* architecture = architecture_of(capability);
    return architecture != nullptr && architecture->tegra;
}

const std::vector<GpuModel>& gpu_models() {
    static const auto all = [] {
        std::vector<GpuModel> read;
        for (const Row& row : table("nvidia/gpus")) {
            if (const auto capability = Capability::parse(row["capability"])) {
                read.push_back({row.text("name"), *capability, split_words(row["pci_ids"])});
            }
        }
        return read;
    }();
    return all;
}

std::optional<PciDevice> pci_device(std::string_view device_id) {
    const std::string id = replace_all(lower(trim(device_id)), "0x", "");
    for (const Row& row : table("nvidia/chips")) {
        if (id.size() != 4 || !is_among(id, split_words(row["pci_ids"]))) continue;
        PciDevice device{row.text("chip"), row.text("chip"), Capability::parse(row["capability"])};
        const auto* named =
            find_first(gpu_models(), [&](const GpuModel& model) { return is_among(id, model.pci_ids); });
        if (named != nullptr) device.name = named->name;
        return device;
    }
    return std::nullopt;
}

Result<GpuModel> resolve_gpu(std::string_view text) {
    text = trim(text);
    if (const auto capability = typed_capability(text)) return GpuModel{.capability = *capability};
    const std::string id(after(lower(text), "10de:").substr(0, 4));
    if (const auto device = pci_device(id); device && device->capability) {
        return GpuModel{device->name, *device->capability, {id}};
    }
    const auto models = match_gpu_name(text);
    if (models.size() == 1) return models.front();
    if (!models.empty()) return fail(ambiguity_of(text, models));
    const auto similar = similar_gpu_names(text);
    return fail(similar.empty() ? "catalog.gpu-unknown" : "catalog.gpu-unknown-similar",
                {{"name", text}, {"similar", similar}});
}

}  // namespace cudafit::catalog

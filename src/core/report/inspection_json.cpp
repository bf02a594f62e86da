#include <array>

#include "core/compat/driver.hpp"
#include "core/compat/gpu_code.hpp"
#include "core/compat/needs.hpp"
#include "core/model/json/json.hpp"
#include "core/report/findings_json.hpp"
#include "core/report/inspection.hpp"

namespace cudafit::report {
namespace {

Json inspected_library_json(const Library& library) {
    Json json{{"name", library.name}, {"path", text_or_null(library.path)}};
    write_field(json, "through", route_name(library));
    write_field(json, "other_copy", library.other_copy);
    write_field(json, "lacking", library.lacking);
    if (library.need == Library::Need::optional) json["delayed"] = true;
    return json;
}

Json gpu_fit_json(const Binary& binary, const Gpu& gpu, const Snapshot& snapshot) {
    constexpr std::array names{"no-kernels", "native", "compiled-at-load", "partly", "ptx-too-new", "none"};
    const compat::Fit fit = compat::fit_of(binary.code, *gpu.capability, compat::machine_of(snapshot.host).ptx);
    return {{"name", gpu.name},
            {"capability", gpu.capability->text()},
            {"fit", names.at(static_cast<std::size_t>(fit.kind))},
            {"usable", !fit.refused},
            {"lowest_driver", or_null(compat::lowest_driver_for(compat::needs_of(binary),
                                                                driver_system_of(binary, snapshot), gpu.capability))}};
}

Json inspected_file_json(const Binary& binary, const Snapshot& snapshot) {
    constexpr std::array formats{"unknown", "elf", "pe"};
    Json json{{"path", binary.path},
              {"format", formats.at(static_cast<std::size_t>(binary.format))},
              {"architecture", text_or_null(binary.architecture)},
              {"damaged", static_cast<bool>(binary.damage)},
              {"cuda", or_null(binary.cuda)},
              {"static_runtime", binary.static_runtime},
              {"lowest_driver",
               or_null(compat::lowest_driver_for(compat::needs_of(binary), driver_system_of(binary, snapshot)))},
              {"glibc", or_null(binary.glibc)}};
    for (const char* key : {"built_for", "images", "gpus", "libraries"}) json[key] = Json::array();
    for (const Target& target : compat::built_for(binary.code)) json["built_for"].push_back(target.text());
    for (const ImageCount& image : binary.code.images) {
        json["images"].push_back({{"kind", image.target.kind == CodeKind::ptx ? "ptx" : "cubin"},
                                  {"arch", image.target.arch()},
                                  {"count", image.count}});
    }
    for (const Gpu& gpu : snapshot.host.gpus) {
        if (gpu.capability) json["gpus"].push_back(gpu_fit_json(binary, gpu, snapshot));
    }
    for (const Library& library : binary.libraries) json["libraries"].push_back(inspected_library_json(library));
    return json;
}

}  // namespace

Json files_json(const std::vector<Inspected>& all, const Snapshot& snapshot) {
    Json files = Json::array();
    for (const Inspected& inspected : all) {
        for (const Binary& binary : inspected.binaries) files.push_back(inspected_file_json(binary, snapshot));
    }
    return files;
}

}  // namespace cudafit::report

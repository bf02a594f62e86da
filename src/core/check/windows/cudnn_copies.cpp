#include "core/base/paths.hpp"
#include "core/base/strings.hpp"
#include "core/catalog/cudnn.hpp"
#include "core/check/windows/checks.hpp"
#include "core/compat/toolkit.hpp"

// These are warnings: PyTorch and others bring their own cuDNN, and a package that needs this one gets an error of its
// own.
namespace cudafit::check::windows {
namespace {

// In a toolkit's own DLL folder it comes onto Path with that toolkit.
bool is_in_place(const Snapshot& snapshot, const CudnnDll& dll) {
    const std::string folder = parent_path(dll.path);
    if (place_on_path(snapshot.software.variables, folder) ||
        place_on_path(snapshot.host.windows.registry_variables, folder))
        return true;
    return !dll.toolkit_root.empty() && (same_path(folder, join_path(dll.toolkit_root, "bin")) ||
                                         same_path(folder, folders_of(snapshot, dll.toolkit_root).dlls));
}

// cuDNN 9's installer makes a folder for each CUDA, named for it.
bool suits_toolkit(const CudnnDll& dll, const Toolkit* toolkit) {
    const auto named = Version::parse(after(lower(dll.path), "\\bin\\"));
    const auto major = named ? std::optional(named->major()) : dll.cuda_major;
    return toolkit == nullptr || !toolkit->version || !major || compat::cudnn_build_serves({*major}, *toolkit->version);
}

Finding misplaced(const Snapshot& snapshot, const CudnnDll& dll) {
    const std::string folder = parent_path(dll.path);
    const Message found = Message::verbatim(dll.path);
    if (dll.toolkit_root.empty()) {
        return about_cudnn.warning(FindingId::cudnn_not_on_path, Message{"windows.cudnn-not-on-path"})
            .found(found)
            .offer(put_on_path(snapshot, folder));
    }
    const std::string bin = join_path(dll.toolkit_root, "bin");
    Fix fix = copy_files(join_path(folder, "cudnn*.dll"), bin);
    // The whole archive was dropped into the toolkit, so its headers and libraries are astray too.
    if (const std::string archive = parent_path(folder); file_name(folder) == "bin" && file_name(archive) != "bin") {
        fix = copy_files(archive, dll.toolkit_root);
        std::get<Manual>(fix.actions.front()).command.emplace_back("/E");
    }
    return about_cudnn.warning(FindingId::cudnn_misplaced, {"windows.cudnn-misplaced", {{"folder", bin}}})
        .found(found)
        .offer(fix);
}

void check_whole_copy(const CudnnDll& dll, Findings& findings) {
    const bool parts = !dll.missing_parts.empty();
    const auto& files = parts ? dll.missing_parts : dll.missing_build_files;
    if (files.empty()) return;
    const std::string root = dll.toolkit_root.empty() ? parent_path(parent_path(dll.path)) : dll.toolkit_root;
    const Message message{parts ? "windows.cudnn-parts-missing" : "windows.cudnn-build-files-missing"};
    Draft finding = about_cudnn.warning(FindingId::cudnn_incomplete, message)
                        .needs({"windows.files-in",
                                {{"files", files}, {"folder", parts ? parent_path(dll.path) : dll.toolkit_root}}});
    findings.push_back(finding.instruct({"windows.copy-all-of-cudnn", {{"folder", root}}}));
}

bool needs_zlibwapi(const Snapshot& snapshot, const CudnnDll& dll) {
    if (dll.imports_zlibwapi) return true;
    const Cudnn* cudnn =
        find_first(snapshot.software.cudnns, [&](const Cudnn& known) { return same_path(known.library, dll.path); });
    if (cudnn == nullptr) return false;
    const auto version =
        cudnn->library_version && cudnn->library_version->size() > 2 ? cudnn->library_version : cudnn->header_version;
    return version && std::ranges::any_of(catalog::cudnn_builds(), [&](const auto& build) {
               return build.version.starts_with(version->first(3)) && build.needs_zlibwapi.value_or(false);
           });
}

void check_zlibwapi(const Snapshot& snapshot, const CudnnDll& dll, Findings& findings) {
    if (!needs_zlibwapi(snapshot, dll) || (!dll.zlibwapi.empty() && !dll.zlibwapi_is_32_bit)) return;
    const auto reported = [](const Finding& finding) {
        return finding.id == FindingId::library_missing && finding.subject == "zlibwapi.dll";
    };
    if (std::ranges::any_of(findings, reported)) return;
    const Message problem = dll.zlibwapi.empty() ? Message{"windows.zlibwapi-missing"}
                                                 : Message{"windows.zlibwapi-32-bit", {{"path", dll.zlibwapi}}};
    findings.push_back(Topic{Layer::toolkit, "zlibwapi.dll"}
                           .warning(FindingId::library_missing, problem)
                           .needs(Message{"windows.zlibwapi-64-bit"}, dll.path)
                           .instruct({"windows.get-zlibwapi", {{"folder", parent_path(dll.path)}}}));
}

}  // namespace

void check_cudnn_copies(const Snapshot& snapshot, Findings& findings) {
    const Toolkit* toolkit = snapshot.selected_toolkit();
    const CudnnDll* astray = nullptr;
    bool any_in_place = false;
    for (const CudnnDll& dll : snapshot.host.windows.cudnn_dlls) {
        if (toolkit != nullptr && !dll.toolkit_root.empty() && !same_path(dll.toolkit_root, toolkit->root)) continue;
        if (is_in_place(snapshot, dll)) {
            any_in_place = true;
            check_whole_copy(dll, findings);
            check_zlibwapi(snapshot, dll, findings);
        } else if (astray == nullptr && suits_toolkit(dll, toolkit)) {
            astray = &dll;
        }
    }
    if (astray == nullptr || any_in_place) return;
    // The common rule sees only a header without its library, and would have cuDNN installed again.
    std::erase_if(findings, [](const Finding& finding) {
        return finding.id == FindingId::library_missing && finding.subject == "cudnn";
    });
    findings.push_back(misplaced(snapshot, *astray));
}

}  // namespace cudafit::check::windows

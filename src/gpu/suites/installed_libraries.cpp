#include "gpu/suites/installed_libraries.hpp"

#include "core/base/paths.hpp"
#include "core/base/strings.hpp"
#include "system/environment.hpp"
#include "system/files.hpp"

namespace cudafit::gpu {
namespace {

std::vector<std::string> versioned_names(const std::string& stem, const std::vector<std::string>& versions) {
    std::vector<std::string> names;
    names.reserve(versions.size());
    for (const auto& version : versions) {
        names.push_back(on_windows ? join({stem, "64_", replace_all(version, ".", ""), ".dll"}, "")
                                   : join({"lib", stem, ".so.", version}, ""));
    }
    return names;
}

std::string cublas_of(const Toolkit& toolkit) {
    for (const auto& folder : toolkit.library_folders) {
        for (const auto& name : cublas_names()) {
            if (is_file(join_path(folder, name))) return join_path(folder, name);
        }
    }
    return "";
}

const Toolkit* toolkit_with_cublas(const Snapshot& snapshot) {
    const Toolkit* selected = snapshot.selected_toolkit();
    if (selected != nullptr && !cublas_of(*selected).empty()) return selected;
    const auto other = std::ranges::find_if(snapshot.software.toolkits,
                                            [](const Toolkit& toolkit) { return !cublas_of(toolkit).empty(); });
    return other == snapshot.software.toolkits.end() ? nullptr : &*other;
}

// The toolkit's own, else one built for its CUDA, else any.
std::string cudnn_for(const Snapshot& snapshot, const Toolkit* toolkit) {
    std::string best;
    int best_rank = 0;
    for (const Cudnn& cudnn : snapshot.software.cudnns) {
        const bool own = toolkit != nullptr && cudnn.toolkit_root == toolkit->root;
        const bool suits = toolkit != nullptr && toolkit->version && cudnn.cuda_major == toolkit->version->major();
        const int rank = 1 + static_cast<int>(suits) + 2 * static_cast<int>(own);
        if (cudnn.library.empty() || rank <= best_rank) continue;
        best = cudnn.library;
        best_rank = rank;
    }
    return best;
}

}  // namespace

std::vector<std::string> cublas_names() {
    return versioned_names("cublas",
                           {"14", "13", "12", "11", "10", "10.0", "9.2", "9.1", "9.0", "8.0", "7.5", "7.0", "6.5"});
}

std::vector<std::string> cudnn_names() { return versioned_names("cudnn", {"10", "9", "8", "7", "6", "5"}); }

void offer_libraries(const Snapshot& snapshot, Record& job, Child& child) {
    const Toolkit* toolkit = toolkit_with_cublas(snapshot);
    const std::string cudnn = cudnn_for(snapshot, toolkit);
    std::vector<std::string> folders;
    if (!cudnn.empty()) folders.push_back(parent_path(cudnn));
    if (toolkit != nullptr)
        folders.insert(folders.end(), toolkit->library_folders.begin(), toolkit->library_folders.end());
    job.set("cublas", toolkit != nullptr ? cublas_of(*toolkit) : "").set("cudnn", cudnn);

    // After the user's own folders, so that nothing is loaded that their programs would not get.
    std::string& path = child.variables[on_windows ? "PATH" : "LD_LIBRARY_PATH"];
    for (const auto& folder : folders) path += (path.empty() ? "" : std::string{path_list_separator}) + folder;
}

}  // namespace cudafit::gpu

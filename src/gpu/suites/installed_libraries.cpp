#include "gpu/suites/installed_libraries.hpp"

#include "core/base/lists.hpp"
#include "core/base/paths.hpp"
#include "core/base/strings.hpp"
#include "core/compat/toolkit.hpp"
#include "system/environment.hpp"
#include "system/files.hpp"

namespace cudafit::gpu {
namespace {

std::string cublas_of(const Toolkit& toolkit) {
    for (const auto& folder : toolkit.library_folders) {
        for (const auto& name : library_names("cublas")) {
            if (is_file(join_path(folder, name))) return join_path(folder, name);
        }
    }
    return "";
}

const Toolkit* toolkit_with_cublas(const Snapshot& snapshot) {
    const auto has_cublas = [](const Toolkit& toolkit) { return !cublas_of(toolkit).empty(); };
    const Toolkit* selected = snapshot.selected_toolkit();
    return selected != nullptr && has_cublas(*selected) ? selected : find_first(snapshot.software.toolkits, has_cublas);
}

// The toolkit's own, else one built for its CUDA, else any.
std::string cudnn_for(const Snapshot& snapshot, const Toolkit* toolkit) {
    std::string best;
    int best_rank = 0;
    for (const Cudnn& cudnn : snapshot.software.cudnns) {
        const bool own = toolkit != nullptr && cudnn.toolkit_root == toolkit->root;
        const bool suits = toolkit != nullptr && toolkit->version && cudnn.cuda_major &&
                           compat::cudnn_build_serves({*cudnn.cuda_major}, *toolkit->version);
        const int rank = 1 + static_cast<int>(suits) + 2 * static_cast<int>(own);
        if (cudnn.library.empty() || rank <= best_rank) continue;
        best = cudnn.library;
        best_rank = rank;
    }
    return best;
}

}  // namespace

std::vector<std::string> library_names(const std::string& library) {
    const char* releases = library == "cublas" ? "14 13 12 11 10 10.0 9.2 9.1 9.0 8.0 7.5 7.0 6.5" : "10 9 8 7 6 5";
    return mapped(split_words(releases), [&](const std::string& release) {
        return on_windows ? library + "64_" + replace_all(release, ".", "") + ".dll"
                          : "lib" + library + ".so." + release;
    });
}

std::vector<Check> run_checks_with_libraries(std::vector<Check> plan, const Snapshot& snapshot, Child child,
                                             const OnProgress& on_progress) {
    const Toolkit* toolkit = toolkit_with_cublas(snapshot);
    const std::string cudnn = cudnn_for(snapshot, toolkit);
    std::vector<std::string> folders;
    if (!cudnn.empty()) folders.push_back(parent_path(cudnn));
    if (toolkit != nullptr) append(folders, toolkit->library_folders);
    Record job;
    job.set("cublas", toolkit != nullptr ? cublas_of(*toolkit) : "").set("cudnn", cudnn);

    // After the user's own folders, so that nothing is loaded that their programs would not get.
    std::string& path = child.variables[on_windows ? "PATH" : "LD_LIBRARY_PATH"];
    for (const auto& folder : folders) path += (path.empty() ? "" : std::string{path_list_separator}) + folder;
    return run_checks(std::move(plan), job, std::move(child), on_progress);
}

}  // namespace cudafit::gpu

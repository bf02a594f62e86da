#include "core/base/paths.hpp"
#include "sources/machine/platform.hpp"
#include "sources/toolkits/layout.hpp"
#include "system/files.hpp"

namespace cudafit::sources {

std::vector<std::string> usual_toolkit_roots(const Machine& machine) {
    std::vector<std::string> roots;
    for (const char* pattern : {"usr/local/cuda*", "opt/cuda*", "opt/nvidia/hpc_sdk/Linux_*/*/cuda/1*"}) {
        append(roots, matching_paths(machine.at("/"), pattern));
    }
    for (const char* pattern : {"cuda*", ".local/cuda*"}) append(roots, matching_paths(machine.home(), pattern));
    for (const auto& folder : machine.folders_in("LD_LIBRARY_PATH")) {
        if (is_file(join_path(parent_path(folder), "bin/nvcc"))) roots.push_back(parent_path(folder));
    }
    if (is_file(machine.at("/usr/bin/nvcc"))) roots.push_back(machine.at("/usr"));
    return roots;
}

std::vector<std::string> usual_cudnn_roots(const Machine& machine) {
    std::vector<std::string> roots{machine.at("/usr"), machine.at("/usr/local")};
    for (const char* pattern : {"usr/local/cudnn*", "opt/cudnn*"})
        append(roots, matching_paths(machine.at("/"), pattern));
    return roots;
}

std::vector<std::string> usual_python_prefixes(const Machine& machine) {
    return {machine.at("/usr"), machine.at("/usr/local"), machine.at("/opt/conda")};
}

}  // namespace cudafit::sources

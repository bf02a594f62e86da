#include "core/compat/libraries.hpp"

namespace cudafit::compat {

Answer cudnn_serves(const Library& cudnn, const Package& package) {
    const auto& wanted = package.cudnn;
    if (cudnn.cudnn && wanted && cudnn.cudnn->major() == wanted->major() && cudnn.cudnn->minor() < wanted->minor())
        return Answer::no;
    return cudnn.cuda_major && package.cuda && cudnn.cuda_major != package.cuda->major() ? Answer::degraded
                                                                                         : Answer::yes;
}

// From toolset 14.40, std::mutex is laid out in a way that crashes older runtimes.
// https://github.com/microsoft/STL/wiki/Changelog#vs-2022-1710
bool vc_runtime_serves(const PackageDemands& demands) {
    const Version first_new_mutex{14, 40};
    return demands.toolset < first_new_mutex || demands.vc_runtime_version.value_or(first_new_mutex) >= first_new_mutex;
}

}  // namespace cudafit::compat

#pragma once

#include <string>
#include <vector>

#include "apply/toolkits/installing.hpp"
#include "apply/toolkits/releases.hpp"
#include "core/model/action.hpp"

// Finding the files behind a toolkit or a cuDNN on a mirror.
namespace cudafit::apply {

// These two read manifests and nothing more. `cuda` is the toolkit that a cuDNN is to serve.
Result<NvidiaDownload> find_archives(Product product, const ReleaseChoice& choice, const Version& cuda,
                                     const System& system, const Mirror& mirror,
                                     const std::vector<std::string>& components = {});
Result<std::vector<NvidiaDownload>> find_downloads(const std::vector<Action>& actions, const compat::Machine& machine,
                                                   const Mirror& mirror);

}  // namespace cudafit::apply

#pragma once

#include <functional>
#include <string>
#include <vector>

#include "apply/store/store_change.hpp"
#include "apply/toolkits/vendor_file.hpp"

// From a file that someone already has into the store. Nothing in it is run.
namespace cudafit::apply {

// `components` is as for select_toolkit. `accept` hears the version once the content has told it, and may refuse.
Result<Installed> install_toolkit_file(const Store& store, const VendorFile& file,
                                       const std::vector<std::string>& components,
                                       const std::function<Result<>(const Version&)>& accept, const Observer& observer);

// `choose_toolkit` hears the cuDNN's version and, if known, its CUDA, and returns the root of the toolkit to serve.
using ToolkitChoice = std::function<Result<std::string>(const Version& cudnn, const std::optional<Version>& built_for)>;
Result<Installed> install_cudnn_file(const Store& store, const VendorFile& file, const ToolkitChoice& choose_toolkit,
                                     const Observer& observer);

}  // namespace cudafit::apply

#pragma once

#include <functional>
#include <string>
#include <vector>

#include "apply/download/download.hpp"
#include "apply/store/store_change.hpp"
#include "apply/toolkits/components.hpp"
#include "apply/toolkits/layout.hpp"
#include "apply/toolkits/vendor_file.hpp"

// From a mirror, a folder laid out like one, or a file into the store. Running again after any failure finishes the
// job.
namespace cudafit::apply {

// Without the archives that the store's toolkit already has.
NvidiaDownload still_needed(const Store& store, NvidiaDownload toolkit);
// What makes `folder` a mirror of it, but for its manifest.
std::vector<Download> files_of(const NvidiaDownload& download, const std::string& folder);

// Makes a toolkit or adds to it, or replaces the cuDNN that we gave the one at `toolkit_root`. A toolkit that is not
// ours is left untouched.
Result<Installed> install_download(const NvidiaDownload& download, const std::string& toolkit_root,
                                   const Workspace& here);
Result<Installed> attach_cudnn(const StoreChange& change, const CudnnFiles& files, const Version& version,
                               const std::string& toolkit_root);

// Takes our cuDNN from the folder that holds it. Returns where files that were not ours went, if there were any.
Result<std::optional<std::string>> remove_cudnn(const StoreChange& change, const Installed& holder);

// Deletes what unfinished installs have left for the next try.
Result<> remove_downloads(const StoreChange& change);

// From a file that someone already has. Nothing in it is run.
// `components` is as for select_toolkit. `accept` hears the version once the content has told it, and may refuse.
Result<Installed> install_toolkit_file(const VendorFile& file, const std::vector<std::string>& components,
                                       const std::function<Result<>(const Version&)>& accept, const Workspace& here);

// `choose_toolkit` hears the cuDNN's version and, if known, its CUDA, and returns the root of the toolkit to serve.
using ToolkitChoice = std::function<Result<std::string>(const Version& cudnn, const std::optional<Version>& built_for)>;
Result<Installed> install_cudnn_file(const VendorFile& file, const ToolkitChoice& choose_toolkit,
                                     const Workspace& here);

}  // namespace cudafit::apply

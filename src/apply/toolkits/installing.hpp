#pragma once

#include <functional>
#include <string>
#include <vector>

#include "apply/store/store_change.hpp"
#include "apply/toolkits/components.hpp"
#include "apply/toolkits/layout.hpp"
#include "apply/toolkits/vendor_file.hpp"

// From a mirror, a folder laid out like one, or a file into the store. Running again after any failure finishes the
// job.
namespace cudafit::apply {

// In the store.
inline constexpr std::string_view downloads_folder = "unfinished-downloads";

// Without the archives that the store already has, for a toolkit; `selection` itself for cuDNN.
Selection still_needed(const Store& store, Selection selection);

// Makes the toolkit, or adds the selected components to it.
Result<Installed> install_toolkit(const Store& store, const Mirror& mirror, const Selection& selection,
                                  Observer& observer);

// Replaces the cuDNN that we gave that toolkit before. A toolkit that is not ours is left untouched.
Result<Installed> install_cudnn(const Store& store, const Mirror& mirror, const Selection& selection,
                                const std::string& toolkit_root, Observer& observer);
Result<Installed> attach_cudnn(const StoreChange& change, const CudnnFiles& files, const Version& version,
                               const std::string& toolkit_root);

// Takes our cuDNN from the folder that holds it. Returns where files that were not ours went, if there were any.
Result<std::optional<std::string>> remove_cudnn(const StoreChange& change, const Installed& holder);

// Deletes what unfinished installs have left for the next try.
Result<> remove_downloads(const StoreChange& change);

// From a file that someone already has. Nothing in it is run.
// `components` is as for select_toolkit. `accept` hears the version once the content has told it, and may refuse.
Result<Installed> install_toolkit_file(const Store& store, const VendorFile& file,
                                       const std::vector<std::string>& components,
                                       const std::function<Result<>(const Version&)>& accept, Observer& observer);

// `choose_toolkit` hears the cuDNN's version and, if known, its CUDA, and returns the root of the toolkit to serve.
using ToolkitChoice = std::function<Result<std::string>(const Version& cudnn, const std::optional<Version>& built_for)>;
Result<Installed> install_cudnn_file(const Store& store, const VendorFile& file, const ToolkitChoice& choose_toolkit,
                                     Observer& observer);

}  // namespace cudafit::apply

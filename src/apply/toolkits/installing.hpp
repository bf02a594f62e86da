#pragma once

#include <string>

#include "apply/store/store_change.hpp"
#include "apply/toolkits/components.hpp"
#include "apply/toolkits/layout.hpp"

// From a mirror, or a folder laid out like one, into the store. Running again after any failure finishes the job.
namespace cudafit::apply {

// In the store.
inline constexpr std::string_view downloads_folder = "unfinished-downloads";

// Without the archives that the store already has, for a toolkit; `selection` itself for cuDNN.
Selection still_needed(const Store& store, Selection selection);

// Makes the toolkit, or adds the selected components to it.
Result<Installed> install_toolkit(const Store& store, const Mirror& mirror, const Selection& selection,
                                  const Observer& observer);

// Replaces the cuDNN that we gave that toolkit before. A toolkit that is not ours is left untouched.
Result<Installed> install_cudnn(const Store& store, const Mirror& mirror, const Selection& selection,
                                const std::string& toolkit_root, const Observer& observer);
Result<Installed> attach_cudnn(const StoreChange& change, const CudnnFiles& files, const Version& version,
                               const std::string& toolkit_root);

// Takes our cuDNN from the folder that holds it. Returns where files that were not ours went, if there were any.
Result<std::optional<std::string>> remove_cudnn(const StoreChange& change, const Installed& holder);

// Deletes what unfinished installs have left for the next try.
Result<> remove_downloads(const StoreChange& change);

// Fails early where `bytes` clearly do not fit.
Result<> check_free_space(const Store& store, std::uint64_t bytes);

}  // namespace cudafit::apply

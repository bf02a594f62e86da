#pragma once

#include <optional>
#include <string>
#include <vector>

#include "apply/observer.hpp"
#include "core/base/result.hpp"
#include "sources/machine/machine.hpp"

namespace cudafit::apply {

// The newest layout of the store and its records that this release reads, and the one that it writes.
inline constexpr int store_format = 1;

struct InstalledCudnn {
    Version version;
    std::vector<std::string> files;
};

// A folder that we filled, as the record inside it describes it: a toolkit, or a cuDNN for someone else's toolkit.
struct Installed {
    std::string folder;
    std::optional<Version> toolkit;
    std::vector<std::string> components;  // short names
    std::optional<InstalledCudnn> cudnn;
    std::string attached_to;  // the root of the toolkit that a cuDNN on its own serves
};

// Reading needs no lock, since every folder changes by a single rename. To change one, see store_change.hpp.
class Store {
public:
    // Fails if a later release has written it. The folder need not exist.
    static Result<Store> open(const sources::Machine& machine);

    const std::string& folder() const { return folder_; }
    std::string path(std::string_view name) const;

    std::string toolkit_folder(const Version& version) const;
    // Where the cuDNN of a toolkit is or would be: in the toolkit if it is ours, else in a folder of its own.
    std::string cudnn_folder(const std::string& toolkit_root) const;

    // Empty unless `folder` is one of ours.
    std::optional<Installed> installed_at(const std::string& folder) const;
    // Toolkits, then cuDNN folders.
    std::vector<Installed> everything() const;

private:
    std::string folder_;
};

// The machine that is to be changed, with its store and whoever hears how the work goes.
struct Workspace {
    sources::Machine machine;
    Store store;
    Observer& observer;
};

inline constexpr std::string_view record_name = ".cudafit.json";
// Into `tree`, which will become `installed.folder`.
Result<> write_record(const Installed& installed, const std::string& tree);

}  // namespace cudafit::apply

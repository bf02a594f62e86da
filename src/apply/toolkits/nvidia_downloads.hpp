#pragma once

#include <optional>
#include <string>
#include <vector>

#include "apply/download/download.hpp"
#include "apply/toolkits/installing.hpp"
#include "apply/toolkits/releases.hpp"
#include "core/model/action.hpp"

// The files of NVIDIA's that a toolkit or a cuDNN is made from.
namespace cudafit::apply {

// Redistributable archives or, for a version older than those, one installer or archive.
struct NvidiaDownload {
    Product product = Product::cuda;
    Version version;
    Mirror mirror;
    std::string file_place;            // of the one file, below the mirror's base
    std::string file_address;          // or a path, for a local mirror
    std::optional<Manifest> manifest;  // of the archives
    Selection selection;
};

// These two read manifests and nothing more. `cuda` is the toolkit that a cuDNN is to serve.
Result<NvidiaDownload> find_archives(Product product, const ReleaseChoice& choice, const Version& cuda,
                                     const System& system, const Mirror& mirror,
                                     const std::vector<std::string>& components = {});
Result<std::vector<NvidiaDownload>> find_downloads(const std::vector<Action>& actions, const compat::Machine& machine,
                                                   const Mirror& mirror);

// What makes `folder` a mirror of it, but for its manifest.
std::vector<Download> files_of(const NvidiaDownload& download, const std::string& folder);

// `toolkit_root` is the toolkit that a cuDNN is to serve.
Result<Installed> install_download(const NvidiaDownload& download, const std::string& toolkit_root, const Store& store,
                                   Observer& observer);

}  // namespace cudafit::apply

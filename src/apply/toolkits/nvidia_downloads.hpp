#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "apply/store/disk.hpp"
#include "apply/toolkits/manifest.hpp"
#include "apply/toolkits/releases.hpp"
#include "core/model/action.hpp"

// Finding the files behind a toolkit or a cuDNN on a mirror.
namespace cudafit::apply {

// The files of NVIDIA's that a toolkit or a cuDNN is made from: redistributable archives or, for a version older than
// those, one installer or archive.
struct NvidiaDownload {
    Product product = Product::cuda;
    Version version;
    Mirror mirror;
    std::string manifest;              // its text; empty for the one file
    std::vector<Archive> archives;     // largest first
    std::vector<std::string> lacking;  // default components that the manifest does not offer
    std::string file_place;            // of the one file, below the mirror's base
    std::string file_address;          // or a path, for a local mirror

    // Without its archives.
    static NvidiaDownload of(const Manifest& manifest) {
        return {manifest.product, manifest.release, manifest.mirror, manifest.text};
    }
    bool has_archives() const { return !manifest.empty(); }
    std::uint64_t size() const { return total_size(archives); }
};

inline NvidiaDownload one_file(Product product, const Version& version, const Mirror& mirror,
                               const std::string& place) {
    return {.product = product,
            .version = version,
            .mirror = mirror,
            .file_place = place,
            .file_address = mirror.locate(place)};
}

// The compiler and runtime, and what `wanted` names: components with or without their "cuda_" or "lib", "default"
// and "all". Nothing named means "default". Never anything of the driver's.
Result<NvidiaDownload> select_toolkit(const Manifest& manifest, const std::string& platform,
                                      const std::vector<std::string>& wanted = {});

// The cuDNN libraries built for that CUDA.
Result<NvidiaDownload> select_cudnn(const Manifest& manifest, const std::string& platform, const Version& cuda);

// One name for a component in every release and installer: "cccl" for cuda_cccl and cuda_thrust.
std::string short_component_name(std::string_view name);
bool is_wanted_component(std::string_view name, const std::vector<std::string>& wanted);

// These two read manifests and nothing more. `cuda` is the toolkit that a cuDNN is to serve.
Result<NvidiaDownload> find_archives(Product product, const ReleaseChoice& choice, const Version& cuda,
                                     const System& system, const Mirror& mirror,
                                     const std::vector<std::string>& components = {});
Result<std::vector<NvidiaDownload>> find_downloads(const std::vector<Action>& actions, const compat::Machine& machine,
                                                   const Mirror& mirror);

}  // namespace cudafit::apply

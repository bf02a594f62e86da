#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "apply/toolkits/manifest.hpp"

namespace cudafit::apply {

// The archives to install, largest first.
struct Selection {
    Product product = Product::cuda;
    Version release;
    std::vector<Archive> archives;
    std::vector<std::string> lacking;  // default components that the manifest does not offer

    std::uint64_t size() const;
};

// The compiler and runtime, and what `wanted` names: components with or without their "cuda_" or "lib", "default"
// and "all". Nothing named means "default". Never anything of the driver's.
Result<Selection> select_toolkit(const Manifest& manifest, const std::string& platform,
                                 const std::vector<std::string>& wanted = {});

// The cuDNN libraries built for that CUDA.
Result<Selection> select_cudnn(const Manifest& manifest, const std::string& platform, const Version& cuda);

// One name for a component in every release and installer: "cccl" for cuda_cccl and cuda_thrust.
std::string short_component_name(std::string_view name);
bool belongs_to_driver(std::string_view name);
bool is_wanted_component(std::string_view name, const std::vector<std::string>& wanted);

}  // namespace cudafit::apply

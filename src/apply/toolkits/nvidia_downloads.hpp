#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "apply/download/download.hpp"
#include "apply/toolkits/installing.hpp"
#include "core/compat/machine.hpp"
#include "core/model/plan.hpp"

// The NVIDIA files behind a plan's toolkit and cuDNN.
namespace cudafit::apply {

// One product: redistributable archives or, for a version older than those, one installer or archive.
struct Supply {
    Product product = Product::cuda;
    Version version;
    std::optional<Manifest> manifest;
    Selection selection;
    std::string file_place;    // below a mirror's base
    std::string file_address;  // or a path, for a local mirror
};

struct Supplies {
    Mirror mirror{""};
    std::optional<Supply> toolkit;
    std::optional<Supply> cudnn;

    std::vector<Supply> all() const;
};

// Asks `find` for whichever of the two the plan would install.
using SupplyFinder = std::function<Result<Supply>(Product product, const Version& version, const Version& cuda)>;
Result<Supplies> gather_supplies(const Plan& plan, const Mirror& mirror, const SupplyFinder& find);
// Those that suit the machine. Reads manifests and nothing more.
Result<Supplies> find_supplies(const Plan& plan, const compat::Machine& machine, const Mirror& mirror);

// What makes `folder` a mirror of this supply, but for its manifest.
std::vector<Download> downloads_of(const Supply& supply, const Mirror& mirror, const std::string& folder);

// `toolkit_root` is the toolkit that a cuDNN is to serve.
Result<Installed> install_supply(const Supply& supply, const Mirror& mirror, const std::string& toolkit_root,
                                 const Store& store, const Observer& observer);

}  // namespace cudafit::apply

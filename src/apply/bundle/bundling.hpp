#pragma once

#include <string>
#include <vector>

#include "apply/bundle/bundle.hpp"
#include "apply/packages/resolver.hpp"
#include "apply/toolkits/nvidia_downloads.hpp"
#include "core/model/snapshot.hpp"

// Making a bundle.
namespace cudafit::apply {

// What a bundle is to hold, before anything large is downloaded.
struct BundleOrder {
    Bundle bundle;  // without its files
    std::vector<ResolvedPackage> packages;
    Supplies supplies;
    std::vector<std::string> left_out;  // packages that must be compiled on the target, with a network
};

// The snapshot to plan for. A bundle stands on no package that is installed, so that it also fills a new environment.
Snapshot without_packages(Snapshot snapshot);

Result<BundleOrder> order_bundle(const Plan& plan, const Snapshot& target, const Mirror& mirror, const Store& store,
                                 const sources::Machine& machine, const Observer& observer);

// Refuses a folder in which a bundle would overwrite files that are not a bundle's.
Result<> check_bundle_folder(const std::string& folder);

struct FilledBundle {
    Bundle bundle;
    std::vector<Message> setbacks;  // the prerequisites that could not be had
};

// Keeps the files that an earlier run brought. The folder counts as unfinished until `close_bundle`.
Result<FilledBundle> fill_bundle(const BundleOrder& order, const std::string& folder, const Observer& observer);
Result<> close_bundle(const Bundle& bundle, const std::string& instructions, const std::string& folder);

}  // namespace cudafit::apply

#pragma once

#include <optional>

#include "apply/download/mirror_order.hpp"
#include "apply/packages/package_installer.hpp"

namespace cudafit::apply {

// The mirror of PyPI and the mirror of torch's builds from which a change takes its wheels.
class WheelRoute {
public:
    WheelRoute(const MirrorChoice& choice, const InstallPackages& wanted, System system, Version python,
               Observer& observer);

    // The actions with the present mirrors' addresses.
    std::vector<Action> along(std::vector<Action> actions) const;
    Patience patience() const;
    // Leaves the mirror that the failure names, or both if it names neither. False if there is no other to turn to.
    bool move_on(const Message& failure);

private:
    System system_;
    Version python_;
    std::optional<MirrorOrder> pypi_;
    std::optional<MirrorOrder> torch_;  // absent if all comes from PyPI
};

// A wheel of that package on a mirror of PyPI, by which to measure it; empty if it has none.
std::string pypi_sample(const std::string& name, const std::string& mirror);

// The file of a build that was chosen, as its index or page of links lists it; nothing if that cannot be read or lacks
// it.
std::optional<Download> listed_wheel(const PlannedPackage& package);

}  // namespace cudafit::apply

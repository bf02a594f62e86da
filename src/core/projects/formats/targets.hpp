#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "core/projects/project.hpp"

namespace cudafit::projects {

// A set of the systems and Pythons for which a plan can be made, one bit each. A lock file's markers multiply along
// the paths to a package; as sets they stay small, and can be written as a short marker again.
using Targets = std::uint64_t;

class TargetSets {
public:
    // The choices decide markers on extras and groups.
    TargetSets(const python::VersionRange& pythons, Choices choices);

    Targets all() const { return all_; }
    Targets where(const std::string& marker);
    // Empty for all.
    std::string marker_for(Targets targets) const;

private:
    std::string with_choices(std::string marker) const;

    Choices choices_;
    Targets all_ = 0;
    std::map<std::string, Targets> known_;
};

}  // namespace cudafit::projects

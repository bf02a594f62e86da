#pragma once

#include <vector>

#include "core/model/finding.hpp"
#include "core/solve/request/wishes.hpp"

namespace cudafit::solve {

// `automatic` is what the present environment was made with, else pip.
enum class Installer { automatic, pip, uv, conda };

struct Request {
    std::vector<Wish> wishes;
    std::vector<std::string> pip_options;  // from a requirements file, for every command
    std::optional<Version> python;         // demanded; otherwise the main environment's is kept where it can be
    Installer installer = Installer::automatic;
    std::string mirror;        // a name or an address that `check_mirror` accepts
    bool keep_driver = false;  // rather no plan than another driver

    // What else requirements files said.
    std::vector<Wish> constraints;  // they limit what is installed, and ask for nothing
    std::string index;              // in the place of PyPI and of the mirror's copy of it
    std::vector<std::string> unused_indexes;
    Variables variables;  // those that were put in for "${NAME}"

    // On what was added, changed or left out before the search. After an error there is no search.
    std::vector<Finding> notes;

    // Nothing is noted of no names.
    void note(const char* key, const std::vector<std::string>& names, FindingId id = FindingId::usage,
              Severity severity = Severity::note);
    // By name, or for another family that needs it.
    bool wants(const std::string& family) const;
};

}  // namespace cudafit::solve

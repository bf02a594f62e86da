#pragma once

#include <string>
#include <vector>

#include "apply/download/download.hpp"
#include "apply/packages/python_tools.hpp"
#include "apply/store/store.hpp"
#include "core/model/system.hpp"

// Which files another machine needs for a plan's packages. uv works that out, as it can take that machine's markers
// and tags in the place of this one's.
namespace cudafit::apply {

struct ResolvedPackage {
    std::string name;
    std::string version;
    bool is_source = false;  // it has no wheel for the target, which must build it
    Download file;           // its path is only the file's name, and its address may be a local path
};

// The one on PATH if it is new enough, else one that pip fetches into the store.
Result<std::string> provide_uv(const std::string& index, const Workspace& here);

// The packages with all that they need, and pip. One that is published only as source comes as a wheel built
// here if it is pure Python.
Result<std::vector<ResolvedPackage>> resolve_packages(const std::string& uv, const InstallPackages& wanted,
                                                      const Version& python, const System& target,
                                                      const Workspace& here);

// The address of a relocatable Python for a Linux target; empty if uv knows of none.
std::string standalone_python_address(const std::string& uv, const Version& python, const System& target,
                                      const sources::Machine& machine);

}  // namespace cudafit::apply

#pragma once

#include "apply/packages/package_installer.hpp"
#include "apply/resolving/uv.hpp"

// Which files a machine needs for a plan's packages.
namespace cudafit::apply {

// What becomes of a package that is published only as source. One that is carried comes as a wheel built here if it is
// pure Python.
enum class Sources { carried, refused };

// The packages with all that they need, and pip.
Result<std::vector<ResolvedPackage>> resolve_packages(const std::string& uv, const PackageChange& wanted,
                                                      const Version& python, const System& target,
                                                      const Workspace& here, Sources sources = Sources::carried);

}  // namespace cudafit::apply

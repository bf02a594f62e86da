#pragma once

#include <memory>
#include <string>

#include "apply/packages/python_tools.hpp"
#include "apply/shell/variable_change.hpp"

namespace cudafit::apply {

// The InstallPackages and RemovePackages of one run, which are for one environment and are resolved together.
struct PackageChange : InstallPackages {
    Words removals;
};
PackageChange package_change_of(const std::vector<Action>& actions);

// A change on its way into an environment that has been read.
struct PackageJob {
    PackageChange change;  // its removals are all installed
    PythonEnvironment environment;
    InstallScheme scheme;
    sources::Machine machine;
    std::string scratch;
    std::string bundled_wheels;  // a folder that has everything, in which case nothing is downloaded
};

// Fails for an environment that is not the user's to change.
Result<PackageJob> package_job_for(PackageChange change, const sources::Machine& machine, const std::string& scratch,
                                   const std::string& bundled_wheels);

// pip or uv, held to an order in which a failed download costs nothing.
class PackageInstaller {
public:
    virtual ~PackageInstaller() = default;

    // Leaves the environment alone. Returns the names of the packages that it may replace or add.
    virtual Result<Words> download() = 0;
    // Removes and installs, without the network.
    virtual Result<> install() = 0;
    // Builds and installs a package from its source, with these changes to the variables.
    virtual Result<> compile(const PlannedPackage& package, const std::vector<VariableChange>& settings) const = 0;
};

// The environment's own pip if it has one; else uv; else pip from the bundle's wheel or from Python's.
Result<std::unique_ptr<PackageInstaller>> package_installer_for(const PackageJob& job);

// Those that come as wheels, rather than being compiled.
std::vector<PlannedPackage> fetched_packages(const InstallPackages& wanted);

}  // namespace cudafit::apply

#pragma once

#include <memory>
#include <string>

#include "apply/packages/python_tools.hpp"

namespace cudafit::apply {

// The packages of a plan, on their way into one environment.
struct PackageJob {
    Plan plan;  // its removals are all installed
    PythonEnvironment environment;
    InstallScheme scheme;
    sources::Machine machine;
    std::string scratch;
    std::string bundled_wheels;  // a folder that has everything, in which case nothing is downloaded
};

// pip or uv, held to an order in which a failed download costs nothing.
class PackageInstaller {
public:
    PackageInstaller() = default;
    PackageInstaller(const PackageInstaller&) = delete;
    PackageInstaller& operator=(const PackageInstaller&) = delete;
    virtual ~PackageInstaller() = default;

    // Leaves the environment alone. Returns the names of the packages that it may replace or add.
    virtual Result<Words> download() = 0;
    // Removes and installs, without the network.
    virtual Result<> install() = 0;
    // The command that builds and installs a package from its source.
    virtual Words compile_command(const PlannedPackage& package) const = 0;
};

// The environment's own pip if it has one; else uv; else pip from the bundle's wheel or from Python's.
Result<std::unique_ptr<PackageInstaller>> package_installer_for(const PackageJob& job);

std::unique_ptr<PackageInstaller> pip_installer(const PackageJob& job, Words pip, std::optional<Version> version);
std::unique_ptr<PackageInstaller> uv_installer(const PackageJob& job, std::string uv);

// Those that come as wheels, rather than being compiled or left to a person.
std::vector<PlannedPackage> fetched_packages(const Plan& plan);

}  // namespace cudafit::apply

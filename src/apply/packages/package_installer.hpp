#pragma once

#include <memory>
#include <string>

#include "apply/packages/python_tools.hpp"
#include "apply/shell/variable_change.hpp"

namespace cudafit::apply {

// The actions on packages of one run, which are for one environment and are resolved together. The base holds what pip
// or uv is to install, without the repairs and what is only kept.
struct PackageChange : InstallPackages {
    Words removals;           // conda's too
    Words upgrades;           // names among `packages`
    InstallPackages repairs;  // their files are fetched anew, and none of their dependencies
    Words alone;              // names among `packages`, whose dependencies the installer is not to look at
    Words constraints;        // requirements that must hold afterwards, if their package is there

    std::vector<RemovePackages> conda_removals;
    std::vector<InstallPackages> conda_installations;
    std::optional<EditProject> edit;

    bool uses_conda() const { return !conda_removals.empty() || !conda_installations.empty(); }
    // Whether files outside the site folders may change.
    bool is_condas_prefix() const { return uses_conda() || (edit && edit->project.tool == ProjectFiles::Tool::pixi); }
    bool uses_pip_or_uv() const;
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
    std::optional<Version> driver_cuda;

    // Where pip's downloads gather. It fetches no package that has a wheel there already.
    std::string fetched_wheels() const;
    // Where uv unpacks its downloads before it installs them.
    std::string unpacked_wheels() const;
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
    // These two need no network.
    virtual Result<> remove(const Words& names) = 0;
    virtual Result<> install() = 0;
    // Builds and installs a package from its source, with these changes to the variables.
    virtual Result<> compile(const PlannedPackage& package, const std::vector<VariableChange>& settings) const = 0;
};

// uv if the change names it; else the environment's own pip; else uv; else pip from the wheel that Python brings. A
// bundle's pip comes before all.
Result<std::unique_ptr<PackageInstaller>> package_installer_for(const PackageJob& job);

// Takes out the job's removals that are still there, and the record of what is to be replaced and has lost its list of
// files, which pip refuses to touch.
Result<> clear_the_way(const PackageJob& job, PackageInstaller& installer);

// Those that come as wheels, rather than being compiled.
std::vector<PlannedPackage> fetched_packages(const InstallPackages& wanted);

}  // namespace cudafit::apply

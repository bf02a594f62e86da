#include "apply/packages/package_installer.hpp"

#include "apply/packages/wheel_name.hpp"
#include "core/base/paths.hpp"
#include "core/base/strings.hpp"
#include "sources/python/python.hpp"
#include "system/files.hpp"

namespace cudafit::apply {

PackageChange package_change_of(const std::vector<Action>& actions) {
    PackageChange change;
    for (const auto& removal : actions_of<RemovePackages>(actions)) {
        change.environment = removal.environment;
        for (const auto& name : removal.names) add_once(change.removals, name);
    }
    for (const auto& install : actions_of<InstallPackages>(actions)) {
        change.environment = install.environment;
        change.pypi_mirror = install.pypi_mirror;
        if (!install.pip_options.empty()) change.pip_options = install.pip_options;
        if (install.compile_with) change.compile_with = install.compile_with;
        for (const auto& package : install.packages) {
            change.packages.push_back(package);
            if (install.mode != InstallPackages::Mode::missing) add_once(change.removals, package.name);
        }
    }
    return change;
}

Result<PackageJob> package_job_for(PackageChange change, const sources::Machine& machine, const std::string& scratch,
                                   const std::string& bundled_wheels) {
    const std::string folder = absolute_path(change.environment.prefix);
    auto environment = sources::read_environment(folder, machine);
    if (!environment) return fail("fix.not-an-environment", {{"folder", folder}});
    if (environment->externally_managed) return fail("fix.system-python", {{"environment", environment->prefix}});
    if (const std::string& named = change.environment.interpreter; is_absolute_path(named) && is_file(named))
        environment->interpreter = named;
    const auto scheme = install_scheme_of(*environment, machine);
    if (!scheme) return fail(scheme.error());
    if (scheme->site_folders.empty()) return fail("fix.not-writable", {{"environment", environment->prefix}});
    sources::read_packages(*environment);
    std::erase_if(change.removals, [&](const std::string& name) { return environment->find(name) == nullptr; });
    return PackageJob{std::move(change), *environment, *scheme, machine, scratch, bundled_wheels};
}

Result<std::unique_ptr<PackageInstaller>> package_installer_for(const PackageJob& job) {
    const std::string& interpreter = job.environment.interpreter;
    const auto from_wheel = [&](const std::string& wheel) {
        return pip_installer(job, pip_from_wheel(interpreter, wheel), version_in_wheel(wheel));
    };
    // The bundle's comes first: an older pip may not know the platform tags of its wheels.
    if (const auto wheel = wheel_in(job.bundled_wheels, "pip"); !wheel.empty()) return from_wheel(wheel);
    if (job.environment.has_pip) {
        const Package* pip = job.environment.find("pip");
        return pip_installer(job, {interpreter, "-m", "pip"}, pip == nullptr ? std::nullopt : pip->release());
    }
    const auto uv = find_program("uv", job.machine.variables);
    if (uv && job.bundled_wheels.empty() && !job.scheme.in_user_site) return uv_installer(job, *uv);
    if (!job.scheme.bundled_pip.empty()) return from_wheel(job.scheme.bundled_pip);
    return fail("fix.no-installer", {{"environment", job.environment.prefix}});
}

std::vector<PlannedPackage> fetched_packages(const InstallPackages& wanted) {
    std::vector<PlannedPackage> packages = wanted.packages;
    std::erase_if(packages, [](const auto& package) { return package.kind == PlannedPackage::Kind::compiled; });
    return packages;
}

}  // namespace cudafit::apply

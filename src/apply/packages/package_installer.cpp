#include "apply/packages/package_installer.hpp"

#include "apply/packages/wheel_name.hpp"

namespace cudafit::apply {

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

std::vector<PlannedPackage> fetched_packages(const Plan& plan) {
    std::vector<PlannedPackage> packages = plan.packages;
    std::erase_if(packages, [](const PlannedPackage& package) {
        return package.kind == PlannedPackage::Kind::compiled || package.kind == PlannedPackage::Kind::manual;
    });
    return packages;
}

}  // namespace cudafit::apply

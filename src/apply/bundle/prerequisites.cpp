#include "apply/bundle/bundling.hpp"

#include "apply/packages/new_environment.hpp"
#include "core/base/strings.hpp"
#include "core/catalog/table.hpp"
#include "core/catalog/toolkits.hpp"
#include "core/compat/machine.hpp"
#include "core/compat/needs.hpp"
#include "core/python/wheel_name.hpp"

namespace cudafit::apply {
namespace {

Prerequisite file_at(const std::string& kind, const std::string& version, const std::string& address) {
    return {kind, version, address, std::string(bundle_installers_name) + "/" + python::file_name_in(address)};
}

// The first row for that system whose version, if it has one, is of the wanted series.
Prerequisite listed_installer(const std::string& kind, const System& system, const Version& wanted) {
    const std::string family =
        system.has_windows_driver() && (kind == "driver" || system.is_windows()) ? "windows" : "linux";
    const std::string exact = catalog::windows_limits(system) ? "old-windows" : family;
    for (const auto& row : catalog::table("install/installers")) {
        const auto version = row.version("version");
        if (row["kind"] != kind || (row["system"] != family && row["system"] != exact)) continue;
        if (version && !version->starts_with(wanted)) continue;
        const std::string text = version.value_or(wanted).text();
        const std::string address =
            replace_all(replace_all(row["address"], "{version}", text), "{cpu}", system.architecture);
        if (row["form"] == "page") return {kind, text, address};
        // A driver's branch alone names no file.
        if (kind != "driver" || wanted.size() > 1) return file_at(kind, text, address);
    }
    return {kind, wanted.text()};
}

}  // namespace

std::vector<Prerequisite> prerequisites_of(const Plan& plan, const Snapshot& target, const std::string& linux_python) {
    const System& system = target.host.system;
    std::vector<Prerequisite> needed;
    if (plan.driver && (plan.driver->install || target.host.driver.assumed || !target.host.driver.version)) {
        const Version driver = catalog::newest_driver(compat::machine_of(target).capabilities(), system);
        needed.push_back(listed_installer("driver", system, driver));
        // It may well be there, and is large.
        if (!plan.driver->install) needed.back().path.clear();
    }
    if (lacks_python(plan, target)) {
        const Version python = plan.python.value_or(Version{}).first(2);
        needed.push_back(linux_python.empty() ? listed_installer("python", system, python)
                                              : file_at("python", python.text(), linux_python));
    }
    // The wheels may come from the latest toolset, and a runtime that was not seen may be missing.
    const PackageDemands wheels{.toolset = Version{14, 99},
                                .vc_runtime_version = target.host.windows.vc_runtime_version.value_or(Version{})};
    if (system.is_windows() && !plan.packages.empty() && !compat::vc_runtime_serves(wheels)) {
        needed.push_back(listed_installer("vc-runtime", system, {}));
    }
    return needed;
}

bool lacks_python(const Plan& plan, const Snapshot& target) {
    return plan.python && std::ranges::none_of(target.software.environments, [&](const PythonEnvironment& environment) {
               return takes_wheels_of(environment, *plan.python);
           });
}

}  // namespace cudafit::apply

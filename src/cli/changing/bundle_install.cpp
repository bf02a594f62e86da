#include "cli/changing/bundle_install.hpp"

#include <fmt/format.h>

#include "app/changes/bundle_report.hpp"
#include "apply/bundle/bundle.hpp"
#include "apply/toolkits/toolkit_lookup.hpp"
#include "cli/changing/applying.hpp"
#include "cli/changing/progress.hpp"
#include "cli/output.hpp"
#include "cli/target.hpp"
#include "core/base/paths.hpp"
#include "core/solve/solver.hpp"
#include "sources/machine/platform.hpp"
#include "sources/python/python.hpp"
#include "system/files.hpp"

namespace cudafit::cli {
namespace {

// --python names an environment, or a folder to make one in. Without it, one is made in the current folder.
Result<> place_packages(Plan& plan, const std::optional<std::string>& asked, const sources::Machine& machine) {
    const Version python = plan.python.value_or(Version{});
    const std::string name = asked.value_or(join_path(".", fmt::format("cuda-py{}{}", python.major(), python.minor())));
    auto present = sources::named_environment(name, machine);
    plan.new_environment = !present || !asked;
    plan.environment = present ? present->prefix : absolute_path(name);
    if (!present) {
        const bool is_free = !is_file(name) && entries_of(name).empty();
        return is_free ? Result<>{} : fail("fix.not-an-environment", {{"folder", plan.environment}});
    }
    if (!apply::takes_wheels_of(*present, python))
        return fail("fix.other-python", {{"environment", present->prefix}, {"python", python}});
    plan.interpreter = present->interpreter;
    sources::read_packages(*present);
    plan.removals = solve::removals_from(*present, plan.packages);
    return {};
}

// A Linux bundle's Python is unpacked by us. Windows' is an installer, which a person runs.
Result<> supply_python(apply::Work& work, const apply::Bundle& bundle, const std::string& folder,
                       const apply::Store& store, const sources::Machine& machine) {
    const Version python = work.plan.python.value_or(Version{});
    if (!entries_of(work.plan.environment).empty() || apply::has_python(python, store, machine)) return {};
    const apply::Prerequisite* offered = bundle.prerequisite("python");
    if (offered == nullptr) return fail("fix.no-python", {{"python", python}});
    if (offered->path.empty()) return fail("bundle.fetch-python", {{"python", python}, {"address", offered->address}});
    if (on_windows)
        return fail("bundle.run-python-installer", {{"python", python}, {"path", join_path(folder, offered->path)}});
    work.python.archive = join_path(folder, offered->path);
    return {};
}

Result<apply::Work> work_of(const apply::Bundle& bundle, const std::string& folder, const Invocation& invocation,
                            const sources::Machine& machine) {
    apply::Work work{.plan = bundle.plan,
                     .switching = bundle.switching,
                     .bundled_wheels = join_path(folder, apply::bundle_wheels_name)};
    auto supplies = apply::supplies_in(bundle, folder);
    if (!supplies) return fail(supplies.error());
    work.supplies = std::move(*supplies);
    const auto store = apply::Store::open(machine);
    if (!store) return fail(store.error());
    if (auto& toolkit = work.plan.toolkit; toolkit && !toolkit->install) {
        const auto present = apply::pick_toolkit(toolkit->version.text(), *store, machine);
        if (!present) return fail(present.error());
        toolkit->location = present->root;
    }
    if (bundle.plan.packages.empty()) return work;
    return place_packages(work.plan, invocation.value("--python"), machine)
        .and_then([&] { return supply_python(work, bundle, folder, *store, machine); })
        .map([&] { return work; });
}

void mention_installers(const Invocation& invocation, const apply::Bundle& bundle, const std::string& folder) {
    for (const auto& item : bundle.prerequisites) {
        if (item.path.empty() || item.kind == "python") continue;
        tell(invocation.style, {"bundle.has-installer",
                                {{"what", report::prerequisite_label(item)}, {"path", join_path(folder, item.path)}}});
    }
}

}  // namespace

bool is_bundle_path(const std::string& path) {
    return is_folder(path) || file_name(path) == apply::bundle_manifest_name;
}

Result<int> install_bundle(const Invocation& invocation) {
    const std::string given = absolute_path(invocation.value("--from").value_or(""));
    const std::string folder = is_folder(given) ? given : parent_path(given);
    if (python_version_asked(invocation)) return fail("bundle.python-is-fixed");
    const auto machine = sources::Machine::current();
    const auto bundle = apply::read_bundle(folder);
    if (!bundle) return fail(bundle.error());
    const auto work =
        check_bundle_suits(*bundle, sources::probe_system(machine))
            .and_then([&] { return verify_bundle(*bundle, folder, Progress(invocation.style).observer()); })
            .and_then([&] { return settle_earlier_run(invocation); })
            .and_then([&] { return work_of(*bundle, folder, invocation, machine); });
    if (!work) return fail(work.error());
    auto status = offer_work(invocation, *work, {.undecided = true});
    if (status) mention_installers(invocation, *bundle, folder);
    return status;
}

}  // namespace cudafit::cli

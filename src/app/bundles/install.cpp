#include <fmt/format.h>

#include "app/bundles/workflows.hpp"
#include "apply/bundle/bundle.hpp"
#include "apply/packages/new_environment.hpp"
#include "apply/toolkits/toolkit_lookup.hpp"
#include "core/base/lists.hpp"
#include "core/base/paths.hpp"
#include "sources/machine/platform.hpp"
#include "sources/python/python.hpp"
#include "system/files.hpp"

namespace cudafit::app {
namespace {

Result<> locate_toolkit(Plan& plan, const Context& context) {
    if (!plan.toolkit || plan.toolkit->install) return {};
    return named_toolkit(plan.toolkit->version.text(), context).map([&](const Toolkit& present) {
        plan.toolkit->location = present.root;
    });
}

Result<> locate_environment(Plan& plan, const std::string& asked, const sources::Machine& machine) {
    if (plan.packages.empty()) return {};
    const Version python = plan.python.value_or(Version{});
    const std::string name =
        asked.empty() ? join_path(".", fmt::format("cuda-py{}{}", python.major(), python.minor())) : asked;
    auto present = sources::named_environment(name, machine);
    plan.new_environment = !present || asked.empty();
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

// Empty if none is needed. An archive is unpacked by us; an installer is for a person to run.
Result<std::string> python_archive_in(const apply::Bundle& bundle, const std::string& folder, const Context& context) {
    const Version python = bundle.plan.python.value_or(Version{});
    if (bundle.plan.packages.empty() || !entries_of(bundle.plan.environment).empty() || has_python(python, context))
        return "";
    const apply::Prerequisite* offered = find_by(bundle.prerequisites, &apply::Prerequisite::kind, "python");
    if (offered == nullptr) return fail("fix.no-python", {{"python", python}});
    if (offered->path.empty()) return fail("bundle.fetch-python", {{"python", python}, {"address", offered->address}});
    const std::string path = join_path(folder, offered->path);
    if (!offered->is_archive()) return fail("bundle.run-python-installer", {{"python", python}, {"path", path}});
    return path;
}

}  // namespace

bool is_bundle_path(const std::string& path) {
    return is_folder(path) || file_name(path) == apply::bundle_manifest_name;
}

Result<BundleWork> prepare_bundle(const Context& context, const std::string& path, const std::string& environment) {
    const std::string folder = is_folder(path) ? absolute_path(path) : parent_path(absolute_path(path));
    auto bundle = apply::read_bundle(folder);
    if (!bundle) return fail(bundle.error());
    const auto python = check_bundle_suits(*bundle, sources::probe_system(context.machine))
                            .and_then([&] { return verify_bundle(*bundle, folder, context.ui); })
                            .and_then([&] { return settle_interrupted_run(context); })
                            .and_then([&] { return locate_toolkit(bundle->plan, context); })
                            .and_then([&] { return locate_environment(bundle->plan, environment, context.machine); })
                            .and_then([&] { return python_archive_in(*bundle, folder, context); });
    if (!python) return fail(python.error());
    const auto downloads = downloads_in(*bundle, folder);
    if (!downloads) return fail(downloads.error());
    BundleWork prepared{*bundle,
                        {bundle->actions(), *downloads, {join_path(folder, apply::bundle_wheels_name), *python}}};
    const sources::Scope hardware{
        .hardware = sources::Scope::Hardware::listed, .python = sources::Scope::Python::none, .tools = false};
    prepared.work.host = context.probe(hardware).value_or(Snapshot{}).host;
    for (const auto& item : bundle->prerequisites) {
        // The bundle's own driver may be installed after its packages.
        if (item.kind == "driver") prepared.work.host.driver = {};
        if (item.path.empty() || item.kind == "python") continue;
        prepared.installers.push_back(
            {"bundle.has-installer", {{"what", item.label()}, {"path", join_path(folder, item.path)}}});
    }
    return prepared;
}

Result<Report> install_bundle(const Context& context, const std::string& path, const ChangeOptions& options) {
    const auto prepared = prepare_bundle(context, path, options.environment);
    if (!prepared) return fail(prepared.error());
    auto result = offer_work(context, options, prepared->work, prepared->bundle.plan, {.undecided = true});
    for (const Message& sentence : result ? prepared->installers : std::vector<Message>{}) context.ui.say(sentence);
    return result;
}

}  // namespace cudafit::app

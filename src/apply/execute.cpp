#include "apply/execute.hpp"

#include "apply/packages/package_installer.hpp"
#include "apply/packages/wheel_name.hpp"
#include "core/base/paths.hpp"
#include "core/base/strings.hpp"
#include "sources/python/python.hpp"
#include "sources/toolkits/toolkits.hpp"
#include "system/files.hpp"

namespace cudafit::apply {
namespace {

class Crew {
public:
    Crew(const Work& work, Journal& journal, const Store& store, const sources::Machine& machine,
         const Observer& observer)
        : work_(work), journal_(journal), store_(store), machine_(machine), observer_(observer) {
        done_.variables = work.variables;
        if (work.changes_packages()) done_.environment = absolute_path(work.plan.environment);
        if (work.plan.toolkit) toolkit_root_ = work.plan.toolkit->location;
    }

    Result<WorkDone> run() {
        return provide_toolkit()
            .and_then([&] { return provide_packages(); })
            .and_then([&] { return provide_variables(); })
            .and_then([&] { return provide_default(); })
            .and_then([&] { return journal_.finish(); })
            .map([&] { return done_; });
    }

private:
    Result<> provide_toolkit() {
        if (!work_.plan.toolkit) return {};
        for (const auto& supply : work_.supplies.all()) {
            const bool is_toolkit = supply.product == Product::cuda;
            const std::string folder =
                is_toolkit ? store_.toolkit_folder(supply.version) : store_.cudnn_folder(toolkit_root_);
            observer_.note(
                {"fix.installing-product", {{"product", product_name(supply.product)}, {"version", supply.version}}});
            auto changed = journal_.change_files({.roots = {folder}, .folder = store_.path("changes")}, {}, [&] {
                return install_supply(supply, work_.supplies.mirror, toolkit_root_, store_, observer_)
                    .map([&](const Installed& installed) {
                        if (is_toolkit) toolkit_root_ = installed.folder;
                    });
            });
            if (!changed) return changed;
        }
        toolkit_ = sources::read_toolkit(toolkit_root_, machine_);
        if (!toolkit_) return fail("fix.no-toolkit-there", {{"folder", toolkit_root_}});
        return {};
    }

    Result<> provide_packages() {
        if (!work_.changes_packages()) return {};
        if (const auto present = sources::read_environment(done_.environment, machine_)) return fill_existing(*present);
        if (!entries_of(done_.environment).empty() || is_file(done_.environment) || !work_.plan.python) {
            return fail("fix.not-an-environment", {{"folder", done_.environment}});
        }
        const auto command = environment_command(*work_.plan.python, done_.environment, work_.python, store_, machine_);
        if (!command) return fail(command.error());
        observer_.note({"fix.making-environment", {{"environment", done_.environment}}});
        // Whatever is in a new environment after a kill is ours, unless someone has installed packages since.
        return journal_
            .change_files(
                {.roots = {done_.environment}, .folder = store_.path("changes"), .environment = done_.environment},
                {"pip", "setuptools", "wheel"}, [&] { return make_environment(*command); })
            .and_then([&] {
                return fill_existing(
                    sources::read_environment(done_.environment, machine_).value_or(PythonEnvironment{}));
            });
    }

    Result<> make_environment(const Words& command) const {
        if (auto made = run_tool(command, machine_.variables, Echo::yes); !made) return fail(made.error());
        const auto environment = sources::read_environment(done_.environment, machine_);
        if (!environment) return fail("fix.no-interpreter", {{"environment", done_.environment}});
        const auto scheme = install_scheme_of(*environment, machine_);
        if (!scheme) return fail(scheme.error());
        std::string wheel = wheel_in(work_.bundled_wheels, "pip");
        if (wheel.empty()) wheel = scheme->bundled_pip;
        if (wheel.empty() || environment->has_pip || environment->kind == PythonEnvironment::Kind::uv) return {};
        const Words arguments{"install", "--isolated", "--no-index", "--ignore-installed", wheel};
        return run_tool(pip_from_wheel(environment->interpreter, wheel) + arguments, machine_.variables, Echo::no)
            .map([](const auto&) {});
    }

    Result<PackageJob> job_for(PythonEnvironment environment) const {
        const Plan& plan = work_.plan;
        if (environment.externally_managed) return fail("fix.system-python", {{"environment", environment.prefix}});
        if (plan.python && (plan.new_environment || !work_.bundled_wheels.empty()) &&
            !takes_wheels_of(environment, *plan.python)) {
            return fail("fix.other-python", {{"environment", environment.prefix}, {"python", plan.python->first(2)}});
        }
        if (!plan.new_environment && is_file(plan.interpreter)) environment.interpreter = plan.interpreter;
        auto scheme = install_scheme_of(environment, machine_);
        if (!scheme) return fail(scheme.error());
        if (scheme->site_folders.empty()) return fail("fix.not-writable", {{"environment", environment.prefix}});
        sources::read_packages(environment);
        PackageJob job{plan, environment, *scheme, machine_, journal_.scratch(), work_.bundled_wheels};
        std::erase_if(job.plan.removals, [&](const std::string& name) { return environment.find(name) == nullptr; });
        return job;
    }

    Result<> fill_existing(const PythonEnvironment& environment) {
        const auto job = job_for(environment);
        if (!job) return fail(job.error());
        const auto installer = package_installer_for(*job);
        if (!installer) return fail(installer.error());
        if (work_.bundled_wheels.empty()) observer_.note(Message{"fix.downloading"});
        const auto names = (*installer)->download();
        if (!names)
            return fail("fix.download-failed", {{"reason", names.error()}, {"environment", environment.prefix}});

        Words expected = *names + job->plan.removals;
        for (const auto& package : job->plan.packages) expected.push_back(package.name);
        const Words& sites = job->scheme.site_folders;
        const TreeBackup backup{
            .roots = sites, .folder = parent_path(sites.front()), .environment = environment.prefix};
        return journal_.change_files(backup, expected, [&] {
            return (*installer)->install().and_then([&] { return compile_packages(**installer); });
        });
    }

    Result<> compile_packages(const PackageInstaller& installer) const {
        for (const auto& package : work_.plan.packages) {
            if (package.kind != PlannedPackage::Kind::compiled) continue;
            observer_.note({"fix.compiling", {{"name", package.name}}});
            Variables variables = variables_for_uv(machine_);
            if (toolkit_) variables = with_changes(variables, session_changes(*toolkit_, store_, machine_));
            for (const auto& [name, value] : package.variables) variables[name] = value;
            if (auto built = run_tool(installer.compile_command(package), variables, Echo::yes); !built)
                return fail(built.error());
        }
        return {};
    }

    Result<> provide_variables() {
        if (work_.variables.empty()) return {};
        return journal_.change_variables(work_.variables, work_.shell).map([&](const std::string& place) {
            done_.variables_place = place;
        });
    }

    Result<> provide_default() {
        if (!toolkit_ || !work_.switching) return {};
        std::ranges::copy(switch_changes(*toolkit_, store_, machine_, *work_.switching),
                          std::back_inserter(done_.variables));
        return journal_.change_default(*toolkit_, work_.shell, *work_.switching).map([&](const std::string& place) {
            done_.variables_place = place;
        });
    }

    const Work& work_;
    Journal& journal_;
    const Store& store_;
    const sources::Machine& machine_;
    const Observer& observer_;
    std::string toolkit_root_;
    std::optional<Toolkit> toolkit_;
    WorkDone done_;
};

}  // namespace

bool Work::changes_packages() const {
    const auto is_ours_to_install = [](const PlannedPackage& package) {
        return package.kind != PlannedPackage::Kind::manual;
    };
    return !plan.removals.empty() || std::ranges::any_of(plan.packages, is_ours_to_install);
}

Result<WorkDone> execute(const Work& work, Journal& journal, const Store& store, const sources::Machine& machine,
                         const Observer& observer) {
    return Crew(work, journal, store, machine, observer).run();
}

}  // namespace cudafit::apply

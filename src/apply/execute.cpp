#include "apply/execute.hpp"

#include <utility>

#include "apply/packages/new_environment.hpp"
#include "apply/packages/package_installer.hpp"
#include "apply/toolkits/toolkit_lookup.hpp"
#include "core/base/lists.hpp"
#include "core/base/paths.hpp"
#include "sources/python/python.hpp"
#include "sources/toolkits/toolkits.hpp"
#include "system/files.hpp"

namespace cudafit::apply {
namespace {

class Executor {
public:
    Executor(const Work& work, Shell shell, Journal& journal, const Workspace& here)
        : work_(work), shell_(shell), journal_(journal), here_(here) {}

    Result<WorkDone> run() {
        const auto perform_any = [&](const Action& action) {
            return std::visit([&](const auto& typed) { return perform(typed); }, action);
        };
        return each(work_.actions, perform_any).and_then([&] { return journal_.finish(); }).map([&] { return done_; });
    }

private:
    static Result<> perform(const Manual& /*action*/) { return {}; }
    static Result<> perform(const InstallDriver& /*action*/) { return {}; }
    static Result<> perform(const InstallCompiler& /*action*/) { return {}; }
    Result<> perform(const RemovePackages& /*action*/) { return change_packages(); }
    Result<> perform(const InstallPackages& /*action*/) { return change_packages(); }
    Result<> perform(const InstallToolkit& /*action*/) { return install_next_download(""); }

    Result<> perform(const InstallCudnn& action) {
        return toolkit_at(action.toolkit_root, action.cuda).and_then([&](const Toolkit& toolkit) {
            return install_next_download(toolkit.root);
        });
    }

    Result<> perform(const SelectToolkit& action) {
        const auto toolkit = toolkit_at(action.root, action.cuda);
        if (!toolkit) return fail(toolkit.error());
        const auto libraries = action.with_libraries ? Libraries::on_search_path : Libraries::recorded_when_linking;
        return note_kept(journal_.change_default(*toolkit, shell_, libraries),
                         switch_changes(*toolkit, here_, libraries));
    }

    Result<> perform(const ChangeVariable& action) {
        const auto changes = changes_for(action, here_.machine.variables);
        return changes.empty() ? Result<>{} : note_kept(journal_.change_variables(changes, shell_), changes);
    }

    Result<> perform(const CreateEnvironment& action) {
        const std::string folder = done_.environment = absolute_path(action.environment.prefix);
        if (const auto present = sources::read_environment(folder, here_.machine)) {
            if (takes_wheels_of(*present, action.python)) return {};
            return fail("fix.other-python", {{"environment", present->prefix}, {"python", action.python.first(2)}});
        }
        if (!entries_of(folder).empty() || is_file(folder)) return fail("fix.not-an-environment", {{"folder", folder}});
        const PythonSource source{work_.bundled_python, work_.bundled_wheels.empty(),
                                  action.environment.tool == Destination::Tool::conda};
        const auto command = environment_command(action.python, folder, source, here_);
        if (!command) return fail(command.error());
        here_.observer.say({"fix.making-environment", {{"environment", folder}}});
        // Whatever is in a new environment after a kill is ours, unless someone has installed packages since.
        return journal_.change_files({.roots = {folder}, .folder = here_.store.path("changes"), .environment = folder},
                                     {"pip", "setuptools", "wheel"}, [&] {
                                         return make_environment(*command, folder, work_.bundled_wheels, here_.machine);
                                     });
    }

    Result<> note_kept(const Result<std::string>& place, const std::vector<VariableChange>& changes) {
        append(done_.variables, changes);
        return place.map([&](const std::string& where) { done_.variables_place = where; });
    }

    Result<Toolkit> toolkit_at(const std::string& root, const Version& cuda) const {
        const std::string& folder = root.empty() ? installed_toolkit_ : root;
        if (folder.empty()) return named_toolkit(cuda.text(), here_);
        if (auto toolkit = sources::read_toolkit(folder, here_.machine)) return *toolkit;
        return fail("fix.no-toolkit-there", {{"folder", folder}});
    }

    Result<> install_next_download(const std::string& toolkit_root) {
        const NvidiaDownload& download = work_.downloads.at(downloads_done_++);
        const bool is_toolkit = download.product == Product::cuda;
        const std::string folder =
            is_toolkit ? here_.store.toolkit_folder(download.version) : here_.store.cudnn_folder(toolkit_root);
        here_.observer.say(
            {"fix.installing-product", {{"product", product_name(download.product)}, {"version", download.version}}});
        return journal_.change_files({.roots = {folder}, .folder = here_.store.path("changes")}, {}, [&] {
            return install_download(download, toolkit_root, here_).map([&](const Installed& installed) {
                if (is_toolkit) installed_toolkit_ = installed.folder;
            });
        });
    }

    // All the actions on packages are one step, so that nothing is removed before everything is downloaded.
    Result<> change_packages() {
        if (std::exchange(packages_changed_, true)) return {};
        const PackageChange change = package_change_of(work_.actions);
        done_.environment = absolute_path(change.environment.prefix);
        const auto job = package_job_for(change, here_.machine, journal_.scratch(), work_.bundled_wheels);
        const auto installer = job.and_then(package_installer_for);
        if (!installer) return fail(installer.error());
        const std::string& prefix = job->environment.prefix;
        if (work_.bundled_wheels.empty()) here_.observer.say(Message{"fix.downloading"});
        const auto names = (*installer)->download();
        if (!names) return fail("fix.download-failed", {{"reason", names.error()}, {"environment", prefix}});

        const Words expected = *names + job->change.removals + mapped(change.packages, &PlannedPackage::name);
        const Words& folders = job->scheme.site_folders;
        return journal_.change_files(
            {.roots = folders, .folder = parent_path(folders.front()), .environment = prefix}, expected,
            [&] { return (*installer)->install().and_then([&] { return compile(change, **installer); }); });
    }

    Result<> compile(const PackageChange& change, const PackageInstaller& installer) const {
        // A toolkit that this run selects is not yet in our own variables.
        const auto selected = actions_of<SelectToolkit>(work_.actions);
        const auto cuda = change.compile_with || selected.empty() ? change.compile_with : selected.back().cuda;
        for (const auto& package : change.packages) {
            if (package.kind != PlannedPackage::Kind::compiled) continue;
            here_.observer.say({"fix.compiling", {{"name", package.name}}});
            std::vector<VariableChange> settings;
            if (cuda) {
                const auto toolkit = toolkit_at("", *cuda);
                if (!toolkit) return fail(toolkit.error());
                settings = session_changes(*toolkit, here_);
            }
            for (const auto& [name, value] : package.variables)
                settings.push_back({VariableChange::Kind::set, name, value});
            if (auto built = installer.compile(package, settings); !built) return built;
        }
        return {};
    }

    const Work& work_;
    Shell shell_;
    Journal& journal_;
    const Workspace& here_;
    std::size_t downloads_done_ = 0;
    std::string installed_toolkit_;
    bool packages_changed_ = false;
    WorkDone done_;
};

}  // namespace

bool can_execute(const Action& action) {
    return !std::holds_alternative<Manual>(action) && !std::holds_alternative<InstallDriver>(action) &&
           !std::holds_alternative<InstallCompiler>(action);
}

Result<WorkDone> execute(const Work& work, Shell shell, const Workspace& here) {
    return Journal::open(here).and_then([&](Journal journal) {
        return journal.recover().and_then([&] { return Executor(work, shell, journal, here).run(); });
    });
}

}  // namespace cudafit::apply

#include "apply/packages/manager_run.hpp"

#include "apply/store/disk.hpp"
#include "core/base/lists.hpp"
#include "core/base/paths.hpp"
#include "core/base/strings.hpp"
#include "core/fix/managers/arguments.hpp"
#include "system/files.hpp"

namespace cudafit::apply {
namespace {

Result<> append_to_project(const std::string& path, const std::vector<std::string>& lines) {
    if (lines.empty()) return {};
    return read_file(path).and_then([&](const std::string& text) {
        const std::string end = contains(text, "\r\n") ? "\r\n" : "\n";
        return write_file(path, text + join(lines, end) + end);
    });
}

// conda and mamba nest the packages of a dry run differently, but each has a "name".
Words names_in_transaction(std::string_view json) {
    constexpr std::string_view key = "\"name\": \"";
    Words names;
    for (auto rest = after(json, key); !rest.empty(); rest = after(rest, key))
        add_once(names, normal_package_name(before(rest, "\"")));
    return names;
}

}  // namespace

Result<ManagerRun> ManagerRun::of(const PackageJob& job) {
    if (!job.change.edit && !job.change.uses_conda()) return ManagerRun(job, "");
    const ManagerProgram& program =
        job.change.edit ? job.change.edit->project.program : job.environment.management.conda;
    if (!program.path.empty()) return ManagerRun(job, program.path);
    return fail("managers.not-found", {{"program", program.command.empty() ? "conda" : program.command},
                                       {"environment", job.environment.prefix}});
}

ManagerRun::ManagerRun(const PackageJob& job, std::string program)
    : job_(&job), program_(std::move(program)), variables_(job.machine.variables) {
    variables_["NO_COLOR"] = variables_["POETRY_NO_INTERACTION"] = "1";
    // They look for the driver themselves, and would miss one that was named with --driver.
    if (job.driver_cuda) variables_.try_emplace("CONDA_OVERRIDE_CUDA", job.driver_cuda->text());
    if (!job.change.edit || job.change.edit->project.tool == ProjectFiles::Tool::pixi) return;
    // Whatever is active in this terminal, it is this environment that was backed up, and uv must not make it anew.
    variables_["VIRTUAL_ENV"] = variables_["UV_PROJECT_ENVIRONMENT"] = job.environment.prefix;
    variables_["UV_PYTHON"] = job.environment.interpreter;
    for (const char* name : {"UV_FROZEN", "UV_LOCKED", "UV_NO_SYNC"}) variables_.erase(name);
}

Result<Words> ManagerRun::resolve() const {
    const PackageChange& change = job_->change;
    Words names;
    if (change.edit) {
        // Its tool resolves while it edits the file, which is backed up by then, and may move any package.
        names =
            mapped(job_->environment.packages, &Package::name) + mapped(change.edit->added, &ProjectDependency::name);
        append(names, mapped(job_->environment.management.conda_packages, &CondaPackage::name));
    }
    for (const auto& removal : change.conda_removals) names = names + removal.conda_names;
    for (const auto& installation : change.conda_installations) {
        append(names, mapped(installation.packages, &PlannedPackage::name));
        // What is yet to be removed would stand in the way.
        if (!change.conda_removals.empty() || installation.mode == InstallPackages::Mode::again) continue;
        Words command = fix::conda_commands(installation).back() + Words{"--dry-run"};
        command.front() = program_;
        const auto transaction = output_of(command + Words{"--json"}, variables_);
        // Without --json it says why in a way that a person can read.
        if (!transaction) return run(command).map([&] { return names; });
        append(names, names_in_transaction(*transaction));
    }
    for (const Package& package : job_->environment.packages) {
        if (is_among(package.conda_name, names)) names.push_back(package.name);
    }
    return mapped(names, normal_package_name);
}

Words ManagerRun::roots() const {
    const auto& edit = job_->change.edit;
    Words roots;
    if (job_->change.is_condas_prefix()) {
        const std::string prefix = real_path(job_->environment.prefix);
        roots = {join_path(prefix, "conda-meta"), prefix};
    }
    if (edit) append(roots, {real_path(edit->project.file), real_path(edit->project.lock_file)});
    return roots;
}

Result<> ManagerRun::edit_and_remove() const {
    if (job_->change.edit) return edit_project(*job_->change.edit);
    return each(job_->change.conda_removals, [&](const auto& removal) { return run(fix::conda_removal(removal)); });
}

Result<> ManagerRun::install() const {
    if (job_->change.edit) return run(fix::syncing_command(*job_->change.edit));
    return each(job_->change.conda_installations, [&](const InstallPackages& installation) {
        return each(fix::conda_commands(installation), [&](const Words& command) { return run(command); });
    });
}

Result<> ManagerRun::edit_project(const EditProject& edit) const {
    return append_to_project(edit.project.file, fix::appended_lines(edit))
        .and_then([&] { return each(fix::editing_commands(edit), [&](const Words& command) { return run(command); }); })
        .map_error([&](const Message& reason) {
            return Message{"managers.project-unresolved", {{"file", edit.project.file}, {"reason", reason}}};
        });
}

Result<> ManagerRun::run(Words command) const {
    command.front() = program_;
    return run_tool(command, variables_, Echo::yes);
}

}  // namespace cudafit::apply

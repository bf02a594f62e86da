#pragma once

#include "cli/command.hpp"
#include "core/model/snapshot.hpp"
#include "sources/probe.hpp"

// Which machine a command is about: this one, a saved one, or one that flags describe.
namespace cudafit::cli {

// --gpu, --driver, --os, --glibc and --from, followed by `own`.
std::vector<Option> with_target_options(std::vector<Option> own);
// --python, which `target_snapshot` honours. A command may give it a help text of its own.
Option python_option();

// Probes only what `scope` asks for and the flags do not replace. --python sets `scope.environment`,
// unless it is a bare version, which is left to the command.
Result<Snapshot> target_snapshot(const Invocation& invocation, sources::Scope scope);
// With everything that `check` judges, and every environment under --all.
Result<Snapshot> whole_snapshot(const Invocation& invocation);
// The "3.11" of --python 3.11.
std::optional<Version> python_version_asked(const Invocation& invocation);
// False under --os or --from.
bool is_about_this_machine(const Invocation& invocation);

// Without user and host names, unless --keep-names is given.
Snapshot shareable(const Invocation& invocation, const Snapshot& snapshot);

// "-" is standard input.
Result<Snapshot> load_snapshot(const std::string& path);

}  // namespace cudafit::cli

#pragma once

#include <functional>

#include "app/changes/workflows.hpp"
#include "cli/command.hpp"

// What the commands that change the machine share.
namespace cudafit::cli {

// Runs it on this machine at this terminal, and prints its report. What it shows on the way goes to `aside`, or to
// standard error under --json.
Result<int> run_workflow(const Invocation& invocation,
                         const std::function<Result<app::Report>(const app::Context&)>& workflow,
                         Stream aside = Stream::output);

// For a step before the report. All that it says goes to standard error.
Result<> run_aside(const Invocation& invocation, const std::function<Result<>(const app::Context&)>& step);

app::ChangeOptions change_options(const Invocation& invocation);
// For `plan --apply`, before it looks at the machine.
Result<> prepare_to_apply(const Invocation& invocation);

}  // namespace cudafit::cli

#pragma once

#include <functional>
#include <vector>

#include "app/changes/workflows.hpp"
#include "cli/command.hpp"

// What the commands that change the machine share.
namespace cudafit::cli {

// Runs it on this machine at this terminal, and prints its report. What it shows on the way goes to `aside`, or to
// standard error under --json.
Result<int> run_workflow(const Invocation& invocation,
                         const std::function<Result<app::Report>(const app::Context&)>& workflow,
                         Stream aside = Stream::output);

// Each after `own`: --gpu and --driver; --index and --nvidia-mirror; those two with --apply and --yes.
std::vector<Option> with_hardware_options(std::vector<Option> own);
std::vector<Option> with_source_options(std::vector<Option> own);
std::vector<Option> with_apply_options(std::vector<Option> own);

app::ChangeOptions change_options(const Invocation& invocation);

// For `plan --apply`: before it looks at the machine, and once it has a plan.
Result<> prepare_to_apply(const Invocation& invocation);
Result<int> apply_plan(const Invocation& invocation, const Snapshot& snapshot, const Plan& plan,
                       const Diagnosis& diagnosis);

}  // namespace cudafit::cli

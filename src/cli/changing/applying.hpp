#pragma once

#include <vector>

#include "apply/execute.hpp"
#include "cli/command.hpp"
#include "core/model/finding.hpp"
#include "core/model/snapshot.hpp"

// The course that `fix`, `plan --apply` and `install --from DIR` share: show, ask, carry out, check again.
namespace cudafit::cli {

// --index and --nvidia-mirror, after `own`.
std::vector<Option> with_source_options(std::vector<Option> own);
// Those with --apply and --yes, for `plan`.
std::vector<Option> with_apply_options(std::vector<Option> own);

// The plan with --index in the place of PyPI.
Plan with_index(Plan plan, const Invocation& invocation);
// --nvidia-mirror; else --mirror, where that can stand for NVIDIA's host.
apply::Mirror nvidia_mirror(const Invocation& invocation);

// The one whose profile is written. A script or an editor may be the parent, so it is the login shell or --shell.
Shell lasting_shell(const Invocation& invocation, const sources::Machine& machine);

// Takes back the half-made step of a run that was killed. Call it before looking at the machine.
Result<> settle_earlier_run(const Invocation& invocation);

// Shows the changes and asks. True with --yes, and false under --dry-run.
bool agrees_to(const Invocation& invocation, const std::vector<Message>& changes);

// Returns the status of the check that follows; where nothing was done, that of `standing`, or 1 after a no.
Result<int> offer_work(const Invocation& invocation, apply::Work work, const Diagnosis& standing);

// The stages of a plan that cudafit does not carry out.
std::vector<Fix> stages_by_hand(const Plan& plan);
// For `plan --apply`, before it looks at the machine.
Result<> prepare_to_apply(const Invocation& invocation);
Result<int> apply_plan(const Invocation& invocation, const Snapshot& snapshot, const Plan& plan,
                       const Diagnosis& diagnosis);

}  // namespace cudafit::cli

#pragma once

#include <vector>

#include "apply/execute.hpp"
#include "core/report/page.hpp"

// What `fix`, `plan --apply` and `install --from DIR` are about to change, and what `fix --undo` would put back.
namespace cudafit::report {

std::vector<Message> changes_of(const apply::Work& work, const apply::Store& store);
std::vector<Message> reversals_of(const apply::ChangeRecord& record);

void write_changes(Page& page, const Message& heading, const std::vector<Message>& changes);
// Where the variables now stand, and the lines that bring them into the running shell.
void write_variables_done(Page& page, const apply::WorkDone& done, const Variables& before);

Message licence_notice(apply::Product product);

}  // namespace cudafit::report

#pragma once

#include <vector>

#include "apply/execute.hpp"

// What is about to change, as the clauses that follow "cudafit will:".
namespace cudafit::app {

std::vector<Message> changes_of(const apply::Work& work, const apply::Workspace& here);
std::vector<Message> reversals_of(const apply::ChangeRecord& record);

Message licence_notice(apply::Product product);

}  // namespace cudafit::app

#pragma once

#include "apply/journal/journal.hpp"

namespace cudafit::apply {

std::string change_record_text(const ChangeRecord& record);
Result<ChangeRecord> read_change_record(const std::string& path);

}  // namespace cudafit::apply

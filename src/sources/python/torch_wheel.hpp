#pragma once

#include <map>
#include <string>

#include "core/base/result.hpp"

namespace cudafit::sources {

// The cells of data/builds/torch.tsv, by column, as a torch wheel itself tells them. Nothing is installed or run.
Result<std::map<std::string, std::string>> catalog_row_of_torch_wheel(const std::string& wheel_path);

}  // namespace cudafit::sources

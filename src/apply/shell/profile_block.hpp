#pragma once

#include <string>
#include <string_view>

#include "core/base/result.hpp"

// A marked block in a file that is the user's. Adding and then removing it gives back the very same bytes.
namespace cudafit::apply {

// Replaces the owner's block, or adds it at the end, to which it also moves if another owner's follows. Makes the file
// if there is none.
Result<> write_profile_block(const std::string& path, const std::string& owner, const std::string& lines);
// Whether there was one. A file that was made for the block goes with it.
Result<bool> remove_profile_block(const std::string& path, const std::string& owner);

}  // namespace cudafit::apply

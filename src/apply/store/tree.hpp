#pragma once

#include <functional>
#include <string>
#include <vector>

#include "core/base/result.hpp"

// Whole folders of files and links. Names are relative to the folder, with "/" between their parts.
namespace cudafit::apply {

// Every file and link below `folder`, sorted. Follows no link.
std::vector<std::string> list_tree(const std::string& folder);

// Gives the named files and links a second name below `to`. The files are shared: replace them, never write to them.
Result<> share_files(const std::string& from, const std::vector<std::string>& names, const std::string& to);

// Moves the file or folder `from` to `name` in `tree`. Folders join those already there, also through a link, and
// files replace files.
Result<> merge_into(const std::string& from, const std::string& tree, const std::string& name = "");

// Fails if one of the named entries is a link that leads out of the tree.
Result<> check_links(const std::string& tree, const std::vector<std::string>& names);

}  // namespace cudafit::apply

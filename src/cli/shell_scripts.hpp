#pragma once

#include <string>
#include <vector>

#include "cli/command.hpp"

// What is generated from the commands' definitions for shells and for man.
namespace cudafit::cli {

std::string bash_completion(const std::vector<Command>& commands);
std::string zsh_completion(const std::vector<Command>& commands, report::Language language);
std::string fish_completion(const std::vector<Command>& commands, report::Language language);
std::string powershell_completion(const std::vector<Command>& commands);
std::string man_page(const std::vector<Command>& commands, report::Language language);

}  // namespace cudafit::cli

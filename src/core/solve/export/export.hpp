#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "core/base/result.hpp"
#include "core/model/plan.hpp"
#include "core/model/snapshot.hpp"

// A plan as a file for another tool.
namespace cudafit::solve {

enum class ExportFormat { requirements, environment, pyproject, dockerfile };

// From a value of --format.
std::optional<ExportFormat> export_format_named(std::string_view word);
// The one that a file's name stands for. Nothing for a TOML file that is no pyproject.toml.
std::optional<ExportFormat> export_format_of(std::string_view path);

struct Handover {
    Plan plan;
    Host host;                           // the machine that it is for
    std::string path;                    // of the file; absolute
    std::string working_folder;          // where the plan's relative paths start
    std::optional<std::string> present;  // what the file holds now
    bool is_input = false;               // the plan was made from it

    // How core/report words a sentence, and actions as lines for a POSIX shell.
    std::function<std::string(const Message&)> sentence;
    std::function<std::vector<std::string>(const std::vector<Action>&)> commands;
};

// The whole of the file. Fails rather than lose anything that a person wrote, unless that is a requirements file
// which the plan did not read.
Result<std::string> exported(const Handover& handover, ExportFormat format);

}  // namespace cudafit::solve

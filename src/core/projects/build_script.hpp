#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

// Just enough of the languages that build CUDA code to tell what always takes effect from what may not.
namespace cudafit::projects {

enum class Dialect { make, cmake, python, shell, docker, batch, powershell, msbuild, requirements };

// By the file's name; nothing for a file that is no build script.
std::optional<Dialect> dialect_of(const std::string& path);

struct Statement {
    // `fallback`: it holds unless the user sets something else. `conditional`: it holds for some versions, systems or
    // options, or its condition is not understood.
    enum class Reach { always, fallback, conditional };
    std::string text;  // without comments; continued lines keep their line breaks
    int line = 0;
    Reach reach = Reach::always;

    // `part` is a view into `text`.
    int line_of(const char* part) const;
};

// Leaves out comments, documentation strings and what only prints. A line that holds a condition is `conditional`.
std::vector<Statement> read_statements(std::string_view script, Dialect dialect);

}  // namespace cudafit::projects

#pragma once

#include <functional>
#include <string>

#include "core/solve/solver.hpp"

// pip's requirements files, in and out.
namespace cudafit::solve {

// Gives a file's content as UTF-8.
using TextReader = std::function<Result<std::string>(const std::string& path)>;

// Adds the file's wishes and options to `request`, following -r and -c. Its torch indexes are left out, since the
// plan chooses one.
Result<> read_requirements(const std::string& path, const TextReader& read, Request& request);

// A file for `pip install -r`. What pip cannot install from such a file stands in it as a comment.
std::string requirements_text(const Plan& plan);

// By its name, as environment.yml.
bool is_conda_file(std::string_view path);

}  // namespace cudafit::solve

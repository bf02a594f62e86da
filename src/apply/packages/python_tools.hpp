#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/model/action.hpp"
#include "core/model/python.hpp"
#include "core/python/requirement.hpp"
#include "sources/machine/machine.hpp"
#include "system/process.hpp"

// Starting Python, pip and uv.
namespace cudafit::apply {

using Words = std::vector<std::string>;

Words operator+(Words first, const Words& second);

enum class Echo { no, yes };  // whether its output also goes to standard error

// Quotes the program's own complaint.
Message tool_failure(const std::string& tool, int status, std::string_view output);

// They fail with that. `output_of` returns what the program wrote on both streams.
Result<std::string> output_of(const Words& command, const Variables& variables);
Result<> run_tool(const Words& command, const Variables& variables, Echo echo);
Result<> run_pip(const Words& command, Variables variables, Echo echo);

// What an interpreter says of itself.
struct InstallScheme {
    Words site_folders;  // where pip would put packages; none if the user may not write there
    bool in_user_site = false;
    std::string bundled_pip;  // the wheel that ensurepip would install; empty if it has none
};

Result<InstallScheme> install_scheme_of(const PythonEnvironment& environment, const sources::Machine& machine);

// The wheel of that package in the folder; empty if there is none.
std::string wheel_in(const std::string& folder, std::string_view package);
// The oldest glibc that a wheel's tags allow.
std::optional<Version> glibc_of_wheel(const std::string& path);
// As much as can be read of an argument for pip.
python::Requirement requirement_in(const std::string& argument);
// An absolute path as a URL, since uv splits a path at its spaces.
std::string file_address(const std::string& path);

// The command that runs pip from its wheel, which needs no installing.
Words pip_from_wheel(const std::string& interpreter, const std::string& wheel);

// Where to look for the packages, in options that pip and uv both take. A mirror or an index that the user has
// configured stays in force unless the action names another.
Words index_options(const InstallPackages& wanted);
// The machine's variables, with pip's index and the system's certificates passed on to uv.
Variables variables_for_uv(const sources::Machine& machine);

}  // namespace cudafit::apply

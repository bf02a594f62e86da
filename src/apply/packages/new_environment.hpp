#pragma once

#include <string>

#include "apply/packages/python_tools.hpp"
#include "apply/store/store.hpp"

namespace cudafit::apply {

// Where a Python for a new environment may come from, besides those installed.
struct PythonSource {
    std::string archive;  // a relocatable build, which is unpacked into the store
    bool online = false;  // uv or conda may download one
    bool prefer_conda = false;
};

// The command that makes an environment with that Python in `folder`; none if no such Python can be had.
Result<Words> environment_command(const Version& python, const std::string& folder, const PythonSource& source,
                                  const Workspace& here);

// Runs that command, and adds pip if it brought none: the one in `bundled_wheels`, else Python's own.
Result<> make_environment(const Words& command, const std::string& folder, const std::string& bundled_wheels,
                          const sources::Machine& machine);

// Whether a 64-bit Python of that major.minor version is installed, or was unpacked into the store.
bool has_python(const Version& python, const Workspace& here);
bool takes_wheels_of(const PythonEnvironment& environment, const Version& python);

}  // namespace cudafit::apply

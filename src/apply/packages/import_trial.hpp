#pragma once

#include <string>
#include <vector>

#include "core/base/message.hpp"
#include "core/base/variables.hpp"
#include "core/model/python.hpp"
#include "core/model/system.hpp"

// Importing an environment's GPU packages for real, to learn what a change has done to them.
namespace cudafit::apply {

struct ImportTrial {
    std::string module;
    std::string package;
    std::string error;  // the last line that Python wrote; empty if it imports

    bool works() const { return error.empty(); }
    Message failure() const { return {"managers.import-error", {{"module", module}, {"error", error}}}; }
};

// One for each module, not yet run.
std::vector<ImportTrial> imports_to_try(const PythonEnvironment& environment, const System& system);
// Each in a process of its own, started in `folder`. Nothing is written to the environment.
std::vector<ImportTrial> try_imports(const std::vector<ImportTrial>& trials, const std::string& interpreter,
                                     const Variables& variables, const std::string& folder);

}  // namespace cudafit::apply

#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/base/variables.hpp"
#include "core/catalog/runtime.hpp"

// What the packages of an environment make of the variables that they read.
namespace cudafit::compat {

// A rule whose reader is installed and whose variable is set.
struct Reading {
    const catalog::VariableRule* rule = nullptr;
    std::string package;
    std::string version;
    std::string variable;
};

std::vector<Reading> readings_of(const PythonEnvironment& environment, const Variables& variables);

// The parts of a value, as that reader divides it.
std::vector<std::string> items_of(const std::string& value, catalog::VariableRule::Items items);

struct Objection {
    Reading reading;
    std::string item;
    // A value that nothing objects to, with the slip mended or the item left out. Absent if nothing is left.
    std::optional<std::string> corrected;
};

// The gravest for each variable that has any.
std::vector<Objection> judge_variables(const PythonEnvironment& environment, const Variables& variables);

}  // namespace cudafit::compat

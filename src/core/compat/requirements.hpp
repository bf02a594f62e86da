#pragma once

#include <vector>

#include "core/compat/verdict.hpp"
#include "core/model/python.hpp"
#include "core/model/system.hpp"
#include "core/python/marker.hpp"
#include "core/python/wheel_name.hpp"

// What Python packages ask of each other and of their Python.
namespace cudafit::compat {

// For CPython, with no extra asked for.
python::MarkerFacts marker_facts(const System& system, const std::optional<Version>& python);

// Those of its Requires-Dist lines whose markers are known to hold. `environment` may be null.
std::vector<python::Requirement> requirements_of(const Package& package, const PythonEnvironment* environment,
                                                 const System& system);

// Of a requirement that applies. `degraded`: what is installed is another build of an allowed release, or a preview of
// one. `unknown`: it is not installed, or its version cannot be read.
Verdict judge_requirement(const std::string& subject, const python::Requirement& requirement,
                          const PythonEnvironment& environment);

// Whether anything installed stands for the package: itself, another flavour, or a module of its name without a record.
// `unknown` unless all of the environment was read.
Verdict judge_presence(const std::string& subject, const python::Requirement& requirement,
                       const PythonEnvironment& environment);

// Whether a wheel's tag names this system and Python.
Verdict judge_wheel(const std::string& subject, const python::WheelTag& tag, const System& system,
                    const std::optional<Version>& python);

}  // namespace cudafit::compat

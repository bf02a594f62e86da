#include "core/model/python.hpp"

#include "core/base/lists.hpp"
#include "core/base/strings.hpp"

namespace cudafit {

std::string Package::variant() const { return std::string(after(version, "+")); }

const Package* PythonEnvironment::find(std::string_view name) const { return find_by(packages, &Package::name, name); }

Package* PythonEnvironment::find(std::string_view name) { return find_by(packages, &Package::name, name); }

}  // namespace cudafit

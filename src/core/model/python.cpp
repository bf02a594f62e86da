#include "core/model/python.hpp"

#include <utility>

#include "core/base/strings.hpp"

namespace cudafit {

std::string Package::variant() const { return std::string(after(version, "+")); }

const Package* PythonEnvironment::find(std::string_view name) const {
    const auto found = std::ranges::find(packages, name, &Package::name);
    return found == packages.end() ? nullptr : &*found;
}

Package* PythonEnvironment::find(std::string_view name) {
    return const_cast<Package*>(std::as_const(*this).find(name));
}

}  // namespace cudafit

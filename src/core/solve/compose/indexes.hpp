#pragma once

#include <string>
#include <vector>

#include "core/catalog/builds.hpp"
#include "core/model/plan.hpp"
#include "core/solve/request/request.hpp"

// Where wheels are fetched from: PyPI, the projects' own indexes, or a mirror of either.
namespace cudafit::solve {

// Whether the address lies among torch's own wheels, on its host or a known mirror.
bool is_torch_index(std::string_view address);
// Those that the request's files name and the plan's commands do not.
std::vector<std::string> unused_indexes(const Request& request, const Plan& plan);

// Empty where PyPI, or the index that pip is set to, stays in force.
std::string pypi_address(const std::string& mirror);
// Whether a wheel that PyPI lacks comes from the mirror rather than from its own project's host.
bool is_mirrored(const catalog::Build& build, const std::string& mirror);

// Whether pip, if it does not reach the chosen wheel, would silently compile PyPI's source of the same version.
bool has_source_in_its_place(const PlannedPackage& package);

// For pip. Up to 25.2 it would run `setup.py develop`, which setuptools 80 hands back to a pip that builds in
// isolation.
std::vector<std::string> editable_options(const PlannedPackage& package);

// The package with its exact requirement, its index, and its file's name and address.
PlannedPackage located(const catalog::Build& build, const Version& python, const std::string& mirror);

}  // namespace cudafit::solve

#pragma once

#include "core/projects/checkout/tree.hpp"
#include "core/projects/formats/manifest.hpp"

// A folder as a package: what its pyproject.toml, setup.cfg and setup.py say together.
namespace cudafit::projects {

// Each file fills in what those before it leave open. `files` has those that gave its lists.
Result<Manifest> read_package_files(const std::string& folder, const Disk& disk);

// Whether the code that installing it would install is there.
bool has_source(const Manifest& package, const Tree& tree);

SourcePackage source_package_of(const Manifest& package, const Tree& tree, const Disk& disk);

// Its dependencies with those of the chosen lists, and with the lists that "own-name[extra]" stands for.
Dependencies chosen_dependencies(const Manifest& package, const Choices& choices);

}  // namespace cudafit::projects

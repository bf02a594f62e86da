#pragma once

#include <string>

#include "core/catalog/libraries.hpp"
#include "core/compat/machine.hpp"
#include "core/compat/verdict.hpp"

// Which of its libraries a package takes, and whether those that it opens serve.
namespace cudafit::compat {

// Whether it takes nothing of torch but the C interface. Its symbols then decide which torch it runs with, and not
// the release that it was built for.
bool on_stable_abi(const Package& package);

// Of the NVRTC or NVVM of that CUDA release, which may be only a major version.
Verdict judge_compiler(const Version& cuda, catalog::Opening::Compiles output, const Machine& machine);
// Whether a package that tests its libraries at start takes this one.
bool passes_start_test(const Library& library, const Version& least);

// What a package of variants.tsv looks for.
struct VariantChoice {
    std::string file;                // without its ending; empty if it looks for none, as beside a torch without CUDA
    bool by_variable = false;        // and not by torch's CUDA
    std::vector<std::string> paths;  // what it finds: none, one, or also the twin for older GPUs
};

VariantChoice choose_variant(const Package& package, const PythonEnvironment& environment, const Variables& variables,
                             bool windows);
// Marks the chosen files as those in use. The package's `cuda` stays open, since it asks of a driver what torch does.
void follow_torch(Package& package, const VariantChoice& choice);
// For each such package, once torch or a variable has changed.
void follow_torch(PythonEnvironment& environment, const Snapshot& snapshot);

}  // namespace cudafit::compat

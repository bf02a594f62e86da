#pragma once

#include <string>
#include <vector>

#include "apply/download/download.hpp"
#include "apply/packages/python_tools.hpp"
#include "apply/store/store.hpp"

// uv as a resolver. It downloads no wheel to resolve, and can take another machine's markers and tags for this one's.
namespace cudafit::apply {

struct ResolvedPackage {
    std::string name;
    std::string version;
    bool is_source = false;  // it has no wheel for the target, which must build it
    Download file;           // its path is only the file's name, and its address may be a local path
};

// The one on PATH if it is new enough, else one that is fetched into the store: by `pip`, or by any that is found.
Result<std::string> provide_uv(const std::string& index, const Workspace& here, Words pip = {});

struct Compilation {
    std::string uv;
    Variables variables;
    std::string scratch;  // a folder that nothing else uses meanwhile
    System target;
    Version python;
    Words requirements;
    Words options;
    std::string earlier_lock;  // the text of a pylock.toml, whose releases are kept where they will do
};

struct Compiled {
    std::vector<ResolvedPackage> packages;
    std::string complaint;  // all that uv said, if it failed
    Message failure;        // the same as a sentence
};

// One `uv pip compile`. Fails only if it cannot be run or its answer read.
Result<Compiled> compile_with_uv(const Compilation& job);

}  // namespace cudafit::apply

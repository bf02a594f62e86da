#pragma once

#include <string_view>

#include "core/projects/script/value.hpp"

namespace cudafit::projects {

// What a setup.py would do in a plain install: with no variable set and no option given. It is followed, not run:
// branches that cannot be taken are skipped, and of those that may be, both are followed.
struct SetupScript {
    std::optional<Value> arguments;  // of setup(), as a dict; nothing if no call was reached
    std::set<std::string> imports;   // top-level modules that it cannot do without
    std::set<std::string> names;     // every name on the way
    bool names_cuda_source = false;
    bool has_optional_extension = false;  // Extension(..., optional=True)
};

// Gives up after a fixed amount of work, with what it has by then.
SetupScript follow_setup_script(std::string_view source);

}  // namespace cudafit::projects

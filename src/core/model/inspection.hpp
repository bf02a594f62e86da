#pragma once

#include <string>
#include <vector>

#include "core/base/message.hpp"
#include "core/model/binary.hpp"

namespace cudafit {

// One file, wheel or folder that `inspect` was given.
struct Inspected {
    enum class Kind { file, wheel, folder };
    std::string path;
    Kind kind = Kind::file;
    std::vector<Binary> binaries;     // a wheel's members have its path before their names
    std::vector<Binary> linked;       // for a lone file, the libraries with GPU code that it loads, besides NVIDIA's
    bool static_library = false;      // for a lone file
    bool broken_archive = false;      // a wheel whose list of members is gone
    std::vector<Message> unreadable;  // why parts of it were passed over
};

}  // namespace cudafit

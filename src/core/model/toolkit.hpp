#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/model/capability.hpp"

namespace cudafit {

// How something was installed. `installer` is NVIDIA's runfile or Windows installer; `system` is deb or rpm.
enum class Origin { unknown, installer, system, conda, pip, store };

// Inclusive, from a toolkit's crt/host_config.h. MSVC is in _MSC_VER numbers: 1939.
struct CompilerLimits {
    std::optional<Version> max_gcc;  // 12 means any 12.x
    std::optional<Version> max_clang;
    std::optional<int> min_msvc;
    std::optional<int> max_msvc;
    std::string source;
};

struct Compiler {
    enum class Family { unknown, gcc, clang, msvc };
    Family family = Family::unknown;
    std::optional<Version> version;  // 12.2; for MSVC the compiler's own, 19.39
    std::string path;
    bool is_default = false;  // the one nvcc takes unless told otherwise
    std::string source;
};

struct Toolkit {
    std::string root;
    std::optional<Version> version;
    Origin origin = Origin::unknown;
    std::string nvcc;  // empty when it has only libraries
    // What selects it: "PATH", "CUDA_HOME", "CUDA_PATH", "symlink" (/usr/local/cuda).
    std::vector<std::string> selected_by;
    std::vector<std::string> library_folders;
    CompilerLimits limits;
    std::optional<Compiler> own_compiler;  // the one its nvcc finds before the default, as conda's and Debian's do
    std::string source;
};

struct Cudnn {
    std::string library;  // empty when only the header is there
    std::optional<Version> library_version;
    std::string header;
    std::optional<Version> header_version;
    std::optional<int> cuda_major;  // the CUDA it was built for
    Origin origin = Origin::unknown;
    std::string toolkit_root;  // the toolkit it was copied into, if any
    std::string source;

    // The library's, unless that tells only a major version which the header spells out.
    std::optional<Version> version() const {
        const bool header_tells_more =
            header_version &&
            (!library_version || (library_version->size() == 1 && header_version->starts_with(*library_version)));
        return header_tells_more ? header_version : library_version;
    }
};

}  // namespace cudafit

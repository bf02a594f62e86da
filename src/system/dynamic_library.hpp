#pragma once

#include <string>

#include "core/base/result.hpp"

namespace cudafit {

// A library loaded into this process and never unloaded, since GPU drivers do not survive that.
class DynamicLibrary {
public:
    // A bare name is searched for as the system's loader does. The error is the loader's own text.
    static Result<DynamicLibrary> load(const std::string& name);

    // Null if the library lacks it.
    void* symbol(const char* name) const;
    // The file that was loaded.
    std::string path() const;

private:
    explicit DynamicLibrary(void* handle) : handle_(handle) {}
    void* handle_;
};

}  // namespace cudafit

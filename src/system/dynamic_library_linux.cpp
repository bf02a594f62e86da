#include <dlfcn.h>
#include <link.h>

#include "system/dynamic_library.hpp"

namespace cudafit {

Result<DynamicLibrary> DynamicLibrary::load(const std::string& name) {
    if (void* handle = dlopen(name.c_str(), RTLD_LAZY | RTLD_LOCAL)) return DynamicLibrary(handle);
    return fail(Message::verbatim(dlerror()));
}

void* DynamicLibrary::symbol(const char* name) const { return dlsym(handle_, name); }

std::string DynamicLibrary::path() const {
    link_map* loaded = nullptr;
    return dlinfo(handle_, RTLD_DI_LINKMAP, &loaded) == 0 ? loaded->l_name : "";
}

}  // namespace cudafit

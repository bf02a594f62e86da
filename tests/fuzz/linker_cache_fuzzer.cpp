// An ld.so.cache.
#include "core/binary/loading/linker_cache.hpp"

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
    cudafit::binary::linker_cache_paths({data, size}, "libc.so.6");
    return 0;
}

// A zip file, and the binaries in it.
#include "../binary/memory_source.hpp"
#include "core/binary/formats/module.hpp"
#include "core/binary/formats/wheel.hpp"

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
    using namespace cudafit::binary;
    const auto members = read_zip_members(*memory_source({data, size}));
    for (const ZipMember& member : members.value_or(std::vector<ZipMember>())) {
        if (const auto source = open_zip_member(memory_source({data, size}), member)) read_module(*source);
    }
    return 0;
}

// ELF and PE files and static libraries, with their symbols and GPU code.
#include "../binary/memory_source.hpp"
#include "core/binary/formats/fatbin.hpp"
#include "core/binary/formats/module.hpp"

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
    using namespace cudafit::binary;
    const auto source = memory_source({data, size});
    const Module module = read_module(*source);
    read_imports(*source, module, nullptr);
    if (!module.dependencies.empty()) read_imports(*source, module, &module.dependencies.front());
    Exports(*source, module).contains("answer");
    read_export(*source, module, "answer", 16);
    Fatbin fatbin = read_fatbin(*source, module.fatbin);
    add_relocatable_ptx(fatbin.code, *source, module.relocatable_fatbin);
    read_fatbins(*source, read_static_library(*source).fatbins);
    return 0;
}

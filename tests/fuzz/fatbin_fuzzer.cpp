// A fatbin section, and the verdicts drawn from it.
#include <cstdlib>

#include "../binary/memory_source.hpp"
#include "core/binary/formats/fatbin.hpp"
#include "core/compat/gpu_code.hpp"

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
    using namespace cudafit;
    const GpuCode code = binary::read_fatbin(*binary::memory_source({data, size}), {0, size}).code;
    const compat::Fit fit = compat::fit_of(code, {8, 6}, Version{8, 0});
    if (fit.unserved > fit.containers || compat::built_for(code).empty() == code.has_kernels()) std::abort();
    return 0;
}

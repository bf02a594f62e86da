#include <fcntl.h>

#include "core/binary/formats/source.hpp"

namespace cudafit::binary {

void expect_scattered_reads(std::intptr_t handle) { posix_fadvise(static_cast<int>(handle), 0, 0, POSIX_FADV_RANDOM); }

}  // namespace cudafit::binary

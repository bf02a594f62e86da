#include "core/binary/formats/source.hpp"

namespace cudafit::binary {

// Windows takes this hint only when a file is opened, and reads ahead only after it has seen a regular stride.
void expect_scattered_reads(std::intptr_t /*handle*/) {}

}  // namespace cudafit::binary

#pragma once

#include "gpu/check.hpp"
#include "gpu/kernels/values.hpp"
#include "gpu/worker/device.hpp"

// Bit patterns that the GPU writes and checks by itself.
namespace cudafit::gpu {

struct Pattern {
    unsigned seed = 0;
    unsigned mask = ~0U;
    unsigned flip = 0;
};

void write_pattern(Device& device, const Buffer& buffer, Pattern pattern);

// Counts differing words on the GPU.
class MismatchCounter {
public:
    explicit MismatchCounter(Device& device);

    void check(const Buffer& buffer, Pattern pattern);
    void compare(const Buffer& buffer, const Buffer& expected);
    // Waits for the GPU, and starts counting anew.
    Mismatches take();

private:
    Device& device_;
    Buffer counts_;
};

// With the random words of `seed`.
Mismatches compare_on_host(const std::vector<unsigned>& found, unsigned seed);
// A wrong result that names the word at `offset_bytes` + its index.
Check mismatch_outcome(const Mismatches& mismatches, std::uint64_t offset_bytes = 0);
// Passed with `success` if the buffer holds the pattern.
Check pattern_outcome(Device& device, const Buffer& buffer, Pattern pattern, Message success = {});

}  // namespace cudafit::gpu

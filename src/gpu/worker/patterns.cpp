#include "gpu/worker/patterns.hpp"

#include <fmt/format.h>

namespace cudafit::gpu {

void write_pattern(Device& device, const Buffer& buffer, Pattern pattern) {
    device.launch(device.kernel("checks", "write_pattern"), device.whole_grid(), buffer.address, buffer.words(),
                  pattern.seed, pattern.mask, pattern.flip);
}

MismatchCounter::MismatchCounter(Device& device) : device_(device), counts_(device.allocate(sizeof(Mismatches))) {
    device_.call(device_.cuda.fill_words, counts_.address, 0, counts_.words());
}

void MismatchCounter::check(const Buffer& buffer, Pattern pattern) {
    device_.launch(device_.kernel("checks", "check_pattern"), device_.whole_grid(), buffer.address, buffer.words(),
                   pattern.seed, pattern.mask, pattern.flip, counts_.address);
}

void MismatchCounter::compare(const Buffer& buffer, const Buffer& expected) {
    device_.launch(device_.kernel("checks", "compare_words"), device_.whole_grid(), buffer.address, expected.address,
                   buffer.words(), counts_.address);
}

Mismatches MismatchCounter::take() {
    device_.synchronize();
    const Mismatches mismatches = device_.download<Mismatches>(counts_.address, 1).front();
    device_.call(device_.cuda.fill_words, counts_.address, 0, counts_.words());
    return mismatches;
}

Mismatches compare_on_host(const std::vector<unsigned>& found, unsigned seed) {
    Mismatches mismatches{};
    for (unsigned index = 0; index < found.size(); ++index) {
        const unsigned expected = random_word(seed, index);
        if (found[index] != expected) mismatches = {mismatches.count + 1, index, expected, found[index]};
    }
    return mismatches;
}

Check mismatch_outcome(const Mismatches& mismatches, std::uint64_t offset_bytes) {
    const std::uint64_t offset = offset_bytes + std::uint64_t{mismatches.index} * sizeof(unsigned);
    return Check::ended(Check::End::wrong_result, {"gpu.words-differ",
                                                   {{"count", mismatches.count},
                                                    {"offset", offset},
                                                    {"found", fmt::format("{:#010x}", mismatches.found)},
                                                    {"expected", fmt::format("{:#010x}", mismatches.expected)}}});
}

Check pattern_outcome(Device& device, const Buffer& buffer, Pattern pattern, Message success) {
    MismatchCounter counter(device);
    counter.check(buffer, pattern);
    const Mismatches mismatches = counter.take();
    return mismatches.count == 0 ? Check::pass(std::move(success)) : mismatch_outcome(mismatches);
}

}  // namespace cudafit::gpu

#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <utility>

#include "core/base/result.hpp"

namespace cudafit {

// A regular file read at any offset, from any thread. Not mapped: a file that shrinks gives a short read, not SIGBUS.
class InputFile {
public:
    // Never blocks on a FIFO.
    static Result<InputFile> open(const std::string& path);

    std::uint64_t size() const { return size_; }
    // Tells the system not to read ahead, which from a cold cache would fetch whole files for a few headers.
    void expect_scattered_reads() const;

    // Returns how much of `buffer` was filled: less than all of it at the end of the file or on an error.
    std::size_t read_into(std::uint64_t offset, std::span<char> buffer) const;
    std::string read(std::uint64_t offset, std::size_t count) const {
        std::string bytes(count, '\0');
        bytes.resize(read_into(offset, bytes));
        return bytes;
    }

private:
    struct Opened;  // the system's handle, closed with the last copy
    InputFile(std::shared_ptr<Opened> opened, std::uint64_t size) : opened_(std::move(opened)), size_(size) {}

    std::shared_ptr<Opened> opened_;
    std::uint64_t size_;
};

// Reads a FIFO to its end, or until it has given more than `limit`. Refuses a device, and a FIFO without a writer.
Result<std::string> read_pipe(const std::string& path, std::uint64_t limit);

}  // namespace cudafit

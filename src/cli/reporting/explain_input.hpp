#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "core/logs/reader.hpp"
#include "system/encoding.hpp"

namespace cudafit::cli {

// Bytes from files, standard input or a running command, on their way to the log reader.
class LogInput {
public:
    static constexpr std::uint64_t size_limit = std::uint64_t{1} << 30U;

    // `decoder` is copied for each source, as each may have an encoding of its own.
    explicit LogInput(TextDecoder decoder) : fresh_decoder_(decoder), decoder_(std::move(decoder)) {}

    Result<> read_file(const std::string& path);
    Result<> read_standard_input();
    // For a command's output, of which nothing is refused.
    void add(std::string_view bytes);

    bool empty() const { return empty_; }
    logs::Facts finish();

private:
    template <class Read>
    Result<> read_all(const Message& name, Read read);
    void pass_on(std::string_view text);

    TextDecoder fresh_decoder_;
    TextDecoder decoder_;
    logs::Reader reader_;
    std::string gathered_;
    bool empty_ = true;
};

}  // namespace cudafit::cli

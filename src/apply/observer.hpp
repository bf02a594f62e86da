#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "core/base/message.hpp"

namespace cudafit::apply {

// Hears how long work is going. Calls may come from any thread, at the same time.
struct Observer {
    enum class Stage { downloading, unpacking };
    std::function<void(Stage, std::uint64_t done_bytes, std::uint64_t total_bytes)> progress = [](auto...) {};
    std::function<void(const Message&)> note = [](const Message&) {};
};

// "1.4 GB", in powers of 1000 as download pages give it.
std::string size_text(std::uint64_t bytes);

}  // namespace cudafit::apply

#pragma once

#include <cstdint>

#include "core/base/message.hpp"

namespace cudafit::apply {

// Hears how long work is going. Calls may come from any thread, at the same time.
class Observer {
public:
    enum class Stage { downloading, unpacking };

    virtual ~Observer() = default;
    virtual void say(const Message& remark) = 0;
    virtual void progress(Stage stage, std::uint64_t done_bytes, std::uint64_t total_bytes) = 0;
};

}  // namespace cudafit::apply

#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace cudafit::logs {

// The parts of NAME-VERSION[-BUILD]-PYTHON-ABI-PLATFORM.whl (PEP 427).
struct WheelName {
    std::string name;
    std::string version;  // with its local part
    std::string build;
    std::string python;
    std::string abi;
    std::string platform;
};

// Takes a path or an address too.
std::optional<WheelName> parse_wheel_name(std::string_view text);

}  // namespace cudafit::logs

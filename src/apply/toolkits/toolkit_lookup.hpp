#pragma once

#include <optional>
#include <string>
#include <vector>

#include "apply/store/store.hpp"
#include "core/model/toolkit.hpp"
#include "sources/machine/machine.hpp"

// Which of the installed toolkits a person means.
namespace cudafit::apply {

inline constexpr const char* pin_file_name = ".cuda-version";

struct Pin {
    std::string file;
    Version version;
};

// The nearest .cuda-version at or above `folder`. Fails if it names no version.
Result<std::optional<Pin>> find_pin(const std::string& folder);

// `request` is a version, as short as 12, or a toolkit's folder. Ours come before others, and newer before older.
Result<Toolkit> named_toolkit(const std::string& request, const Workspace& here);

// When none is named: the pinned one, else the one switched to, else the default, else the newest of ours, else the
// one in use. With `cudnn_built_for`, the first of those that such a cuDNN serves, if any.
Result<Toolkit> implied_toolkit(const Workspace& here, const std::optional<Version>& cudnn_built_for = {});

// The one that the words name, as "12.4" or "cuda" "12.4" do; the implied one if there are none.
Result<Toolkit> toolkit_meant_by(const std::vector<std::string>& words, const Workspace& here);

}  // namespace cudafit::apply

#include <unistd.h>

#include "core/base/shell.hpp"
#include "core/base/strings.hpp"
#include "system/environment.hpp"
#include "system/files.hpp"

namespace cudafit {

Shell user_shell() {
    const std::string parent = read_file_or_empty("/proc/" + std::to_string(getppid()) + "/comm");
    if (const auto shell = parse_shell(trim(parent))) return *shell;
    return parse_shell(value_of(current_variables(), "SHELL").value_or("")).value_or(Shell::bash);
}

}  // namespace cudafit

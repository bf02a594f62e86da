// The options that the commands share.
#include <algorithm>

#include "cli/changing/workflow.hpp"
#include "cli/target.hpp"
#include "core/base/strings.hpp"
#include "core/solve/compose/indexes.hpp"

namespace cudafit::cli {
namespace {

// --nvidia-mirror; else --mirror, where that can stand for NVIDIA's host.
apply::Mirror nvidia_mirror(const Invocation& invocation) {
    if (const auto named = invocation.value("--nvidia-mirror")) return apply::Mirror(*named);
    const std::string mirror = invocation.value("--mirror").value_or("");
    if (mirror.empty()) return apply::Mirror();
    // Every mirror that has a name is in China.
    if (!contains(mirror, "://")) return apply::Mirror("cn");
    return apply::Mirror(solve::pypi_address(mirror).empty() ? mirror : "");
}

}  // namespace

std::vector<Option> with_hardware_options(std::vector<Option> own) {
    std::ranges::copy_if(with_target_options({}), std::back_inserter(own),
                         [](const Option& option) { return option.name == "--gpu" || option.name == "--driver"; });
    return own;
}

std::vector<Option> with_source_options(std::vector<Option> own) {
    own.insert(own.end(),
               {{"--index", "URL", "fix.option-index"}, {"--nvidia-mirror", "URL", "fix.option-nvidia-mirror"}});
    return own;
}

std::vector<Option> with_apply_options(std::vector<Option> own) {
    own.insert(own.end(), {{"--apply", "", "fix.option-apply"}, {"--yes", "", "fix.option-yes", "-y"}});
    return with_source_options(std::move(own));
}

app::ChangeOptions change_options(const Invocation& invocation) {
    // A script or an editor may be the parent, so the profile is the login shell's unless another is named.
    const auto login_shell = parse_shell(sources::Machine::current().variable("SHELL"));
    return {.environment = python_version_asked(invocation) ? "" : invocation.value("--python").value_or(""),
            .mirror = invocation.value("--mirror").value_or(""),
            .index = invocation.value("--index").value_or(""),
            .nvidia_mirror = nvidia_mirror(invocation),
            .profile_shell = login_shell && !invocation.has("--shell") ? *login_shell : invocation.style.shell};
}

}  // namespace cudafit::cli

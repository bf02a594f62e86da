#include <gnu/libc-version.h>
#include <sys/utsname.h>

#include "core/base/paths.hpp"
#include "core/base/strings.hpp"
#include "sources/machine/platform.hpp"
#include "system/files.hpp"

namespace cudafit::sources {
namespace {

std::string os_release_value(std::string_view text, const std::string& name) {
    for (const auto line : split_lines(text)) {
        if (line.starts_with(name + "=")) return replace_all(after(line, "="), "\"", "");
    }
    return {};
}

bool runs_in_container(const Machine& machine) {
    for (const char* marker : {"/.dockerenv", "/run/.containerenv", "/.singularity.d"}) {
        if (kind_of(machine.at(marker)) != FileKind::missing) return true;
    }
    return !machine.variable("container").empty() || !machine.variable("KUBERNETES_SERVICE_HOST").empty();
}

// The EFI variable is four bytes of attributes and one of value.
std::optional<bool> secure_boot_state(const Machine& machine) {
    for (const auto& variable : entries_of(machine.at("/sys/firmware/efi/efivars"), "SecureBoot-")) {
        const std::string bytes = read_file_or_empty(variable);
        if (bytes.size() == 5) return bytes[4] == 1;
    }
    return std::nullopt;
}

}  // namespace

System probe_system(const Machine& machine) {
    utsname names{};
    uname(&names);
    const std::string release = read_file_or_empty(machine.at("/etc/os-release"));
    const std::string kernel(trim(read_file(machine.at("/proc/sys/kernel/osrelease")).value_or(names.release)));
    const bool wsl2 = contains(kernel, "microsoft-standard") || kind_of(machine.at("/dev/dxg")) != FileKind::missing;
    return {
        .os = wsl2 ? Os::wsl2 : Os::linux,
        .name = os_release_value(release, "PRETTY_NAME"),
        .distribution = std::string(trim(os_release_value(release, "ID") + " " + os_release_value(release, "ID_LIKE"))),
        .version = Version::parse(os_release_value(release, "VERSION_ID")),
        .architecture = names.machine,
        .kernel = kernel,
        .glibc = Version::parse(gnu_get_libc_version()),
        .container = runs_in_container(machine),
        .secure_boot = secure_boot_state(machine),
        .host = host_name(),
        .user = user_name(),
        .home = machine.home()};
}

}  // namespace cudafit::sources

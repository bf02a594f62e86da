#include "apply/packages/wheel_name.hpp"

#include "core/base/paths.hpp"
#include "core/base/strings.hpp"
#include "core/model/python.hpp"
#include "system/files.hpp"

namespace cudafit::apply {

std::string percent_decoded(std::string_view text) {
    std::string decoded;
    for (std::size_t index = 0; index < text.size(); ++index) {
        const bool escaped = text[index] == '%' && index + 2 < text.size();
        const auto code = escaped ? parse_integer(text.substr(index + 1, 2), 16) : std::nullopt;
        decoded += code ? static_cast<char>(*code) : text[index];
        if (code) index += 2;
    }
    return decoded;
}

std::string file_name_in(std::string_view address) {
    const std::string path = percent_decoded(before(before(address, "#"), "?"));
    return path.substr(path.find_last_of("/\\") + 1);
}

std::string package_in_wheel(const std::string& path) {
    return path.ends_with(".whl") ? normal_package_name(before(file_name(path), "-")) : "";
}

std::optional<Version> version_in_wheel(const std::string& path) { return Version::parse(after(file_name(path), "-")); }

std::optional<Version> glibc_of_wheel(std::string_view name) {
    std::optional<Version> oldest;
    for (const auto& tag : split(name.substr(name.rfind('-') + 1), '.')) {
        std::optional<Version> glibc = Version::parse(replace_all(after(tag, "manylinux_"), "_", "."));
        if (tag.starts_with("manylinux1_")) glibc = Version{2, 5};
        if (tag.starts_with("manylinux2010_")) glibc = Version{2, 12};
        if (tag.starts_with("manylinux2014_")) glibc = Version{2, 17};
        if (glibc && (!oldest || glibc < oldest)) oldest = glibc;
    }
    return oldest;
}

std::string extras_in(std::string_view requirement) {
    const std::string extras(before(after(before(requirement, "@"), "["), "]"));
    return extras.empty() ? "" : "[" + extras + "]";
}

std::string package_in_pin(std::string_view pin) { return normal_package_name(before(before(pin, " @"), "==")); }

std::string wheel_in(const std::string& folder, std::string_view package) {
    const auto paths = entries_of(folder);
    const auto found = std::ranges::find(paths, package, package_in_wheel);
    return package.empty() || found == paths.end() ? "" : *found;
}

}  // namespace cudafit::apply

#include "core/solve/request/wishes.hpp"

#include "core/base/paths.hpp"
#include "core/base/strings.hpp"
#include "core/catalog/builds.hpp"
#include "core/model/python.hpp"

namespace cudafit::solve {
namespace {

constexpr std::size_t longest_wish = 2000;

bool is_name_character(char character) {
    return is_letter(character) || is_digit(character) || character == '-' || character == '_' || character == '.';
}

bool is_address_or_path(std::string_view text) {
    const std::string_view head = before(text, ";");
    return contains(head, "/") || contains(head, "\\") || head.starts_with('.') || head.ends_with(".whl") ||
           head.ends_with(".tar.gz") || head.ends_with(".zip");
}

// People write "cuda 12.4" and "cuda==12" for the whole series, and conda's "=" for "==".
std::string as_specifier(std::string_view versions, std::string_view family) {
    std::string text(trim(versions));
    if (text.starts_with('(') && text.ends_with(')')) text = text.substr(1, text.size() - 2);
    if (!text.empty() && is_digit(text.front())) text = "==" + text;
    const bool conda_style = text.size() > 1 && text[0] == '=' && is_digit(text[1]);
    if (conda_style) text = "=" + text;
    const bool numbers_only = text.starts_with("==") && text.find_first_not_of("0123456789.", 2) == std::string::npos;
    const bool series = family == "cuda" || family == "cudnn" || (conda_style && std::ranges::count(text, '.') < 2);
    return numbers_only && series ? text + ".*" : text;
}

}  // namespace

bool Wish::takes(const catalog::Build& build) const {
    return versions.empty() || versions.allows(build.version + "+" + build.variant) ||
           (build.on_pypi && versions.allows(build.version)) ||
           (build.suffix.starts_with('.') && versions.pinned() == build.version + build.suffix);
}

bool Wish::names_build_without_cuda() const {
    const std::string local = versions.local();
    return local.starts_with("cpu") || local.starts_with("rocm") || local.starts_with("xpu");
}

Result<Wish> parse_wish(std::string_view text) {
    text = trim(text);
    const auto refusal = fail("plan.bad-requirement", {{"text", text.substr(0, longest_wish / 10)}});
    if (text.empty() || text.size() > longest_wish || text.starts_with('-')) return refusal;
    Wish wish{.text = std::string(text)};
    if (is_address_or_path(text)) {
        // A torch wheel given by its address says which torch the rest must suit.
        const auto parts = split(file_name(replace_all(before(text, "#"), "%2B", "+")), '-');
        const bool is_torch = parts.size() >= 5 && parts.front() == "torch" && Version::parse(parts[1]);
        return is_torch ? parse_wish("torch==" + parts[1]) : wish;
    }

    wish.marker = trim(after(text, ";"));
    std::string_view rest = trim(before(text, ";"));
    const auto length = static_cast<std::size_t>(std::ranges::find_if_not(rest, is_name_character) - rest.begin());
    if (length == 0 || rest.starts_with('_')) return refusal;
    wish.name = normal_package_name(rest.substr(0, length));
    wish.family = catalog::family_of(wish.name);
    rest = trim(rest.substr(length));
    if (rest.starts_with('[') && contains(rest, "]")) {
        wish.extras = replace_all(before(rest, "]"), " ", "") + "]";
        rest = after(rest, "]");
    }
    const auto versions = python::VersionRange::parse(as_specifier(rest, wish.family));
    if (!versions) return refusal;
    wish.versions = *versions;
    const std::string marker = wish.marker.empty() ? "" : "; " + wish.marker;
    wish.text = std::string(text.substr(0, length)) + wish.extras + versions->text() + marker;
    return wish;
}

Wish with_versions(Wish wish, std::string_view versions) {
    wish.versions = python::VersionRange::parse(versions).value_or(python::VersionRange{});
    wish.text = wish.name + wish.extras + wish.versions.text();
    return wish;
}

}  // namespace cudafit::solve

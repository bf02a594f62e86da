#include "core/catalog/extensions.hpp"

#include <functional>

#include "core/base/strings.hpp"
#include "core/catalog/libraries.hpp"
#include "core/catalog/table.hpp"

namespace cudafit::catalog {
namespace {

Extension extension_in(const Row& row) {
    Extension extension{.names = split_words(row["names"]),
                        .needs = split_words(row["needs"]),
                        .repository = row.text("repository"),
                        .compiling = row.choice<Extension::Compiling>("build", {"", "long", "on-use"}),
                        .build_needs = split_words(row["build_needs"]),
                        .oldest_gpu = Capability::parse(row["oldest_gpu"]),
                        .imports_torch = row.yes("imports_torch")};
    extension.job_gib = std::max(row.number("job_gib").value_or(0), extension.job_gib);
    for (const auto& setting : split_words(row["variables"]))
        extension.variables[std::string(before(setting, "="))] = after(setting, "=");
    return extension;
}

const Extension& first_extension(const std::function<bool(const Extension&)>& test) {
    static const auto all = mapped(table("builds/extensions"), extension_in);
    static const Extension unlisted;
    const Extension* found = find_first(all, test);
    return found == nullptr ? unlisted : *found;
}

}  // namespace

const Extension& extension_named(std::string_view distribution) {
    return first_extension([&](const Extension& extension) { return matches_any(distribution, extension.names); });
}

const Extension& extension_at(std::string_view address) {
    const std::string text = lower(address) + "/";
    return first_extension([&](const Extension& extension) {
        const auto rest = extension.repository.empty() ? "" : after(text, "/" + extension.repository);
        // Another folder of the repository may hold another package.
        const bool whole = !contains(rest, "subdirectory=") || contains(rest, "subdirectory=bindings/torch");
        return !rest.empty() && contains("/.@#", rest.substr(0, 1)) && whole;
    });
}

std::string framework_of(std::string_view distribution) {
    static const auto rows = mapped(
        table("builds/names"), [](const Row& row) { return std::pair(row.text("family"), split_words(row["names"])); });
    const auto* found = find_first(rows, [&](const auto& row) { return matches_any(distribution, row.second); });
    return found == nullptr ? "" : found->first;
}

std::optional<std::string> stand_in_for(std::string_view distribution, Platform platform) {
    for (const Row& row : table("builds/stand_ins")) {
        if (row["platform"] == platform_word(platform) && matches_any(distribution, split_words(row["names"])))
            return row.text("instead");
    }
    return std::nullopt;
}

}  // namespace cudafit::catalog

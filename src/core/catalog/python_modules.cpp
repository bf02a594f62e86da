#include "core/catalog/python_modules.hpp"

#include <map>

#include "core/base/lists.hpp"
#include "core/base/strings.hpp"
#include "core/catalog/runtime.hpp"
#include "core/catalog/table.hpp"

namespace cudafit::catalog {
namespace {

const Row* standard_module_row(std::string_view name) {
    static const auto rows = [] {
        std::map<std::string, const Row*, std::less<>> by_name;
        for (const Row& row : table("python/standard_modules")) {
            for (std::string& module : split_words(row["names"])) by_name.emplace(std::move(module), &row);
        }
        return by_name;
    }();
    const auto found = rows.find(name);
    return found == rows.end() ? nullptr : found->second;
}

}  // namespace

bool is_standard_module(std::string_view name, const std::optional<Version>& python) {
    const Row* row = standard_module_row(name);
    return row != nullptr && (!python || !row->version("removed") || python < row->version("removed"));
}

bool is_loaded_at_start(std::string_view name) {
    const Row* row = standard_module_row(name);
    return row != nullptr && row->yes("at_start");
}

std::optional<python::Requirement> provider_of(std::string_view module) {
    for (const Row& row : table("python/providers")) {
        if (is_among(python::normal_package_name(module),
                     mapped(split_words(row["modules"]), python::normal_package_name)))
            return python::parse_requirement(row["requirement"]);
    }
    return std::nullopt;
}

bool may_provide(std::string_view package, std::string_view module) {
    const std::string name = python::normal_package_name(module);
    const std::string bare = replace_all(package, "-", "");
    if (bare == replace_all(name, "-", "") || package.starts_with(name + "-")) return true;
    if (bare == "py" + name || package == "python-" + name) return true;
    const auto listed = provider_of(module);
    return listed && before(listed->name, "-headless") == before(package, "-headless");
}

Importing importing_of(const Package& package) {
    static const auto rows = mapped(table("python/importing"), [](const Row& row) {
        return std::pair(PackageFilter{split_words(row["packages"]), row.range("versions")}, &row);
    });
    for (const auto& [filter, row] : rows) {
        if (filter.matches(package))
            return {split_words((*row)["enforces"]), split_words((*row)["least"]), split_words((*row)["entries"]),
                    row->text("optional"), row->text("with")};
    }
    return {};
}

}  // namespace cudafit::catalog

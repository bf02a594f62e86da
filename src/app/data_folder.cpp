#include "app/data_folder.hpp"

#include "core/base/data_files.hpp"
#include "core/base/paths.hpp"
#include "core/base/strings.hpp"
#include "core/catalog/table.hpp"
#include "system/encoding.hpp"
#include "system/files.hpp"

namespace cudafit::app {
namespace {

bool starts_with_number(std::string_view cell) { return !cell.empty() && is_digit(cell.front()); }

// A table that lacks a column, or whose cells have slipped, would give wrong answers without a sound.
Result<> check_table(const std::string& path, std::string_view text, std::string_view built_in_text) {
    const catalog::Table given(text);
    const catalog::Table built_in(built_in_text);
    for (const auto column : built_in.columns()) {
        if (!is_among(column, given.columns()))
            return fail("catalog.overlay-column", {{"path", path}, {"column", column}});
        if (!std::ranges::all_of(built_in, [&](const catalog::Row& row) { return starts_with_number(row[column]); }))
            continue;
        for (const catalog::Row& row : given) {
            if (starts_with_number(row[column])) continue;
            return fail(
                "catalog.overlay-cell",
                {{"path", path}, {"column", column}, {"row", row[given.columns().front()]}, {"cell", row[column]}});
        }
    }
    if (given.size() == 0) return fail("catalog.overlay-no-rows", {{"path", path}});
    return {};
}

}  // namespace

Result<> overlay_data(const std::string& folder) {
    if (const auto listed = list_folder(folder); !listed) return fail(listed.error());
    bool found = false;
    for (const auto& name : data_file_names("")) {
        const std::string path = join_path(folder, name);
        if (kind_of(path) == FileKind::missing) continue;
        auto content = read_file(path);
        if (!content) return fail(content.error());
        std::string text = to_utf8(*content);
        if (auto checked = name.ends_with(".tsv") ? check_table(path, text, data_file(name)) : Result<>{}; !checked)
            return checked;
        replace_data_file(name, std::move(text));
        found = true;
    }
    if (!found) return fail("catalog.overlay-empty", {{"folder", folder}});
    return {};
}

}  // namespace cudafit::app


#include <algorithm>

#include "apply/store/disk.hpp"
#include "apply/store/unpack.hpp"
#include "core/base/paths.hpp"
#include "system/files.hpp"

namespace cudafit::apply {
namespace {

void gather_names(const std::string& folder, const std::string& prefix, std::vector<std::string>& names) {
    for (const auto& entry : list_folder(folder).value_or(std::vector<FolderEntry>{})) {
        if (entry.kind == FileKind::folder && !entry.is_link) {
            gather_names(entry.path, prefix + entry.name + "/", names);
        } else {
            names.push_back(prefix + entry.name);
        }
    }
}

Result<> merge_path(const std::string& from, const std::string& to, const std::string& real_tree) {
    if (!is_present(to)) return move_path(from, to);
    if (is_link(from) && is_folder(to)) return {};
    if (is_link(from) || !is_folder(from)) return move_path(from, to);
    if (!is_inside(real_path(to), real_tree)) return fail("unpack.link-leaves-toolkit", {{"name", file_name(to)}});
    const auto entries = list_folder(from);
    if (!entries) return fail(entries.error());
    return each(*entries,
                [&](const auto& entry) { return merge_path(entry.path, join_path(to, entry.name), real_tree); });
}

}  // namespace

std::vector<std::string> list_tree(const std::string& folder) {
    std::vector<std::string> names;
    gather_names(folder, "", names);
    std::ranges::sort(names);
    return names;
}

Result<> share_files(const std::string& from, const std::vector<std::string>& names, const std::string& to) {
    return each(names, [&](const std::string& name) {
        const std::string old_path = join_path(from, name);
        const std::string new_path = join_path(to, name);
        return make_folders(parent_path(new_path)).and_then([&] {
            return is_link(old_path) ? make_link(new_path, link_target(old_path)) : link_or_copy(old_path, new_path);
        });
    });
}

Result<> merge_into(const std::string& from, const std::string& tree, const std::string& name) {
    if (auto made = make_folders(tree); !made) return made;
    const std::string real_tree = real_path(tree);
    const std::string to = join_path(tree, name);
    std::string existing = name.empty() ? tree : parent_path(to);
    while (!is_folder(existing)) existing = parent_path(existing);
    if (!is_inside(real_path(existing), real_tree)) return fail("unpack.link-leaves-toolkit", {{"name", name}});
    return make_folders(parent_path(to)).and_then([&] { return merge_path(from, to, real_tree); });
}

Result<> check_links(const std::string& tree, const std::vector<std::string>& names) {
    for (const auto& name : names) {
        const std::string path = join_path(tree, name);
        if (is_link(path) && !link_stays_inside(name, link_target(path))) {
            return fail("unpack.link-leaves-toolkit", {{"name", name}});
        }
    }
    return {};
}

}  // namespace cudafit::apply

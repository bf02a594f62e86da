#include "core/base/paths.hpp"

#include "core/base/strings.hpp"

namespace cudafit {
namespace {

char separator_of(std::string_view path) { return is_windows_path(path) ? '\\' : '/'; }

// Relative paths come from either system's listings, so both separators count in them.
std::string_view separators_of(std::string_view path) { return path.starts_with('/') ? "/" : "/\\"; }

// The length of "/", "C:\" or "\\".
std::size_t root_length(std::string_view path) {
    if (path.starts_with("\\\\")) return 2;
    if (is_windows_path(path)) return 3;
    return path.starts_with('/') ? 1 : 0;
}

std::string_view without_trailing_separators(std::string_view path) {
    while (path.size() > root_length(path) && contains(separators_of(path), path.substr(path.size() - 1))) {
        path.remove_suffix(1);
    }
    return path;
}

std::string comparable_path(std::string_view path) {
    return is_windows_path(path) ? lower(normal_path(path)) : normal_path(path);
}

}  // namespace

bool is_windows_path(std::string_view path) {
    const bool has_drive =
        path.size() >= 3 && is_letter(path[0]) && path[1] == ':' && (path[2] == '\\' || path[2] == '/');
    return has_drive || path.starts_with("\\\\");
}

bool is_absolute_path(std::string_view path) { return root_length(path) > 0; }

std::string join_path(std::string_view folder, std::string_view relative) {
    if (folder.empty()) return std::string(relative);
    std::string joined(without_trailing_separators(folder));
    if (relative.empty()) return joined;
    if (joined.size() > root_length(joined)) joined += separator_of(folder);
    joined += relative;
    return is_windows_path(folder) ? replace_all(joined, "/", "\\") : joined;
}

std::string parent_path(std::string_view path) {
    path = without_trailing_separators(path);
    const auto last = path.find_last_of(separators_of(path));
    if (last == std::string_view::npos) return {};
    return std::string(without_trailing_separators(path.substr(0, std::max(last, root_length(path)))));
}

std::string file_name(std::string_view path) {
    path = without_trailing_separators(path);
    return std::string(path.substr(path.find_last_of(separators_of(path)) + 1));
}

std::string normal_path(std::string_view path) {
    const std::string separator(1, separator_of(path));
    const std::string uniform = replace_all(path, "/", separator);
    const std::string root = uniform.substr(0, root_length(uniform));
    std::vector<std::string> kept;
    for (auto& name : split(uniform.substr(root.size()), separator[0])) {
        const bool goes_up = name == "..";
        if (goes_up && !kept.empty() && kept.back() != "..") {
            kept.pop_back();
        } else if (!name.empty() && name != "." && (!goes_up || root.empty())) {
            kept.push_back(std::move(name));
        }
    }
    if (root.empty() && kept.empty() && !path.empty()) return ".";
    return root + join(kept, separator);
}

bool same_path(std::string_view left, std::string_view right) {
    return comparable_path(left) == comparable_path(right);
}

bool is_inside(std::string_view path, std::string_view folder) {
    const std::string inner = comparable_path(path);
    const std::string outer = comparable_path(folder);
    if (outer.empty() || !inner.starts_with(outer)) return false;
    const char separator = separator_of(outer);
    return inner.size() == outer.size() || outer.back() == separator || inner[outer.size()] == separator;
}

std::optional<std::size_t> place_in_list(std::string_view path, std::string_view list, char separator) {
    auto entries = split(replace_all(list, "\"", ""), separator);
    std::erase(entries, "");
    for (std::size_t place = 0; place < entries.size(); ++place) {
        if (same_path(entries[place], path)) return place;
    }
    return std::nullopt;
}

}  // namespace cudafit

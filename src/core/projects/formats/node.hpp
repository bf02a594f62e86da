#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/base/result.hpp"

namespace cudafit::projects {

inline constexpr int deepest_node = 64;

// A value of a TOML or YAML file, so that each library has one user.
struct Node {
    enum class Kind { absent, text, list, table };
    Kind kind = Kind::absent;
    std::string key;   // under which its table has it
    std::string text;  // "true" and "false" too
    std::vector<Node> items;
    int line = 0;

    explicit operator bool() const { return kind != Kind::absent; }
    bool is_text() const { return kind == Kind::text; }
    // Absent if this is no table, or has no such member.
    const Node& operator[](std::string_view name) const {
        static const Node none;
        for (const Node& item : items) {
            if (kind == Kind::table && item.key == name) return item;
        }
        return none;
    }
    // A list's items, or the value alone.
    std::vector<const Node*> one_or_many() const {
        std::vector<const Node*> all;
        if (kind == Kind::text || kind == Kind::table) return {this};
        for (const Node& item : items) all.push_back(&item);
        return all;
    }
    std::vector<std::string> texts() const {
        std::vector<std::string> all;
        for (const Node* item : one_or_many()) all.push_back(item->text);
        return all;
    }
};

inline tl::unexpected<Message> fail_at(const std::string& path, int line, Message error) {
    return fail("plan.in-file", {{"path", path}, {"line", line}, {"error", std::move(error)}});
}

// `path` is for the errors.
Result<Node> parse_toml(std::string_view text, const std::string& path);
// The first document. Aliases are absent values.
Result<Node> parse_yaml(std::string_view text, const std::string& path);

}  // namespace cudafit::projects

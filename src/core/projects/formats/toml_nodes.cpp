#include <toml++/toml.h>

#include "core/base/strings.hpp"
#include "core/projects/formats/node.hpp"

namespace cudafit::projects {
namespace {

// toml++ limits nested values, but recurses through dotted keys of any length.
constexpr std::ptrdiff_t most_dots_a_line = 2000;

// False if it is nested too deeply.
bool copy_toml(const toml::node& from, Node& to, int depth) {
    to.line = static_cast<int>(from.source().begin.line);
    to.kind = from.is_table() ? Node::Kind::table : (from.is_array() ? Node::Kind::list : Node::Kind::text);
    if (const auto* text = from.as_string()) to.text = text->get();
    if (const auto* truth = from.as_boolean()) to.text = truth->get() ? "true" : "false";
    bool whole = depth <= deepest_node;
    if (const auto* list = whole ? from.as_array() : nullptr) {
        for (const auto& item : *list) whole &= copy_toml(item, to.items.emplace_back(), depth + 1);
    }
    if (const auto* table = whole ? from.as_table() : nullptr) {
        for (const auto& [key, item] : *table)
            whole &= copy_toml(item, to.items.emplace_back(Node{.key = std::string(key.str())}), depth + 1);
        std::ranges::stable_sort(to.items, {}, &Node::line);
    }
    return whole;
}

}  // namespace

Result<Node> parse_toml(std::string_view text, const std::string& path) {
    const auto too_deep = fail("projects.too-deep", {{"path", path}, {"depth", deepest_node}});
    for (const auto line : split_lines(text)) {
        if (std::ranges::count(line, '.') > most_dots_a_line) return too_deep;
    }
    try {
        Node root;
        if (!copy_toml(toml::parse(text), root, 0)) return too_deep;
        return root;
    } catch (const toml::parse_error& error) {
        return fail_at(path, static_cast<int>(error.source().begin.line),
                       {"projects.malformed", {{"format", "TOML"}, {"reason", error.description()}}});
    }
}

}  // namespace cudafit::projects

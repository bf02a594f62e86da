// On Windows the library is linked statically, and elsewhere this changes nothing.
#define YAML_DECLARE_STATIC
#include <yaml.h>

#include <algorithm>
#include <memory>
#include <optional>

#include "core/projects/formats/node.hpp"

namespace cudafit::projects {
namespace {

// A list or table whose end has not come yet.
struct OpenNode {
    Node node;
    std::optional<std::string> key;  // of the value that comes next

    void add(Node value) {
        if (node.kind == Node::Kind::table && !key) {
            key = value.text;
            return;
        }
        value.key = key.value_or("");
        key.reset();
        node.items.push_back(std::move(value));
    }
};

}  // namespace

Result<Node> parse_yaml(std::string_view text, const std::string& path) {
    yaml_parser_t parser;
    if (text.empty() || yaml_parser_initialize(&parser) == 0) return Node{};
    const std::unique_ptr<yaml_parser_t, void (*)(yaml_parser_t*)> parser_guard(&parser, yaml_parser_delete);
    yaml_parser_set_input_string(&parser, reinterpret_cast<const unsigned char*>(text.data()), text.size());
    std::vector<OpenNode> open;
    for (yaml_event_t event; yaml_parser_parse(&parser, &event) != 0;) {
        const std::unique_ptr<yaml_event_t, void (*)(yaml_event_t*)> event_guard(&event, yaml_event_delete);
        Node value{.line = static_cast<int>(event.start_mark.line) + 1};
        switch (event.type) {
            case YAML_STREAM_END_EVENT: return Node{};
            case YAML_SEQUENCE_START_EVENT:
            case YAML_MAPPING_START_EVENT:
                if (std::ssize(open) >= deepest_node)
                    return fail("projects.too-deep", {{"path", path}, {"depth", deepest_node}});
                value.kind = event.type == YAML_MAPPING_START_EVENT ? Node::Kind::table : Node::Kind::list;
                open.push_back({std::move(value)});
                continue;
            case YAML_SEQUENCE_END_EVENT:
            case YAML_MAPPING_END_EVENT:
                value = std::move(open.back().node);
                open.pop_back();
                break;
            case YAML_SCALAR_EVENT:
                value.text.assign(reinterpret_cast<const char*>(event.data.scalar.value), event.data.scalar.length);
                if (!value.text.empty()) value.kind = Node::Kind::text;
                break;
            case YAML_ALIAS_EVENT: break;
            default: continue;
        }
        if (open.empty()) return value;
        open.back().add(std::move(value));
    }
    // A fault in the characters has an offset in the place of a line.
    const auto line = parser.error == YAML_READER_ERROR
                          ? std::ranges::count(text.substr(0, parser.problem_offset), '\n')
                          : static_cast<std::ptrdiff_t>(parser.problem_mark.line);
    const char* reason = parser.problem == nullptr ? "" : parser.problem;
    return fail_at(path, static_cast<int>(line) + 1, {"projects.malformed", {{"format", "YAML"}, {"reason", reason}}});
}

}  // namespace cudafit::projects

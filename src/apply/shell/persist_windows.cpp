#include "apply/shell/variable_change.hpp"
#include "apply/store/disk.hpp"
#include "core/base/strings.hpp"
#include "core/model/json/json.hpp"
#include "system/files.hpp"
#include "system/registry.hpp"

namespace cudafit::apply {
namespace {

using registry::user_environment;

// One variable's history, saved before the registry is touched. The texts keep their %NAMES% unexpanded.
struct RegistryEdit {
    std::string name;
    std::optional<std::string> before;
    std::optional<std::string> after;
    bool expandable = false;
    bool is_list = false;
};

CUDAFIT_JSON_RECORD(RegistryEdit, name, before, after, expandable, is_list)

std::string undo_record_path(const std::string& owner, const Store& store) {
    return store.path("undo/" + owner + ".json");
}

std::optional<std::string> user_variable(const std::string& name) {
    const auto value = registry::read(user_environment, name);
    return value ? std::optional(value->text) : std::nullopt;
}

bool is_expandable_variable(const std::string& name, bool if_absent) {
    const auto value = registry::read(user_environment, name);
    return value ? value->kind == registry::Value::Kind::expandable : if_absent;
}

Result<> put_user_variable(const RegistryEdit& edit, const std::optional<std::string>& text) {
    using Kind = registry::Value::Kind;
    if (!text) return registry::remove(user_environment, edit.name);
    const bool expandable = is_expandable_variable(edit.name, edit.expandable);
    return registry::write(user_environment, edit.name,
                           {.kind = expandable ? Kind::expandable : Kind::text, .text = *text});
}

std::vector<RegistryEdit> registry_edits_for(const std::vector<VariableChange>& changes) {
    using Kind = VariableChange::Kind;
    std::vector<RegistryEdit> edits;
    for (const auto& change : changes) {
        auto edit = std::ranges::find_if(edits, [&](const auto& one) { return upper(one.name) == upper(change.name); });
        if (edit == edits.end()) {
            const bool is_path = upper(change.name) == "PATH";
            const auto before = user_variable(change.name);
            edit = edits.insert(edit, {is_path ? "Path" : change.name, before, before,
                                       is_expandable_variable(change.name, is_path), is_path});
        }
        edit->is_list = edit->is_list || change.kind == Kind::prepend || change.kind == Kind::drop;
        edit->after = changed_value(edit->after, change);
    }
    std::erase_if(edits, [](const auto& edit) { return edit.before == edit.after; });
    return edits;
}

Result<std::vector<RegistryEdit>> read_undo_record(const std::string& path) {
    try {
        const Json json = Json::parse(read_file_or_empty(path));
        if (json.at("format") <= store_format) return json.at("variables").get<std::vector<RegistryEdit>>();
    } catch (const std::exception&) {
        // Told below, like a newer format.
    }
    return fail("store.undo-unreadable", {{"path", path}});
}

}  // namespace

Result<std::string> persist(const LastingChange& change, const Workspace& here) {
    if (auto undone = undo_persisted(change.owner, here); !undone) return fail(undone.error());
    const auto edits = registry_edits_for(change.changes);
    const std::string path = undo_record_path(change.owner, here.store);
    const Json record{{"format", store_format}, {"variables", edits}};
    auto done = write_new_file(path, record.dump(2));
    for (const auto& edit : edits) done = done.and_then([&] { return put_user_variable(edit, edit.after); });
    registry::announce_environment_change();
    return done.map([] { return std::string(user_environment); });
}

Result<std::vector<std::string>> undo_persisted(const std::string& owner, const Workspace& here) {
    const std::string path = undo_record_path(owner, here.store);
    if (!is_present(path)) return std::vector<std::string>{};
    const auto edits = read_undo_record(path);
    if (!edits) return fail(edits.error());
    for (const auto& edit : *edits) {
        const auto restored = undone_value(edit.before, edit.after, user_variable(edit.name), edit.is_list);
        if (auto put = put_user_variable(edit, restored); !put) return fail(put.error());
    }
    registry::announce_environment_change();
    return remove_tree(path).map([] { return std::vector<std::string>{user_environment}; });
}

std::vector<std::string> path_entries_ahead_of_users() {
    return split(registry::expand(registry::read_text(registry::machine_environment, "Path"), current_variables()),
                 ';');
}

}  // namespace cudafit::apply

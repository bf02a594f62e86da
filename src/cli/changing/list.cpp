#include "apply/shell/activation.hpp"
#include "apply/toolkits/toolkit_lookup.hpp"
#include "cli/output.hpp"
#include "core/base/display.hpp"
#include "core/base/paths.hpp"
#include "core/base/strings.hpp"
#include "core/report/findings_json.hpp"
#include "sources/probe.hpp"

namespace cudafit::cli {
namespace {

struct ListedToolkit {
    Toolkit toolkit;
    std::optional<apply::Installed> ours;
    std::optional<Version> cudnn;
    bool in_use = false;
    bool is_default = false;
};

std::optional<Version> cudnn_listed_with(const Toolkit& toolkit, const Snapshot& snapshot, const apply::Store& store) {
    const auto holder = store.installed_at(store.cudnn_folder(toolkit.root));
    if (holder && holder->cudnn) return holder->cudnn->version;
    const auto inside = std::ranges::find(snapshot.software.cudnns, toolkit.root, &Cudnn::toolkit_root);
    return inside == snapshot.software.cudnns.end() ? std::nullopt : inside->version();
}

std::vector<ListedToolkit> listed_toolkits(const Snapshot& snapshot, const apply::Store& store) {
    const std::string default_root = apply::default_toolkit(store).root;
    std::vector<ListedToolkit> listed;
    for (const auto& toolkit : snapshot.software.toolkits) {
        listed.push_back({toolkit, store.installed_at(toolkit.root), cudnn_listed_with(toolkit, snapshot, store),
                          !toolkit.selected_by.empty() && &toolkit == snapshot.selected_toolkit(),
                          same_path(toolkit.root, default_root)});
    }
    std::ranges::stable_sort(listed, std::greater{}, [](const auto& one) { return one.toolkit.version; });
    return listed;
}

Json toolkit_list_json(const std::vector<ListedToolkit>& listed, const apply::Store& store,
                       const report::Style& style) {
    Json json = report::diagnosis_json({}, style);
    json["store"] = store.folder();
    json["toolkits"] = Json::array();
    for (const auto& one : listed) {
        json["toolkits"].push_back({{"version", or_null(one.toolkit.version)},
                                    {"root", one.toolkit.root},
                                    {"ours", one.ours.has_value()},
                                    {"compiler", !one.toolkit.nvcc.empty()},
                                    {"cudnn", or_null(one.cudnn)},
                                    {"components", one.ours ? Json(one.ours->components) : Json(nullptr)},
                                    {"in_use", one.in_use},
                                    {"default", one.is_default}});
    }
    return json;
}

void write_toolkit_list(report::Page& page, const std::vector<ListedToolkit>& listed) {
    if (listed.empty()) return page.paragraph(page.say("store.no-toolkit"));
    std::vector<std::vector<std::string>> rows{
        {"", "CUDA", "cuDNN", page.say("store.column-installed-by"), page.say("store.column-folder"), ""}};
    for (const auto& one : listed) {
        rows.push_back({one.in_use ? "*" : "", one.toolkit.version ? one.toolkit.version->text() : "?",
                        one.cudnn ? one.cudnn->text() : "-", one.ours ? "cudafit" : page.say("store.by-others"),
                        printable(one.toolkit.root),
                        page.dotted({one.in_use ? page.say("store.in-use-mark") : "",
                                     one.is_default ? page.say("store.default-mark") : "",
                                     one.toolkit.nvcc.empty() ? page.say("store.libraries-only") : ""})});
    }
    page.table(rows);
}

Result<int> run_list(const Invocation& invocation) {
    const auto machine = sources::Machine::current();
    const auto store = apply::Store::open(machine);
    if (!store) return fail(store.error());
    const auto snapshot = sources::take_snapshot(
        machine, {.hardware = sources::Scope::Hardware::none, .python = sources::Scope::Python::none});
    if (!snapshot) return fail(snapshot.error());
    const auto listed = listed_toolkits(*snapshot, *store);
    if (invocation.json()) {
        print(toolkit_list_json(listed, *store, invocation.style));
        return 0;
    }
    report::Page page(invocation.style);
    write_toolkit_list(page, listed);
    if (const auto pin = apply::find_pin(".").value_or(std::nullopt)) {
        page.gap();
        page.paragraph(page.say("store.pinned", {{"path", pin->file}, {"version", pin->version}}));
    }
    print(page);
    return 0;
}

const Registration list_registration([] {
    return Command{
        .name = "list", .rank = 92, .summary = "store.list-summary", .examples = {"cudafit list"}, .run = run_list};
});

}  // namespace
}  // namespace cudafit::cli

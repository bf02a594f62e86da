#include <algorithm>

#include "app/toolkits/workflows.hpp"
#include "apply/toolkits/toolkit_lookup.hpp"
#include "core/base/paths.hpp"

namespace cudafit::app {
namespace {

std::optional<Version> cudnn_beside(const Toolkit& toolkit, const Software& software, const apply::Store& store) {
    const auto holder = store.installed_at(store.cudnn_folder(toolkit.root));
    if (holder && holder->cudnn) return holder->cudnn->version;
    const auto inside = std::ranges::find(software.cudnns, toolkit.root, &Cudnn::toolkit_root);
    return inside == software.cudnns.end() ? std::nullopt : inside->version();
}

}  // namespace

Result<Report> list_toolkits(const Context& context) {
    using report::say;
    using report::Text;
    const auto snapshot =
        context.probe({.hardware = sources::Scope::Hardware::none, .python = sources::Scope::Python::none});
    if (!snapshot) return fail(snapshot.error());
    auto toolkits = snapshot->software.toolkits;
    std::ranges::stable_sort(toolkits, std::greater{}, &Toolkit::version);
    const std::string default_root = default_toolkit(context.store).root;

    report::Rows rows{{"", "CUDA", "cuDNN", say("store.column-installed-by"), say("store.column-folder"), ""}};
    report::List records;
    for (const Toolkit& toolkit : toolkits) {
        const auto ours = context.store.installed_at(toolkit.root);
        const auto cudnn = cudnn_beside(toolkit, snapshot->software, context.store);
        const Toolkit* selected = snapshot->selected_toolkit();
        const bool in_use = !toolkit.selected_by.empty() && selected != nullptr && selected->root == toolkit.root;
        const bool is_default = same_path(toolkit.root, default_root);
        rows.push_back({in_use ? "*" : "", toolkit.version ? toolkit.version->text() : "?", cudnn ? cudnn->text() : "-",
                        ours ? Text("cudafit") : say("store.by-others"), toolkit.root,
                        report::dotted({in_use ? say("store.in-use-mark") : Text(),
                                        is_default ? say("store.default-mark") : Text(),
                                        toolkit.nvcc.empty() ? say("store.libraries-only") : Text()})});
        records.emplace_back(report::Record{{"version", toolkit.version},
                                            {"root", toolkit.root},
                                            {"ours", ours.has_value()},
                                            {"compiler", !toolkit.nvcc.empty()},
                                            {"cudnn", cudnn},
                                            {"components", ours ? report::Value(ours->components) : report::Value()},
                                            {"in_use", in_use},
                                            {"default", is_default}});
    }
    report::Document document{.fields = {{"store", context.store.folder()}, {"toolkits", records}}};
    if (toolkits.empty()) {
        document.paragraph(say("store.no-toolkit"));
    } else {
        document.table(rows);
    }
    if (const auto pin = apply::find_pin(".").value_or(std::nullopt)) {
        document.gap();
        document.paragraph(say("store.pinned", {{"path", pin->file}, {"version", pin->version}}));
    }
    return Report{document};
}

}  // namespace cudafit::app

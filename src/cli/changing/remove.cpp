#include "apply/shell/activation.hpp"
#include "apply/store/disk.hpp"
#include "apply/toolkits/installing.hpp"
#include "apply/toolkits/releases.hpp"
#include "apply/toolkits/toolkit_lookup.hpp"
#include "cli/changing/progress.hpp"
#include "cli/output.hpp"
#include "core/base/paths.hpp"
#include "core/base/strings.hpp"
#include "system/files.hpp"
#include "system/terminal.hpp"

namespace cudafit::cli {
namespace {

struct Removal {
    apply::Installed holder;
    bool cudnn_only = false;

    std::optional<Version> version() const {
        if (!cudnn_only) return holder.toolkit;
        return holder.cudnn ? std::optional(holder.cudnn->version) : std::nullopt;
    }
    std::vector<Argument> facts() const {
        return {{"product", cudnn_only ? "cuDNN" : "CUDA"},
                {"version", version().value_or(Version{})},
                {"folder", holder.folder}};
    }
};

// `request` is a version or a folder, or empty for any. `only_folder` is the one that --cuda leads to.
std::vector<Removal> removal_candidates(const apply::Store& store, bool cudnn_only, const std::string& request,
                                        const std::string& only_folder) {
    const auto asked = apply::parse_version_word(request);
    std::vector<Removal> candidates;
    for (const auto& installed : store.everything()) {
        const Removal removal{installed, cudnn_only};
        const auto version = removal.version();
        if (!version || (!only_folder.empty() && installed.folder != only_folder)) continue;
        if (request.empty() ||
            (asked ? version->starts_with(*asked) : same_path(real_path(request), real_path(installed.folder)))) {
            candidates.push_back(removal);
        }
    }
    return candidates;
}

Result<Removal> removal_of(const Invocation& invocation, const apply::Store& store, const sources::Machine& machine) {
    std::vector<std::string> words = invocation.operands;
    const bool cudnn_only = lower(words[0]) == "cudnn";
    if (cudnn_only || lower(words[0]) == "cuda") words.erase(words.begin());
    if (words.size() > 1 || (!cudnn_only && (words.empty() || words[0].empty()))) return fail("store.remove-what");
    const std::string request = words.empty() ? "" : words[0];

    std::string only_folder;
    if (const auto cuda = invocation.value("--cuda")) {
        const auto toolkit = apply::pick_toolkit(*cuda, store, machine);
        if (!toolkit) return fail(toolkit.error());
        only_folder = store.cudnn_folder(toolkit->root);
    }
    const auto candidates = removal_candidates(store, cudnn_only, request, only_folder);
    if (candidates.size() == 1) return candidates[0];
    std::vector<std::string> folders(candidates.size());
    std::ranges::transform(candidates, folders.begin(), [](const auto& one) { return one.holder.folder; });
    if (!candidates.empty()) return fail("store.remove-which", {{"folders", folders}});
    if (cudnn_only) return fail("store.no-cudnn-of-ours");
    const auto other = apply::pick_toolkit(request, store, machine);
    if (other) return fail("store.not-ours", {{"folder", other->root}});
    return fail("store.nothing-to-remove", {{"request", request}});
}

Result<> carry_out_removal(const Removal& removal, const apply::StoreChange& change, report::Page& page) {
    const apply::Store& store = change.store();
    const bool was_default =
        !removal.cudnn_only && same_path(real_path(removal.holder.folder), apply::default_toolkit(store).root);
    const auto kept = removal.cudnn_only ? apply::remove_cudnn(change, removal.holder) : change.remove(removal.holder);
    if (!kept) return fail(kept.error());
    page.paragraph(page.say("store.removed", removal.facts()));
    if (*kept) page.paragraph(page.say("store.kept", {{"folder", **kept}}));
    if (!was_default) return {};
    return apply::undo_default(store, sources::Machine::current()).map([&](const std::vector<std::string>& places) {
        if (!places.empty()) page.paragraph(page.say("store.default-undone", {{"places", places}}));
    });
}

Result<int> run_remove(const Invocation& invocation) {
    const auto machine = sources::Machine::current();
    const auto store = apply::Store::open(machine);
    if (!store) return fail(store.error());
    const Progress progress(invocation.style);
    const auto change = apply::StoreChange::begin(*store, progress.observer());
    if (!change) return fail(change.error());

    report::Page page(invocation.style);
    Result<> done;
    if (invocation.operands[0] == "downloads") {
        done = apply::remove_downloads(*change).map([&] { page.paragraph(page.say("store.downloads-removed")); });
    } else {
        const auto removal = removal_of(invocation, *store, machine);
        if (!removal) return fail(removal.error());
        const bool asks = !invocation.has("--yes") && input_is_interactive();
        if (asks && !confirm(invocation.style, {"store.remove-question", removal->facts()})) return 1;
        done = carry_out_removal(*removal, *change, page);
    }
    print(page);
    return done.map([] { return 0; });
}

const Registration remove_registration([] {
    return Command{
        .name = "remove",
        .rank = 98,
        .summary = "store.remove-summary",
        .operands = {"[cuda|cudnn|downloads] [VERSION]", 1, 2, {"cuda", "cudnn", "downloads"}},
        .options = {{"--cuda", "TOOLKIT", "store.option-remove-cuda"}, {"--yes", "", "store.option-yes", "-y"}},
        .reports = false,
        .examples = {"cudafit remove 12.4", "cudafit remove cudnn --cuda 12.4", "cudafit remove downloads"},
        .run = run_remove};
});

}  // namespace
}  // namespace cudafit::cli

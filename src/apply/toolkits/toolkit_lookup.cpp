#include "apply/toolkits/toolkit_lookup.hpp"

#include "apply/shell/activation.hpp"
#include "apply/toolkits/releases.hpp"
#include "core/base/lists.hpp"
#include "core/base/paths.hpp"
#include "core/base/strings.hpp"
#include "sources/toolkits/toolkits.hpp"
#include "system/encoding.hpp"
#include "system/files.hpp"

namespace cudafit::apply {
namespace {

Result<std::optional<Pin>> read_pin(const std::string& file) {
    constexpr std::uint64_t longest_pin = std::uint64_t{1} << 20;
    const auto bytes = read_file(file, longest_pin);
    if (!bytes) return fail(bytes.error());
    const std::string text = to_utf8(*bytes);
    for (const auto& line : split(replace_all(text, "\r", "\n"), '\n')) {
        // cmd's `echo "12.4"` writes the quotes too.
        const std::string word(trim(replace_all(replace_all(before(line, "#"), "\"", ""), "'", "")));
        if (word.empty()) continue;
        if (const auto version = parse_version_word(word)) return Pin{file, *version};
        return fail("store.bad-pin", {{"path", file}, {"text", word.substr(0, 40)}});
    }
    return fail("store.bad-pin", {{"path", file}, {"text", ""}});
}

// A toolkit without version.json knows only the first two parts of its version.
bool answers_to(const std::optional<Version>& version, const Version& asked) {
    return version && (version->starts_with(asked) || (version->size() == 2 && asked.starts_with(*version)));
}

std::vector<Installed> our_toolkits_newest_first(const Store& store) {
    auto ours = filtered(store.everything(), [](const Installed& installed) { return installed.toolkit.has_value(); });
    std::ranges::sort(ours, std::greater{}, &Installed::toolkit);
    return ours;
}

Result<Toolkit> toolkit_in_folder(const std::string& folder, const sources::Machine& machine) {
    if (auto toolkit = sources::read_toolkit(absolute_path(folder), machine)) return *toolkit;
    return fail("store.not-a-toolkit", {{"request", folder}});
}

Result<Toolkit> toolkit_of_version(const Version& asked, const Workspace& here) {
    // Ours first and without a search of the machine, which `exec` has no time for.
    for (const auto& installed : our_toolkits_newest_first(here.store)) {
        if (answers_to(installed.toolkit, asked)) return toolkit_in_folder(installed.folder, here.machine);
    }
    const auto toolkits = sources::find_toolkits(here.machine);
    const auto merit = [](const Toolkit& toolkit) { return std::pair(!toolkit.nvcc.empty(), toolkit.version); };
    const Toolkit* best = nullptr;
    std::vector<std::string> present;
    for (const auto& toolkit : toolkits) {
        if (toolkit.version) add_once(present, toolkit.version->text());
        if (answers_to(toolkit.version, asked) && (best == nullptr || merit(toolkit) > merit(*best))) best = &toolkit;
    }
    if (best != nullptr) return *best;
    if (present.empty()) return fail("store.not-installed", {{"version", asked}});
    return fail("store.not-among", {{"version", asked}, {"present", present}});
}

}  // namespace

Result<std::optional<Pin>> find_pin(const std::string& folder) {
    for (std::string below, place = absolute_path(folder); !place.empty() && place != below;
         below = std::exchange(place, parent_path(place))) {
        if (is_file(join_path(place, pin_file_name))) return read_pin(join_path(place, pin_file_name));
    }
    return std::nullopt;
}

Result<Toolkit> named_toolkit(const std::string& request, const Workspace& here) {
    const auto version = parse_version_word(request);
    return version ? toolkit_of_version(*version, here) : toolkit_in_folder(request, here.machine);
}

Result<Toolkit> implied_toolkit(const Workspace& here, const std::optional<Version>& cudnn_built_for) {
    const auto pin = find_pin(current_folder());
    if (!pin) return fail(pin.error());
    if (*pin) {
        return toolkit_of_version((*pin)->version, here).map_error([&](const Message& reason) {
            return Message{"store.pinned-by", {{"reason", reason}, {"path", (*pin)->file}}};
        });
    }
    std::vector<std::string> roots{here.machine.variable(switched_variable), default_toolkit(here.store).root};
    for (const auto& installed : our_toolkits_newest_first(here.store)) roots.push_back(installed.folder);
    std::optional<Toolkit> first;
    const auto will_do = [&](const std::optional<Toolkit>& toolkit) {
        if (!first) first = toolkit;
        return toolkit &&
               (!cudnn_built_for || compat::cudnn_build_serves(*cudnn_built_for, toolkit->version.value_or(Version{})));
    };
    for (const auto& root : roots) {
        if (auto toolkit = sources::read_toolkit(root, here.machine); toolkit && will_do(toolkit)) return *toolkit;
    }
    for (const auto& toolkit : sources::find_toolkits(here.machine)) {
        if (will_do(toolkit)) return toolkit;
    }
    if (first) return *first;
    return fail("store.no-toolkit");
}

Result<Toolkit> toolkit_meant_by(const std::vector<std::string>& words, const Workspace& here) {
    return words.empty() ? implied_toolkit(here) : named_toolkit(join(words, " "), here);
}

}  // namespace cudafit::apply

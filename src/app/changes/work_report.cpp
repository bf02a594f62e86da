#include "app/changes/work_report.hpp"

#include <algorithm>
#include <array>

#include "core/base/display.hpp"
#include "core/base/strings.hpp"
#include "system/files.hpp"

namespace cudafit::report {
namespace {

Message variable_change_text(const apply::VariableChange& change) {
    constexpr std::array keys{"fix.will-set", "fix.will-unset", "fix.will-prepend", "fix.will-drop"};
    return {keys.at(static_cast<std::size_t>(change.action)), {{"name", change.name}, {"value", change.value}}};
}

void add_toolkit_changes(const apply::Work& work, const apply::Store& store, std::vector<Message>& changes) {
    for (const auto& supply : work.supplies.all()) {
        const Message size = supply.manifest
                                 ? Message::verbatim(apply::size_text(supply.selection.size()))
                                 : Message{"fix.from-file", {{"file", apply::shown_address(supply.file_address)}}};
        changes.push_back({"fix.will-install-product",
                           {{"product", apply::product_name(supply.product)},
                            {"version", supply.version},
                            {"size", size},
                            {"folder", store.folder()},
                            {"licence", licence_notice(supply.product)}}});
    }
    if (work.plan.toolkit && work.switching)
        changes.push_back({"fix.will-switch", {{"cuda", work.plan.toolkit->version}}});
}

void add_package_changes(const Plan& plan, std::vector<Message>& changes) {
    const std::string environment = absolute_path(plan.environment);
    if (plan.new_environment && entries_of(environment).empty()) {
        changes.push_back(
            {"fix.will-create", {{"environment", environment}, {"python", plan.python.value_or(Version{})}}});
    }
    std::vector<std::string> removed = plan.removals;
    std::vector<std::string> installed;
    for (const auto& package : plan.packages) {
        std::erase(removed, package.name);
        if (package.kind != PlannedPackage::Kind::manual) installed.push_back(package.requirement);
    }
    if (!removed.empty()) changes.push_back({"fix.will-remove", {{"environment", environment}, {"packages", removed}}});
    if (!installed.empty())
        changes.push_back({"fix.will-install", {{"environment", environment}, {"packages", installed}}});
}

bool has_made(const apply::ChangeRecord& record, const std::string& folder) {
    return std::ranges::any_of(record.backups, [&](const auto& backup) {
        return backup.roots.at(0) == folder && is_among(folder, backup.added);
    });
}

}  // namespace

std::vector<Message> changes_of(const apply::Work& work, const apply::Store& store) {
    std::vector<Message> changes;
    add_toolkit_changes(work, store, changes);
    if (work.changes_packages()) add_package_changes(work.plan, changes);
    std::ranges::transform(work.variables, std::back_inserter(changes), variable_change_text);
    return changes;
}

std::vector<Message> reversals_of(const apply::ChangeRecord& record) {
    std::vector<Message> reversals;
    // NOLINTNEXTLINE(modernize-loop-convert): clang 14 cannot compile views::reverse
    for (auto backup = record.backups.rbegin(); backup != record.backups.rend(); ++backup) {
        const std::string& root = backup->roots.at(0);
        const auto packages = apply::changed_packages(*backup);
        if (record.is_overtaken(*backup)) {
            if (is_folder(root)) add_once(reversals, {"fix.will-leave", {{"folder", root}}});
        } else if (const std::string folder = backup->environment.empty() ? root : backup->environment;
                   has_made(record, folder)) {
            add_once(reversals, {"fix.will-delete", {{"folder", folder}}});
        } else if (!packages.empty()) {
            reversals.push_back(
                {"fix.will-restore-packages", {{"environment", backup->environment}, {"packages", packages}}});
        } else {
            reversals.push_back({"fix.will-restore", {{"folder", root}}});
        }
    }
    if (record.changes_terminals()) reversals.emplace_back("fix.will-restore-variables");
    return reversals;
}

void write_changes(Page& page, const Message& heading, const std::vector<Message>& changes) {
    page.paragraph(page.paint(page.say(heading), Tone::strong));
    for (const auto& change : changes) page.paragraph(page.say(change), "  - ");
}

void write_variables_done(Page& page, const apply::WorkDone& done, const Variables& before) {
    if (done.variables_place.empty()) return;
    const std::string script =
        apply::switching_script(before, apply::with_changes(before, done.variables), page.style().shell);
    page.paragraph(page.say(script.empty() ? "fix.variables-kept" : "fix.variables-kept-paste",
                            {{"place", done.variables_place}}));
    for (const auto line : split_lines(script)) page.line("  " + printable(line));
}

Message licence_notice(apply::Product product) {
    return Message{product == apply::Product::cuda ? "fix.licence-cuda" : "fix.licence-cudnn"};
}

}  // namespace cudafit::report

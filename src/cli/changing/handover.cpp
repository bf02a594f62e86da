#include "cli/changing/handover.hpp"

#include "core/base/lists.hpp"
#include "core/base/paths.hpp"
#include "core/base/strings.hpp"
#include "core/report/commands.hpp"
#include "core/solve/export/export.hpp"
#include "system/files.hpp"

namespace cudafit::cli {

Result<> hand_on(const Invocation& invocation, const Plan& plan, const Host& host, report::Document& document) {
    const auto word = invocation.value("--format");
    if (!word && !invocation.has("--output")) return {};
    const std::string path = invocation.value("--output").value_or("-");
    const auto format = word ? solve::export_format_named(*word) : solve::export_format_of(path);
    if (!format) return fail("export.which-format", {{"path", path}});

    const bool prints = path == "-";
    const report::Style style{.language = invocation.style.language};
    solve::Handover handover{
        .plan = plan,
        .host = host,
        .path = normal_path(absolute_path(prints ? "Dockerfile" : path)),  // the one format that names its own file
        .working_folder = current_folder(),
        .sentence = [&](const Message& message) { return report::word(message, style.language); },
        .commands =
            [&](const std::vector<Action>& actions) {
                return mapped(report::lines_of(actions, style), &report::ActionLine::text);
            }};
    if (!prints && is_file(path)) {
        auto present = read_file(path);
        if (!present) return fail(present.error());
        handover.present = std::move(*present);
        handover.is_input = std::ranges::any_of(
            plan.files_read, [&](const std::string& read) { return same_path(real_path(read), real_path(path)); });
    }
    const auto text = solve::exported(handover, *format);
    if (!text) return fail(text.error());
    if (!prints) return write_file(path, *text);
    document.blocks.clear();
    for (const auto line : split_lines(*text)) document.line(std::string(line));
    return {};
}

}  // namespace cudafit::cli

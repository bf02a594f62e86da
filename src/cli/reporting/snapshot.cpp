#include "cli/output.hpp"
#include "cli/target.hpp"
#include "core/report/render/render.hpp"
#include "system/files.hpp"
#include "system/terminal.hpp"

namespace cudafit::cli {
namespace {

// "-" is standard output. A screen has no use for thousands of lines, so there the default is a new file.
std::string snapshot_destination(const Invocation& invocation) {
    if (const auto named = invocation.value("--output")) return *named;
    if (!invocation.operands.empty()) return invocation.operands.front();
    if (invocation.json() || !terminal_of(Stream::output).interactive) return "-";
    std::string name = "snapshot.json";
    for (int number = 2; is_file(name); ++number) name = "snapshot-" + std::to_string(number) + ".json";
    return name;
}

Result<int> run_snapshot(const Invocation& invocation) {
    const auto snapshot = whole_snapshot(invocation);
    if (!snapshot) return fail(snapshot.error());
    const std::string json = report::as_json(shareable(invocation, *snapshot), invocation.style);
    const std::string destination = snapshot_destination(invocation);
    if (destination == "-") {
        write_text(Stream::output, json);
        return 0;
    }
    if (const auto written = write_file(destination, json); !written) return fail(written.error());
    tell(invocation.style,
         {"snapshot.saved", {{"path", destination}, {"quoted", quote(destination, invocation.style.shell)}}});
    return 0;
}

const Registration snapshot_command([] {
    return Command{.name = "snapshot",
                   .rank = 60,
                   .summary = "snapshot.summary",
                   .operands = {"[FILE]", 0, 1},
                   .options = with_target_options({python_option(),
                                                   {"--all", "", "check.all"},
                                                   {"--output", "FILE", "snapshot.output", "-o"},
                                                   {"--keep-names", "", "check.keep-names"}}),
                   .examples = {"cudafit snapshot -o lab-pc.json", "cudafit snapshot --all > lab-pc.json"},
                   .run = run_snapshot};
});

}  // namespace
}  // namespace cudafit::cli

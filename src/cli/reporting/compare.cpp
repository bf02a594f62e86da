#include "cli/output.hpp"
#include "cli/target.hpp"
#include "core/model/json/json.hpp"
#include "core/report/comparison.hpp"

namespace cudafit::cli {
namespace {

Result<int> run_compare(const Invocation& invocation) {
    std::vector<report::MachineGroup> groups;
    for (const auto& path : invocation.operands) {
        const auto snapshot = load_snapshot(path);
        if (!snapshot) return fail(snapshot.error());
        report::add_to_groups(groups, path, *snapshot);
    }
    if (invocation.operands.size() == 1) {
        const auto here = sources::take_snapshot(sources::Machine::current(), {});
        if (!here) return fail(here.error());
        report::add_to_groups(groups, report::word(Message{"snapshot.this-machine"}, invocation.style.language), *here);
    }
    if (invocation.json()) {
        print(report::comparison_json(groups, invocation.style));
    } else {
        report::Page page(invocation.style);
        report::write_comparison(page, groups);
        print(page);
    }
    return report::joint_diagnosis(groups).exit_status(invocation.strict());
}

const Registration compare_command([] {
    return Command{.name = "compare",
                   .rank = 65,
                   .summary = "snapshot.compare-summary",
                   .operands = {"FILE...", 1, Operands::any},
                   .examples = {"cudafit compare works.json fails.json", "cudafit compare lab/*.json"},
                   .run = run_compare};
});

}  // namespace
}  // namespace cudafit::cli

#include "cli/output.hpp"
#include "cli/target.hpp"
#include "core/api.hpp"

namespace cudafit::cli {
namespace {

Result<int> run_compare(const Invocation& invocation) {
    std::vector<api::NamedSnapshot> machines;
    for (const auto& path : invocation.operands) {
        auto snapshot = load_snapshot(path);
        if (!snapshot) return fail(snapshot.error());
        machines.push_back({path, std::move(*snapshot)});
    }
    if (machines.size() == 1) {
        auto here = sources::take_snapshot(sources::Machine::current(), {});
        if (!here) return fail(here.error());
        machines.push_back({word(Message{"snapshot.this-machine"}, invocation.style.language), std::move(*here)});
    }
    return print(invocation, api::compare(machines));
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

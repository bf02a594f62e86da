#include "sources/python/torch_row.hpp"

#include "cli/output.hpp"
#include "core/base/display.hpp"
#include "core/base/strings.hpp"
#include "core/catalog/table.hpp"

namespace cudafit::cli {
namespace {

Result<int> run_torch_row(const Invocation& invocation) {
    report::Page page(invocation.style);
    for (const auto& path : invocation.operands) {
        auto row = sources::torch_row(path);
        if (!row) return fail(row.error());
        if (const auto pythons = invocation.value("--pythons")) (*row)["python"] = *pythons;
        std::vector<std::string> cells;
        for (const auto column : catalog::table("builds/torch").columns())
            cells.push_back(printable((*row)[std::string(column)]));
        page.line(join(cells, "\t"));
    }
    print(page);
    return 0;
}

const Registration torch_row_command([] {
    return Command{.name = "torch-row",
                   .summary = "plan.row-summary",
                   .operands = {"WHEEL...", 1, Operands::any},
                   .options = {{"--pythons", "RANGE", "plan.option-pythons"}},
                   .reports = false,
                   .examples = {"cudafit torch-row torch-*.whl --pythons 3.10-3.14 >> data/builds/torch.tsv"},
                   .run = run_torch_row};
});

}  // namespace
}  // namespace cudafit::cli

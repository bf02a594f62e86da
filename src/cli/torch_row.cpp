#include "cli/command.hpp"
#include "core/base/display.hpp"
#include "core/base/strings.hpp"
#include "core/catalog/table.hpp"
#include "sources/python/python.hpp"
#include "system/terminal.hpp"

namespace cudafit::cli {
namespace {

Result<int> run_torch_row(const Invocation& invocation) {
    std::string lines;
    for (const auto& path : invocation.operands) {
        auto row = sources::catalog_row_of_torch_wheel(path);
        if (!row) return fail(row.error());
        if (const auto pythons = invocation.value("--pythons")) (*row)["python"] = *pythons;
        std::vector<std::string> cells;
        for (const auto column : catalog::table("builds/torch").columns())
            cells.push_back(printable((*row)[std::string(column)]));
        lines += join(cells, "\t") + "\n";
    }
    write_text(Stream::output, lines);
    return 0;
}

const Registration torch_row_registration("torch-row", run_torch_row);

}  // namespace
}  // namespace cudafit::cli

#include <fmt/format.h>

#include "core/base/strings.hpp"
#include "core/catalog/gpus.hpp"
#include "core/catalog/table.hpp"
#include "core/explain/look_up.hpp"

namespace cudafit::explain {
namespace {

using ExampleLines = std::vector<Message>;

ExampleLines or_else(ExampleLines lines, const std::string& key) {
    if (lines.empty()) lines.emplace_back(key);
    return lines;
}

ExampleLines gpu_example(const Snapshot& machine, const std::string& term) {
    ExampleLines lines;
    for (const auto& gpu : machine.host.gpus) {
        const auto* known = gpu.capability ? catalog::architecture_of(*gpu.capability) : nullptr;
        const std::string capability = gpu.capability ? gpu.capability->text() : "?";
        lines.push_back({"lookups.here-gpu", {{"name", gpu.name}, {"capability", capability}}});
        if (term == "cuda-core" && known != nullptr && known->cores_per_sm) {
            lines.push_back({"lookups.here-cores", {{"name", gpu.name}, {"cores", *known->cores_per_sm}}});
        }
        if (term == "small-card" && gpu.memory_bytes) {
            const std::string size = fmt::format("{:.1f} GB", static_cast<double>(*gpu.memory_bytes) / (1U << 30U));
            lines.push_back({"lookups.here-memory", {{"name", gpu.name}, {"size", size}}});
        }
    }
    return or_else(lines, "lookups.here-no-gpu");
}

ExampleLines driver_example(const Driver& driver) {
    if (!driver.version || !driver.cuda) return {Message{"lookups.here-no-driver"}};
    return {{"lookups.here-driver", {{"version", *driver.version}, {"cuda", *driver.cuda}}}};
}

ExampleLines toolkit_example(const Snapshot& machine) {
    ExampleLines lines;
    for (const auto& toolkit : machine.software.toolkits) {
        if (!toolkit.version) continue;
        lines.push_back({"lookups.here-toolkit", {{"version", *toolkit.version}, {"root", toolkit.root}}});
    }
    return or_else(lines, "lookups.here-no-toolkit");
}

ExampleLines cudnn_example(const Snapshot& machine) {
    ExampleLines lines;
    for (const auto& cudnn : machine.software.cudnns) {
        const auto version = cudnn.version();
        const auto& path = cudnn.library.empty() ? cudnn.header : cudnn.library;
        if (version) lines.push_back({"lookups.here-cudnn", {{"version", *version}, {"path", path}}});
    }
    return or_else(lines, "lookups.here-no-cudnn");
}

ExampleLines framework_example(const Snapshot& machine) {
    ExampleLines lines;
    const auto* environment = machine.main_environment();
    if (environment == nullptr) return lines;
    for (const auto& package : environment->packages) {
        if (!package.cuda || package.name.starts_with("nvidia-")) continue;
        lines.push_back({"lookups.here-framework",
                         {{"name", package.name}, {"version", package.version}, {"cuda", *package.cuda}}});
    }
    return lines;
}

ExampleLines example_part(const std::string& part, const std::string& term, const Snapshot& machine) {
    if (part == "gpu") return gpu_example(machine, term);
    if (part == "driver") return driver_example(machine.host.driver);
    if (part == "toolkit") return toolkit_example(machine);
    if (part == "cudnn") return cudnn_example(machine);
    if (part == "framework") return framework_example(machine);
    return {Message{machine.host.system.os == Os::wsl2 ? "lookups.here-wsl" : "lookups.here-not-wsl"}};
}

}  // namespace

void add_example(Article& article, const Snapshot& machine) {
    const auto* row = catalog::table("logs/terms").find("term", article.name);
    if (row == nullptr) return;
    article.list_title = Message{"lookups.here"};
    for (const auto& part : row->list("shows")) {
        std::ranges::move(example_part(part, article.name, machine), std::back_inserter(article.list));
    }
}

}  // namespace cudafit::explain

#include "apply/packages/import_trial.hpp"

#include <fmt/format.h>

#include "core/base/lists.hpp"
#include "core/base/strings.hpp"
#include "core/compat/stack.hpp"
#include "system/parallel.hpp"
#include "system/process.hpp"

namespace cudafit::apply {
namespace {

constexpr std::chrono::seconds import_time_limit{300};
// A framework takes a gigabyte of memory to import.
constexpr std::size_t most_imports_at_once = 3;

// Wheels also ship their tests and scripts as modules, and importing those runs them.
std::vector<std::string> main_modules_of(const Package& package) {
    const std::string own = replace_all(package.name, "-", "_");
    if (package.modules.empty()) return {own};
    if (const auto* same = find_by(package.modules, lower, own)) return {*same};
    auto named_alike = filtered(package.modules, [&](const auto& name) { return own.starts_with(lower(name) + "_"); });
    if (!named_alike.empty()) return named_alike;
    const auto extras =
        split_words("benchmark benchmarks build conftest docs example examples scripts setup test tests tools");
    return filtered(package.modules,
                    [&](const auto& name) { return !name.starts_with('_') && !is_among(name, extras); });
}

std::string error_in(const Result<Outcome>& outcome) {
    if (!outcome) return "status 127";  // as a shell has it
    if (outcome->succeeded()) return {};
    if (outcome->end == Outcome::End::timed_out) return fmt::format("TimeoutError: {} s", import_time_limit.count());
    const auto lines = split_lines(trim(outcome->errors));
    if (outcome->end == Outcome::End::crashed || lines.empty()) return fmt::format("status {}", outcome->status);
    return std::string(trim(lines.back()));
}

}  // namespace

std::vector<ImportTrial> imports_to_try(const PythonEnvironment& environment, const System& system) {
    const compat::Stack stack(environment, system);
    std::vector<ImportTrial> trials;
    for (const Package* package : stack.tops()) {
        if (compat::is_nvidia_wheel(package->name)) continue;
        for (const std::string& module : main_modules_of(*package)) {
            if (find_by(trials, &ImportTrial::module, module) == nullptr) trials.push_back({module, package->name});
        }
    }
    return trials;
}

std::vector<ImportTrial> try_imports(const std::vector<ImportTrial>& trials, const std::string& interpreter,
                                     const Variables& variables, const std::string& folder) {
    Launch launch{.variables = variables, .folder = folder, .time_limit = import_time_limit};
    launch.variables->insert_or_assign("PYTHONIOENCODING", "utf-8");
    const auto run = [&](ImportTrial trial) {
        Launch own = launch;
        own.command = {interpreter, "-B", "-c", "import sys; __import__(sys.argv.pop())", trial.module};
        trial.error = error_in(run_captured(own));
        return trial;
    };
    return mapped_in_parallel(trials, run, most_imports_at_once);
}

}  // namespace cudafit::apply

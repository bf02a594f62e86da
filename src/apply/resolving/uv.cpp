#include "apply/resolving/uv.hpp"

#include <fmt/format.h>

#include "apply/resolving/lock_file.hpp"
#include "apply/store/disk.hpp"
#include "core/base/lists.hpp"
#include "core/base/paths.hpp"
#include "core/base/strings.hpp"
#include "sources/python/python.hpp"
#include "system/files.hpp"

namespace cudafit::apply {
namespace {

// Older ones cannot exempt one package from a date.
const Version oldest_uv{0, 10};

bool is_usable_uv(const std::string& program, const sources::Machine& machine) {
    const auto banner = output_of({program, "--version"}, machine.variables);
    return banner && Version::parse(after(*banner, "uv ")) >= oldest_uv;
}

Words some_pip(const sources::Machine& machine) {
    std::vector<PythonEnvironment> environments;
    if (auto active = sources::active_environment(machine)) environments.push_back(std::move(*active));
    append(environments, sources::all_environments(machine));
    for (const auto& environment : environments) {
        const auto scheme = install_scheme_of(environment, machine);
        if (scheme && environment.has_pip) return {environment.interpreter, "-m", "pip"};
        if (scheme && !scheme->bundled_pip.empty()) return pip_from_wheel(environment.interpreter, scheme->bundled_pip);
    }
    return {};
}

Result<> fetch_uv(const Words& pip, const std::string& index, const std::string& program,
                  const sources::Machine& machine) {
    const std::string aside = program + ".part";
    const std::string unpacked = join_path(aside, "unpacked");
    Words command =
        pip + Words{"download", "--no-deps", "--only-binary=:all:", "--dest", aside, "uv>=" + oldest_uv.text()};
    if (!index.empty()) command = command + Words{"--index-url", index};
    const auto is_program = [&](const std::string& name) { return name.ends_with("/scripts/" + file_name(program)); };
    auto done = remove_tree(aside)
                    .and_then([&] { return run_pip(command, machine.variables, Echo::no); })
                    .and_then([&] {
                        return unpack({.archive = wheel_in(aside, "uv"), .folder = unpacked, .wanted = is_program});
                    })
                    .and_then([&]() -> Result<> {
                        const auto names = list_tree(unpacked);
                        if (names.empty()) return fail("fix.unreadable-answer", {{"tool", "pip"}});
                        const std::string file = join_path(unpacked, names.front());
                        return make_executable(file).and_then([&] { return move_path(file, program); });
                    });
    remove_tree(aside);
    return done;
}

std::string uv_architecture(const System& target) {
    return target.architecture == "aarch64" || target.architecture == "arm64" ? "aarch64" : "x86_64";
}

// uv knows glibc 2.17, 2.28 and 2.31 to 2.40. For one in between, the next is tried if the one before has no answer.
Words uv_platforms(const System& target) {
    if (target.is_windows()) return {uv_architecture(target) + "-pc-windows-msvc"};
    const auto named = [&](int minor) { return fmt::format("{}-manylinux_2_{}", uv_architecture(target), minor); };
    const int minor = target.glibc.value_or(usual_glibc).minor();
    if (minor >= 31) return {named(std::min(minor, 40))};
    if (minor >= 28) return {named(28)};
    return minor > 17 ? Words{named(17), named(28)} : Words{named(17)};
}

}  // namespace

Result<std::string> provide_uv(const std::string& index, const Workspace& here, Words pip) {
    const std::string kept = here.store.path(on_windows ? "tools/uv.exe" : "tools/uv");
    for (const auto& program : {find_program("uv", here.machine.variables).value_or(kept), kept}) {
        if (is_usable_uv(program, here.machine)) return program;
    }
    if (pip.empty()) pip = some_pip(here.machine);
    if (pip.empty()) return fail("bundle.no-uv", {{"version", oldest_uv}});
    here.observer.say(Message{"bundle.fetching-uv"});
    return fetch_uv(pip, index, kept, here.machine).map([&] { return std::string(kept); });
}

Result<Compiled> compile_with_uv(const Compilation& job) {
    const std::string input = join_path(job.scratch, "requirements.in");
    const std::string lock = join_path(job.scratch, "pylock.toml");
    Words command = Words{job.uv, "pip", "compile", input, "--quiet", "--format", "pylock.toml"} +
                    Words{"--output-file", lock, "--python-version", job.python.text()} + job.options;
    Variables variables = job.variables;
    // Of uv's commands, this one alone does not read the variable.
    if (variables.contains("UV_PYTHON")) append(command, {"--python", variables["UV_PYTHON"]});
    // The earlier name of UV_SYSTEM_CERTS. Newer releases warn of it, which nobody sees here.
    variables.try_emplace("UV_NATIVE_TLS", variables["UV_SYSTEM_CERTS"]);
    variables["UV_NO_WRAP"] = "1";
    Compiled compiled;
    for (const auto& platform : uv_platforms(job.target)) {
        const auto outcome = (job.earlier_lock.empty() ? remove_tree(lock) : write_file(lock, job.earlier_lock))
                                 .and_then([&] { return write_file(input, join(job.requirements, "\n") + "\n"); })
                                 .and_then([&] {
                                     return run_captured({.command = command + Words{"--python-platform", platform},
                                                          .variables = variables});
                                 });
        if (!outcome) return fail(outcome.error());
        if (outcome->succeeded())
            return read_lock(lock, job.target).map([](auto packages) { return Compiled{std::move(packages)}; });
        compiled = {.complaint = outcome->errors, .failure = tool_failure("uv", outcome->status, outcome->errors)};
    }
    return compiled;
}

}  // namespace cudafit::apply

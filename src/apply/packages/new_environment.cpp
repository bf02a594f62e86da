#include "apply/packages/new_environment.hpp"

#include "apply/store/disk.hpp"
#include "apply/toolkits/installing.hpp"
#include "core/base/lists.hpp"
#include "sources/python/python.hpp"
#include "system/files.hpp"

namespace cudafit::apply {
namespace {

std::string unpacked_python_folder(const Version& python, const Store& store) {
    return store.path("pythons/" + python.first(2).text());
}

// Empty if there is none.
std::string installed_python(const Version& python, const Workspace& here) {
    // Embedded builds come without the venv module.
    const auto fits = [&](const PythonEnvironment& environment) {
        return takes_wheels_of(environment, python) && is_file(environment.interpreter) &&
               environment.kind != PythonEnvironment::Kind::portable;
    };
    const auto named = sources::named_environment("python" + python.first(2).text(), here.machine);
    const auto unpacked = sources::read_environment(unpacked_python_folder(python, here.store), here.machine);
    for (const auto& found :
         {sources::active_environment(here.machine), named ? std::optional(*named) : std::nullopt, unpacked}) {
        if (found && fits(*found)) return found->interpreter;
    }
    const auto all = sources::all_environments(here.machine);
    const auto* found = find_first(all, fits);
    return found == nullptr ? "" : found->interpreter;
}

Result<> unpack_python(const std::string& archive, const std::string& folder) {
    const std::string aside = folder + ".part";
    auto done =
        remove_tree(aside).and_then([&] { return unpack({.archive = archive, .folder = aside}); }).and_then([&] {
            return move_path(top_folder(aside), folder);
        });
    remove_tree(aside);
    return done;
}

Words conda_command(const Version& python, const std::string& folder, const sources::Machine& machine) {
    const std::string wanted = "python=" + python.first(2).text();
    for (const auto& name : Words{machine.variable("CONDA_EXE"), "conda", "mamba", "micromamba"}) {
        const auto conda = name.empty() ? std::nullopt : find_program(name, machine.variables);
        if (conda) return {*conda, "create", "--yes", "--prefix", folder, "-c", "conda-forge", wanted, "pip"};
    }
    return {};
}

}  // namespace

Result<Words> environment_command(const Version& python, const std::string& folder, const PythonSource& source,
                                  const Workspace& here) {
    Words conda = source.online ? conda_command(python, folder, here.machine) : Words{};
    if (source.prefer_conda && !conda.empty()) return conda;
    if (!source.archive.empty() && !has_python(python, here)) {
        if (auto done = unpack_python(source.archive, unpacked_python_folder(python, here.store)); !done)
            return fail(done.error());
    }
    // Debian's Python comes without ensurepip, so pip is added afterwards.
    const std::string interpreter = installed_python(python, here);
    if (!interpreter.empty()) return Words{interpreter, "-m", "venv", "--without-pip", folder};
    const auto uv = source.online ? find_program("uv", here.machine.variables) : std::nullopt;
    if (uv) return Words{*uv, "venv", "--python", python.first(2).text(), folder};
    if (!conda.empty()) return conda;
    return fail("fix.no-python", {{"python", python.first(2)}});
}

Result<> make_environment(const Words& command, const std::string& folder, const std::string& bundled_wheels,
                          const sources::Machine& machine) {
    if (auto made = run_tool(command, machine.variables, Echo::yes); !made) return made;
    const auto environment = sources::read_environment(folder, machine);
    if (!environment) return fail("fix.no-interpreter", {{"environment", folder}});
    const auto scheme = install_scheme_of(*environment, machine);
    if (!scheme) return fail(scheme.error());
    std::string wheel = wheel_in(bundled_wheels, "pip");
    if (wheel.empty()) wheel = scheme->bundled_pip;
    if (wheel.empty() || environment->has_pip || environment->kind == PythonEnvironment::Kind::uv) return {};
    const Words arguments{"install", "--isolated", "--no-index", "--ignore-installed", wheel};
    return run_pip(pip_from_wheel(environment->interpreter, wheel) + arguments, machine.variables, Echo::no);
}

bool has_python(const Version& python, const Workspace& here) { return !installed_python(python, here).empty(); }

bool takes_wheels_of(const PythonEnvironment& environment, const Version& python) {
    return environment.version && environment.version->starts_with(python.first(2)) && environment.bits != 32 &&
           !environment.free_threaded;
}

}  // namespace cudafit::apply

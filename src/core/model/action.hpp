#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "core/base/message.hpp"
#include "core/base/variables.hpp"
#include "core/model/capability.hpp"
#include "core/model/manager.hpp"
#include "core/model/system.hpp"

// Changes to a machine. Each has three consumers: fix/simulate, report/commands and apply/.
namespace cudafit {

struct PythonEnvironment;

struct PlannedPackage {
    // `wheel`: a CUDA build that the planner chose. `compiled`: pip builds it here, with `variables` set.
    // `manual`: pip cannot install it, and a stage says how. `plain`: pip chooses, within `requirement`.
    enum class Kind { wheel, compiled, manual, plain };
    Kind kind = Kind::plain;
    std::string name;         // normalised: "onnxruntime-gpu"
    std::string version;      // "1.8.1"; empty where pip chooses
    std::string variant;      // "cu101"
    std::string requirement;  // one argument for pip: "torch==1.8.1+cu101", or "torch @ https://..."

    // Where pip finds it. With none of the three, on PyPI or the plan's mirror of it.
    std::string index;  // in the place of PyPI
    std::string extra_index;
    std::string links;  // for --find-links

    std::string wheel;  // its file's name and address, where those are known
    std::string url;
    Variables variables;
    bool build_isolation = true;

    std::optional<Version> cuda;
    std::optional<Version> cudnn;
    std::vector<Target> targets;
    Message reason;
    bool left_to_pip = false;  // the planner has no opinion on its version
    bool given_wheel = false;  // the user named its file, which must replace any other build
    bool unrecorded = false;   // what is installed has lost its RECORD, so pip refuses to remove it
    // It is installed and stays: named only so that the installer honours it and its requirements.
    bool kept = false;
    bool dependency =
        false;  // nobody asked for it: it is here so that the installer takes the release that was resolved
};

// The Python environment that an action changes, and the program that does it.
struct Destination {
    enum class Tool { pip, uv, conda };
    std::string prefix;  // relative to the current folder if new, empty if unknown
    std::string interpreter;
    Tool tool = Tool::pip;
    bool lacks_pip = false;  // though `tool` is pip, so that it must be fetched first
    std::string program;     // uv or conda as a person types it here, "micromamba"; empty for the tool's own name
    std::vector<std::string> channels;  // conda's, in the place of those configured; empty if they are not known
    std::string conda_name;             // by which conda knows it, if it has one
};

struct CreateEnvironment {
    Destination environment;  // pip stands for Python's own venv
    Version python;
    std::string base_interpreter;  // one of that version, if the machine is known to have it
    Os os = Os::unknown;
    std::string pypi_mirror;
    std::string python_installer;  // where a person gets that Python, if the machine may lack it
    bool for_setup = false;        // it is marked as one that `setup` made, and may go on with
};

// Only printed: no program can do it for the shell that started it.
struct ActivateEnvironment {
    Destination environment;
    Os os = Os::unknown;
    bool shell_lacks_conda = false;
};

// Adds ipykernel to the environment, and the environment to the user's Jupyter kernels.
struct RegisterKernel {
    Destination environment;
    std::string name;
    std::string pypi_mirror;
};

struct RemovePackages {
    Destination environment;
    std::vector<std::string> names;        // normalised, as in the snapshot
    std::vector<std::string> conda_names;  // of the same packages, where those are known
};

// Either wheels, which are resolved together, or one package to compile.
struct InstallPackages {
    // `missing` keeps what meets its requirement. `again` fetches the files anew, and none of their dependencies.
    // `exact` lists all that is needed, so the installer is to add nothing.
    enum class Mode { missing, upgrade, again, exact };
    Destination environment;
    std::vector<PlannedPackage> packages;  // none of kind `manual`; for conda, `requirement` is in conda's syntax
    Mode mode = Mode::missing;
    std::string pypi_mirror;
    std::vector<std::string> pip_options;  // from a requirements file
    std::optional<Version> compile_with;   // the toolkit, where the terminal's own will not do
};

// Changes a uv, Poetry or pixi project's file and brings its environment into step, so that the next sync keeps it.
struct EditProject {
    Destination environment;
    ProjectFiles project;
    std::vector<ProjectIndex> new_indexes;  // explicit ones, which serve only the packages tied to them
    std::vector<ProjectDependency> dropped;
    std::vector<ProjectDependency> added;  // each in the place of what the file asked of that package
    std::vector<ProjectIndex> indexes;     // all that `added` names
    std::optional<Version> cuda;           // what pixi must be told that the driver runs
    std::string pypi_mirror;
    std::vector<ProjectDependency> synced;  // those whose group or extra the sync must include
    std::vector<std::string> reinstalled;

    // What comes of it in the environment.
    std::vector<std::string> removals;
    std::vector<InstallPackages> installations;
};

// Into cudafit's store, beside the others. It selects nothing.
struct InstallToolkit {
    Version cuda;
    std::string installer;  // the address of NVIDIA's, for a release that has no archives
    Os os = Os::unknown;
    std::string mirror;  // as `install --mirror` takes it
};

struct InstallCudnn {
    Version cudnn;
    Version cuda;
    std::string toolkit_root;             // empty for the toolkit that an earlier action installs
    std::optional<Version> listed_under;  // of a release without archives: the CUDA under which NVIDIA's site has it
    std::string mirror;
};

// Makes it the toolkit of new terminals.
struct SelectToolkit {
    Version cuda;
    std::string root;             // empty for the toolkit that an earlier action installs
    bool with_libraries = false;  // on the library path too, for wheels that bring none of their own

    Message sentence() const;
};

struct ChangeVariable {
    std::string name;
    std::optional<std::string> value;  // none: it is unset

    static ChangeVariable set(std::string variable, std::string text) { return {std::move(variable), std::move(text)}; }
    static ChangeVariable unset(std::string variable) { return {std::move(variable)}; }
    bool operator==(const ChangeVariable&) const = default;
};

// This and the next need root, so they are simulated and printed but never run.
struct InstallDriver {
    enum class Module { either, open, proprietary };
    Version version;  // the oldest that the instructions allow
    int branch = 0;   // the one to name to a package manager
    Module module = Module::either;
    System system;
    bool replaces_one = false;
    bool nouveau_may_hold_it = false;
    std::string page;  // from which NVIDIA offers it
};

struct InstallCompiler {
    Version version;  // the newest that will do: g++'s, or Visual Studio's year
    Version cuda;
    System system;
};

// What only a person can do, and what nothing simulates: a sentence, or a command that stays a list of arguments until
// it is shown.
struct Manual {
    Message text;
    std::vector<std::string> command;

    static Manual say(Message instruction) { return {.text = std::move(instruction)}; }
    static Manual run(std::vector<std::string> arguments) { return {.command = std::move(arguments)}; }
    bool operator==(const Manual&) const = default;
};

using Action = std::variant<Manual, ChangeVariable, CreateEnvironment, RemovePackages, InstallPackages, EditProject,
                            InstallToolkit, InstallCudnn, SelectToolkit, InstallDriver, InstallCompiler,
                            ActivateEnvironment, RegisterKernel>;

// With pip, or with uv where the environment has none.
Destination destination_in(const PythonEnvironment& environment);

// Null for an action that neither makes a Python environment nor changes its packages.
const Destination* destination_of(const Action& action);

// Those of one type, in order.
template <typename Type>
std::vector<Type> actions_of(const std::vector<Action>& actions) {
    std::vector<Type> found;
    for (const Action& action : actions) {
        if (const auto* typed = std::get_if<Type>(&action)) found.push_back(*typed);
    }
    return found;
}

}  // namespace cudafit

#include "core/fix/simulate.hpp"

#include "core/base/strings.hpp"
#include "core/catalog/toolkits.hpp"

namespace cudafit::fix {
namespace {

class Simulator {
public:
    explicit Simulator(Snapshot& snapshot) : snapshot_(snapshot), software_(snapshot.software) {}

    void operator()(const Manual& /*action*/) const {}
    void operator()(const ChangeVariable& action) { change_variable(snapshot_, action); }
    void operator()(const InstallPackages& action) { install_packages(environment(), action, snapshot_.host.system); }

    void operator()(const CreateEnvironment& action) {
        environment() = {.prefix = action.environment.prefix,
                         .interpreter = action.environment.interpreter,
                         .version = action.python,
                         .active = true};
    }

    void operator()(const RemovePackages& action) {
        std::erase_if(environment().packages,
                      [&](const Package& package) { return is_among(package.name, action.names); });
    }

    void operator()(const InstallToolkit& action) {
        new_root_ = "cuda-" + action.cuda.text();
        software_.toolkits.push_back(
            {.root = new_root_, .version = action.cuda, .origin = Origin::store, .nvcc = new_root_ + "/bin/nvcc"});
    }

    void operator()(const InstallCudnn& action) {
        const std::string& root = action.toolkit_root.empty() ? new_root_ : action.toolkit_root;
        // The store's copy comes before the one inside that toolkit.
        std::erase_if(software_.cudnns,
                      [&](const Cudnn& cudnn) { return !root.empty() && cudnn.toolkit_root == root; });
        software_.cudnns.insert(software_.cudnns.begin(), {.library = "cudnn-" + action.cudnn.text(),
                                                           .library_version = action.cudnn,
                                                           .header = "cudnn_version.h",
                                                           .header_version = action.cudnn,
                                                           .cuda_major = action.cuda.major(),
                                                           .origin = Origin::store,
                                                           .toolkit_root = root});
    }

    void operator()(const SelectToolkit& action) {
        const std::string& root = action.root.empty() ? new_root_ : action.root;
        for (Toolkit& toolkit : software_.toolkits) {
            std::erase_if(toolkit.selected_by, [](const std::string& selector) { return selector != "symlink"; });
            if (toolkit.root == root)
                toolkit.selected_by.insert(toolkit.selected_by.end(), {"PATH", "CUDA_HOME", "CUDA_PATH"});
        }
        software_.variables["CUDA_HOME"] = software_.variables["CUDA_PATH"] = root;
    }

    void operator()(const InstallDriver& action) {
        const bool saw_gpus = snapshot_.host.driver.state == Driver::State::working;
        snapshot_.host.driver = {.state = Driver::State::working,
                                 .version = action.version,
                                 .cuda = catalog::cuda_of_driver(action.version)};
        for (Gpu& gpu : snapshot_.host.gpus) {
            gpu = {.name = gpu.name,
                   .capability = gpu.capability,
                   .memory_bytes = gpu.memory_bytes,
                   .uuid = gpu.uuid,
                   .visible = saw_gpus && gpu.managed != false ? gpu.visible : std::nullopt};
        }
    }

    void operator()(const InstallCompiler& action) {
        for (Compiler& compiler : software_.compilers) compiler.is_default = false;
        const int msc_ver = catalog::compiler_limits(action.cuda).value_or(CompilerLimits{}).max_msvc.value_or(0);
        const bool windows = action.system.is_windows();
        software_.compilers.push_back({.family = windows ? Compiler::Family::msvc : Compiler::Family::gcc,
                                       .version = windows ? Version{msc_ver / 100, msc_ver % 100} : action.version,
                                       .is_default = true});
    }

private:
    PythonEnvironment& environment() {
        if (software_.environments.empty()) software_.environments.emplace_back();
        return software_
            .environments[static_cast<std::size_t>(snapshot_.main_environment() - software_.environments.data())];
    }

    Snapshot& snapshot_;
    Software& software_;
    std::string new_root_;
};

}  // namespace

Snapshot simulate(Snapshot snapshot, const std::vector<Action>& actions) {
    Simulator simulator(snapshot);
    for (const Action& action : actions) std::visit(simulator, action);
    return snapshot;
}

}  // namespace cudafit::fix

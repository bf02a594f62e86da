#include "core/base/paths.hpp"
#include "core/base/strings.hpp"
#include "core/check/libraries/library_findings.hpp"
#include "core/check/runtime/runtime.hpp"
#include "core/compat/runtime.hpp"
#include "core/compat/toolkit.hpp"

namespace cudafit::check {
namespace {

// How packages find one kind of compiler: by the variable, or else by these names.
struct CompilerRole {
    const char* need;
    const char* variable;
    const char* language;
    std::vector<std::string> names;
};

// The command that installs a package of the system, by its name in Debian's family and in Red Hat's.
std::vector<Action> system_installation(const System& system, const std::string& debian, const std::string& red_hat) {
    const auto is_like = [&](const char* family) { return contains(system.distribution, family); };
    if (is_like("debian") || is_like("ubuntu")) return {Manual::run({"sudo", "apt", "install", debian})};
    if (is_like("fedora") || is_like("rhel")) return {Manual::run({"sudo", "dnf", "install", red_hat})};
    return {};
}

class CompilingCheck {
public:
    CompilingCheck(const Snapshot& snapshot, const PythonEnvironment& environment, Findings& findings)
        : snapshot_(snapshot),
          system_(snapshot.host.system),
          environment_(environment),
          findings_(findings),
          uses_(compat::active_uses(environment, system_)) {}

    void run() {
        if (uses_.empty()) return;
        const bool windows = system_.is_windows();
        const bool has_cc = check_compiler({"cc", "CC", "C", {"gcc", "clang"}}, true);
        check_compiler({"cxx", "CXX", "C++", windows ? std::vector<std::string>{"cl"} : split_words("g++ c++")},
                       has_cc);
        check_python_header();
        check_ninja();
        check_nvcc();
    }

private:
    using Needs = std::vector<std::string> catalog::RuntimeUse::*;

    std::vector<std::string> users_of(std::string_view need, Needs needs = &catalog::RuntimeUse::needs) const {
        std::vector<std::string> users;
        for (const compat::ActiveUse& active : uses_) {
            if (is_among(need, active.use->*needs)) add_once(users, active.label());
        }
        return users;
    }

    // Whether it was looked for, and in vain.
    bool lacks(const std::string& program) const {
        const ProgramSearch* search = find_by(environment_.runtime_tools.programs, &ProgramSearch::name, program);
        return search != nullptr && search->path.empty();
    }

    Topic about(std::string_view subject) const { return {Layer::python, subject, environment_.prefix}; }

    // It takes the place of what the toolkit's rules said of the same, not knowing who needs it.
    void add(Finding finding) {
        std::erase_if(findings_, [&](const Finding& other) {
            return other.id == finding.id && other.layer == Layer::toolkit && other.severity != Severity::error &&
                   (other.subject == "toolkit" || other.subject == "compiler") &&
                   (other.environment.empty() || other.environment == finding.environment);
        });
        findings_.push_back(std::move(finding));
    }

    // False if it has told how to install one, which brings the other kind too.
    bool check_compiler(const CompilerRole& role, bool tells_absence) {
        const auto certain = users_of(role.need);
        auto users = certain;
        for (const std::string& user : users_of(role.need, &catalog::RuntimeUse::may_need)) add_once(users, user);
        if (users.empty()) return true;
        const bool none_usual = std::ranges::all_of(role.names, [&](const std::string& name) { return lacks(name); });
        if (const auto named = value_of(snapshot_.software.variables, role.variable)) {
            if (lacks(*named)) add(misnamed_compiler(role, *named, users, none_usual));
            return true;
        }
        // Triton for Windows brings a C compiler, and Visual Studio's is found without PATH.
        if (!none_usual || !tells_absence || (system_.is_windows() && certain.empty())) return true;
        if (system_.is_windows() && !snapshot_.software.compilers.empty()) return true;
        const Message message{certain.empty() ? "running.no-compiler-for-some" : "running.no-compiler",
                              {{"language", role.language}, {"users", certain.empty() ? users : certain}}};
        Draft finding = about("compiler")
                            .finding(certain.empty() ? Severity::note : Severity::warning,
                                     FindingId::host_compiler_missing, message);
        add(with_compiler_advice(finding.found({"running.not-on-path", {{"names", role.names}}})));
        return false;
    }

    Draft misnamed_compiler(const CompilerRole& role, const std::string& named, const std::vector<std::string>& users,
                            bool none_usual) const {
        Draft finding = about(role.variable)
                            .warning(FindingId::host_compiler_missing,
                                     {"running.compiler-misnamed", {{"name", role.variable}, {"users", users}}})
                            .found({"variables.setting", {{"name", role.variable}, {"value", named}}});
        if (contains(named, " ")) finding.note(Message{"running.one-program"});
        if (none_usual && !system_.is_windows()) return with_compiler_advice(std::move(finding));
        return finding.offer({.scope = Fix::Scope::variable, .actions = {ChangeVariable::unset(role.variable)}});
    }

    Draft with_compiler_advice(Draft finding) const {
        if (system_.is_windows()) return finding.advise("running.install-msvc");
        return finding.advise(
            environment_.kind == PythonEnvironment::Kind::conda ? "running.install-gcc-conda" : "running.install-gcc",
            system_installation(system_, "build-essential", "gcc-c++"));
    }

    void check_python_header() {
        const auto users = users_of("python-h");
        if (users.empty() || environment_.runtime_tools.python_header != false) return;
        const std::string& folder = environment_.runtime_tools.header_folder;
        const std::string python = environment_.version.value_or(Version{3}).first(2).text();
        Draft finding = about("Python.h")
                            .warning(FindingId::build_prerequisite_missing, {"running.no-header", {{"users", users}}})
                            .needs(Message::verbatim(join_path(folder, "Python.h")));
        if (system_.is_windows()) {
            finding.offer({.summary = {"running.copy-headers", {{"python", python}, {"folder", parent_path(folder)}}}});
        } else if (is_inside(folder, "/usr/include")) {
            finding.advise("running.install-headers",
                           system_installation(system_, "python" + python + "-dev", "python" + python + "-devel"));
        } else {
            finding.advise("running.reinstall-python");
        }
        add(std::move(finding));
    }

    // Where a package's metadata asks for it, the rule about requirements tells.
    void check_ninja() {
        const auto users = users_of("ninja");
        const auto asks = [](const compat::ActiveUse& active) {
            return std::ranges::any_of(active.user->requirements, [](const std::string& line) {
                return line.starts_with("ninja") && !contains(line, "extra");
            });
        };
        if (users.empty() || !lacks("ninja") || environment_.find("ninja") != nullptr ||
            std::ranges::any_of(uses_, asks))
            return;
        add(about("ninja")
                .warning(FindingId::build_prerequisite_missing, {"running.no-ninja", {{"users", users}}})
                .offer(installation_fix(environment_, {{"ninja", ""}})));
    }

    // As torch's extension builder and FlashInfer choose. A conda environment puts its own on PATH once it is active.
    const Toolkit* toolkit_taken() const {
        for (const std::string_view selector : {"CUDA_HOME", "CUDA_PATH"}) {
            if (const Toolkit* named = snapshot_.toolkit_selected_by(selector)) return named;
        }
        const Toolkit* taken = find_first(snapshot_.software.toolkits, [&](const Toolkit& toolkit) {
            return toolkit.origin == Origin::conda && is_inside(toolkit.nvcc, environment_.prefix);
        });
        if (taken == nullptr) taken = snapshot_.toolkit_selected_by("PATH");
        return taken != nullptr ? taken : snapshot_.toolkit_selected_by("symlink");
    }

    // About "toolkit", so that one is proposed as for any other fault of it.
    void check_nvcc() {
        const auto users = users_of("nvcc");
        if (users.empty()) return;
        const Topic topic{Layer::toolkit, "toolkit", environment_.prefix};
        const Toolkit* toolkit = toolkit_taken();
        const Package* torch = environment_.find("torch");
        if (toolkit == nullptr || toolkit->nvcc.empty()) {
            add(topic.warning(FindingId::toolkit_missing, {"running.no-nvcc", {{"users", users}}})
                    .found(toolkit == nullptr ? Message{"running.nvcc-searched"}
                                              : Message{"running.toolkit-without-nvcc", {{"root", toolkit->root}}}));
            return;
        }
        const auto bound = users_of("nvcc-of-torch");
        if (bound.empty() || torch == nullptr || !torch->cuda || !toolkit->version ||
            compat::builds_extensions_of(*toolkit->version, *torch->cuda))
            return;
        const Message message{"running.nvcc-not-torchs",
                              {{"users", bound}, {"toolkit", toolkit->version->first(2)}, {"torch", *torch->cuda}}};
        add(topic.warning(FindingId::toolkit_framework_mismatch, message).found(Message::verbatim(toolkit->nvcc)));
    }

    const Snapshot& snapshot_;
    const System& system_;
    const PythonEnvironment& environment_;
    Findings& findings_;
    std::vector<compat::ActiveUse> uses_;
};

}  // namespace

void check_compiling(const Snapshot& snapshot, const PythonEnvironment& environment, Findings& findings) {
    CompilingCheck(snapshot, environment, findings).run();
}

}  // namespace cudafit::check

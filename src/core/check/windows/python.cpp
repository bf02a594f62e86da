#include "core/base/paths.hpp"
#include "core/check/windows/checks.hpp"

namespace cudafit::check::windows {
namespace {

void check_word_size(const PythonEnvironment& environment, Findings& findings) {
    if (environment.bits != 32) return;
    findings.push_back(Topic{Layer::python, "Python", environment.prefix}
                           .finding(environment.active ? Severity::warning : Severity::note, FindingId::python_32_bit,
                                    Message{"windows.python-32-bit"})
                           .found(Message::verbatim(environment.interpreter))
                           .instruct(Message{"windows.install-64-bit-python"}));
}

void check_store_alias(const Snapshot& snapshot, Findings& findings) {
    if (snapshot.host.windows.store_alias.empty()) return;
    const PythonEnvironment* real = snapshot.main_environment();
    Draft finding = Topic{Layer::python, "Python"}.note(FindingId::python_store_alias, Message{"windows.store-alias"});
    if (real != nullptr && !real->interpreter.empty() && real->kind != PythonEnvironment::Kind::portable) {
        const std::string folder = parent_path(real->interpreter);
        // A Python that is on Path was meant to answer to `python`. One that is not may be started in other ways.
        if (place_on_path(snapshot.software.variables, folder)) finding.severity = Severity::warning;
        finding.message = {"windows.store-alias-hides", {{"python", real->interpreter}}};
        finding.found(Message::verbatim(snapshot.host.windows.store_alias), "PATH")
            .offer(put_on_path(snapshot, folder))
            .instruct(Message{"windows.turn-off-alias"});
    }
    findings.push_back(std::move(finding));
}

bool is_ascii_path(std::string_view path) {
    return std::ranges::all_of(path, [](unsigned char byte) { return byte < 0x80; });
}

// nvcc and the compilers that frameworks start write to the temporary folder and to caches in the user's folder.
void check_non_ascii_folders(const Snapshot& snapshot, Findings& findings) {
    const PythonEnvironment* environment = snapshot.main_environment();
    if (environment == nullptr && snapshot.software.toolkits.empty()) return;
    const std::string ascii_root = value_of(snapshot.software.variables, "SYSTEMDRIVE").value_or("C:") + "\\cuda-work";
    Draft finding = Topic{Layer::python, "TEMP"}.warning(FindingId::non_ascii_folder, Message{"windows.non-ascii"});
    std::vector<Action> steps;
    for (const auto& [name, folder] : {std::pair{"TEMP", "temp"},
                                       {"TMP", "temp"},
                                       {"TORCH_EXTENSIONS_DIR", "torch"},
                                       {"TRITON_CACHE_DIR", "triton"}}) {
        const bool is_temporary = std::string_view(folder) == "temp";
        const std::string present = value_of(snapshot.software.variables, name).value_or(snapshot.host.system.home);
        if (is_ascii_path(present) || (!is_temporary && environment == nullptr)) continue;
        if (finding.evidence.empty()) finding.found(Message::verbatim(present));
        if (is_temporary && steps.empty()) steps.push_back(Manual::run({"mkdir", join_path(ascii_root, folder)}));
        steps.push_back(Manual::run({"setx", name, join_path(ascii_root, folder)}));
    }
    if (!steps.empty()) steps.push_back(Manual::say(Message{"windows.open-new-terminal"}));
    if (environment != nullptr && !is_ascii_path(environment->prefix)) {
        finding.found(Message::verbatim(environment->prefix));
        const std::string place = join_path(ascii_root, "env");
        steps.push_back(Manual::say({"windows.environment-elsewhere", {{"folder", place}}}));
        if (environment->kind == PythonEnvironment::Kind::conda && environment->version) {
            steps.push_back(
                Manual::run({"conda", "create", "--prefix", place, "python=" + environment->version->first(2).text()}));
        } else if (environment->kind != PythonEnvironment::Kind::portable) {
            steps.push_back(Manual::run({environment->interpreter, "-m", "venv", place}));
        }
    }
    if (!steps.empty()) findings.push_back(finding.offer({.actions = std::move(steps)}));
}

}  // namespace

void check_python(const Snapshot& snapshot, Findings& findings) {
    for (const PythonEnvironment& environment : snapshot.software.environments) check_word_size(environment, findings);
    check_store_alias(snapshot, findings);
    check_non_ascii_folders(snapshot, findings);
}

}  // namespace cudafit::check::windows

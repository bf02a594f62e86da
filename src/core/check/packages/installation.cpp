// Whether what was installed is still there, and is what `import` finds.
#include "core/base/paths.hpp"
#include "core/base/strings.hpp"
#include "core/catalog/known_packages.hpp"
#include "core/check/libraries/library_findings.hpp"
#include "core/check/packages/rules.hpp"

namespace cudafit::check {
namespace {

struct Examined {
    const Snapshot& snapshot;
    const PythonEnvironment& environment;
    const compat::Stack& stack;
    Findings& findings;

    Topic about(std::string_view subject) const { return {Layer::python, subject, environment.prefix}; }
    std::optional<Fix> reinstall(const Package& package) const {
        return reinstall_fix({snapshot, &environment, package}, package.name);
    }
    Action deletion(std::vector<std::string> paths) const {
        if (snapshot.host.system.is_windows()) return Manual::say({"packages.delete", {{"paths", paths}}});
        paths.insert(paths.begin(), {"rm", "-r"});
        return Manual::run(std::move(paths));
    }
};

std::vector<Action> conda_python_again(const Examined& examined, const std::string& version) {
    const PythonEnvironment& environment = examined.environment;
    const Management& management = environment.management;
    const std::string program = management.conda.command.empty() ? "conda" : management.conda.command;
    std::vector<std::string> command{program, "install", "-y", "--prefix", environment.prefix};
    append(command, {"--force-reinstall", "python=" + version});
    const CondaPackage* pip = find_by(management.conda_packages, &CondaPackage::name, "pip");
    if (pip == nullptr || !contains(file_name(program), "mamba")) return {Manual::run(command)};
    // While it has a record of pip, mamba starts the environment's Python before any change.
    const std::string record = "conda-meta/pip-" + pip->version + "-" + pip->build + ".json";
    command.emplace_back("pip");
    return {examined.deletion({join_path(environment.prefix, record)}), Manual::run(command)};
}

void check_interpreter(const Examined& examined) {
    const PythonEnvironment& environment = examined.environment;
    if (environment.start_failure.empty()) return;
    const std::string version = environment.version ? environment.version->first(2).text() : "3";
    const bool matters = environment.active || !examined.stack.tops().empty();
    Draft finding =
        examined.about("python").finding(matters ? Severity::error : Severity::note, FindingId::environment_broken,
                                         {"packages.cannot-start", {{"file", environment.start_failure}}});
    if (environment.kind == PythonEnvironment::Kind::conda) {
        finding.offer({.actions = conda_python_again(examined, version)});
    } else if (!is_absolute_path(environment.start_failure)) {
        finding.advise("packages.load-its-python");
    } else {
        const bool windows = examined.snapshot.host.system.is_windows();
        std::vector<Action> steps;
        if (environment.kind == PythonEnvironment::Kind::uv) {
            steps = {Manual::run({"uv", "venv", "--allow-existing", "--python", version, environment.prefix})};
        } else if (windows) {
            steps = {Manual::run({"py", "-" + version, "-m", "venv", "--upgrade", environment.prefix})};
        } else {
            const std::string bin = join_path(environment.prefix, "bin/python");
            steps = {Manual::run({"rm", "-f", bin, bin + "3", bin + version}),
                     Manual::run({"python" + version, "-m", "venv", "--without-pip", environment.prefix})};
        }
        finding.offer({.summary = {"packages.attach-python", {{"version", version}}}, .actions = steps});
    }
    examined.findings.push_back(std::move(finding));
}

// The rules for libraries name the file and who misses it.
bool loader_misses_a_file_of(const Package& package, const PythonEnvironment& environment) {
    const auto is_missed = [&](const Library& library) {
        return library.owner == package.name && library.path.empty() && library.need != Library::Need::optional;
    };
    return std::ranges::any_of(environment.packages, [&](const Package& user) {
        return std::ranges::any_of(
            user.binaries, [&](const Binary& binary) { return std::ranges::any_of(binary.libraries, is_missed); });
    });
}

void check_files(const Examined& examined, const Package& package) {
    const FileDamage& damage = package.damage;
    const ImportFailure* failure = failure_in(examined.environment, ImportFailure::Kind::file_damaged, package.name);
    const auto is_native = [](const std::string& path) {
        return contains(file_name(path), ".so") || path.ends_with(".dll") || path.ends_with(".pyd");
    };
    const bool noteworthy =
        damage.gone > 0 && (examined.stack.contains(package.name) || std::ranges::any_of(damage.examples, is_native));
    if (failure == nullptr && (!noteworthy || loader_misses_a_file_of(package, examined.environment))) return;
    // The rules for libraries tell of one that is there but damaged.
    if (failure != nullptr && find_by(package.binaries, &Binary::path, failure->path) != nullptr && damage.gone == 0)
        return;
    // With no code to go by, any file of a GPU package is taken to be needed.
    const bool needs_all =
        !examined.environment.imports_followed && compat::uses_gpu(package) && !compat::is_nvidia_wheel(package.name);
    const auto is_vital = [&](const std::string& path) { return needs_all || holds_torch_operators(package, path); };
    const bool stops = (failure != nullptr && stops_a_program(*failure, examined.environment, examined.stack)) ||
                       std::ranges::any_of(damage.examples, is_vital);
    const char* key = damage.gone == 0 ? "packages.file-damaged" : "packages.files-gone";
    Draft finding =
        examined.about(package.name)
            .finding(
                stops ? Severity::error : Severity::warning, FindingId::package_damaged,
                {key, {{"package", name_and_version(package)}, {"gone", damage.gone}, {"recorded", damage.recorded}}});
    const std::string path =
        failure != nullptr ? failure->path : (damage.examples.empty() ? "" : damage.examples.front());
    finding.found({damage.gone == 0 ? "packages.not-as-installed" : "packages.gone", {{"file", file_name(path)}}},
                  path);
    if (failure != nullptr) finding.with(broken_imports(*failure));
    if (package.editable) {
        finding.advise("packages.install-editable-again");
    } else if (auto fix = examined.reinstall(package)) {
        finding.offer(std::move(*fix));
    }
    examined.findings.push_back(std::move(finding));
}

// Told once a pair, about the one to keep.
void check_shared_files(const Examined& examined, const Package& package) {
    const auto rank = [&](const Package& one) {
        return std::tuple(compat::uses_gpu(one), !examined.stack.demands_on(one.name).empty(), one.release(), one.name);
    };
    for (const std::string& name : package.damage.shared_with) {
        const Package* other = examined.environment.find(name);
        // A GPU framework that was overwritten has a rule of its own.
        if (other == nullptr || rank(*other) > rank(package) ||
            (!package.overwritten_by.empty() && compat::uses_gpu(package) &&
             catalog::known_package(package.name) != nullptr))
            continue;
        // Whether a GPU build has prevailed over the other, only its binaries tell.
        const bool may_have_lost = package.binaries.empty() && compat::uses_gpu(package) && !compat::uses_gpu(*other);
        const bool alike = (other->release() == package.release() && !may_have_lost) ||
                           (compat::is_nvidia_wheel(name) && !examined.stack.demands_on(name).empty());
        Draft finding = examined.about(package.name)
                            .finding(alike ? Severity::note : Severity::warning, FindingId::package_damaged,
                                     {"packages.same-files",
                                      {{"package", name_and_version(package)}, {"other", name_and_version(*other)}}});
        if (auto fix = alike ? std::nullopt : examined.reinstall(package)) {
            if (const auto installs = actions_of<InstallPackages>(fix->actions); !installs.empty())
                fix->actions.insert(fix->actions.begin(), RemovePackages{installs.front().environment, {name}});
            finding.note(Message{"packages.remove-both"}).offer(std::move(*fix));
        }
        examined.findings.push_back(std::move(finding));
    }
}

void check_stale_record(const Examined& examined, const Package& package) {
    const std::string& stale = package.damage.stale_record;
    if (stale.empty()) return;
    Draft finding = examined.about(package.name)
                        .warning(FindingId::package_damaged, {"packages.two-records", {{"package", package.name}}})
                        .found(Message::verbatim(file_name(package.source)))
                        .found(Message::verbatim(file_name(stale)));
    Fix fix = examined.reinstall(package).value_or(Fix{});
    fix.scope = Fix::Scope::manual;
    fix.actions.insert(fix.actions.begin(), examined.deletion({stale}));
    examined.findings.push_back(finding.offer(std::move(fix)));
}

void check_leftovers(const Examined& examined) {
    const PythonEnvironment& environment = examined.environment;
    if (environment.leftovers.empty()) return;
    const auto paths = mapped(environment.leftovers, &Leftover::path);
    for (const Leftover& leftover : environment.leftovers) {
        const Package lost{.name = leftover.name, .version = leftover.version};
        if (lost.name.empty() || environment.find(lost.name) != nullptr) continue;
        // The rule for requirements tells of the others.
        if (!compat::uses_gpu(lost) && (examined.stack.tops().empty() || examined.stack.is_required(lost.name)))
            continue;
        // Whether a library is missed is for its users to tell.
        const bool stops = compat::uses_gpu(lost) && !compat::is_nvidia_wheel(lost.name);
        PythonEnvironment as_before{.prefix = environment.prefix,
                                    .interpreter = environment.interpreter,
                                    .kind = environment.kind,
                                    .has_pip = environment.has_pip,
                                    .packages = {lost}};
        Draft finding = examined.about(lost.name)
                            .finding(stops ? Severity::error : Severity::warning, FindingId::package_damaged,
                                     {"packages.interrupted", {{"package", name_and_version(lost)}}})
                            .found(Message::verbatim(file_name(leftover.path)), leftover.path);
        if (auto fix = reinstall_fix({examined.snapshot, &as_before, lost}, lost.name)) finding.offer(std::move(*fix));
        examined.findings.push_back(std::move(finding));
    }
    examined.findings.push_back(
        examined.about("pip")
            .note(FindingId::package_damaged, {"packages.leftovers", {{"names", mapped(paths, file_name)}}})
            .offer({.actions = {examined.deletion(paths)}}));
}

// The entry of PYTHONPATH that leads to the folder, taken off.
std::optional<Fix> off_python_path(const Snapshot& snapshot, const std::string& folder) {
    const auto leads_there = [&](const std::string& entry) { return same_path(entry, folder); };
    const char separator = snapshot.host.system.is_windows() ? ';' : ':';
    if (std::ranges::none_of(split(setting_of(snapshot, "PYTHONPATH"), separator), leads_there)) return std::nullopt;
    return Fix{Fix::Scope::variable,
               {"libraries.take-off", {{"entry", folder}, {"variable", "PYTHONPATH"}}},
               {without_entries(snapshot, "PYTHONPATH", leads_there)}};
}

void check_shadows(const Examined& examined) {
    std::vector<std::string> told;
    std::vector<ImportFailure> failures = examined.environment.import_failures;
    std::ranges::stable_sort(failures, {}, &ImportFailure::doubtful);
    for (const ImportFailure& failure : failures) {
        if (failure.kind != ImportFailure::Kind::shadowed || is_among(failure.path, told)) continue;
        told.push_back(failure.path);
        const bool stops = stops_a_program(failure, examined.environment, examined.stack);
        Draft finding = examined.about(failure.provider.empty() ? failure.module : failure.provider)
                            .finding(stops ? Severity::error : Severity::warning, FindingId::package_shadowed,
                                     {failure.provider.empty() ? "packages.shadows-standard" : "packages.shadows",
                                      {{"module", failure.module}, {"path", failure.path}}})
                            .with(broken_imports(failure));
        if (auto fix = off_python_path(examined.snapshot, parent_path(failure.path))) finding.offer(std::move(*fix));
        const std::string renamed = join_path(parent_path(failure.path), "my_" + file_name(failure.path));
        const bool windows = examined.snapshot.host.system.is_windows();
        finding.advise("packages.rename",
                       {Manual::run(windows ? std::vector<std::string>{"move", failure.path, renamed}
                                            : std::vector<std::string>{"mv", "-n", failure.path, renamed})});
        examined.findings.push_back(std::move(finding));
    }
}

// pip installs into the environment, and `import` goes on taking the other copy.
void check_hidden_copy(const Examined& examined, const Package& package) {
    if (package.hidden_version.empty() || examined.environment.kind == PythonEnvironment::Kind::system) return;
    const bool matters = compat::uses_gpu(package) || catalog::known_package(package.name) != nullptr;
    Draft finding = examined.about(package.name)
                        .finding(matters ? Severity::warning : Severity::note, FindingId::package_shadowed,
                                 {"packages.hidden-copy",
                                  {{"package", name_and_version(package)},
                                   {"folder", package.folder},
                                   {"own", package.hidden_version}}});
    const Fix without_user_site{
        Fix::Scope::variable, Message{"packages.no-user-site"}, {ChangeVariable::set("PYTHONNOUSERSITE", "1")}};
    const bool in_user_site = contains(package.folder, ".local") || contains(package.folder, "Roaming");
    if (auto fix = off_python_path(examined.snapshot, package.folder); matters && (fix || in_user_site))
        finding.offer(fix.value_or(without_user_site));
    examined.findings.push_back(std::move(finding));
}

}  // namespace

void check_installation(const Snapshot& snapshot, const PythonEnvironment& environment, const compat::Stack& stack,
                        Findings& findings) {
    const Examined examined{snapshot, environment, stack, findings};
    check_interpreter(examined);
    check_shadows(examined);
    check_leftovers(examined);
    for (const Package& package : environment.packages) {
        check_files(examined, package);
        if (!stack.contains(package.name)) continue;
        check_hidden_copy(examined, package);
        check_shared_files(examined, package);
        check_stale_record(examined, package);
    }
}

}  // namespace cudafit::check

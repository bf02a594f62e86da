#include "core/base/strings.hpp"
#include "core/check/libraries/library_findings.hpp"
#include "core/check/runtime/runtime.hpp"
#include "core/compat/requirements.hpp"
#include "core/compat/runtime.hpp"

namespace cudafit::check {
namespace {

bool requires_triton(const Package& package, const PythonEnvironment& environment, const System& system) {
    const auto names_it = [](const std::string& line) { return contains(line, "triton"); };
    const auto is_triton = [](const python::Requirement& one) { return compat::provides_triton(one.name); };
    return std::ranges::any_of(package.requirements, names_it) &&
           std::ranges::any_of(compat::requirements_of(package, &environment, system), is_triton);
}

// Windows had no torch.compile, nor a Triton, before torch 2.4.
bool has_no_triton_for(const Package* torch, const System& system) {
    return torch != nullptr && system.is_windows() && torch->release() && torch->release() < Version{2, 4};
}

void check_triton_release(const Package& triton, const Package& torch, const Version& series,
                          const PythonEnvironment& environment, Findings& findings) {
    if (!triton.release() || triton.release()->starts_with(series)) return;
    const Message message{"running.triton-not-torchs",
                          {{"name", triton.name}, {"version", triton.version}, {"torch", torch.version}}};
    findings.push_back(Topic{Layer::python, triton.name, environment.prefix}
                           .warning(FindingId::python_package_conflict, message)
                           .needs(Message::verbatim(triton.name + " " + series.text()))
                           .offer(installation_fix(environment, {{triton.name, "==" + series.text() + ".*"}})));
}

// The rules about requirements and imports tell of a Triton that they miss.
bool is_missed_elsewhere(const PythonEnvironment& environment, const System& system) {
    const auto asks = [&](const Package& package) { return requires_triton(package, environment, system); };
    const auto imports = [](const ImportFailure& failure) { return before(failure.module, ".") == "triton"; };
    return std::ranges::any_of(environment.packages, asks) || std::ranges::any_of(environment.import_failures, imports);
}

}  // namespace

void check_triton(const Snapshot& snapshot, const PythonEnvironment& environment, Findings& findings) {
    const System& system = snapshot.host.system;
    const Package* torch = environment.find("torch");
    const Package* triton =
        find_first(environment.packages, [](const Package& package) { return compat::provides_triton(package.name); });
    if (torch == nullptr || torch->gpu_build == false || system.os == Os::unknown) return;
    if (triton != nullptr && has_no_triton_for(torch, system)) {
        findings.push_back(Topic{Layer::python, "torch", environment.prefix}.note(
            FindingId::unsupported_on_this_os, {"running.no-compile-on-windows", {{"torch", torch->version}}}));
        return;
    }
    const auto series = catalog::triton_series_of(torch->release().value_or(Version{}), system.is_windows());
    if (triton != nullptr) {
        // conda solves for its own packages.
        if (series && triton->installer != "conda" && !requires_triton(*torch, environment, system))
            check_triton_release(*triton, *torch, *series, environment, findings);
        return;
    }
    std::vector<std::string> users;
    for (const compat::ActiveUse& active : compat::active_uses(environment, system)) {
        if (is_among("triton", active.use->needs)) add_once(users, active.label());
    }
    if (users.empty() || !environment.packages_complete || is_missed_elsewhere(environment, system)) return;
    const std::string name = system.is_windows() ? "triton-windows" : "triton";
    Draft finding = Topic{Layer::python, name, environment.prefix}.warning(
        FindingId::python_package_missing, {"running.no-triton", {{"name", name}, {"users", users}}});
    if (series && !has_no_triton_for(torch, system))
        finding.offer(installation_fix(environment, {{name, "==" + series->text() + ".*"}}));
    findings.push_back(std::move(finding));
}

}  // namespace cudafit::check

#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "core/check/diagnose.hpp"
#include "core/fix/propose.hpp"
#include "core/report/commands.hpp"

// Small snapshots for the tests of fixes.
namespace cudafit::fix {

inline Snapshot machine_with(Capability gpu, std::vector<Package> packages = {}) {
    Snapshot snapshot{.complete = true};
    snapshot.host = {.system = {.os = Os::linux, .architecture = "x86_64", .glibc = Version{2, 35}},
                     .gpus = {{.name = "card", .capability = gpu, .managed = true}},
                     .driver = {.state = Driver::State::working, .version = Version{570, 133, 20}}};
    if (packages.empty()) return snapshot;
    snapshot.software.environments = {{.prefix = "/env",
                                       .interpreter = "python",
                                       .kind = PythonEnvironment::Kind::venv,
                                       .version = Version{3, 11, 9},
                                       .packages_complete = true,
                                       .packages = std::move(packages)}};
    return snapshot;
}

inline Package cuda_build(std::string name, std::string version, const Version& cuda,
                          std::vector<std::string> requirements = {}) {
    return {.name = std::move(name),
            .version = std::move(version),
            .requirements = std::move(requirements),
            .gpu_build = true,
            .cuda = cuda,
            .targets = parse_targets("7.5 8.0 9.0")};
}

inline std::vector<Finding> findings_with_fixes(const Snapshot& snapshot) {
    auto findings = check::diagnose(snapshot).findings;
    attach_fixes(snapshot, findings);
    std::erase_if(findings, [](const Finding& finding) { return finding.severity == Severity::note; });
    return findings;
}

// Of the first finding with this id.
inline std::vector<Fix> fixes_for(const Snapshot& snapshot, FindingId id) {
    const auto findings = findings_with_fixes(snapshot);
    return findings.at(static_cast<std::size_t>(std::ranges::find(findings, id, &Finding::id) - findings.begin()))
        .fixes;
}

// The summary and the steps, a line each.
inline std::string printed(const Fix& fix) {
    std::string text = report::word(fix.summary, report::Style{}.language);
    for (const auto& line : report::lines_of(fix, report::Style{})) text += (text.empty() ? "" : "\n") + line.text;
    return text;
}

}  // namespace cudafit::fix

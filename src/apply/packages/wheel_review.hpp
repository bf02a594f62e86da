#pragma once

#include "apply/observer.hpp"
#include "apply/packages/package_installer.hpp"
#include "core/model/finding.hpp"
#include "core/model/snapshot.hpp"

// What `check` would say of downloaded wheels once they were installed.
namespace cudafit::apply {

struct WheelFault {
    FindingId id{};
    std::string package;
    Message reason;
    bool stops = false;  // otherwise the package may still serve on the CPU
};

// The host as wheels will meet it: a driver that the actions replace is unknown.
Host host_after(const std::vector<Action>& actions, Host host);

// For each package in `folder`, packed or unpacked, that surely fails on every GPU of the host or beside its torch.
// `staying` are the installed packages that will be beside them.
std::vector<WheelFault> review_wheels(const std::string& folder, const std::vector<PlannedPackage>& planned,
                                      const Host& host, const std::vector<Package>& staying = {},
                                      const Variables& variables = {});

// Reviews what the job has downloaded. Faults that do not stop it are told.
Result<> refuse_unfit_wheels(const PackageJob& job, const Host& host, Observer& observer);

}  // namespace cudafit::apply

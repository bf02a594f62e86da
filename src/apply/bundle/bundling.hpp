#pragma once

#include <string>
#include <vector>

#include "apply/bundle/bundle.hpp"
#include "apply/download/download.hpp"
#include "apply/packages/python_tools.hpp"
#include "apply/store/store.hpp"
#include "core/model/snapshot.hpp"
#include "core/model/system.hpp"

// Making a bundle.
namespace cudafit::apply {

// Which files another machine needs for a plan's packages. uv works that out, as it can take that machine's markers
// and tags in the place of this one's.

struct ResolvedPackage {
    std::string name;
    std::string version;
    bool is_source = false;  // it has no wheel for the target, which must build it
    Download file;           // its path is only the file's name, and its address may be a local path
};

// The one on PATH if it is new enough, else one that pip fetches into the store.
Result<std::string> provide_uv(const std::string& index, const Workspace& here);

// The packages with all that they need, and pip. One that is published only as source comes as a wheel built
// here if it is pure Python.
Result<std::vector<ResolvedPackage>> resolve_packages(const std::string& uv, const InstallPackages& wanted,
                                                      const Version& python, const System& target,
                                                      const Workspace& here);

// The address of a relocatable Python for a Linux target; empty if uv knows of none.
std::string standalone_python_address(const std::string& uv, const Version& python, const System& target,
                                      const sources::Machine& machine);

// What a bundle is to hold, before anything large is downloaded.
struct BundleContents {
    Bundle bundle;  // without its files
    std::vector<ResolvedPackage> packages;
    std::vector<NvidiaDownload> downloads;
    std::vector<std::string> left_out;  // packages that must be compiled on the target, with a network
};

Result<BundleContents> list_contents(const Plan& plan, const Snapshot& target, const Mirror& mirror,
                                     const Workspace& here);

// Refuses a folder in which a bundle would overwrite files that are not a bundle's.
Result<> check_bundle_folder(const std::string& folder);

struct FilledBundle {
    Bundle bundle;
    std::vector<Message> failures;  // the prerequisites that could not be had
};

// Keeps the files that an earlier run brought. The folder counts as unfinished until `close_bundle`.
Result<FilledBundle> fill_bundle(const BundleContents& contents, const std::string& folder, Observer& observer);
Result<> close_bundle(const Bundle& bundle, const std::string& instructions, const std::string& folder);

// The driver, Python and Visual C++ runtime, as far as the plan needs them and the target is not known to have them.
// Each has a path if its address is that of a file. `linux_python` is the address of a relocatable Python, if any.
std::vector<Prerequisite> prerequisites_of(const Plan& plan, const Snapshot& target, const std::string& linux_python);

bool lacks_python(const Plan& plan, const Snapshot& target);

}  // namespace cudafit::apply

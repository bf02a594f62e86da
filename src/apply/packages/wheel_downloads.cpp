#include "apply/packages/wheel_downloads.hpp"

#include "apply/packages/wheel_route.hpp"
#include "apply/resolving/package_files.hpp"
#include "apply/store/disk.hpp"
#include "core/base/lists.hpp"
#include "core/base/paths.hpp"
#include "core/base/strings.hpp"
#include "core/catalog/toolkits.hpp"
#include "core/compat/stack.hpp"
#include "system/files.hpp"
#include "system/parallel.hpp"

namespace cudafit::apply {
namespace {

// uv resolves from nothing, so beside installed GPU packages it would list gigabytes that are there already.
std::vector<Download> every_wheel(const PackageJob& job, const System& system, const Workspace& here) {
    const PythonEnvironment& environment = job.environment;
    if (catalog::windows_limits(system) || environment.version < Version{3, 8} || !environment.has_pip ||
        !job.change.constraints.empty() || std::ranges::any_of(environment.packages, compat::uses_gpu))
        return {};
    Workspace for_uv{job.machine, here.store, here.observer};
    for_uv.machine.variables["UV_PYTHON"] = environment.interpreter;
    const auto packages = provide_uv(job.change.pypi_mirror, for_uv, {environment.interpreter, "-m", "pip"})
                              .and_then([&](const std::string& uv) {
                                  here.observer.say(Message{"setup.resolving"});
                                  return resolve_packages(uv, job.change, environment.version->first(2), system, for_uv,
                                                          Sources::refused);
                              });
    if (!packages || std::ranges::any_of(*packages, &ResolvedPackage::is_source)) return {};
    return mapped(*packages, &ResolvedPackage::file);
}

// False if one of them is not ours to fetch: it is a local file, or behind a password that only pip knows.
bool learn_sizes(std::vector<Download>& files) {
    constexpr std::size_t at_once = 8;
    const auto sizes = mapped_in_parallel(
        files, [](const Download& file) { return remote_size(file.url); }, at_once);
    for (std::size_t index = 0; index < files.size(); ++index) {
        if (!sizes[index] || file_name(files[index].path) != files[index].path) return false;
        if (!files[index].size) files[index].size = *sizes[index];
    }
    return true;
}

}  // namespace

WheelDownloads::WheelDownloads(const PackageJob& job, const System& system, const Workspace& here) : here_(here) {
    files_ = every_wheel(job, system, here);
    is_all_ = !files_.empty();
    for (const PlannedPackage& package : is_all_ ? std::vector<PlannedPackage>{} : job.change.packages) {
        const Package* present = job.environment.find(package.name);
        if (present != nullptr && before(present->version, "+") == package.version &&
            !is_among(package.name, job.change.removals))
            continue;
        if (auto wheel = listed_wheel(package)) files_.push_back(std::move(*wheel));
    }
    if (!learn_sizes(files_)) {
        files_.clear();
        is_all_ = false;
    }
    // The largest first, so that the small ones fill the time that it takes.
    std::ranges::stable_sort(files_, std::greater{}, &Download::size);
    for (Download& file : files_) file.path = join_path(here.store.path(downloads_folder), file.path);
}

Result<> WheelDownloads::check_room(const std::string& environment) const {
    std::uint64_t packed = 0;
    for (const Download& file : files_) packed += file.size.value_or(0);
    // Wheels of GPU libraries unpack to about twice their size.
    const std::uint64_t unpacked = 2 * packed;
    const std::uint64_t to_come = bytes_to_come(files_);
    const std::string& store = here_.store.folder();
    return check_free_space(environment, unpacked + (seem_one_disk(environment, store) ? to_come : 0), "setup.no-space")
        .and_then([&] { return check_free_space(store, to_come, "setup.no-space"); });
}

Result<> WheelDownloads::fetch_for(PackageJob& job, Patience patience) const {
    const std::string folder = job.fetched_wheels();
    const auto hand_over = [&](const Download& file) {
        return link_or_copy(file.path, join_path(folder, file_name(file.path)));
    };
    return download_all(files_, here_.observer, {}, patience)
        .and_then([&] { return remove_tree(folder); })
        .and_then([&] { return make_folders(folder); })
        .and_then([&] { return each(files_, hand_over); })
        .map([&] {
            if (is_all_) job.bundled_wheels = folder;
        });
}

void WheelDownloads::discard() const {
    for (const Download& file : files_) remove_tree(file.path);
}

}  // namespace cudafit::apply

#include "core/catalog/toolkits.hpp"

#include "core/base/strings.hpp"
#include "core/catalog/gpus.hpp"
#include "core/catalog/table.hpp"

namespace cudafit::catalog {
namespace {

// Branches are numbered in fives, and a branch's later Windows drivers take the numbers up to the next.
constexpr int driver_branch_step = 5;

struct DriverBranch {
    int number = 0;
    Version cuda;
    std::optional<Version> ptx_isa;
};

// Oldest first.
const std::vector<DriverBranch>& driver_branches() {
    static const auto all = sorted_rows("nvidia/drivers", &DriverBranch::number, [](const Row& row) {
        return DriverBranch{row.number("branch").value_or(0), row.version("cuda").value_or(Version{}),
                            row.version("ptx_isa")};
    });
    return all;
}

bool uses_windows_numbers(Os os) { return os == Os::windows || os == Os::wsl2; }

std::string installer_address(const Row& row, std::string_view column) {
    std::string file = row.text(column);
    if (file.empty() || contains(file, "://")) return file;
    return "https://developer.download.nvidia.com/compute/cuda/" + row.text("version") + "/local_installers/" + file;
}

}  // namespace

const std::vector<CudaVersion>& cuda_versions() {
    static const auto all = [] {
        std::vector<CudaVersion> read;
        for (const Row& row : table("nvidia/toolkits")) {
            CudaVersion cuda{.version = row.version("cuda").value_or(Version{}),
                             .linux_driver = row.version("linux_driver").value_or(Version{}),
                             .windows_driver = row.version("windows_driver").value_or(Version{}),
                             .linux_floor = row.version("linux_floor"),
                             .windows_floor = row.version("windows_floor"),
                             .ptx_isa = row.version("ptx_isa").value_or(Version{}),
                             .glibc = row.version("glibc")};
            for (const auto& target : parse_targets(row["targets"])) cuda.targets.push_back(target.capability);
            if (!cuda.targets.empty()) read.push_back(std::move(cuda));
        }
        std::ranges::sort(read, {}, &CudaVersion::version);
        return read;
    }();
    return all;
}

const CudaVersion* cuda_version(const Version& cuda) {
    return find_first(cuda_versions(), [&](const CudaVersion& known) { return cuda.starts_with(known.version); });
}

std::optional<CompilerLimits> compiler_limits(const Version& cuda) {
    const Row* row = table("nvidia/host_compilers").find("cuda", cuda.first(2).text());
    if (row == nullptr) return std::nullopt;
    return CompilerLimits{.max_gcc = row->version("max_gcc"),
                          .max_clang = row->version("max_clang"),
                          .min_msvc = row->number("min_msvc"),
                          .max_msvc = row->number("max_msvc")};
}

std::string visual_studio_years(const Version& cuda) {
    const Row* row = table("nvidia/host_compilers").find("cuda", cuda.first(2).text());
    return row == nullptr ? "" : row->text("visual_studio");
}

const std::vector<ToolkitRelease>& toolkit_releases() {
    static const auto all = sorted_rows("nvidia/releases", &ToolkitRelease::version, [](const Row& row) {
        return ToolkitRelease{.version = row.version("version").value_or(Version{}),
                              .nvcc = row.version("nvcc"),
                              .has_archives = row.yes("archives"),
                              .linux_installer = installer_address(row, "linux_installer"),
                              .windows_installer = installer_address(row, "windows_installer")};
    });
    return all;
}

const ToolkitRelease* toolkit_release(const Version& version) {
    const ToolkitRelease* best = nullptr;
    const auto downloadable = [](const ToolkitRelease& release) { return !release.windows_installer.empty(); };
    for (const auto& release : toolkit_releases()) {
        if (!release.version.starts_with(version)) continue;
        if (best == nullptr || downloadable(release) || !downloadable(*best)) best = &release;
    }
    return best;
}

bool comes_only_as_installer(const Version& version) {
    const ToolkitRelease* release = toolkit_release(version);
    return release != nullptr && !release->has_archives;
}

std::optional<Version> ptx_isa_of(const Version& cuda) {
    const auto* branch = find_by(driver_branches(), &DriverBranch::cuda, Version{cuda.major(), cuda.minor()});
    return branch == nullptr ? std::nullopt : branch->ptx_isa;
}

std::optional<Version> cuda_of_ptx_isa(const Version& isa) {
    const auto* branch = find_first(driver_branches(), [&](const DriverBranch& known) { return known.ptx_isa >= isa; });
    return branch == nullptr ? std::nullopt : std::optional(branch->cuda);
}

std::optional<Version> cuda_of_driver(const Version& driver) {
    const auto& branches = driver_branches();
    const auto later = std::ranges::upper_bound(branches, driver.major(), {}, &DriverBranch::number);
    if (later == branches.begin() || driver.major() >= branches.back().number + driver_branch_step) return std::nullopt;
    return std::prev(later)->cuda;
}

std::optional<Version> required_driver(const Version& cuda, Os os) {
    const CudaVersion* known = cuda_version(cuda);
    if (known == nullptr) return std::nullopt;
    return uses_windows_numbers(os) ? known->windows_driver : known->linux_driver;
}

std::optional<Version> lowest_driver(const Version& cuda, Os os) {
    auto required = required_driver(cuda, os);
    for (const auto& known : cuda_versions()) {
        const auto& floor = uses_windows_numbers(os) ? known.windows_floor : known.linux_floor;
        if (known.version.major() == cuda.major() && floor) return required ? std::min(required, floor) : floor;
    }
    return required;
}

std::optional<WindowsLimits> windows_limits(const System& system) {
    if (!system.is_windows() || !system.version) return std::nullopt;
    static const auto all = mapped(table("nvidia/windows"), [](const Row& row) {
        return std::pair(row.version("windows"),
                         WindowsLimits{.last_driver = row.number("last_driver").value_or(0),
                                       .safe_toolkit = row.version("safe_toolkit").value_or(Version{}),
                                       .last_toolkit = row.version("last_toolkit").value_or(Version{}),
                                       .last_python = row.version("last_python").value_or(Version{})});
    });
    const auto* found = find_first(all, [&](const auto& entry) { return entry.first == system.version; });
    return found == nullptr ? std::nullopt : std::optional(found->second);
}

std::optional<int> last_driver_branch(const std::vector<Capability>& gpus, const System& system) {
    std::optional<int> last;
    if (const auto limits = windows_limits(system)) last = limits->last_driver;
    for (const Capability gpu : gpus) {
        const Architecture* architecture = architecture_of(gpu);
        if (architecture == nullptr || !architecture->last_driver) continue;
        if (!last || architecture->last_driver < last) last = architecture->last_driver;
    }
    return last;
}

Version newest_driver(const std::vector<Capability>& gpus, const System& system) {
    const auto last = last_driver_branch(gpus, system);
    Version newest;
    for (const Row& row : table("nvidia/drivers")) {
        if (last && row.number("branch") > last) continue;
        const auto whole = row.version(system.has_windows_driver() ? "newest_windows" : "newest_linux");
        newest = whole.value_or(Version{row.number("branch").value_or(0)});
    }
    return newest;
}

}  // namespace cudafit::catalog

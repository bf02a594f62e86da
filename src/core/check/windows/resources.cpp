#include "core/base/paths.hpp"
#include "core/base/strings.hpp"
#include "core/check/windows/checks.hpp"
#include "core/compat/needs.hpp"

namespace cudafit::check::windows {
namespace {

constexpr std::uint64_t gigabyte = std::uint64_t{1} << 30U;

// An estimate. Windows never overcommits, and its display driver backs GPU memory with the same budget.
std::uint64_t memory_to_commit(const Snapshot& snapshot) {
    constexpr std::uint64_t windows_itself = 4 * gigabyte;
    constexpr std::uint64_t processes = 5;  // a training script and four data-loader workers
    std::uint64_t each_process = gigabyte;
    for (const PackageDemands& demands : snapshot.host.windows.package_demands) {
        each_process = std::max(each_process, gigabyte + demands.committed_bytes);
    }
    std::uint64_t gpu_memory = 0;
    for (const Gpu& gpu : snapshot.host.gpus_in_use()) gpu_memory = std::max(gpu_memory, gpu.memory_bytes.value_or(0));
    return windows_itself + gpu_memory + processes * each_process;
}

}  // namespace

void check_vc_runtime(const Snapshot& snapshot, Findings& findings) {
    std::vector<std::string> reported;
    for (const PackageDemands& demands : snapshot.host.windows.package_demands) {
        if (compat::vc_runtime_serves(demands) || is_among(demands.vc_runtime, reported)) continue;
        reported.push_back(demands.vc_runtime);
        const bool system_copy = lower(file_name(parent_path(demands.vc_runtime))) == "system32";
        const Topic package{Layer::python, demands.package, demands.environment};
        findings.push_back(
            package.warning(FindingId::vc_runtime_too_old, {"windows.runtime-too-old", {{"package", demands.package}}})
                .found(Message::verbatim(demands.vc_runtime_version->first(2).text()), demands.vc_runtime)
                .needs({"windows.or-newer", {{"version", *demands.toolset}}})
                .instruct(system_copy ? Message{"windows.install-runtime"}
                                      : Message{"windows.replace-runtime", {{"path", demands.vc_runtime}}}));
    }
    if (snapshot.host.windows.vc_runtime_installed != false ||
        find_by(findings, &Finding::id, FindingId::library_missing) != nullptr)
        return;
    findings.push_back(Topic{Layer::python, "msvcp140.dll"}
                           .note(FindingId::vc_runtime_missing, Message{"windows.runtime-missing"})
                           .instruct(Message{"windows.install-runtime"}));
}

void check_page_file(const Snapshot& snapshot, Findings& findings) {
    using PageFile = VirtualMemory::PageFile;
    const VirtualMemory& memory = snapshot.host.windows.memory;
    const std::uint64_t needed = memory_to_commit(snapshot);
    if (memory.page_file == PageFile::unknown || snapshot.host.gpus.empty() ||
        memory.physical_bytes + memory.page_file_bytes >= needed)
        return;
    const auto rounded = [](std::uint64_t bytes) { return (bytes + gigabyte / 2) / gigabyte; };
    const std::uint64_t advised_megabytes = (rounded(needed - memory.physical_bytes) + 8) * 1024;
    const bool none = memory.page_file == PageFile::none;
    const bool managed = memory.page_file == PageFile::managed;
    findings.push_back(
        Topic{Layer::program, "pagefile.sys"}
            .warning(FindingId::pagefile_too_small, Message{"windows.page-file-small"})
            .found({none ? "windows.memory-without-page-file" : "windows.memory-and-page-file",
                    {{"memory", rounded(memory.physical_bytes)}, {"megabytes", memory.page_file_bytes >> 20U}}})
            .needs({"windows.memory-needed", {{"gigabytes", rounded(needed)}}})
            .instruct({managed ? "windows.free-disk-for-page-file" : "windows.enlarge-page-file",
                       {{"megabytes", advised_megabytes}}}));
}

}  // namespace cudafit::check::windows

#include "core/base/paths.hpp"
#include "core/base/strings.hpp"
#include "core/check/windows/checks.hpp"
#include "core/compat/libraries.hpp"

namespace cudafit::check::windows {
namespace {

constexpr std::uint64_t gigabyte = std::uint64_t{1} << 30U;

void check_vc_runtime(const Snapshot& snapshot, std::vector<Finding>& findings) {
    std::vector<std::string> reported;
    for (const PackageDemands& demands : snapshot.host.windows.package_demands) {
        if (compat::vc_runtime_serves(demands) || is_among(demands.vc_runtime, reported)) continue;
        reported.push_back(demands.vc_runtime);
        const bool system_copy = lower(file_name(parent_path(demands.vc_runtime))) == "system32";
        findings.push_back(
            {.id = FindingId::vc_runtime_too_old,
             .severity = Severity::warning,
             .subject = demands.package,
             .environment = demands.environment,
             .message = {"windows.runtime-too-old", {{"package", demands.package}}},
             .evidence = {Evidence::found(Message::verbatim(demands.vc_runtime_version->first(2).text()),
                                          demands.vc_runtime),
                          Evidence::needs({"windows.or-newer", {{"version", *demands.toolset}}})},
             .fixes = {instruction(system_copy ? Message{"windows.install-runtime"}
                                               : Message{"windows.replace-runtime", {{"path", demands.vc_runtime}}})}});
    }
    if (snapshot.host.windows.vc_runtime_installed != false ||
        find_by(findings, &Finding::id, FindingId::library_missing) != nullptr)
        return;
    findings.push_back(make_note(FindingId::vc_runtime_missing, Layer::python, "msvcp140.dll",
                                 Message{"windows.runtime-missing"},
                                 {instruction(Message{"windows.install-runtime"})}));
}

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

void check_page_file(const Snapshot& snapshot, std::vector<Finding>& findings) {
    using PageFile = VirtualMemory::PageFile;
    const VirtualMemory& memory = snapshot.host.windows.memory;
    const std::uint64_t needed = memory_to_commit(snapshot);
    if (memory.page_file == PageFile::unknown || snapshot.host.gpus.empty() ||
        memory.physical_bytes + memory.page_file_bytes >= needed)
        return;
    const auto rounded = [](std::uint64_t bytes) { return (bytes + gigabyte / 2) / gigabyte; };
    const std::uint64_t advised_megabytes = (rounded(needed - memory.physical_bytes) + 8) * 1024;
    findings.push_back(
        {.id = FindingId::pagefile_too_small,
         .severity = Severity::warning,
         .layer = Layer::program,
         .subject = "pagefile.sys",
         .message = Message{"windows.page-file-small"},
         .evidence = {Evidence::found(
                          {memory.page_file == PageFile::none ? "windows.memory-without-page-file"
                                                              : "windows.memory-and-page-file",
                           {{"memory", rounded(memory.physical_bytes)}, {"megabytes", memory.page_file_bytes >> 20U}}}),
                      Evidence::needs({"windows.memory-needed", {{"gigabytes", rounded(needed)}}})},
         .fixes = {instruction(
             {memory.page_file == PageFile::managed ? "windows.free-disk-for-page-file" : "windows.enlarge-page-file",
              {{"megabytes", advised_megabytes}}})}});
}

}  // namespace

void check_resources(const Snapshot& snapshot, std::vector<Finding>& findings) {
    check_vc_runtime(snapshot, findings);
    check_page_file(snapshot, findings);
}

}  // namespace cudafit::check::windows

#include "core/check/windows.hpp"

#include <gmock/gmock.h>

namespace cudafit::check {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

constexpr std::uint64_t one_gigabyte = std::uint64_t{1} << 30U;

Snapshot windows_laptop() {
    return {
        .complete = true,
        .host = {
            .system = {.os = Os::windows, .version = Version{10}},
            .gpus = {{.name = "GeForce RTX 3060", .capability = Capability{8, 6}, .memory_bytes = 6 * one_gigabyte}}}};
}

std::vector<FindingId> windows_ids(const Snapshot& snapshot) {
    std::vector<Finding> findings;
    check_windows(snapshot, findings);
    std::vector<FindingId> ids(findings.size());
    std::ranges::transform(findings, ids.begin(), &Finding::id);
    return ids;
}

TEST(WindowsRules, UnknownFactsRaiseNothing) { EXPECT_THAT(windows_ids(windows_laptop()), IsEmpty()); }

TEST(WindowsRules, PageFileIsJudgedAgainstWhatTheDllsCommit) {
    Snapshot snapshot = windows_laptop();
    snapshot.host.windows.memory = {VirtualMemory::PageFile::fixed, 16 * one_gigabyte, 2 * one_gigabyte};
    EXPECT_THAT(windows_ids(snapshot), IsEmpty());

    snapshot.host.windows.package_demands = {{.package = "torch", .committed_bytes = 2 * one_gigabyte}};
    EXPECT_THAT(windows_ids(snapshot), ElementsAre(FindingId::pagefile_too_small));

    snapshot.host.windows.memory = {VirtualMemory::PageFile::none, 64 * one_gigabyte, 0};
    EXPECT_THAT(windows_ids(snapshot), IsEmpty());
}

TEST(WindowsRules, RuntimeMustKnowTheMutexOfTheToolset) {
    Snapshot snapshot = windows_laptop();
    const auto ids_with = [&](const Version& toolset, const Version& runtime) {
        snapshot.host.windows.package_demands = {{.package = "onnxruntime-gpu",
                                                  .toolset = toolset,
                                                  .vc_runtime = R"(C:\conda\msvcp140.dll)",
                                                  .vc_runtime_version = runtime}};
        return windows_ids(snapshot);
    };
    EXPECT_THAT(ids_with({14, 43}, {14, 27, 29016}), ElementsAre(FindingId::vc_runtime_too_old));
    EXPECT_THAT(ids_with({14, 43}, {14, 40, 33810}), IsEmpty());
    EXPECT_THAT(ids_with({14, 29}, {14, 27, 29016}), IsEmpty());
}

TEST(WindowsRules, OlderDllsOfTheSameMajorMustNotComeFirst) {
    Snapshot snapshot = windows_laptop();
    snapshot.software.toolkits = {{.root = R"(C:\v12.5)", .version = Version{12, 5}, .selected_by = {"PATH"}},
                                  {.root = R"(C:\v12.1)", .version = Version{12, 1}}};
    snapshot.host.windows.toolkit_folders = {{R"(C:\v12.5)", R"(C:\v12.5\bin)"}, {R"(C:\v12.1)", R"(C:\v12.1\bin)"}};
    snapshot.software.variables["PATH"] = R"(c:\V12.1\bin\;C:\v12.5\bin)";
    EXPECT_THAT(windows_ids(snapshot), ElementsAre(FindingId::toolkit_path_order));

    snapshot.software.variables["PATH"] = R"(C:\v12.5\bin;C:\v12.1\bin)";
    EXPECT_THAT(windows_ids(snapshot), IsEmpty());
}

}  // namespace
}  // namespace cudafit::check

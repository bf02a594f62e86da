#include "apply/toolkits/releases.hpp"

#include "core/base/strings.hpp"
#include "core/catalog/toolkits.hpp"
#include "core/solve/compose/compose.hpp"
#include "core/solve/search/toolkit_choice.hpp"

namespace cudafit::apply {
namespace {

constexpr int most_updates = 4;
constexpr int first_major_with_archives = 11;
const Version first_cudnn_manifest{8, 5};

template <class Row>
std::vector<Row> newest_first(const std::vector<Row>& oldest_first) {
    return {oldest_first.rbegin(), oldest_first.rend()};
}

// The known updates of a major.minor version, then those that may have come since.
void add_toolkit_updates(const Version& series, std::vector<Version>& releases) {
    const std::size_t before = releases.size();
    for (const auto& release : newest_first(catalog::toolkit_releases())) {
        if (release.version.starts_with(series) && release.has_archives) releases.push_back(release.version);
    }
    if (releases.size() > before) return;
    for (int update = most_updates; update >= 0; --update) releases.push_back({series.major(), series.minor(), update});
}

Message only_as_installer(const compat::Machine& machine, const Version& version) {
    std::string address = solve::toolkit_installer(machine.system, version);
    if (address.empty()) address = "https://developer.nvidia.com/cuda-toolkit-archive";
    return {"install.only-as-installer", {{"version", version}, {"address", address}}};
}

// The major.minor versions that `asked` may mean, and the verdict if none of them suits.
ReleaseChoice toolkit_series_for(const compat::Machine& machine, const std::optional<Version>& asked) {
    if (asked && asked->size() > 1) return {{asked->first(2)}, judge_toolkit(*asked, machine)};
    const auto is_meant = [&](const Version& series) { return !asked || series.starts_with(*asked); };
    ReleaseChoice choice;
    std::ranges::copy_if(solve::suitable_toolkits(machine), std::back_inserter(choice.releases), is_meant);
    if (!choice.releases.empty()) return choice;
    for (const auto& cuda : catalog::cuda_versions()) {
        if (is_meant(cuda.version)) choice.releases.insert(choice.releases.begin(), cuda.version);
    }
    if (choice.releases.empty() && asked) choice.releases.push_back({asked->major(), 0});
    choice.verdict = judge_toolkit(choice.releases.back(), machine);
    return choice;
}

}  // namespace

Result<ReleaseChoice> toolkit_releases_for(const compat::Machine& machine, const std::optional<Version>& asked) {
    const ReleaseChoice series = toolkit_series_for(machine, asked);
    ReleaseChoice choice{.verdict = series.verdict};
    const Version meant = asked && asked->size() > 1 ? *asked : series.releases.front();
    if (meant.major() < first_major_with_archives) {
        if (choice.verdict.refused()) return ReleaseChoice{series};
        return fail(only_as_installer(machine, meant));
    }
    // No archives are known of the first releases of 11, but a mirror may have some.
    if (catalog::comes_only_as_installer(meant) && meant.major() == first_major_with_archives) {
        choice.if_absent = only_as_installer(machine, meant);
    }
    if (asked && asked->size() > 2) choice.releases.push_back(asked->first(3));
    for (const auto& version : choice.releases.empty() ? series.releases : std::vector<Version>{}) {
        if (version.major() >= first_major_with_archives) add_toolkit_updates(version, choice.releases);
    }
    return choice;
}

Result<ReleaseChoice> cudnn_releases_for(const compat::Machine& machine, const Version& cuda,
                                         std::optional<Version> asked) {
    if (asked && asked->size() > 3) asked = asked->first(3);  // manifests are named without the build number
    ReleaseChoice choice{.verdict = asked ? judge_cudnn(*asked, cuda, machine) : compat::Verdict{}};
    std::vector<Version> unpublished;
    for (const auto& build : newest_first(catalog::cudnn_builds())) {
        const Version release = build.version.first(3);
        if (asked ? !release.starts_with(*asked) : !build.runs_with(cuda)) continue;
        if (!choice.verdict.refused() && judge_cudnn(release, cuda, machine).refused()) continue;
        add_once(build.has_archives ? choice.releases : unpublished, release);
    }
    for (const auto& release : unpublished) add_once(choice.releases, release);
    for (int update = most_updates; asked && asked->size() == 2 && update >= 0; --update) {
        add_once(choice.releases, Version{asked->major(), asked->minor(), update});
    }
    if (asked && asked->size() > 2) choice.releases = {*asked};
    if (choice.releases.empty()) return fail("install.no-cudnn-known", {{"cuda", cuda.first(2)}});

    const Version best = choice.releases.front();
    std::erase_if(choice.releases, [](const Version& release) { return release < first_cudnn_manifest; });
    if (choice.releases.empty() && !choice.verdict.refused()) {
        return fail("install.cudnn-only-by-hand", {{"version", asked.value_or(best)}, {"cuda", cuda.first(2)}});
    }
    return choice;
}

bool needs_zlibwapi(const Version& cudnn) {
    return std::ranges::any_of(catalog::cudnn_builds(), [&](const auto& build) {
        return build.version.starts_with(cudnn) && build.needs_zlibwapi.value_or(false);
    });
}

Product take_product_word(std::vector<std::string>& words) {
    const std::string first = words.empty() ? "" : lower(words[0]);
    if (first == "cuda" || first == "cudnn") words.erase(words.begin());
    return first == "cudnn" ? Product::cudnn : Product::cuda;
}

std::optional<Version> parse_version_word(std::string_view word) {
    const std::string plain = lower(trim(word));
    std::string_view rest = plain;
    for (const std::string_view prefix : {"cuda", " ", "=", "=", "-", "_", "v"}) {
        if (rest.starts_with(prefix)) rest.remove_prefix(prefix.size());
    }
    const auto version = Version::parse(rest);
    return version && version->text() == rest ? version : std::nullopt;
}

}  // namespace cudafit::apply

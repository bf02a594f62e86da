#include "core/catalog/wheels.hpp"

#include <map>
#include <mutex>

#include "core/base/strings.hpp"
#include "core/catalog/table.hpp"

namespace cudafit::catalog {
namespace {

bool is_for(const Row& row, Platform platform) {
    return is_among(platform_word(platform), split_words(row["platforms"]));
}

std::vector<Version> versions_in(std::string_view cell) {
    return mapped(split_words(cell), [](const std::string& word) { return Version::parse(word).value_or(Version{}); });
}

// "2.4-2.8", "2.9-" or "2.4".
Span span_in(std::string_view cell) {
    const auto last = contains(cell, "-") ? after(cell, "-") : cell;
    return {Version::parse(cell).value_or(Version{}), Version::parse(last).value_or(Version{})};
}

Span pythons_in(const python::VersionRange& range) {
    constexpr int farthest = 20;
    int first = 0;
    int last = farthest;
    if (const auto floor = range.floor()) first = floor->minor();
    if (range.allows(Version{3, last})) return {{3, first}, {}};
    while (last > first && !range.allows(Version{3, last})) --last;
    return {{3, first}, {3, last}};
}

void set_torches(Wheel& wheel, const Span& span) {
    wheel.torches = span;
    if (span.first.size() == 0) return;
    const Version& last = span.last;
    std::string text = ">=" + span.first.text();
    if (last.size() == 2) text += ",<" + Version{last.major(), last.minor() + 1}.text();
    if (last.size() > 2) text = span.first == last ? "==" + last.text() : text + ",<=" + last.text();
    wheel.torch = python::VersionRange::parse(text).value_or(python::VersionRange{});
}

Libraries libraries_in(const Row& row) {
    return row.choice<Libraries>("libraries", {"torch", "bundled", "pinned", "ranged", "toolkit"});
}

std::vector<python::Requirement> requirements_in(std::string_view cell) {
    std::vector<python::Requirement> requirements;
    for (const std::string& word : split_words(cell)) {
        if (auto requirement = python::parse_requirement(word)) requirements.push_back(std::move(*requirement));
    }
    return requirements;
}

void add_tied_wheels(const std::string& family, Platform platform, std::vector<Wheel>& wheels) {
    for (TiedRelease& release : tied_releases(family, platform)) {
        std::erase_if(release.requirements, [](const auto& required) { return required.name == "torch"; });
        Wheel wheel{.distribution = family,
                    .versions = {release.version},
                    .pythons = pythons_in(release.python),
                    .glibc = release.glibc,
                    .targets = std::move(release.targets),
                    .requirements = std::move(release.requirements),
                    .is_tied = true};
        if (release.cuda) wheel.cudas = {release.cuda->first(1)};
        const Version torch = Version::parse(release.torch).value_or(Version{});
        const Version exact{torch.major(), torch.minor(), torch.patch()};
        set_torches(wheel, {exact, exact});
        wheels.push_back(std::move(wheel));
    }
}

void add_pypi_wheels(const std::string& family, Platform platform, std::vector<Wheel>& wheels) {
    for (const Row& row : table("builds/gpu_wheels")) {
        if (!row["name"].starts_with(family) || !is_for(row, platform) || family_of(row["name"]) != family) continue;
        for (Wheel& earlier : wheels) {
            if (earlier.distribution == row["name"] && earlier.until.empty()) earlier.until = row["version"];
        }
        wheels.push_back({.distribution = row.text("name"),
                          .from = row.text("version"),
                          .cudas = versions_in(row["cuda"]),
                          .cudnn = row.version("cudnn"),
                          .targets = parse_targets(row["targets"]),
                          .libraries = row["cuda"].empty() ? Libraries::bundled : libraries_in(row),
                          .is_for_cpu = row["cuda"].empty()});
    }
}

// Each torch takes one series of Triton, which on Windows nothing pins.
void add_triton_series(const std::string& family, std::vector<Wheel>& wheels) {
    for (const TorchCompanions& companions : torch_companions()) {
        const auto series = Version::parse(companions.triton_windows);
        if (!series) continue;
        if (wheels.empty() || wheels.back().from != series->text()) {
            wheels.push_back({.distribution = family,
                              .from = series->text(),
                              .until = Version{series->major(), series->minor() + 1}.text(),
                              .torches = {companions.torch.first(2)}});
        }
        set_torches(wheels.back(), {wheels.back().torches.first, companions.torch.first(2)});
    }
}

std::optional<WheelHost> host_named(std::string_view name) {
    const Row* row = table("builds/hosts").find("host", name);
    if (row == nullptr) return std::nullopt;
    return WheelHost{row->text("builder"), row->choice<WheelHost::Use>("use", {"file", "links", "extra"}),
                     row->text("address"), row->text("label")};
}

void add_prebuilt_wheels(const std::string& family, Platform platform, std::vector<Wheel>& wheels) {
    for (const Row& row : table("builds/prebuilt")) {
        if (!contains(row["releases"], family) || !is_for(row, platform)) continue;
        const auto words = split_words(row["releases"]);
        const auto is_name = [](const std::string& word) { return !is_digit(word.front()); };
        const auto name =
            std::ranges::find_if(words, [&](const auto& word) { return is_name(word) && family_of(word) == family; });
        if (name == words.end()) continue;
        Wheel wheel{.distribution = *name,
                    .versions = {name + 1, std::find_if(name + 1, words.end(), is_name)},
                    .pythons = span_in(row["python"]),
                    .glibc = row.version("glibc"),
                    .targets = parse_targets(row["targets"]),
                    .libraries = libraries_in(row),
                    .requirements = requirements_in(row["also"]),
                    .host = host_named(row["host"]),
                    .tag = row.text("tag")};
        set_torches(wheel, span_in(row["torch"]));
        for (const Version& cuda : versions_in(row["cuda"])) {
            wheel.cudas = {cuda};
            wheels.push_back(wheel);
        }
    }
}

std::vector<Wheel> read_wheels(const std::string& family, Platform platform) {
    std::vector<Wheel> wheels;
    if (family == "triton-windows") {
        if (platform == Platform::windows) add_triton_series(family, wheels);
        return wheels;
    }
    add_pypi_wheels(family, platform, wheels);
    add_tied_wheels(family, platform, wheels);
    add_prebuilt_wheels(family, platform, wheels);
    return wheels;
}

}  // namespace

bool Wheel::takes_cuda(const Version& cuda) const {
    return cudas.empty() || std::ranges::any_of(cudas, [&](const Version& own) { return cuda.starts_with(own); });
}

const std::vector<Wheel>& wheels_of(const std::string& family, Platform platform) {
    static std::mutex guard;
    static std::map<std::pair<std::string, Platform>, std::vector<Wheel>> kept;
    const std::scoped_lock lock(guard);
    const auto [place, is_new] = kept.try_emplace({family, platform});
    if (is_new) place->second = read_wheels(family, platform);
    return place->second;
}

}  // namespace cudafit::catalog

#include "apply/toolkits/components.hpp"

#include <numeric>

#include "core/base/lists.hpp"
#include "core/base/strings.hpp"
#include "core/catalog/table.hpp"

namespace cudafit::apply {
namespace {

const catalog::Table& component_table() { return catalog::table("install/components"); }

std::string component_role(std::string_view name) {
    const auto* row = component_table().find("component", short_component_name(name));
    return row != nullptr ? row->text("role") : "";
}

bool archive_is_drivers(const Archive& archive) {
    return belongs_to_driver(archive.component) || archive.license == "NVIDIA Driver";
}

bool offers_component(const std::vector<Archive>& offered, std::string_view short_name) {
    return std::ranges::any_of(offered,
                               [&](const auto& one) { return short_component_name(one.component) == short_name; });
}

Result<> check_wanted_components(const std::vector<std::string>& wanted, const std::vector<Archive>& offered) {
    for (const auto& name : wanted) {
        if (belongs_to_driver(name)) return fail("install.driver-component", {{"name", name}});
        if (name == "default" || name == "all" || offers_component(offered, short_component_name(name))) continue;
        std::vector<std::string> names;
        for (const auto& archive : offered) add_once(names, short_component_name(archive.component));
        return fail("install.unknown-component", {{"name", name}, {"offered", names}});
    }
    return {};
}

}  // namespace

std::uint64_t NvidiaDownload::size() const {
    return std::accumulate(archives.begin(), archives.end(), std::uint64_t{0},
                           [](std::uint64_t sum, const Archive& archive) { return sum + archive.size; });
}

std::string short_component_name(std::string_view name) {
    std::string plain = replace_all(lower(trim(name)), "-", "_");
    for (const auto& row : component_table()) {
        if (is_among(plain, split_words(lower(row["other_names"])))) return row.text("component");
    }
    for (const std::string_view prefix : {"cuda_", "lib"}) {
        if (plain.starts_with(prefix)) return plain.substr(prefix.size());
    }
    return plain;
}

bool belongs_to_driver(std::string_view name) {
    const std::string plain = short_component_name(name);
    return component_role(plain) == "never" || contains(plain, "compat") || contains(plain, "fabric") ||
           contains(plain, "nvidia_driver");
}

bool is_wanted_component(std::string_view name, const std::vector<std::string>& wanted) {
    if (belongs_to_driver(name)) return false;
    const std::string role = component_role(name);
    const auto asks_for_it = [&](const std::string& word) {
        return word == "all" || (word == "default" && role == "default") ||
               short_component_name(word) == short_component_name(name);
    };
    return role == "required" || role == "core" ||
           (wanted.empty() ? role == "default" : std::ranges::any_of(wanted, asks_for_it));
}

Result<NvidiaDownload> select_toolkit(const Manifest& manifest, const std::string& platform,
                                      const std::vector<std::string>& wanted) {
    std::vector<Archive> offered = manifest.archives_for(platform, manifest.release);
    std::erase_if(offered, archive_is_drivers);
    auto selection = NvidiaDownload::of(manifest);
    for (const auto& row : component_table()) {
        const bool expected = is_wanted_component(row["component"], wanted) && platform.starts_with(row["system"]) &&
                              manifest.release >= row.version("first_cuda").value_or(Version{});
        if (!expected || offers_component(offered, row["component"])) continue;
        if (row["role"] == "required") {
            return fail("install.lacks-required",
                        {{"version", manifest.release}, {"name", row["component"]}, {"platform", platform}});
        }
        selection.lacking.push_back(row.text("component"));
    }
    if (auto checked = check_wanted_components(wanted, offered); !checked) return fail(checked.error());
    selection.archives =
        filtered(offered, [&](const Archive& archive) { return is_wanted_component(archive.component, wanted); });
    std::ranges::stable_sort(selection.archives, std::greater{}, &Archive::size);
    return selection;
}

Result<NvidiaDownload> select_cudnn(const Manifest& manifest, const std::string& platform, const Version& cuda) {
    const auto offered = manifest.archives_for(platform, cuda);
    auto selection = NvidiaDownload::of(manifest);
    if (const Archive* found = find_by(offered, &Archive::component, "cudnn")) selection.archives = {*found};
    if (!selection.archives.empty()) return selection;
    return fail("install.no-cudnn-build",
                {{"version", manifest.release}, {"cuda", cuda.first(2)}, {"platform", platform}});
}

}  // namespace cudafit::apply

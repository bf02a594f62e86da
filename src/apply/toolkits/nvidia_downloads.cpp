#include "apply/toolkits/nvidia_downloads.hpp"

#include <fmt/format.h>

#include "core/base/lists.hpp"
#include "core/base/strings.hpp"
#include "core/catalog/cudnn.hpp"
#include "core/catalog/table.hpp"
#include "core/catalog/toolkits.hpp"

namespace cudafit::apply {
namespace {

Result<NvidiaDownload> find_download(const InstallToolkit& action, const compat::Machine& machine,
                                     const Mirror& mirror) {
    const auto* release = catalog::toolkit_release(action.cuda);
    if (action.installer.empty() || release == nullptr) {
        return toolkit_releases_for(machine, action.cuda).and_then([&](const ReleaseChoice& choice) {
            return find_archives(Product::cuda, choice, action.cuda, machine.system, mirror);
        });
    }
    auto download =
        one_file(Product::cuda, release->version, mirror, std::string(after(action.installer, "/compute/")));
    // The oldest installers lie on another of NVIDIA's hosts, which has no Chinese twin.
    const bool nvidias_own = mirror.base() == Mirror().base() || mirror.base() == Mirror("cn").base();
    if (nvidias_own && !action.installer.starts_with(Mirror().base())) download.file_address = action.installer;
    return download;
}

std::string old_cudnn_place(const catalog::CudnnBuild& build, const System& system) {
    const std::string version = build.version.text();
    const std::string cuda = build.built_for.text();
    const std::string folder = "redist/cudnn/v" + build.version.first(3).text();
    if (build.version >= Version{8, 3}) {
        return fmt::format("{}/local_installers/{}/cudnn-{}-{}_cuda{}-archive.{}", folder, cuda, platform_of(system),
                           version, cuda, system.is_windows() ? "zip" : "tar.xz");
    }
    if (!system.is_windows()) return fmt::format("{}/cudnn-{}-linux-x64-v{}.tgz", folder, cuda, version);
    const char* windows = build.built_for < Version{11} ? "10" : "";
    if (system.version && system.version < Version{10} && build.version < Version{8}) windows = "7";
    return fmt::format("{}/cudnn-{}-windows{}-x64-v{}.zip", folder, cuda, windows, version);
}

Result<NvidiaDownload> find_download(const InstallCudnn& action, const compat::Machine& machine, const Mirror& mirror) {
    const auto* build = catalog::cudnn_build(action.cudnn, action.cuda);
    if (build == nullptr || build->version >= Version{8, 5}) {
        return cudnn_releases_for(machine, action.cuda, action.cudnn).and_then([&](const ReleaseChoice& choice) {
            return find_archives(Product::cudnn, choice, action.cuda, machine.system, mirror);
        });
    }
    return one_file(Product::cudnn, build->version, mirror, old_cudnn_place(*build, machine.system));
}

const catalog::Table& component_table() { return catalog::table("install/components"); }

std::string component_role(std::string_view name) {
    const auto* row = component_table().find("component", short_component_name(name));
    return row != nullptr ? row->text("role") : "";
}

bool belongs_to_driver(std::string_view name) {
    const std::string plain = short_component_name(name);
    return component_role(plain) == "never" || contains(plain, "compat") || contains(plain, "fabric") ||
           contains(plain, "nvidia_driver");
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

Result<NvidiaDownload> find_archives(Product product, const ReleaseChoice& choice, const Version& cuda,
                                     const System& system, const Mirror& mirror,
                                     const std::vector<std::string>& components) {
    const auto manifest = find_manifest(mirror, product, choice.releases, choice.if_absent);
    if (!manifest) return fail(manifest.error());
    return product == Product::cuda ? select_toolkit(*manifest, platform_of(system), components)
                                    : select_cudnn(*manifest, platform_of(system), cuda);
}

Result<std::vector<NvidiaDownload>> find_downloads(const std::vector<Action>& actions, const compat::Machine& machine,
                                                   const Mirror& mirror) {
    std::vector<NvidiaDownload> downloads;
    for (const Action& action : actions) {
        const auto* toolkit = std::get_if<InstallToolkit>(&action);
        const auto* cudnn = std::get_if<InstallCudnn>(&action);
        if (toolkit == nullptr && cudnn == nullptr) continue;
        auto download = toolkit ? find_download(*toolkit, machine, mirror) : find_download(*cudnn, machine, mirror);
        if (!download) return fail(download.error());
        downloads.push_back(std::move(*download));
    }
    return downloads;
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

#include "apply/toolkits/nvidia_downloads.hpp"

#include <fmt/format.h>

#include "apply/store/disk.hpp"
#include "apply/toolkits/installing.hpp"
#include "core/base/paths.hpp"
#include "core/base/strings.hpp"
#include "core/catalog/cudnn.hpp"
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
    const std::string place(after(action.installer, "/compute/"));
    // The oldest installers lie on another of NVIDIA's hosts, which has no Chinese twin.
    const bool nvidias_own = mirror.base() == Mirror().base() || mirror.base() == Mirror("cn").base();
    const bool mirrored = !nvidias_own || action.installer.starts_with(Mirror().base());
    return NvidiaDownload{Product::cuda, release->version, mirror, place,
                          mirrored ? mirror.locate(place) : action.installer};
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
    const bool names_windows_10 = build.built_for < Version{11};
    const bool windows_7 = system.version && system.version < Version{10} && build.version < Version{8};
    return fmt::format("{}/cudnn-{}-windows{}-x64-v{}.zip", folder, cuda,
                       windows_7          ? "7"
                       : names_windows_10 ? "10"
                                          : "",
                       version);
}

Result<NvidiaDownload> find_download(const InstallCudnn& action, const compat::Machine& machine, const Mirror& mirror) {
    const auto* build = catalog::cudnn_build(action.cudnn, action.cuda);
    if (build == nullptr || build->version >= Version{8, 5}) {
        return cudnn_releases_for(machine, action.cuda, action.cudnn).and_then([&](const ReleaseChoice& choice) {
            return find_archives(Product::cudnn, choice, action.cuda, machine.system, mirror);
        });
    }
    const std::string place = old_cudnn_place(*build, machine.system);
    return NvidiaDownload{Product::cudnn, build->version, mirror, place, mirror.locate(place)};
}

Result<Installed> install_file(Product product, const std::string& path, const std::string& toolkit_root,
                               const Store& store, Observer& observer) {
    const auto file = identify_vendor_file(path);
    if (!file) return fail(file.error());
    const auto accept = [](const Version&) { return Result<>{}; };
    const auto choose = [&](const auto&...) { return Result<std::string>(toolkit_root); };
    return product == Product::cuda ? install_toolkit_file(store, *file, {}, accept, observer)
                                    : install_cudnn_file(store, *file, choose, observer);
}

}  // namespace

Result<NvidiaDownload> find_archives(Product product, const ReleaseChoice& choice, const Version& cuda,
                                     const System& system, const Mirror& mirror,
                                     const std::vector<std::string>& components) {
    const auto manifest = find_manifest(mirror, product, choice.releases, choice.if_absent);
    if (!manifest) return fail(manifest.error());
    const auto selection = product == Product::cuda ? select_toolkit(*manifest, platform_of(system), components)
                                                    : select_cudnn(*manifest, platform_of(system), cuda);
    if (!selection) return fail(selection.error());
    return NvidiaDownload{product, manifest->release, mirror, "", "", *manifest, *selection};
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

std::vector<Download> files_of(const NvidiaDownload& download, const std::string& folder) {
    if (!download.manifest) return {{download.file_address, join_path(folder, download.file_place)}};
    std::vector<Download> files;
    for (const auto& archive : download.selection.archives) {
        const std::string place = Mirror::place_of(download.product, archive.relative_path);
        files.push_back({download.mirror.locate(place), join_path(folder, place), archive.sha256, archive.size});
    }
    return files;
}

Result<Installed> install_download(const NvidiaDownload& download, const std::string& toolkit_root, const Store& store,
                                   Observer& observer) {
    const Mirror& mirror = download.mirror;
    if (download.manifest && download.product == Product::cuda)
        return install_toolkit(store, mirror, download.selection, observer);
    if (download.manifest) return install_cudnn(store, mirror, download.selection, toolkit_root, observer);
    if (mirror.is_local()) return install_file(download.product, download.file_address, toolkit_root, store, observer);
    const std::string path = join_path(store.path(downloads_folder), file_name(download.file_place));
    auto installed = download_all({{download.file_address, path}}, observer).and_then([&] {
        return install_file(download.product, path, toolkit_root, store, observer);
    });
    // Nobody states its checksum, so a file that failed cannot be told from a good one.
    remove_tree(path);
    return installed;
}

}  // namespace cudafit::apply

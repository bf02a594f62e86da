#include "apply/toolkits/nvidia_downloads.hpp"

#include <fmt/format.h>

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
    return one_file(Product::cudnn, build->version, mirror, old_cudnn_place(*build, machine.system));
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

}  // namespace cudafit::apply

#include "apply/toolkits/nvidia_downloads.hpp"

#include <fmt/format.h>

#include "apply/store/disk.hpp"
#include "apply/toolkits/from_file.hpp"
#include "apply/toolkits/releases.hpp"
#include "core/base/paths.hpp"
#include "core/base/strings.hpp"
#include "core/catalog/cudnn.hpp"
#include "core/catalog/toolkits.hpp"
#include "core/solve/compose/system_steps.hpp"

namespace cudafit::apply {
namespace {

Result<Supply> archive_supply(Product product, const Result<ReleaseChoice>& choice, const Version& cuda,
                              const compat::Machine& machine, const Mirror& mirror) {
    if (!choice) return fail(choice.error());
    auto manifest = find_manifest(mirror, product, choice->releases);
    if (!manifest) return fail(manifest.error());
    const std::string platform = platform_of(machine.system);
    return (product == Product::cuda ? select_toolkit(*manifest, platform) : select_cudnn(*manifest, platform, cuda))
        .map([&](const Selection& selection) {
            return Supply{product, manifest->release, *manifest, selection};
        });
}

Result<Supply> toolkit_supply(const Version& cuda, const compat::Machine& machine, const Mirror& mirror) {
    const auto* release = catalog::toolkit_release(cuda);
    const std::string address =
        release == nullptr || release->has_archives ? "" : solve::toolkit_installer(machine.system, cuda);
    if (address.empty())
        return archive_supply(Product::cuda, toolkit_releases_for(machine, cuda), cuda, machine, mirror);
    const std::string place(after(address, "/compute/"));
    // The oldest installers lie on another of NVIDIA's hosts, which has no Chinese twin.
    const bool nvidias_own = mirror.base() == Mirror().base() || mirror.base() == Mirror("cn").base();
    const bool mirrored = !nvidias_own || address.starts_with(Mirror().base());
    return Supply{
        .version = release->version, .file_place = place, .file_address = mirrored ? mirror.locate(place) : address};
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

Result<Supply> cudnn_supply(const Version& cudnn, const Version& cuda, const compat::Machine& machine,
                            const Mirror& mirror) {
    const auto* build = catalog::cudnn_build(cudnn, cuda);
    if (build == nullptr || build->version >= Version{8, 5}) {
        return archive_supply(Product::cudnn, cudnn_releases_for(machine, cuda, cudnn), cuda, machine, mirror);
    }
    const std::string place = old_cudnn_place(*build, machine.system);
    return Supply{.product = Product::cudnn,
                  .version = build->version,
                  .file_place = place,
                  .file_address = mirror.locate(place)};
}

Result<Installed> install_supplied_file(const Supply& supply, const std::string& path, const std::string& toolkit_root,
                                        const Store& store, const Observer& observer) {
    const auto file = identify_vendor_file(path);
    if (!file) return fail(file.error());
    if (supply.product == Product::cuda) {
        return install_toolkit_file(
            store, *file, {}, [](const Version&) { return Result<>{}; }, observer);
    }
    return install_cudnn_file(
        store, *file, [&](const auto&...) { return Result<std::string>(toolkit_root); }, observer);
}

}  // namespace

std::vector<Supply> Supplies::all() const {
    std::vector<Supply> both;
    if (toolkit) both.push_back(*toolkit);
    if (cudnn) both.push_back(*cudnn);
    return both;
}

Result<Supplies> gather_supplies(const Plan& plan, const Mirror& mirror, const SupplyFinder& find) {
    Supplies supplies{mirror};
    if (plan.toolkit && plan.toolkit->install) {
        auto toolkit = find(Product::cuda, plan.toolkit->version, plan.toolkit->version);
        if (!toolkit) return fail(toolkit.error());
        supplies.toolkit = std::move(*toolkit);
    }
    if (plan.toolkit && plan.cudnn && plan.cudnn->install) {
        auto cudnn = find(Product::cudnn, plan.cudnn->version, plan.toolkit->version);
        if (!cudnn) return fail(cudnn.error());
        supplies.cudnn = std::move(*cudnn);
    }
    return supplies;
}

Result<Supplies> find_supplies(const Plan& plan, const compat::Machine& machine, const Mirror& mirror) {
    return gather_supplies(plan, mirror, [&](Product product, const Version& version, const Version& cuda) {
        return product == Product::cuda ? toolkit_supply(cuda, machine, mirror)
                                        : cudnn_supply(version, cuda, machine, mirror);
    });
}

std::vector<Download> downloads_of(const Supply& supply, const Mirror& mirror, const std::string& folder) {
    if (!supply.manifest) return {{supply.file_address, join_path(folder, supply.file_place)}};
    std::vector<Download> downloads;
    for (const auto& archive : supply.selection.archives) {
        const std::string place = Mirror::place_of(supply.product, archive.relative_path);
        downloads.push_back({mirror.locate(place), join_path(folder, place), archive.sha256, archive.size});
    }
    return downloads;
}

Result<Installed> install_supply(const Supply& supply, const Mirror& mirror, const std::string& toolkit_root,
                                 const Store& store, const Observer& observer) {
    if (supply.manifest && supply.product == Product::cuda)
        return install_toolkit(store, mirror, supply.selection, observer);
    if (supply.manifest) return install_cudnn(store, mirror, supply.selection, toolkit_root, observer);
    if (mirror.is_local()) return install_supplied_file(supply, supply.file_address, toolkit_root, store, observer);
    const std::string path = join_path(store.path(downloads_folder), file_name(supply.file_place));
    auto installed = download_all({{supply.file_address, path}}, observer).and_then([&] {
        return install_supplied_file(supply, path, toolkit_root, store, observer);
    });
    // Nobody states its checksum, so a file that failed cannot be told from a good one.
    remove_tree(path);
    return installed;
}

}  // namespace cudafit::apply

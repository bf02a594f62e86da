#include "apply/bundle/bundle.hpp"

#include <numeric>

#include "apply/download/digest.hpp"
#include "apply/packages/python_tools.hpp"
#include "apply/store/disk.hpp"
#include "apply/toolkits/manifest.hpp"
#include "core/base/lists.hpp"
#include "core/base/paths.hpp"
#include "core/base/strings.hpp"
#include "core/compat/needs.hpp"
#include "core/python/wheel_name.hpp"
#include "system/files.hpp"
#include "system/parallel.hpp"

namespace cudafit::apply {
namespace {

// Nothing for a file that is as it should be.
Message flaw_of(const BundledFile& file, const std::string& folder) {
    const std::string path = join_path(folder, file.path);
    const auto size = size_of(path);
    if (!size) return {"bundle.file-missing", {{"path", file.path}}};
    if (size != file.size) return {"bundle.file-cut", {{"path", file.path}, {"found", *size}, {"expected", file.size}}};
    const auto digest = sha256_of_file(path);
    if (!digest) return digest.error();
    return *digest == lower(file.sha256) ? Message{} : Message{"bundle.file-changed", {{"path", file.path}}};
}

// pip might take such a file in the place of the one that was checked.
void add_rival_wheels(const Bundle& bundle, const std::string& folder, std::vector<Message>& flaws) {
    for (const auto& path : entries_of(join_path(folder, bundle_wheels_name))) {
        const std::string place = std::string(bundle_wheels_name) + "/" + file_name(path);
        const auto is_same_package = [&](const BundledFile& file) {
            return python::package_in_wheel(file.path) == python::package_in_wheel(path);
        };
        const bool listed = std::ranges::count(bundle.files, place, &BundledFile::path) > 0;
        if (!listed && path.ends_with(".whl") && std::ranges::any_of(bundle.files, is_same_package)) {
            flaws.push_back({"bundle.file-rival", {{"path", place}}});
        }
    }
}

Result<NvidiaDownload> bundled_download(const Bundle& bundle, const Mirror& mirror, Product product,
                                        const Version& version, const Version& cuda) {
    std::vector<std::string> places;
    for (const auto& file : bundle.files) {
        if (before(file.path, "/") == bundle_mirror_name) places.emplace_back(after(file.path, "/"));
    }
    if (!is_among(Mirror::place_of(product, version), places)) {
        const auto* file = find_first(places, [&](const std::string& place) {
            return place.starts_with(product == Product::cuda ? "cuda/" : "redist/cudnn/");
        });
        if (file == nullptr) return fail("bundle.bad-manifest", {{"path", bundle_manifest_name}});
        return one_file(product, version, mirror, *file);
    }
    return find_manifest(mirror, product, {version}).and_then([&](const Manifest& manifest) -> Result<NvidiaDownload> {
        auto selection = NvidiaDownload::of(manifest);
        selection.archives = filtered(
            manifest.archives_for(platform_of(bundle.target), cuda),
            [&](const Archive& archive) { return is_among(Mirror::place_of(product, archive.relative_path), places); });
        if (selection.archives.empty()) return fail("bundle.bad-manifest", {{"path", bundle_manifest_name}});
        std::ranges::stable_sort(selection.archives, std::greater{}, &Archive::size);
        return selection;
    });
}

}  // namespace

Message Prerequisite::label() const {
    if (kind == "vc-runtime") return Message{"bundle.vc-runtime"};
    return {kind == "driver" ? "bundle.driver" : "bundle.python", {{"version", version}}};
}

std::uint64_t Bundle::size() const {
    return std::accumulate(files.begin(), files.end(), std::uint64_t{0},
                           [](auto sum, const BundledFile& file) { return sum + file.size; });
}

std::vector<Action> Bundle::actions() const {
    const PlannedTool toolkit = plan.toolkit.value_or(PlannedTool{});
    const Destination environment{plan.environment, plan.interpreter};
    std::vector<Action> all;
    if (toolkit.install) all.emplace_back(InstallToolkit{toolkit.version});
    if (plan.toolkit && plan.cudnn && plan.cudnn->install)
        all.emplace_back(InstallCudnn{plan.cudnn->version, toolkit.version, toolkit.location});
    if (plan.new_environment) all.emplace_back(CreateEnvironment{environment, plan.python.value_or(Version{})});
    if (!plan.removals.empty()) all.emplace_back(RemovePackages{environment, plan.removals});
    if (!plan.packages.empty()) all.emplace_back(InstallPackages{environment, plan.packages});
    if (plan.toolkit && switching)
        all.emplace_back(SelectToolkit{toolkit.version, toolkit.location, switching == Libraries::on_search_path});
    return all;
}

Result<Bundle> read_bundle(const std::string& folder) {
    const std::string manifest = join_path(folder, bundle_manifest_name);
    if (is_present(manifest)) return read_bundle_manifest(manifest);
    if (is_file(join_path(folder, unfinished_bundle_name))) return fail("bundle.unfinished", {{"folder", folder}});
    return fail("bundle.not-a-bundle", {{"folder", folder}, {"manifest", bundle_manifest_name}});
}

Result<std::vector<NvidiaDownload>> downloads_in(const Bundle& bundle, const std::string& folder) {
    const Mirror mirror(join_path(folder, bundle_mirror_name));
    std::vector<NvidiaDownload> downloads;
    for (const Product product : {Product::cuda, Product::cudnn}) {
        const auto& tool = product == Product::cuda ? bundle.plan.toolkit : bundle.plan.cudnn;
        if (!bundle.plan.toolkit || !tool || !tool->install) continue;
        auto download = bundled_download(bundle, mirror, product, tool->version, bundle.plan.toolkit->version);
        if (!download) return fail(download.error());
        downloads.push_back(std::move(*download));
    }
    return downloads;
}

Result<> check_bundle_suits(const Bundle& bundle, const System& system) {
    if (platform_of(bundle.target) != platform_of(system)) {
        return fail("bundle.other-platform", {{"made-for", platform_of(bundle.target)}, {"here", platform_of(system)}});
    }
    for (const auto& file : bundle.files) {
        const auto glibc = glibc_of_wheel(file.path);
        if (compat::judge_glibc({.glibc = glibc}, system).refused()) {
            return fail("bundle.other-glibc",
                        {{"file", file_name(file.path)}, {"needed", *glibc}, {"found", *system.glibc}});
        }
    }
    return {};
}

Result<> verify_bundle(const Bundle& bundle, const std::string& folder, Observer& observer) {
    observer.say({"bundle.verifying", {{"count", bundle.files.size()}, {"size", size_text(bundle.size())}}});
    std::vector<Message> flaws(bundle.files.size());
    // More readers would only slow a USB drive down.
    constexpr std::size_t readers = 2;
    for_each_index(
        flaws.size(), [&](std::size_t index) { flaws[index] = flaw_of(bundle.files[index], folder); }, readers);
    std::erase(flaws, Message{});
    add_rival_wheels(bundle, folder, flaws);
    if (flaws.empty()) return {};
    return fail("bundle.damaged", {{"folder", folder}, {"flaws", flaws}});
}

}  // namespace cudafit::apply

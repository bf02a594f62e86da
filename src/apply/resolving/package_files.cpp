#include "apply/resolving/package_files.hpp"

#include <algorithm>
#include <array>

#include "apply/store/disk.hpp"
#include "core/base/lists.hpp"
#include "core/base/paths.hpp"
#include "core/base/strings.hpp"
#include "sources/python/python.hpp"
#include "system/files.hpp"

namespace cudafit::apply {
namespace {

using Resolution = Result<std::vector<ResolvedPackage>>;

Words source_names(const std::vector<ResolvedPackage>& packages) {
    return mapped(filtered(packages, &ResolvedPackage::is_source), &ResolvedPackage::name);
}

Words only_wheels_except(const Words& sources) {
    Words options{"--only-binary", ":all:"};
    for (const auto& name : sources) options = options + Words{"--no-binary", name};
    return options;
}

class FileFinder {
public:
    FileFinder(std::string uv, PackageChange wanted, Version python, const System& target, std::string scratch,
               const Workspace& here)
        : uv_(std::move(uv)),
          wanted_(std::move(wanted)),
          python_(std::move(python)),
          target_(target),
          variables_(variables_for_uv(here.machine)),
          scratch_(std::move(scratch)),
          observer_(here.observer) {
        // As one of the packages, it keeps PyPI among the indexes: torch's own have no pip.
        wanted_.packages.push_back({.kind = PlannedPackage::Kind::plain, .name = "pip", .requirement = "pip"});
        for (const auto& package : fetched_packages(wanted_))
            (is_among(package.name, wanted_.alone) ? exact_ : requirements_).push_back(package.requirement);
        // Any Python serves uv here, but it would rather download one of the target's version.
        if (variables_.contains("UV_PYTHON") || sources::active_environment(here.machine))
            variables_.try_emplace("UV_PYTHON_DOWNLOADS", "never");
    }

    Resolution run(Sources sources) const {
        if (auto wheels = resolve(requirements_, only_wheels_except({})); wheels || sources == Sources::refused)
            return wheels;
        auto packages = with_fewest_sources();
        if (!packages) return packages;
        for (auto& package : *packages) {
            if (package.is_source) build_if_pure(package);
        }
        if (source_names(*packages).empty()) return packages;
        // The target builds the rest with these.
        return compile({"setuptools", "wheel"}, only_wheels_except({})).map([&](const auto& tools) {
            for (const auto& tool : tools) {
                if (std::ranges::count(*packages, tool.name, &ResolvedPackage::name) == 0) packages->push_back(tool);
            }
            return *packages;
        });
    }

private:
    Resolution compile(const Words& requirements, const Words& options) const {
        return compile_with_uv(
                   {uv_, variables_, scratch_, target_, python_, requirements, options + index_options(wanted_)})
            .and_then([](const Compiled& compiled) -> Resolution {
                if (!compiled.failure.empty()) return fail(compiled.failure);
                return compiled.packages;
            });
    }

    // What is listed exactly brings nothing along, and outranks what the others would bring.
    Resolution resolve(const Words& requirements, const Words& options) const {
        auto packages = compile(requirements, options);
        if (!packages || exact_.empty()) return packages;
        return compile(exact_, options + Words{"--no-deps"}).map([&](std::vector<ResolvedPackage> all) {
            for (const auto& package : *packages) {
                if (find_by(all, &ResolvedPackage::name, package.name) == nullptr) all.push_back(package);
            }
            return all;
        });
    }

    // Allowed any source, uv takes the newest release of every package, even where an older one has a wheel.
    Resolution with_fewest_sources() const {
        Resolution best = resolve(requirements_, {});
        for (const auto& name : best ? source_names(*best) : Words{}) {
            Words others = source_names(*best);
            if (std::erase(others, name) == 0 || others.empty()) continue;
            if (auto fewer = resolve(requirements_, only_wheels_except(others))) best = std::move(fewer);
        }
        return best;
    }

    // Leaves the package as it is unless its wheel can be built here and suits every system.
    void build_if_pure(ResolvedPackage& package) const {
        const bool is_remote = contains(package.file.url, "://");
        Download source = package.file;
        source.path = is_remote ? join_path(scratch_, "sources/" + package.file.path) : package.file.url;
        if (is_remote && !download_all({source}, observer_)) return;
        const auto digest = sha256_of_file(source.path);
        // Kept, so that bundling again gives the same file.
        const std::string folder = join_path(scratch_, "built/" + digest.value_or("").substr(0, 12));
        if (digest && !is_folder(folder) && lacks_native_code(source.path)) {
            observer_.say({"bundle.building", {{"name", package.name}}});
            const std::string aside = join_path(scratch_, "building");
            Words command{uv_, "build", "--wheel", "--no-sources", "--out-dir", aside, source.path};
            if (!wanted_.pypi_mirror.empty()) command = command + Words{"--index-url", wanted_.pypi_mirror};
            if (remove_tree(aside) && run_tool(command, variables_, Echo::no) && make_folders(parent_path(folder)))
                move_path(aside, folder);
        }
        if (is_remote) remove_tree(source.path);
        const std::string wheel = wheel_in(folder, package.name);
        if (!wheel.ends_with("py3-none-any.whl")) return;
        package.is_source = false;
        package.file = {wheel, file_name(wheel), "", size_of(wheel)};
    }

    // Compiling would take long, and give a wheel for this machine.
    bool lacks_native_code(const std::string& source) const {
        bool found = false;
        const auto look = [&](const std::string& name) {
            constexpr std::array endings{".c", ".cc", ".cpp", ".cxx", ".cu", ".pyx", ".rs", ".f", ".f90"};
            found = found ||
                    std::ranges::any_of(endings, [&](const char* ending) { return lower(name).ends_with(ending); });
            return false;
        };
        return unpack({.archive = source, .folder = scratch_, .wanted = look}) && !found;
    }

    std::string uv_;
    PackageChange wanted_;
    Version python_;
    const System& target_;
    Variables variables_;
    std::string scratch_;
    Observer& observer_;
    Words requirements_;
    Words exact_;
};

}  // namespace

Resolution resolve_packages(const std::string& uv, const PackageChange& wanted, const Version& python,
                            const System& target, const Workspace& here, Sources sources) {
    const std::string scratch = here.store.path("tools/resolving");
    return make_folders(scratch)
        .and_then([&] { return await_lock(join_path(scratch, "lock"), here.observer, Message{"store.waiting"}); })
        .and_then([&](const FileLock&) { return FileFinder(uv, wanted, python, target, scratch, here).run(sources); });
}

}  // namespace cudafit::apply

#include <fmt/format.h>

#include "core/base/paths.hpp"
#include "core/base/strings.hpp"
#include "core/model/json/json.hpp"
#include "sources/machine/platform.hpp"
#include "sources/windows/probes.hpp"
#include "system/encoding.hpp"
#include "system/files.hpp"
#include "system/process.hpp"
#include "system/registry.hpp"

namespace cudafit::sources {
namespace {

// `major` is the product's own version: 17 for Visual Studio 2022.
struct Installation {
    std::string root;
    int major = 0;
    std::string edition;
};

const std::map<int, int> year_of_major{{14, 2015}, {15, 2017}, {16, 2019}, {17, 2022}, {18, 2026}};

// The installer's own records, which is what vswhere reads.
void add_recorded_installations(std::vector<Installation>& found, const Machine& machine) {
    const std::string records =
        join_path(machine.variable("PROGRAMDATA"), "Microsoft/VisualStudio/Packages/_Instances");
    for (const auto& record : entries_of(records)) {
        const Json state = Json::parse(read_file_or_empty(join_path(record, "state.json")), nullptr, false);
        const auto text = [&](const char* pointer) {
            const Json::json_pointer place(pointer);
            return state.contains(place) && state[place].is_string() ? state[place].get<std::string>() : "";
        };
        const std::string product = text("/product/id");
        found.push_back({text("/installationPath"),
                         Version::parse(text("/installationVersion")).value_or(Version{}).major(),
                         product.substr(product.rfind('.') + 1)});
    }
}

// The folder is named for the year up to 2022, and for the version after that.
void add_usual_installations(std::vector<Installation>& found, const Machine& machine) {
    for (const char* programs : {"PROGRAMFILES", "PROGRAMFILES(X86)"}) {
        for (const auto& release : entries_of(join_path(machine.variable(programs), "Microsoft Visual Studio"))) {
            auto major = static_cast<int>(parse_integer(file_name(release)).value_or(0));
            for (const auto& [version, year] : year_of_major) major = year == major ? version : major;
            for (const auto& root : entries_of(release)) found.push_back({root, major, file_name(root)});
        }
    }
    found.push_back({join_path(machine.variable("PROGRAMFILES(X86)"), "Microsoft Visual Studio 14.0"), 14});
}

std::vector<Installation> possible_installations(const Machine& machine) {
    std::vector<Installation> found;
    add_recorded_installations(found, machine);
    add_usual_installations(found, machine);
    const std::string side_by_side = R"(HKLM\SOFTWARE\WOW6432Node\Microsoft\VisualStudio\SxS\)";
    found.push_back({registry::read_text(side_by_side + "VS7", "15.0"), 15});
    found.push_back({parent_path(registry::read_text(side_by_side + "VC7", "14.0")), 14});
    const auto prompt = Version::parse(machine.variable("VISUALSTUDIOVERSION"));
    if (prompt) found.push_back({machine.variable("VSINSTALLDIR"), prompt->major()});
    return found;
}

std::vector<Toolset> read_toolsets(const std::string& root) {
    const std::string chosen =
        to_utf8(read_file_or_empty(join_path(root, "VC/Auxiliary/Build/Microsoft.VCToolsVersion.default.txt")));
    std::vector<Toolset> toolsets;
    for (const auto& folder : entries_of(join_path(root, "VC/Tools/MSVC"))) {
        const auto version = Version::parse(file_name(folder));
        const std::string compiler = join_path(folder, "bin/Hostx64/x64/cl.exe");
        if (!version || !is_file(compiler)) continue;
        const std::string library = read_file_or_empty(join_path(folder, "include/yvals_core.h"));
        toolsets.push_back({.version = *version,
                            .compiler = compiler,
                            .is_default = version == Version::parse(trim(chosen)),
                            .min_cuda = Version::parse(after(library, "expected CUDA "))});
    }
    std::ranges::sort(toolsets, std::greater{}, &Toolset::version);
    if (!toolsets.empty() && std::ranges::none_of(toolsets, &Toolset::is_default)) toolsets.front().is_default = true;
    return toolsets;
}

std::vector<Version> read_integrated_cuda(const std::string& customizations) {
    std::vector<Version> versions;
    for (const auto& file : entries_of(customizations, "CUDA ")) {
        const auto version = Version::parse(after(file_name(file), "CUDA "));
        if (!version) continue;
        const std::string stem = join_path(customizations, "CUDA " + version->text());
        if (is_file(stem + ".props") && is_file(stem + ".targets")) add_once(versions, *version);
    }
    return versions;
}

VisualStudio read_visual_studio(const Installation& installation, const Machine& machine) {
    const auto year = year_of_major.find(installation.major);
    VisualStudio studio{.year = year == year_of_major.end() ? 0 : year->second, .root = normal_path(installation.root)};
    const std::string edition = replace_all(installation.edition, "BuildTools", "Build Tools");
    studio.name =
        trim(fmt::format("Visual Studio {} {}", studio.year == 0 ? installation.major : studio.year, edition));
    std::string targets = join_path(studio.root, fmt::format("MSBuild/Microsoft/VC/v{}0", installation.major));
    if (studio.year == 2017) targets = join_path(studio.root, "Common7/IDE/VC/VCTargets");
    if (studio.year == 2015) {
        targets = join_path(machine.variable("PROGRAMFILES(X86)"), "MSBuild/Microsoft.Cpp/v4.0/V140");
        studio.vcvarsall = join_path(studio.root, "VC/vcvarsall.bat");
        const std::string compiler = join_path(studio.root, "VC/bin/amd64/cl.exe");
        if (is_file(compiler)) studio.toolsets = {{.version = {14, 0}, .compiler = compiler, .is_default = true}};
    } else {
        studio.vcvarsall = join_path(studio.root, "VC/Auxiliary/Build/vcvarsall.bat");
        studio.toolsets = read_toolsets(studio.root);
    }
    studio.customizations = join_path(targets, "BuildCustomizations");
    studio.integrated_cuda = read_integrated_cuda(studio.customizations);
    return studio;
}

}  // namespace

std::vector<VisualStudio> find_visual_studios(const Machine& machine) {
    auto installations = possible_installations(machine);
    std::ranges::stable_sort(installations, std::greater{}, &Installation::major);
    std::vector<VisualStudio> studios;
    for (const Installation& installation : installations) {
        const auto same = [&](const VisualStudio& studio) { return same_path(studio.root, installation.root); };
        if (installation.major < 14 || !is_absolute_path(installation.root) || std::ranges::any_of(studios, same))
            continue;
        VisualStudio studio = read_visual_studio(installation, machine);
        // Uninstalling leaves empty folders, and other products make a folder for 2015.
        const bool has_ide = is_file(join_path(studio.root, "Common7/IDE/devenv.exe"));
        if (has_ide || !studio.toolsets.empty()) studios.push_back(std::move(studio));
    }
    return studios;
}

// The default is the cl.exe on Path, as in a developer prompt. Without one, CMake and setuptools take the default
// toolset of the newest Visual Studio.
std::vector<Compiler> probe_compilers(const Machine& machine) {
    const std::string on_path = find_program("cl", machine.variables).value_or("");
    std::vector<Compiler> compilers;
    bool chosen = false;
    for (const VisualStudio& studio : find_visual_studios(machine)) {
        for (const Toolset& toolset : studio.toolsets) {
            std::string bin = parent_path(parent_path(toolset.compiler));
            if (studio.year != 2015) bin = parent_path(bin);
            const bool is_default = !chosen && (on_path.empty() ? toolset.is_default : is_inside(on_path, bin));
            chosen = chosen || is_default;
            compilers.push_back(
                {Compiler::Family::msvc, toolset.compiler_version(), toolset.compiler, is_default, studio.name});
        }
    }
    if (!chosen && !on_path.empty()) {
        const auto toolset = Version::parse(after(lower(on_path), "\\msvc\\"));
        compilers.push_back({.family = Compiler::Family::msvc, .path = on_path, .is_default = true, .source = "PATH"});
        if (toolset) compilers.back().version = Version{19, toolset->minor()};
    }
    return compilers;
}

}  // namespace cudafit::sources

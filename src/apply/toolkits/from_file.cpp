#include "apply/download/download.hpp"
#include "apply/store/disk.hpp"
#include "apply/toolkits/installing.hpp"
#include "core/base/lists.hpp"
#include "core/base/paths.hpp"
#include "core/base/strings.hpp"
#include "sources/toolkits/layout.hpp"
#include "system/environment.hpp"
#include "system/files.hpp"

// Where installers keep the toolkit's folders:
//   runfile to 10.0    run_files/cuda-linux*.run, itself a runfile of the toolkit
//   runfile 10.1, 10.2 builds/cuda-toolkit/ and builds/cublas/
//   runfile from 11.0  builds/cuda_nvcc/, builds/libcublas/ ...
//   Windows to 11.0    nvcc/ (once compiler/), cublas/, cublas_dev/ ...
//   Windows from 11.1  cuda_nvcc/nvcc/, libcublas/cublas/, libcublas/cublas_dev/ ...
namespace cudafit::apply {
namespace {

Result<> unpack_vendor_file(const VendorFile& file, const std::string& folder, const EntryFilter& wanted,
                            Observer& observer) {
    if (!file.payload_md5.empty()) {
        Digest digest(Digest::Kind::md5);
        if (auto read = digest.add_file(file.path, file.payload_offset); !read) return read;
        if (digest.finish() != file.payload_md5) return fail("install.file-damaged", {{"file", file.path}});
    }
    std::uint64_t done = 0;
    const auto tell = [&](std::uint64_t bytes) {
        observer.progress(Observer::Stage::unpacking, done += bytes, file.size);
    };
    return unpack({file.path, folder, file.payload_offset, wanted, tell});
}

// The old installers have the whole toolkit in one folder, with the profilers' desktop programs and the manuals.
bool is_bulk_of_old_toolkit(std::string_view name) {
    const std::string first = lower(before(name, "/"));
    return contains(first, "nsight") || is_among(first, std::vector<std::string>{"libnvvp", "jre", "doc", "samples"});
}

std::string installer_component(std::string_view folder_name) {
    const std::string name = short_component_name(folder_name);
    return name.ends_with("_dev") && name != "nvml_dev" ? name.substr(0, name.size() - 4) : name;
}

bool is_wanted_from_installer(std::string_view name, const std::vector<std::string>& components) {
    if (name.starts_with("run_files/")) return name.starts_with("run_files/cuda-linux");
    if (name.starts_with("builds/")) name = after(name, "/");
    if (name == "EULA.txt" || file_name(name) == "version.json" || file_name(name) == "version.txt") return true;
    if (name.starts_with("cuda-toolkit/")) return !is_bulk_of_old_toolkit(after(name, "/"));
    return contains(name, "/") && !name.ends_with(".nvi") &&
           is_wanted_component(installer_component(before(name, "/")), components);
}

bool holds_compiler(const std::string& folder) {
    return is_file(join_path(folder, "bin/nvcc")) || is_file(join_path(folder, "bin/nvcc.exe"));
}

std::vector<std::string> real_folders_in(const std::string& folder) {
    return filtered(entries_of(folder), is_real_folder);
}

// The compiler's comes first, since its links decide where the others' files land. Empty if there is no compiler.
std::vector<ToolkitPart> installer_parts(const std::string& base, const std::vector<std::string>& components) {
    if (holds_compiler(base)) return {{"toolkit", base}};
    const auto groups = real_folders_in(base);
    const bool nested = std::ranges::none_of(groups, holds_compiler);
    std::vector<ToolkitPart> parts;
    for (const auto& group : groups) {
        const std::string name = installer_component(file_name(group));
        if (!holds_compiler(group) && !is_wanted_component(name, components)) continue;
        for (const auto& root : nested ? real_folders_in(group) : std::vector{group}) parts.push_back({name, root});
    }
    const auto others =
        std::stable_partition(parts.begin(), parts.end(), [](const auto& part) { return holds_compiler(part.root); });
    return others == parts.begin() ? std::vector<ToolkitPart>{} : parts;
}

// Returns the folder that holds the installer's parts.
Result<std::string> unpack_installer(const StoreChange& change, const VendorFile& file,
                                     const std::vector<std::string>& components, Observer& observer) {
    const std::string outer = change.scratch("0");
    const auto wanted = [&](const std::string& name) { return is_wanted_from_installer(name, components); };
    if (auto unpacked = unpack_vendor_file(file, outer, wanted, observer); !unpacked) return fail(unpacked.error());
    const auto inner_files = entries_of(join_path(outer, "run_files"));
    if (inner_files.empty()) return is_folder(join_path(outer, "builds")) ? join_path(outer, "builds") : outer;

    const std::string inner = change.scratch("1");
    const auto is_toolkit = [](const std::string& name) {
        return !is_bulk_of_old_toolkit(name) && !name.ends_with(".pl");
    };
    return identify_vendor_file(inner_files[0])
        .and_then([&](const VendorFile& runfile) { return unpack_vendor_file(runfile, inner, is_toolkit, observer); })
        .map([&] { return std::string(inner); });
}

// Some version.json files have a date for their third part.
std::optional<Version> version_stated_in(const std::string& folder) {
    const std::string json = read_file_or_empty(join_path(folder, "version.json"));
    auto version = Version::parse(after(after(after(json, "\"cuda\""), "\"version\""), "\""));
    if (!version) version = Version::parse(after(read_file_or_empty(join_path(folder, "version.txt")), "Version "));
    constexpr int largest_update = 999;
    return version && version->patch() > largest_update ? version->first(2) : version;
}

// The content decides, and the file's name adds the update where the two agree.
std::optional<Version> installer_version(const VendorFile& file, const std::string& base,
                                         const std::vector<ToolkitPart>& parts) {
    std::optional<Version> version;
    for (const auto& folder : {base, join_path(base, "CUDAToolkit"), parts[0].root}) {
        if (!version) version = version_stated_in(folder);
    }
    for (const auto& part : parts) {
        const auto number = version ? std::nullopt
                                    : sources::defined_number(
                                          read_file_or_empty(join_path(part.root, "include/cuda.h")), "CUDA_VERSION");
        if (number) version = Version{*number / 1000, *number % 1000 / 10};
    }
    const bool name_agrees =
        version && file.version && file.version->size() >= 3 && file.version->first(2) == version->first(2);
    return name_agrees || !version ? file.version : version;
}

Result<StoreChange> begin_file_install(const VendorFile& file, const Workspace& here) {
    return StoreChange::begin(here).and_then([&](const StoreChange& change) {
        return check_free_space(here.store.folder(), file.size, "install.no-space").map([&] { return change; });
    });
}

Result<> check_made_for_this_system(const VendorFile& file, bool for_windows) {
    if (for_windows == on_windows) return {};
    return fail("install.file-for-other-system", {{"file", file.path}, {"system", for_windows ? "Windows" : "Linux"}});
}

}  // namespace

Result<Installed> install_toolkit_file(const VendorFile& file, const std::vector<std::string>& components,
                                       const std::function<Result<>(const Version&)>& accept, const Workspace& here) {
    const bool for_windows = file.form == VendorFile::Form::windows_installer;
    const auto change =
        check_made_for_this_system(file, for_windows).and_then([&] { return begin_file_install(file, here); });
    if (!change) return fail(change.error());
    const auto base = unpack_installer(*change, file, components, here.observer);
    if (!base) return fail(base.error());
    const auto parts = installer_parts(*base, components);
    const auto version = parts.empty() ? std::nullopt : installer_version(file, *base, parts);
    if (!version) return fail("install.no-toolkit-inside", {{"file", file.path}});
    if (auto accepted = accept(*version); !accepted) return fail(accepted.error());

    move_path(join_path(*base, "EULA.txt"), join_path(parts[0].root, "EULA.txt"));
    return assemble_toolkit(*change, parts, *version);
}

Result<Installed> install_cudnn_file(const VendorFile& file, const ToolkitChoice& choose_toolkit,
                                     const Workspace& here) {
    const auto change = begin_file_install(file, here);
    if (!change) return fail(change.error());
    const std::string unpacked = change->scratch("0");
    const auto everything = [](const std::string&) { return true; };
    if (auto done = unpack_vendor_file(file, unpacked, everything, here.observer); !done) return fail(done.error());
    const auto files = find_cudnn_files(unpacked);
    const auto version = files && files->version ? files->version : Version::parse(after(file_name(file.path), "-v"));
    if (!files || !version) return fail("install.no-cudnn-inside", {{"file", file.path}});

    auto built_for = cuda_in_cudnn_name(file_name(top_folder(unpacked)));
    if (!built_for) built_for = file.built_for;
    return check_made_for_this_system(file, files->for_windows)
        .and_then([&] { return choose_toolkit(*version, built_for); })
        .and_then([&](const std::string& root) { return attach_cudnn(*change, *files, *version, root); });
}

}  // namespace cudafit::apply

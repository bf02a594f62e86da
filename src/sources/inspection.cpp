#include "sources/inspection.hpp"

#include <array>
#include <future>
#include <set>

#include "core/base/lists.hpp"
#include "core/base/paths.hpp"
#include "core/binary/describe.hpp"
#include "core/binary/loading/loader.hpp"
#include "sources/disk_tree.hpp"
#include "sources/python/environment_files.hpp"
#include "system/files.hpp"
#include "system/parallel.hpp"

namespace cudafit::sources {
namespace {

// Programs have no ending to go by, so everything is opened but what environments hold by the ten thousand.
bool may_be_binary(const std::string& name) {
    constexpr std::array endings{".py", ".pyc", ".pyi", ".h", ".hpp", ".cuh", ".inc", ".txt", ".json", ".cmake"};
    return std::ranges::none_of(endings, [&](std::string_view ending) { return name.ends_with(ending); });
}

struct FolderContents {
    std::vector<std::string> files;
    std::vector<std::string> links;
    std::vector<std::string> wheels;
};

void sort_folder_entry(const FolderEntry& entry, FolderContents& contents, Inspected& inspected) {
    if (entry.kind != FileKind::file) {
        const auto opened = binary::is_named_like_library(entry.name) ? disk_tree().open(entry.path) : nullptr;
        if (!opened) inspected.unreadable.push_back(opened.error());
    } else if (entry.name.ends_with(".whl")) {
        contents.wheels.push_back(entry.path);
    } else if (may_be_binary(entry.name)) {
        (entry.is_link ? contents.links : contents.files).push_back(entry.path);
    }
}

// Links to folders are not followed: they lead in circles or out of what was asked for.
FolderContents walk_folder(Inspected& inspected) {
    FolderContents contents;
    for (std::vector<std::string> pending{inspected.path}; !pending.empty();) {
        const auto entries = list_folder(pending.back());
        pending.pop_back();
        if (!entries) {
            inspected.unreadable.push_back(entries.error());
            continue;
        }
        for (const FolderEntry& entry : *entries) {
            if (entry.kind != FileKind::folder) sort_folder_entry(entry, contents, inspected);
            if (entry.kind == FileKind::folder && !entry.is_link) pending.push_back(entry.path);
        }
    }
    return contents;
}

// An extension's libraries are often loaded beforehand by torch, or from NVIDIA's wheels.
binary::FileIndex site_libraries(const std::string& path) {
    binary::FileIndex index;
    std::string site = path;
    while (!file_name(site).ends_with("-packages") && parent_path(site) != site && !site.empty())
        site = parent_path(site);
    if (!file_name(site).ends_with("-packages")) return index;
    for (const std::string& package : matching_paths(site, {"nvidia/*", "torch"})) {
        for (const std::string& file : matching_paths(package, {"lib/*", "bin/*"}))
            index.emplace(binary::index_key(file_name(file)), file);
    }
    return index;
}

class Inspector {
public:
    explicit Inspector(const Machine& machine) : context_(loader_context_of(machine)) {}

    void read_wheel(Inspected& inspected, binary::Source& archive) {
        inspected.kind = Inspected::Kind::wheel;
        const auto members = binary::read_zip_members(archive);
        inspected.broken_archive = !members;
        if (!members) return;
        const auto paths = filtered(cache_.mount(inspected.path, *members), may_be_binary);
        read_files(inspected, paths, paths);
    }

    // Returns the folder's wheels.
    std::vector<std::string> read_folder(Inspected& inspected) {
        inspected.kind = Inspected::Kind::folder;
        FolderContents contents = walk_folder(inspected);
        std::vector<std::string> names = contents.files;
        std::set<std::string> seen(contents.files.begin(), contents.files.end());
        for (const std::string& link : contents.links) {
            names.push_back(link);
            if (seen.insert(real_path(link)).second) contents.files.push_back(link);
        }
        std::ranges::sort(contents.files);
        read_files(inspected, contents.files, names);
        return std::move(contents.wheels);
    }

    void read_files(Inspected& inspected, const std::vector<std::string>& paths,
                    const std::vector<std::string>& names) {
        for (const std::string& path : names) nearby_.emplace(binary::index_key(file_name(path)), path);
        nearby_.merge(site_libraries(inspected.path));
        // Unpacking is bound by the processor, and takes memory for each member at hand.
        const bool packed = inspected.kind == Inspected::Kind::wheel;
        auto linking = std::async(packed ? std::launch::deferred : std::launch::async, [&] {
            return mapped_in_parallel(paths, [&](const std::string& path) { return with_libraries(path); });
        });
        const auto read = [&](const std::string& path) { return read_file(path); };
        std::vector<Binary> binaries = mapped_in_parallel(paths, read, packed ? 4 : reading_threads);
        std::vector<Binary> linked = linking.get();
        for (std::size_t index = 0; index < binaries.size(); ++index) {
            Binary& binary = binaries[index];
            binary.libraries = std::move(linked[index].libraries);
            binary.foreign = linked[index].foreign;
            binary.ignores_path = linked[index].ignores_path;
            if (binary.format != Binary::Format::unknown || binary.damage) {
                inspected.binaries.push_back(std::move(binary));
            } else if (const auto source = cache_.module(binary.path) == nullptr ? cache_.open(binary.path) : nullptr;
                       !source) {
                inspected.unreadable.push_back(source.error());
            }
        }
    }

    void read_linked(Inspected& inspected) {
        for (const Library& library : inspected.binaries.front().libraries) {
            if (library.path.empty() || binary::is_nvidia_file(library.path) ||
                cache_.module(library.path)->fatbin.size == 0)
                continue;
            inspected.linked.push_back(binary::describe(cache_, library.path));
        }
    }

private:
    Binary read_file(const std::string& path) {
        Binary binary = binary::describe(cache_, path);
        // Some libraries are text for the linker, but none is empty.
        const Damage damage = binary::is_named_like_library(path) ? binary::damage_as_library(cache_, path) : Damage{};
        if (damage.kind == Damage::Kind::cut) binary.damage = damage;
        return binary;
    }

    // Needs no GPU code, so it can run while that is read.
    Binary with_libraries(const std::string& path) {
        Binary binary = binary::describe_headers(cache_, path);
        if (binary.format == Binary::Format::unknown) return binary;
        binary.foreign =
            (binary.format == Binary::Format::pe) != context_.windows || binary.architecture != context_.architecture;
        binary::Loader loader(cache_, context_);
        loader.habits.nearby = &nearby_;
        binary.ignores_path = binary.format == Binary::Format::pe && binary.use == Binary::Use::extension;
        loader.habits.dlls.uses_path = !binary.ignores_path;
        const bool program = binary.use == Binary::Use::program;
        binary.libraries = program ? loader.start(path) : loader.load(path, Library::Need::at_start);
        return binary;
    }

    binary::LoaderContext context_;
    binary::BinaryCache cache_{disk_tree()};
    binary::FileIndex nearby_;
};

}  // namespace

Result<std::vector<Inspected>> inspect_path(const std::string& path, const Machine& machine) {
    std::vector<Inspected> all(1);
    Inspector inspector(machine);
    if (is_folder(path)) {
        if (const auto entries = list_folder(path); !entries) return fail(entries.error());
        all[0].path = real_path(path);
        for (const std::string& wheel : inspector.read_folder(all[0])) {
            auto read = inspect_path(wheel, machine);
            if (read) all.push_back(std::move(read->front()));
            if (!read) all[0].unreadable.push_back(read.error());
        }
        return all;
    }

    const auto source = disk_tree().open(path);
    if (!source) return fail(source.error());
    all[0].path = join_path(real_path(parent_path(absolute_path(path))), file_name(path));
    if (binary::starts_like_zip(**source) || path.ends_with(".whl")) {
        inspector.read_wheel(all[0], **source);
        return all;
    }
    if (Binary archive = binary::describe_static_library(**source, all[0].path);
        archive.format != Binary::Format::unknown) {
        all[0].static_library = true;
        all[0].binaries = {std::move(archive)};
        return all;
    }
    inspector.read_files(all[0], {all[0].path}, {});
    if (all[0].binaries.empty()) return fail("inspect.foreign", {{"path", path}});
    inspector.read_linked(all[0]);
    return all;
}

}  // namespace cudafit::sources

#include "apply/toolkits/installing.hpp"

#include <atomic>
#include <condition_variable>
#include <mutex>

#include "apply/store/disk.hpp"
#include "apply/store/unpack.hpp"
#include "core/base/lists.hpp"
#include "core/base/paths.hpp"
#include "core/base/strings.hpp"
#include "system/environment.hpp"
#include "system/files.hpp"
#include "system/parallel.hpp"

namespace cudafit::apply {
namespace {

constexpr std::string_view downloads_folder = "unfinished-downloads";
// An xz decoder may hold 65 MB, and the whole install must stay under 200.
constexpr std::size_t unpackers_at_once = 2;

// Gets the archives of a download, and unpacks each into a scratch folder of its own as soon as it is checked.
class ArchiveFetcher {
public:
    ArchiveFetcher(const StoreChange& change, const NvidiaDownload& download, Observer& observer)
        : change_(change),
          is_local_(download.mirror.is_local()),
          bytes_(download.size()),
          observer_(observer),
          downloads_(files_of(download, "")) {
        for (Download& file : downloads_) {
            const std::string name = file.sha256.substr(0, 8) + "-" + file_name(file.path);
            file.path = is_local_ ? file.url : join_path(change.store().path(downloads_folder), name);
        }
    }

    Result<> run() {
        return check_free_space(change_.store().folder(), bytes_ + bytes_to_come(downloads_), "install.no-space")
            .and_then([&] {
                return is_local_ ? take_local() : download_all(downloads_, observer_, [&](std::size_t index) {
                    return unpack_in_turn(index);
                });
            });
    }

    std::string unpacked(std::size_t index) const { return change_.scratch(std::to_string(index)); }

    // Downloads outlive a failure, so that the next run need not fetch them again.
    void delete_downloads() const {
        if (is_local_) return;
        for (const auto& download : downloads_) remove_tree(download.path);
    }

private:
    Result<> take_local() {
        std::vector<Result<>> outcomes(downloads_.size());
        const auto take = [&](std::size_t index) {
            const Download& file = downloads_[index];
            outcomes[index] =
                verify_file(file.path, file.sha256, file.size).and_then([&] { return unpack_in_turn(index); });
        };
        for_each_index(downloads_.size(), take, unpackers_at_once);
        return each(outcomes, std::identity{});
    }

    Result<> unpack_in_turn(std::size_t index) {
        std::unique_lock lock(mutex_);
        turn_.wait(lock, [&] { return unpacking_ < unpackers_at_once; });
        ++unpacking_;
        lock.unlock();
        const auto tell_progress = [&](std::uint64_t bytes) {
            observer_.progress(Observer::Stage::unpacking, unpacked_bytes_ += bytes, bytes_);
        };
        auto done =
            unpack({.archive = downloads_[index].path, .folder = unpacked(index), .on_progress = tell_progress});
        lock.lock();
        --unpacking_;
        turn_.notify_one();
        return done;
    }

    const StoreChange& change_;
    bool is_local_;
    std::uint64_t bytes_;
    Observer& observer_;
    std::vector<Download> downloads_;
    std::atomic<std::uint64_t> unpacked_bytes_ = 0;
    std::mutex mutex_;
    std::condition_variable turn_;
    std::size_t unpacking_ = 0;
};

Result<> take_cudnn_out(const std::string& tree, Installed& record) {
    const InstalledCudnn cudnn = std::exchange(record.cudnn, std::nullopt).value_or(InstalledCudnn{});
    return each(cudnn.files, [&](const std::string& name) { return remove_tree(join_path(tree, name)); });
}

Result<Installed> install_toolkit(const StoreChange& change, const NvidiaDownload& download, Observer& observer) {
    const std::string folder = change.store().toolkit_folder(download.version);
    const NvidiaDownload needed = still_needed(change.store(), download);
    const auto present = change.store().installed_at(folder);
    if (present && needed.archives.empty()) return *present;
    if (!present && is_present(folder)) return fail("store.folder-in-the-way", {{"folder", folder}});

    ArchiveFetcher fetcher(change, needed, observer);
    std::vector<ToolkitPart> parts;
    auto installed = fetcher.run().and_then([&] {
        for (const auto& archive : needed.archives)
            parts.push_back({short_component_name(archive.component), top_folder(fetcher.unpacked(parts.size()))});
        return assemble_toolkit(change, parts, download.version);
    });
    if (installed) fetcher.delete_downloads();
    return installed;
}

Result<Installed> install_cudnn(const StoreChange& change, const NvidiaDownload& download,
                                const std::string& toolkit_root, Observer& observer) {
    const auto present = change.store().installed_at(change.store().cudnn_folder(toolkit_root));
    if (present && present->cudnn && present->cudnn->version == download.version) return *present;

    ArchiveFetcher fetcher(change, download, observer);
    auto installed = fetcher.run().and_then([&]() -> Result<Installed> {
        const auto files = find_cudnn_files(fetcher.unpacked(0));
        if (!files) return fail("install.no-cudnn-inside", {{"file", download.archives.at(0).relative_path}});
        return attach_cudnn(change, *files, download.version, toolkit_root);
    });
    if (installed) fetcher.delete_downloads();
    return installed;
}

Result<Installed> install_file(Product product, const std::string& path, const std::string& toolkit_root,
                               const Workspace& here) {
    const auto file = identify_vendor_file(path);
    if (!file) return fail(file.error());
    const auto accept = [](const Version&) { return Result<>{}; };
    const auto choose = [&](const auto&...) { return Result<std::string>(toolkit_root); };
    return product == Product::cuda ? install_toolkit_file(*file, {}, accept, here)
                                    : install_cudnn_file(*file, choose, here);
}

}  // namespace

NvidiaDownload still_needed(const Store& store, NvidiaDownload toolkit) {
    const Installed present = store.installed_at(store.toolkit_folder(toolkit.version)).value_or(Installed{});
    std::erase_if(toolkit.archives, [&](const Archive& archive) {
        return is_among(short_component_name(archive.component), present.components);
    });
    return toolkit;
}

std::vector<Download> files_of(const NvidiaDownload& download, const std::string& folder) {
    if (!download.has_archives()) return {{download.file_address, join_path(folder, download.file_place)}};
    return mapped(download.archives, [&](const Archive& archive) {
        const std::string place = Mirror::place_of(download.product, archive.relative_path);
        return Download{download.mirror.locate(place), join_path(folder, place), archive.sha256, archive.size};
    });
}

Result<Installed> install_download(const NvidiaDownload& download, const std::string& toolkit_root,
                                   const Workspace& here) {
    if (download.has_archives()) {
        return StoreChange::begin(here).and_then([&](const StoreChange& change) {
            return download.product == Product::cuda ? install_toolkit(change, download, here.observer)
                                                     : install_cudnn(change, download, toolkit_root, here.observer);
        });
    }
    if (download.mirror.is_local()) return install_file(download.product, download.file_address, toolkit_root, here);
    const std::string path = join_path(here.store.path(downloads_folder), file_name(download.file_place));
    auto installed = download_all({{download.file_address, path}}, here.observer).and_then([&] {
        return install_file(download.product, path, toolkit_root, here);
    });
    // Nobody states its checksum, so a file that failed cannot be told from a good one.
    remove_tree(path);
    return installed;
}

Result<Installed> attach_cudnn(const StoreChange& change, const CudnnFiles& files, const Version& version,
                               const std::string& toolkit_root) {
    if (!is_folder(toolkit_root)) return fail("base.missing", {{"path", toolkit_root}});
    return change.edit(
        change.store().cudnn_folder(toolkit_root), [&](const std::string& tree, Installed& record) -> Result<> {
            if (auto taken = take_cudnn_out(tree, record); !taken) return taken;
            if (!record.toolkit) record.attached_to = real_path(toolkit_root);
            record.cudnn = InstalledCudnn{.version = version};
            for (const auto& move : files.moves) {
                const bool is_new = !is_present(join_path(tree, move.name));
                if (!is_new && !is_among(move.name, record.cudnn->files)) {
                    return fail("install.cudnn-copied-by-hand", {{"path", join_path(record.folder, move.name)}});
                }
                if (auto moved = merge_into(move.path, tree, move.name); !moved) return moved;
                add_once(record.cudnn->files, move.name);
            }
            const std::string lib64 = join_path(tree, "lib64");
            return on_windows || is_present(lib64) ? Result<>{} : make_link(lib64, "lib");
        });
}

Result<std::optional<std::string>> remove_cudnn(const StoreChange& change, const Installed& holder) {
    if (!holder.toolkit) return change.remove(holder);
    return change.edit(holder.folder, take_cudnn_out).map([](const auto&) { return std::optional<std::string>{}; });
}

Result<> remove_downloads(const StoreChange& change) { return remove_tree(change.store().path(downloads_folder)); }

}  // namespace cudafit::apply

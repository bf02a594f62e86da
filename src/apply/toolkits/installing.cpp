#include "apply/toolkits/installing.hpp"

#include <atomic>
#include <condition_variable>
#include <mutex>

#include "apply/download/download.hpp"
#include "apply/store/disk.hpp"
#include "apply/store/tree.hpp"
#include "apply/store/unpack.hpp"
#include "core/base/paths.hpp"
#include "core/base/strings.hpp"
#include "system/environment.hpp"
#include "system/files.hpp"
#include "system/parallel.hpp"

namespace cudafit::apply {
namespace {

// An xz decoder may hold 65 MB, and the whole install must stay under 200.
constexpr std::size_t unpackers_at_once = 2;

// Gets the archives of a selection, and unpacks each into a scratch folder of its own as soon as it is checked.
class ArchiveFetcher {
public:
    ArchiveFetcher(const StoreChange& change, const Mirror& mirror, const Selection& selection, Observer& observer)
        : change_(change), mirror_(mirror), selection_(selection), observer_(observer) {
        for (const auto& archive : selection.archives) {
            const std::string location = mirror.locate(Mirror::place_of(selection.product, archive.relative_path));
            const std::string name = archive.sha256.substr(0, 8) + "-" + file_name(archive.relative_path);
            const std::string path =
                mirror.is_local() ? location : join_path(change.store().path(downloads_folder), name);
            downloads_.push_back({location, path, archive.sha256, archive.size});
        }
    }

    Result<> run() {
        return check_free_space(change_.store().folder(), selection_.size() + bytes_to_come(downloads_),
                                "install.no-space")
            .and_then([&] {
                return mirror_.is_local() ? take_local() : download_all(downloads_, observer_, [&](std::size_t index) {
                    return unpack_in_turn(index);
                });
            });
    }

    std::string unpacked(std::size_t index) const { return change_.scratch(std::to_string(index)); }

    // Downloads outlive a failure, so that the next run need not fetch them again.
    void delete_downloads() const {
        if (mirror_.is_local()) return;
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
        const auto failed = std::ranges::find_if(outcomes, [](const auto& outcome) { return !outcome; });
        return failed == outcomes.end() ? Result<>{} : *failed;
    }

    Result<> unpack_in_turn(std::size_t index) {
        std::unique_lock lock(mutex_);
        turn_.wait(lock, [&] { return unpacking_ < unpackers_at_once; });
        ++unpacking_;
        lock.unlock();
        const auto tell_progress = [&](std::uint64_t bytes) {
            observer_.progress(Observer::Stage::unpacking, unpacked_bytes_ += bytes, selection_.size());
        };
        auto done =
            unpack({.archive = downloads_[index].path, .folder = unpacked(index), .on_progress = tell_progress});
        lock.lock();
        --unpacking_;
        turn_.notify_one();
        return done;
    }

    const StoreChange& change_;
    const Mirror& mirror_;
    const Selection& selection_;
    Observer& observer_;
    std::vector<Download> downloads_;
    std::atomic<std::uint64_t> unpacked_bytes_ = 0;
    std::mutex mutex_;
    std::condition_variable turn_;
    std::size_t unpacking_ = 0;
};

Result<> take_cudnn_out(const std::string& tree, Installed& record) {
    for (const auto& name : std::exchange(record.cudnn, std::nullopt).value_or(InstalledCudnn{}).files) {
        if (auto removed = remove_tree(join_path(tree, name)); !removed) return removed;
    }
    return {};
}

}  // namespace

Selection still_needed(const Store& store, Selection selection) {
    if (selection.product != Product::cuda) return selection;
    if (const auto present = store.installed_at(store.toolkit_folder(selection.release))) {
        std::erase_if(selection.archives, [&](const Archive& archive) {
            return is_among(short_component_name(archive.component), present->components);
        });
    }
    return selection;
}

Result<Installed> install_toolkit(const Store& store, const Mirror& mirror, const Selection& selection,
                                  Observer& observer) {
    const auto change = StoreChange::begin(store, observer);
    if (!change) return fail(change.error());
    const std::string folder = store.toolkit_folder(selection.release);
    const Selection needed = still_needed(store, selection);
    const auto present = store.installed_at(folder);
    if (present && needed.archives.empty()) return *present;
    if (!present && is_present(folder)) return fail("store.folder-in-the-way", {{"folder", folder}});

    ArchiveFetcher fetcher(*change, mirror, needed, observer);
    const auto assemble = [&](const std::string& tree, Installed& record) -> Result<> {
        record.toolkit = needed.release;
        for (std::size_t index = 0; index < needed.archives.size(); ++index) {
            const std::string name = short_component_name(needed.archives[index].component);
            if (auto added = add_component_files(top_folder(fetcher.unpacked(index)), name, tree); !added) return added;
            add_once(record.components, name);
        }
        std::ranges::sort(record.components);
        return complete_toolkit(tree, needed.release);
    };
    auto installed = fetcher.run().and_then([&] { return change->edit(folder, assemble); });
    if (installed) fetcher.delete_downloads();
    return installed;
}

Result<Installed> install_cudnn(const Store& store, const Mirror& mirror, const Selection& selection,
                                const std::string& toolkit_root, Observer& observer) {
    const auto change = StoreChange::begin(store, observer);
    if (!change) return fail(change.error());
    const auto present = store.installed_at(store.cudnn_folder(toolkit_root));
    if (present && present->cudnn && present->cudnn->version == selection.release) return *present;

    ArchiveFetcher fetcher(*change, mirror, selection, observer);
    auto installed = fetcher.run().and_then([&]() -> Result<Installed> {
        const auto files = find_cudnn_files(fetcher.unpacked(0));
        if (!files) return fail("install.no-cudnn-inside", {{"file", selection.archives.at(0).relative_path}});
        return attach_cudnn(*change, *files, selection.release, toolkit_root);
    });
    if (installed) fetcher.delete_downloads();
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

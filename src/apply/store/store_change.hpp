#pragma once

#include <functional>
#include <memory>
#include <string>

#include "apply/store/store.hpp"

namespace cudafit::apply {

// The right to change the store, held by one process at a time. Work is done in a scratch folder and takes effect by a
// rename, so a folder is as it was or complete, whenever the process dies.
class StoreChange {
public:
    // Waits for other processes, and clears up after one that was killed.
    static Result<StoreChange> begin(const Workspace& here);

    const Store& store() const { return store_; }
    // A path in the work folder, which goes when this does.
    std::string scratch(std::string_view name) const;

    // Makes or alters one of our folders. `edit` gets a tree that shares the present files, and their record.
    using Edit = std::function<Result<>(const std::string& tree, Installed& record)>;
    Result<Installed> edit(const std::string& folder, const Edit& edit) const;

    // Deletes one of our folders. Files that someone else put there move to a folder whose path is returned.
    Result<std::optional<std::string>> remove(const Installed& installed) const;

private:
    explicit StoreChange(Store store) : store_(std::move(store)) {}
    Result<> put_in_place(const std::string& tree, const std::string& folder) const;

    Store store_;
    std::shared_ptr<void> hold_;  // its last copy removes the work folder, and then lets the lock go
};

}  // namespace cudafit::apply

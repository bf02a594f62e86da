#include "apply/store/store.hpp"

#include "apply/download/digest.hpp"
#include "core/base/paths.hpp"
#include "core/base/strings.hpp"
#include "core/model/json/json.hpp"
#include "system/files.hpp"

namespace cudafit::apply {
namespace {

std::optional<Installed> read_record(const std::string& folder) {
    const Json json = Json::parse(read_file_or_empty(join_path(folder, record_name)), nullptr, false);
    if (!json.is_object()) return std::nullopt;
    Installed installed{.folder = folder};
    try {
        read_field(json, "toolkit", installed.toolkit);
        read_field(json, "components", installed.components);
        read_field(json, "attached_to", installed.attached_to);
        if (json.contains("cudnn")) {
            read_field(json["cudnn"], "version", installed.cudnn.emplace().version);
            read_field(json["cudnn"], "files", installed.cudnn->files);
        }
    } catch (const std::exception&) {
        return std::nullopt;
    }
    return installed;
}

}  // namespace

Result<Store> Store::open(const sources::Machine& machine) {
    Store store;
    store.folder_ = absolute_path(sources::store_folder(machine));
    const Json json = Json::parse(read_file_or_empty(store.path("store.json")), nullptr, false);
    if (json.contains("format") && json["format"] > store_format) {
        return fail("store.newer-format", {{"folder", store.folder_}, {"format", json["format"].dump()}});
    }
    return store;
}

std::string Store::path(std::string_view name) const { return join_path(folder_, name); }

std::string Store::toolkit_folder(const Version& version) const { return path("toolkits/" + version.text()); }

std::string Store::cudnn_folder(const std::string& toolkit_root) const {
    if (const auto ours = installed_at(toolkit_root)) return ours->folder;
    const std::string root = real_path(toolkit_root);
    return path("cudnn/for-" + sha256_of(is_windows_path(root) ? lower(root) : root).substr(0, 8));
}

std::optional<Installed> Store::installed_at(const std::string& folder) const {
    const std::string real = real_path(folder);
    for (const char* shelf : {"toolkits", "cudnn"}) {
        if (same_path(parent_path(real), real_path(path(shelf)))) {
            return read_record(join_path(path(shelf), file_name(real)));
        }
    }
    return std::nullopt;
}

std::vector<Installed> Store::everything() const {
    std::vector<Installed> all;
    for (const char* shelf : {"toolkits", "cudnn"}) {
        for (const auto& folder : entries_of(path(shelf))) {
            if (auto installed = is_link(folder) ? std::nullopt : read_record(folder)) all.push_back(*installed);
        }
    }
    return all;
}

Result<> write_record(const Installed& installed, const std::string& tree) {
    Json json{{"format", store_format}};
    write_field(json, "toolkit", installed.toolkit);
    write_field(json, "components", installed.components);
    write_field(json, "attached_to", installed.attached_to);
    if (installed.cudnn) json["cudnn"] = {{"version", installed.cudnn->version}, {"files", installed.cudnn->files}};
    return write_file(join_path(tree, record_name), json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n");
}

}  // namespace cudafit::apply

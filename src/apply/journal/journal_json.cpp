#include <fmt/format.h>

#include <array>

#include "apply/journal/journal.hpp"
#include "core/model/json/json.hpp"
#include "core/python/wheel_name.hpp"
#include "system/files.hpp"

namespace cudafit::apply {
namespace {

constexpr std::array<std::string_view, 4> change_kind_names{"set", "unset", "prepend", "drop"};

// A file's name may be any bytes, and JSON takes only UTF-8: everything outside ASCII becomes %XX.
std::string percent_encoded(std::string_view text) {
    std::string encoded;
    for (const char byte : text) {
        const auto code = static_cast<unsigned char>(byte);
        encoded += code >= 0x80 || byte == '%' ? fmt::format("%{:02X}", code) : std::string(1, byte);
    }
    return encoded;
}

void convert_strings(Json& json, std::string (*convert)(std::string_view)) {
    if (json.is_string()) json = convert(json.get_ref<const std::string&>());
    if (!json.is_structured()) return;
    for (auto& item : json) convert_strings(item, convert);
}

}  // namespace

CUDAFIT_JSON_ENUM(ChangeRecord::State, "underway", "finished", "undoing")
CUDAFIT_JSON_RECORD(KeptEntry, path, stamp, copy)
CUDAFIT_JSON_RECORD(TreeBackup, roots, folder, environment, sealed, kept, added, outcome)
CUDAFIT_JSON_RECORD(ChangeRecord, state, number, backups, pending, default_root, earlier_default)

std::string change_record_text(const ChangeRecord& record) {
    Json json{{"cudafit_change", journal_format}};
    json.update(Json(record));
    json["shell"] = shell_name(record.shell);
    for (const auto& change : record.variables) {
        json["variables"].push_back(
            {change_kind_names.at(static_cast<std::size_t>(change.kind)), change.name, change.value});
    }
    convert_strings(json, percent_encoded);
    return json.dump();
}

Result<ChangeRecord> read_change_record(const std::string& path) {
    const auto text = read_file(path, std::uint64_t{1} << 30);
    if (!text) return fail(text.error());
    try {
        Json json = Json::parse(*text);
        if (json.at("cudafit_change").get<int>() > journal_format) return fail("fix.newer-record", {{"path", path}});
        convert_strings(json, python::percent_decoded);
        auto record = json.get<ChangeRecord>();
        record.shell = parse_shell(json.value("shell", "")).value_or(Shell::bash);
        for (const auto& change : json.value("variables", Json::array())) {
            const auto kind =
                std::ranges::find(change_kind_names, change.at(0).get<std::string>()) - change_kind_names.begin();
            record.variables.push_back(
                {static_cast<VariableChange::Kind>(kind % std::ssize(change_kind_names)), change.at(1), change.at(2)});
        }
        return record;
    } catch (const std::exception&) {
        return fail("fix.damaged-record", {{"path", path}});
    }
}

}  // namespace cudafit::apply

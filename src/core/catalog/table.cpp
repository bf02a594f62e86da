#include "core/catalog/table.hpp"

#include <map>
#include <mutex>

#include "core/base/data_files.hpp"
#include "core/base/strings.hpp"

namespace cudafit::catalog {
namespace {

// Spreadsheets put quotes around a cell that has a comma in it.
std::string_view first_cell_of(std::string_view line) {
    const std::string_view cell = trim(before(line, "\t"));
    const bool quoted = cell.size() >= 2 && cell.front() == '"' && cell.find('"', 1) == cell.size() - 1;
    return quoted ? cell.substr(1, cell.size() - 2) : cell;
}

}  // namespace

std::string_view Row::operator[](std::string_view column) const {
    const auto& columns = table_->columns_;
    const auto index = static_cast<std::size_t>(std::ranges::find(columns, column) - columns.begin());
    return index == columns.size() ? std::string_view{} : table_->cells_[first_cell_ + index];
}

std::optional<int> Row::number(std::string_view column) const {
    const auto parsed = parse_integer((*this)[column]);
    return parsed ? std::optional(static_cast<int>(*parsed)) : std::nullopt;
}

std::vector<std::string> Row::list(std::string_view column, char separator) const {
    auto items = split((*this)[column], separator);
    for (auto& item : items) item = std::string(trim(item));
    return items;
}

Table::Table(std::string_view text) {
    std::size_t number = 0;
    for (auto line : split_lines(text)) {
        ++number;
        if (trim(line).empty() || line.starts_with('#') || line.starts_with("\"#")) continue;
        if (columns_.empty()) {
            header_line_ = number;
            for (; !line.empty(); line = after(line, "\t")) columns_.push_back(first_cell_of(line));
            continue;
        }
        for (std::size_t column = 0; column < columns_.size(); ++column, line = after(line, "\t")) {
            cells_.push_back(first_cell_of(line));
        }
        rows_.emplace_back(*this, cells_.size() - columns_.size(), number, trim(line));
    }
}

const Row* Table::find(std::string_view column, std::string_view value) const {
    return find_first(rows_, [&](const Row& row) { return row[column] == value; });
}

const Table& table(const std::string& name) {
    static std::mutex guard;
    static std::map<std::string, Table> parsed;
    const std::scoped_lock lock(guard);
    return parsed.try_emplace(name, data_file(name + ".tsv")).first->second;
}

}  // namespace cudafit::catalog

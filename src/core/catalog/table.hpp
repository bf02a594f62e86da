#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/lists.hpp"
#include "core/python/version_range.hpp"

namespace cudafit::catalog {

class Table;

// One line of a table. An empty cell means "not known", never "no limit".
class Row {
public:
    Row(const Table& table, std::size_t first_cell, std::size_t line, std::string_view surplus)
        : table_(&table), first_cell_(first_cell), line_(line), surplus_(surplus) {}

    std::size_t line() const { return line_; }
    // What stands after the last column.
    std::string_view surplus() const { return surplus_; }

    std::string_view operator[](std::string_view column) const;
    std::string text(std::string_view column) const { return std::string((*this)[column]); }
    std::optional<Version> version(std::string_view column) const { return Version::parse((*this)[column]); }
    std::optional<int> number(std::string_view column) const;
    bool yes(std::string_view column) const { return (*this)[column] == "yes"; }
    python::VersionRange range(std::string_view column) const {
        return python::VersionRange::parse((*this)[column]).value_or(python::VersionRange{});
    }
    // The enumerator whose word the cell holds, `words` being in their order; the first for any other.
    template <class Enum>
    Enum choice(std::string_view column, std::initializer_list<std::string_view> words) const {
        return static_cast<Enum>(static_cast<std::size_t>(std::ranges::find(words, (*this)[column]) - words.begin()) %
                                 words.size());
    }
    // The cell's items, which `separator` divides.
    std::vector<std::string> list(std::string_view column, char separator = ',') const;

private:
    const Table* table_;
    std::size_t first_cell_;
    std::size_t line_;
    std::string_view surplus_;
};

// Tab-separated text with a header row. Blank lines and lines that start with "#" are skipped. Borrows its text.
class Table {
public:
    explicit Table(std::string_view text);
    Table(const Table&) = delete;
    Table& operator=(const Table&) = delete;

    const std::vector<std::string_view>& columns() const { return columns_; }
    std::size_t header_line() const { return header_line_; }
    auto begin() const { return rows_.begin(); }
    auto end() const { return rows_.end(); }
    std::size_t size() const { return rows_.size(); }
    // The first row whose cell is `value`; null if there is none.
    const Row* find(std::string_view column, std::string_view value) const;

private:
    friend class Row;
    std::size_t header_line_ = 1;
    std::vector<std::string_view> columns_;
    std::vector<std::string_view> cells_;
    std::vector<Row> rows_;
};

// data/NAME.tsv, parsed on first use and kept.
const Table& table(const std::string& name);

// Its rows as `read` makes them, in rising order of `key`.
template <class Key, class Read>
auto sorted_rows(const std::string& name, Key key, Read read) {
    auto records = mapped(table(name), read);
    std::ranges::stable_sort(records, {}, key);
    return records;
}

}  // namespace cudafit::catalog

#include "core/catalog/breaks.hpp"

#include <map>

#include "core/catalog/table.hpp"

namespace cudafit::catalog {
namespace {

// Empty for a clause that has no simple opposite.
std::string opposite_of(const python::VersionRange::Clause& clause) {
    static const std::map<std::string, std::string> opposites{
        {">=", "<"}, {">", "<="}, {"<", ">="}, {"<=", ">"}, {"==", "!="}};
    const auto found = opposites.find(clause.relation);
    return found == opposites.end() ? "" : found->second + clause.version;
}

}  // namespace

std::string Break::safe_other() const { return breaks_from.empty() ? "" : opposite_of(breaks_from.clauses().front()); }

std::vector<std::string> Break::safe_versions() const {
    auto ranges = mapped(versions.clauses(), opposite_of);
    std::stable_partition(ranges.begin(), ranges.end(),
                          [](const std::string& range) { return range.starts_with('>'); });
    return ranges;
}

const std::vector<Break>& known_breaks() {
    static const auto all = mapped(table("python/breaks"), [](const Row& row) {
        return Break{row.text("package"),      row.range("versions"), row.text("other"),
                     row.range("breaks_from"), row.text("symptom"),   row.text("renamed")};
    });
    return all;
}

const std::vector<Change>& known_changes() {
    static const auto all = mapped(table("python/changes"), [](const Row& row) {
        return Change{row.text("package"), row.text("version"), row.text("key"), row.text("variable")};
    });
    return all;
}

}  // namespace cudafit::catalog

// Poetry's tables: https://python-poetry.org/docs/dependency-specification/
#include <re2/re2.h>

#include "core/base/lists.hpp"
#include "core/base/paths.hpp"
#include "core/base/strings.hpp"
#include "core/catalog/builds.hpp"
#include "core/projects/formats/manifest.hpp"

namespace cudafit::projects {
namespace {

using python::VersionRange;

// "^1.2" is ">=1.2,<2", "^0.2.3" is ">=0.2.3,<0.3", and "~1.2.3" is ">=1.2.3,<1.3".
std::string poetry_clause(const std::string& relation, const std::string& text) {
    if (text == "*") return {};
    if (relation.empty() || relation == "=") return "==" + text;
    const auto version = Version::parse(text);
    if (!version || (relation != "^" && relation != "~")) return relation + text;
    std::size_t raised = relation == "~" && version->size() > 1 ? 1 : 0;
    while (relation == "^" && version->part(raised) == 0 && raised + 1 < version->size()) ++raised;
    const std::string kept = raised == 0 ? "" : version->first(raised).text() + ".";
    return ">=" + replace_all(text, ".*", "") + ",<" + kept + std::to_string(std::int64_t{version->part(raised)} + 1);
}

// One range for each side of "||".
std::optional<std::vector<VersionRange>> poetry_ranges(const std::string& text) {
    static const RE2 clause(R"([\s,]*(\^|~=|~|[<>!=]=|[<>=])?\s*([\w.*+!-]+)\s*)");
    std::vector<VersionRange> ranges;
    for (const std::string& side : split(replace_all(text, "||", "|"), '|')) {
        std::vector<std::string> clauses;
        re2::StringPiece rest = side;
        for (std::string relation, version; RE2::Consume(&rest, clause, &relation, &version);)
            clauses.push_back(poetry_clause(relation, version));
        std::erase(clauses, "");
        const auto range = VersionRange::parse(join(clauses, ","));
        if (!range || !rest.empty()) return std::nullopt;
        ranges.push_back(*range);
    }
    return ranges;
}

// pip has no "or", so several ranges become the one from the first's start to the last's end.
VersionRange span_of(std::vector<VersionRange> ranges) {
    if (ranges.size() < 2) return ranges.empty() ? VersionRange{} : ranges.front();
    std::ranges::stable_sort(ranges, {}, &VersionRange::floor);
    std::vector<std::string> clauses;
    if (const auto floor = ranges.front().floor()) clauses.push_back(">=" + floor->text());
    for (const auto& clause : ranges.back().clauses()) {
        if (clause.relation.starts_with('<')) clauses.push_back(clause.relation + clause.version);
    }
    return VersionRange::parse(join(clauses, ",")).value_or(VersionRange{});
}

std::string python_marker(const std::vector<VersionRange>& ranges) {
    return join(mapped(ranges,
                       [](const VersionRange& range) {
                           return join(mapped(range.clauses(),
                                              [](const VersionRange::Clause& clause) {
                                                  const bool has_patch = std::ranges::count(clause.version, '.') > 1;
                                                  return (has_patch ? "python_full_version " : "python_version ") +
                                                         clause.relation + " '" + clause.version + "'";
                                              }),
                                       " and ");
                       }),
                " or ");
}

Result<Dependency> poetry_dependency(const std::string& name, const Node& spec, const std::string& path) {
    const std::string& versions = spec.is_text() ? spec.text : spec["version"].text;
    const auto ranges = poetry_ranges(versions);
    const auto pythons = poetry_ranges(spec["python"].text);
    if (!ranges || !pythons)
        return fail_at(path, spec.line, {"projects.bad-versions", {{"text", ranges ? spec["python"].text : versions}}});
    python::Requirement wanted{
        .name = name, .spelling = name, .versions = span_of(*ranges), .address = spec["url"].text};
    if (!spec["extras"].items.empty()) wanted.extras = "[" + join(spec["extras"].texts(), ",") + "]";
    if (spec["git"])
        wanted.address = git_address(spec["git"].text, spec["rev"].text + spec["tag"].text + spec["branch"].text,
                                     spec["subdirectory"].text);
    if (spec["path"]) wanted.address = (is_absolute_path(spec["path"].text) ? "" : "./") + spec["path"].text;
    wanted.marker = both_markers(spec["markers"].text, python_marker(*pythons));
    if (spec["platform"])
        wanted.marker = both_markers(wanted.marker, "sys_platform == '" + spec["platform"].text + "'");
    auto dependency = dependency_at(requirement_line(wanted), path, spec.line);
    if (dependency) dependency->editable = spec["develop"].text == "true" && spec["path"];
    return dependency;
}

// Those marked as optional go to `optional`, by name.
Result<> add_poetry_list(const Node& table, const std::string& path, Dependencies& list,
                         std::map<std::string, Dependencies>& optional) {
    for (const Node& entry : table.items) {
        const std::string name = python::normal_package_name(entry.key);
        for (const Node* spec : name == "python" ? std::vector<const Node*>{} : entry.one_or_many()) {
            auto dependency = poetry_dependency(entry.key, *spec, path);
            if (!dependency) return fail(dependency.error());
            ((*spec)["optional"].text == "true" ? optional[name] : list).push_back(std::move(*dependency));
        }
    }
    return {};
}

void add_poetry_sources(const Node& poetry, Manifest& manifest) {
    std::vector<std::string> named;
    for (const Node& entry : poetry["dependencies"].items) {
        if (!catalog::family_of(python::normal_package_name(entry.key)).empty()) continue;
        for (const Node* spec : entry.one_or_many()) named.push_back((*spec)["source"].text);
    }
    for (const Node& source : poetry["source"].items) {
        if (source["priority"].text != "explicit" || is_among(source["name"].text, named))
            add_index_option(manifest, "--extra-index-url", source["url"].text);
    }
}

}  // namespace

Result<> add_poetry(const Node& poetry, const std::string& path, Manifest& manifest) {
    if (manifest.name.empty()) manifest.name = python::normal_package_name(poetry["name"].text);
    if (manifest.version.empty()) manifest.version = poetry["version"].text;
    const Node& python = poetry["dependencies"]["python"];
    const auto pythons = poetry_ranges(python.text);
    if (!pythons) return fail_at(path, python.line, {"projects.bad-versions", {{"text", python.text}}});
    manifest.pythons = manifest.pythons.with(span_of(*pythons));
    add_poetry_sources(poetry, manifest);

    // Beside PEP 621's list, Poetry's own only adds details for locking.
    std::map<std::string, Dependencies> optional;
    Result<> added;
    if (!manifest.declares && poetry["dependencies"]) {
        manifest.declares = true;
        added = add_poetry_list(poetry["dependencies"], path, manifest.dependencies, optional);
    }
    if (added && poetry["dev-dependencies"])
        added = add_poetry_list(poetry["dev-dependencies"], path, manifest.groups["dev"], optional);
    for (const Node& group : poetry["group"].items) {
        const std::string name = python::normal_package_name(group.key);
        if (added) added = add_poetry_list(group["dependencies"], path, manifest.groups[name], optional);
        if (group["optional"].text != "true") manifest.default_groups.push_back(name);
    }
    for (const Node& extra : poetry["extras"].items) {
        Dependencies& list = manifest.extras[python::normal_package_name(extra.key)];
        for (const std::string& name : extra.texts()) {
            if (list.size() < most_dependencies) append(list, optional[python::normal_package_name(name)]);
        }
    }
    return added;
}

}  // namespace cudafit::projects

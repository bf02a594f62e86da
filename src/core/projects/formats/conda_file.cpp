// conda's environment.yml, with its packages as pip knows them.
#include <re2/re2.h>

#include "core/base/lists.hpp"
#include "core/base/strings.hpp"
#include "core/catalog/table.hpp"
#include "core/projects/formats/manifest.hpp"

namespace cudafit::projects {
namespace {

enum class CondaRole { python, series, runtime, program, cuda };

struct CondaSpec {
    std::string channel;
    std::string name;
    std::string versions;  // with their relation
    std::string build;
};

// "pytorch::pytorch=1.12.1=py3.9_cuda11.3_0", "numpy 1.19.* py38*", "scipy >= 1.5, <2", "torch[version='>=2']".
std::optional<CondaSpec> parse_conda_spec(std::string text) {
    static const RE2 brackets(R"re(\[(?:.*version=['"]?([^'"\]]*))?.*\])re");
    static const RE2 spaces(R"(\s*([,|])\s*|([<>=!~]=?)\s+)");
    static const RE2 form(
        R"((?:(\S+)::)?(\w[\w.+-]*?)(?:(\s*[<>=!~]=?|\s+)([\d*](?:[,|][<>=!~]*|[\w.*+!])*)(?:[= ]+(\S+))?)?\s*)");
    RE2::Replace(&text, brackets, R"( \1)");
    RE2::GlobalReplace(&text, spaces, R"(\1\2)");
    CondaSpec spec;
    std::string relation;
    if (!RE2::FullMatch(text, form, &spec.channel, &spec.name, &relation, &spec.versions, &spec.build))
        return std::nullopt;
    spec.name = lower(spec.name);
    if (!spec.versions.empty()) spec.versions.insert(0, trim(relation).empty() ? "=" : trim(relation));
    return spec;
}

// conda's "=1.12" is a series. Three numbers are one release, unless PyPI's have a fourth. Empty for what pip cannot
// say.
python::VersionRange pip_versions(const std::string& versions, bool as_series) {
    static const RE2 form(R"(([<>=!~]*)(.*?)(\.?\*)?)");
    std::vector<std::string> clauses;
    for (const std::string& clause : split(contains(versions, "|") ? "" : versions, ',')) {
        std::string relation, number, star;
        if (!RE2::FullMatch(clause, form, &relation, &number, &star) || number.empty()) continue;
        const bool is_loose = relation.empty() || relation == "=";
        if (is_loose) relation = "==";
        const bool is_series = (is_loose && std::ranges::count(number, '.') < 2) || (relation == "==" && as_series) ||
                               (!star.empty() && (relation == "==" || relation == "!="));
        clauses.push_back(relation + number + (is_series ? ".*" : ""));
    }
    return python::VersionRange::parse(join(clauses, ",")).value_or(python::VersionRange{});
}

const catalog::Row* conda_row(const std::string& name) {
    return find_first(catalog::table("python/conda_names"), [&](const catalog::Row& row) {
        return std::ranges::any_of(row.list("conda", ' '), [&](const std::string& pattern) {
            return pattern.ends_with('*') ? name.starts_with(before(pattern, "*")) : name == pattern;
        });
    });
}

CondaRole role_of(const CondaSpec& spec, const catalog::Row* row) {
    if (row != nullptr) return row->choice<CondaRole>("role", {"python", "series", "runtime", "program", "cuda"});
    // An exported list has build strings, and those of Python packages name Python.
    if (!spec.build.empty() && !contains(spec.build, "py") && !contains(spec.build, "*")) return CondaRole::runtime;
    return spec.channel == "bioconda" ? CondaRole::program : CondaRole::python;
}

// Of CUDA, only the first two numbers are the release's. A channel's label may hold them: "nvidia/label/cuda-11.8.0".
python::VersionRange cuda_versions(const CondaSpec& spec) {
    const auto range = pip_versions(spec.versions, false);
    const auto version = range.empty() ? Version::parse(after(spec.channel, "/cuda-")) : range.floor();
    const bool is_one = version && (range.empty() || range.text().starts_with("=="));
    return is_one ? python::VersionRange::series(version->first(2)) : range;
}

void add_conda_package(const CondaSpec& spec, Dependency place, Manifest& manifest, std::vector<CondaSpec>& programs) {
    if (spec.name == "python") {
        const auto range = pip_versions(spec.versions, false);
        const auto floor = range.floor();
        if (floor && floor->size() > 1 && range.text().starts_with("==")) {
            manifest.python_used = floor->first(2);
        } else {
            manifest.pythons = range;
        }
        return;
    }
    const catalog::Row* row = conda_row(spec.name);
    const CondaRole role = role_of(spec, row);
    if (role == CondaRole::program) programs.push_back(spec);
    if (role == CondaRole::program || role == CondaRole::runtime) return;
    const auto versions =
        role == CondaRole::cuda ? cuda_versions(spec) : pip_versions(spec.versions, role == CondaRole::series);
    place.text = (row == nullptr || (*row)["pip"].empty() ? spec.name : row->text("pip")) + versions.text();
    place.from_conda = true;
    if (find_by(manifest.dependencies, &Dependency::text, place.text) == nullptr)
        manifest.dependencies.push_back(std::move(place));
}

// conda writes these lines to a requirements file beside its own. Here each keeps its line's number.
Result<Dependencies> read_pip_section(const Node& list, const std::string& path, const Disk& disk, Manifest& manifest) {
    std::string text;
    int line = 1;
    for (const Node& item : list.items) {
        if (!item.is_text() && item)
            return fail_at(path, item.line,
                           {"plan.bad-requirement", {{"text", item.items.empty() ? "" : item.items.front().key}}});
        for (; line < item.line; ++line) text += '\n';
        text += replace_all(replace_all(item.text, "\n", " "), "-r file:", "-r ") + "\n";
        ++line;
    }
    Disk with_section = disk;
    with_section.read = [&](const std::string& file) { return file == path ? text : disk.read(file); };
    return include_requirements(path, with_section, manifest);
}

void warn_of_programs(const std::vector<CondaSpec>& programs, const Node& channels, Manifest& manifest) {
    std::vector<std::string> command{"conda", "install"};
    for (const std::string& channel : channels.texts()) {
        if (channel != "defaults" && channel != "nodefaults") append(command, {"-c", channel});
    }
    for (const CondaSpec& spec : programs)
        command.push_back((spec.channel.empty() ? "" : spec.channel + "::") + spec.name + spec.versions);
    add_warning(manifest.notes, "projects.conda-programs", mapped(programs, &CondaSpec::name), std::move(command));
}

}  // namespace

Result<Manifest> read_conda_file(const std::string& path, const Disk& disk) {
    const auto root = disk.read(path).and_then([&](const std::string& text) { return parse_yaml(text, path); });
    if (!root) return fail(root.error());
    const Node& list = (*root)["dependencies"];
    if (list && list.kind != Node::Kind::list)
        return fail_at(path, list.line, {"projects.not-a-list", {{"key", list.key}}});
    if (list.items.size() > most_dependencies) return fail("plan.too-many-requirements", {{"path", path}});
    Manifest manifest{.files = {path}, .name = (*root)["name"].text, .declares = static_cast<bool>(list)};
    std::vector<CondaSpec> programs;
    Dependencies from_pip;
    for (const Node& item : list.items) {
        if (item.is_text()) {
            const auto spec = parse_conda_spec(item.text);
            if (!spec) return fail_at(path, item.line, {"projects.bad-conda", {{"text", item.text.substr(0, 200)}}});
            add_conda_package(*spec, {{.path = path, .line = item.line}}, manifest, programs);
        } else if (item["pip"]) {
            auto section = read_pip_section(item["pip"], path, disk, manifest);
            if (!section) return fail(section.error());
            append(from_pip, std::move(*section));
        }
    }
    // pip runs last, and replaces what conda installed where its own line does not allow that.
    for (const Dependency& later : from_pip) {
        const python::Requirement wanted = requirement_of(later);
        if (wanted.versions.empty() && wanted.address.empty()) continue;
        std::erase_if(manifest.dependencies, [&](const Dependency& earlier) {
            if (!python::normal_package_name(earlier.text).starts_with(wanted.name)) return false;
            const python::Requirement had = requirement_of(earlier);
            const auto floor = had.versions.floor();
            return had.name == wanted.name && !(wanted.address.empty() && floor && wanted.versions.allows(*floor));
        });
    }
    append(manifest.dependencies, std::move(from_pip));
    warn_of_programs(programs, (*root)["channels"], manifest);
    return manifest;
}

}  // namespace cudafit::projects

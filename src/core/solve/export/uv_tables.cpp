// The tables of a pyproject.toml that make `uv sync` install the plan.
#include <fmt/format.h>
#include <re2/re2.h>
#include <toml++/toml.h>

#include <map>

#include "core/base/lists.hpp"
#include "core/base/strings.hpp"
#include "core/solve/export/parts.hpp"

namespace cudafit::solve::handing {
namespace {

// The names of the packages that a file's [project] and groups ask for.
Result<std::vector<std::string>> declared_in(const std::string& text, const std::string& path) {
    toml::table file;
    try {
        file = toml::parse(text);
    } catch (const toml::parse_error&) {
        return fail("export.not-toml", {{"path", path}});
    }
    if (!file["project"].is_table()) return fail("export.no-project", {{"path", path}});
    const toml::table* tools = file["tool"].as_table();
    if (file["tool"]["uv"] || (file["tool"] && (tools == nullptr || tools->is_inline())))
        return fail("export.has-uv-tables", {{"path", path}});
    std::vector<const toml::array*> lists{file["project"]["dependencies"].as_array()};
    for (const auto* groups :
         {file["project"]["optional-dependencies"].as_table(), file["dependency-groups"].as_table()}) {
        if (groups == nullptr) continue;
        for (const auto& group : *groups) lists.push_back(group.second.as_array());
    }
    std::erase(lists, nullptr);
    std::vector<std::string> names;
    for (const toml::array* list : lists) {
        for (const toml::node& entry : *list) {
            if (const auto read = python::parse_requirement(entry.value_or(std::string()))) names.push_back(read->name);
        }
    }
    return names;
}

void add_list(Lines& lines, const std::string& key, const std::vector<std::string>& items) {
    if (items.empty()) return;
    lines.push_back(key + " = [");
    for (const auto& item : items) lines.push_back("    " + in_quotes(item) + ",");
    lines.emplace_back("]");
}

void add_table(Lines& lines, const std::string& name, const std::map<std::string, std::string>& entries) {
    if (!entries.empty()) append(lines, {"", "[" + name + "]"});
    for (const auto& [key, fields] : entries) lines.push_back(fmt::format("{} = {{ {} }}", key, fields));
}

std::string environment_marker(const System& system, const Version& python) {
    const std::string cpu = system.is_windows() && system.architecture == "x86_64" ? "AMD64" : system.architecture;
    return fmt::format("sys_platform == '{}'{} and python_version == '{}'", system.is_windows() ? "win32" : "linux",
                       cpu.empty() ? "" : " and platform_machine == '" + cpu + "'", python.first(2).text());
}

class UvTables {
public:
    // `declared` is absent for a new file.
    UvTables(const Handover& handover, std::optional<std::vector<std::string>> declared)
        : handover_(handover), plan_(handover.plan), declared_(std::move(declared)) {
        for (const auto& package : plan_.packages) take_package(package);
        for (const auto& option : plan_.pip_options) take_option(option);
        if (!plan_.pypi_mirror.empty()) add_index(plan_.pypi_mirror, {"default = true"});
        for (const MovedPin& pin : plan_.moved) {
            const bool is_gone = find_by(plan_.packages, &PlannedPackage::name, pin.name) == nullptr;
            if (pin.taken.empty() && is_gone) overrides_.push_back(pin.name + " ; sys_platform == 'never'");
        }
    }

    Result<Lines> lines() const {
        Lines lines;
        if (!declared_) add_project(lines);
        lines.emplace_back("[tool.uv]");
        if (installs_itself_) lines.emplace_back("package = true");
        add_list(lines, "environments", {environment_marker(handover_.host.system, *plan_.python)});
        append(lines, settings_);
        add_list(lines, "constraint-dependencies", constraints_);
        add_list(lines, "override-dependencies", overrides_);
        add_list(lines, "no-build-isolation-package", unisolated_);
        add_table(lines, "tool.uv.extra-build-variables", variables_);
        add_table(lines, "tool.uv.sources", sources_);
        append(lines, index_lines_);
        for (const auto& variable : plan_.address_variables) {
            if (contains(join(lines, "\n"), "${" + variable.first + "}"))
                return fail("export.variable-in-address", {{"name", variable.first}});
        }
        Lines whole = comments();
        append(whole, lines);
        return whole;
    }

private:
    void take_package(const PlannedPackage& package) {
        const auto [requirement, editable] = wanted_by(package);
        const std::string& name = requirement.name;
        if (package.kind == PlannedPackage::Kind::manual) return;
        if (requirement.address == ".") {
            installs_itself_ = true;
            return;
        }
        if (name.empty()) return add_by_hand(requirement.text(), editable);

        python::Requirement named = requirement;
        named.spelling = name;
        if (!named.address.empty() && !python::is_url(named.address)) {
            sources_[name] = "path = " + in_quotes(named.address) + (editable ? ", editable = true" : "");
            named = {.name = name, .extras = named.extras};
        } else if (!package.links.empty()) {
            sources_[name] = "index = " + in_quotes(add_index(package.links, {"format = \"flat\"", "explicit = true"}));
        } else if (const auto& index = package.index.empty() ? package.extra_index : package.index; !index.empty()) {
            sources_[name] = "index = " + in_quotes(add_index(index, {"explicit = true"}));
        }
        const std::string marker = requirement.marker.empty() ? "" : " ; " + requirement.marker;
        const std::string line = named.text() + marker;
        const bool is_direct = !package.dependency || (!declared_ && is_exact(plan_));
        if (is_direct && !declared_) dependencies_.push_back(line);
        if (is_direct && declared_ && !is_among(name, *declared_)) add_by_hand(line, false);
        if (is_exact(plan_) || find_by(plan_.moved, &MovedPin::name, name) != nullptr) {
            overrides_.push_back(line);
        } else if ((declared_ || !is_direct) && !(named.versions.empty() && named.address.empty())) {
            named.extras.clear();
            constraints_.push_back(named.text() + marker);
        }
        if (package.kind == PlannedPackage::Kind::compiled) take_build(name, package);
    }

    void take_build(const std::string& name, const PlannedPackage& package) {
        if (!package.build_isolation) unisolated_.push_back(name);
        const InstallPackages action = portable({.packages = {package}});
        std::vector<std::string> fields;
        for (const auto& [variable, value] : action.packages.front().variables)
            fields.push_back(in_quotes(variable) + " = " + in_quotes(value));
        if (!fields.empty()) variables_[name] = join(fields, ", ");
    }

    void take_option(const std::string& option) {
        const std::string_view name = before(option, "=");
        const std::string value(after(option, "="));
        if (name == "--find-links" || name == "--extra-index-url") {
            add_index(value, name == "--find-links" ? Lines{"format = \"flat\""} : Lines{});
            // As pip does. uv would stop at the first index that has the name.
            add_once(settings_, std::string("index-strategy = \"unsafe-best-match\""));
        } else if (name == "--pre") {
            add_once(settings_, std::string("prerelease = \"allow\""));
        } else if (name != "--constraint" || !plan_.resolved) {
            add_once(left_out_, std::string(name));
        }
    }

    // Returns its name. uv puts no variable into an address, and takes a login from variables of its own.
    std::string add_index(std::string address, const Lines& settings) {
        static const RE2 login(R"(://[^/]*\$\{[^/]*@)");
        const bool needs_login = RE2::Replace(&address, login, "://");
        Lines table{"url = " + in_quotes(address)};
        append(table, settings);
        const auto [known, is_new] = indexes_.try_emplace(table, fmt::format("cudafit-{}", indexes_.size() + 1));
        const std::string& name = known->second;
        if (!is_new) return name;
        append(index_lines_, {"", "[[tool.uv.index]]", "name = " + in_quotes(name)});
        if (needs_login) {
            const std::string prefix = "UV_INDEX_" + upper(replace_all(name, "-", "_"));
            index_lines_.push_back(comment(handover_, {"export.uv-login", {{"prefix", prefix}}}));
        }
        append(index_lines_, table);
        return name;
    }

    void add_by_hand(const std::string& argument, bool editable) {
        std::vector<std::string> command{"uv", "add", "--frozen", argument};
        if (editable) command.emplace_back("--editable");
        additions_.emplace_back(Manual::run(std::move(command)));
    }

    void add_project(Lines& lines) const {
        std::string name = project_label(handover_);
        // uv would take the project for the package of its name.
        if (!installs_itself_ && find_by(plan_.packages, &PlannedPackage::name, name) != nullptr) name += "-project";
        append(lines, {"[project]", "name = " + in_quotes(name), "version = \"0.1.0\"",
                       "requires-python = " + in_quotes("==" + plan_.python->first(2).text() + ".*")});
        add_list(lines, "dependencies", dependencies_);
        lines.emplace_back();
    }

    Lines comments() const {
        Lines lines = heading(handover_);
        append(lines, tools_needed(handover_));
        append(lines, manual_steps(handover_));
        if (!left_out_.empty()) lines.push_back(comment(handover_, {"export.uv-left-out", {{"options", left_out_}}}));
        const std::string python = plan_.python->first(2).text();
        std::vector<Action> steps = additions_;
        if (!unisolated_.empty()) {
            // Their setup.py imports torch before it tells uv anything.
            const auto is_asked = [](const PlannedPackage& one) {
                return is_listed(one) && !one.dependency &&
                       (one.kind == PlannedPackage::Kind::wheel || wanted_by(one).requirement.address.empty());
            };
            InstallPackages first{.environment = {.interpreter = ".venv", .tool = Destination::Tool::uv},
                                  .packages = filtered(plan_.packages, is_asked),
                                  .pypi_mirror = plan_.pypi_mirror};
            steps.emplace_back(Manual::run({"uv", "venv", "--python", python}));
            if (!first.packages.empty()) steps.emplace_back(std::move(first));
        }
        steps.emplace_back(Manual::run({"uv", "sync", "--python", python}));
        lines.push_back(comment(handover_, Message{"export.to-install"}));
        append(lines, commented_commands(handover_, steps));
        return lines;
    }

    const Handover& handover_;
    const Plan& plan_;
    std::optional<std::vector<std::string>> declared_;
    bool installs_itself_ = false;
    std::vector<std::string> dependencies_, constraints_, overrides_, unisolated_, left_out_;
    std::map<std::string, std::string> sources_, variables_;
    std::map<Lines, std::string> indexes_;  // the name of each table
    Lines settings_, index_lines_;
    std::vector<Action> additions_;  // for what [project] does not ask for
};

}  // namespace

Result<Lines> uv_tables(Handover handover, const std::string& rest) {
    if (!handover.plan.python) return fail("export.no-packages");
    move_paths(handover);
    if (trim(rest).empty()) return UvTables(handover, std::nullopt).lines();
    return declared_in(rest, handover.path).and_then([&](const std::vector<std::string>& names) {
        return UvTables(handover, names).lines();
    });
}

}  // namespace cudafit::solve::handing

#include "core/projects/build_settings.hpp"

#include <re2/re2.h>

#include <array>
#include <map>

#include "core/base/strings.hpp"
#include "core/python/requirement.hpp"

namespace cudafit::projects {
namespace {

using Syntax = ArchSetting::Syntax;

struct ScriptMatch {
    Statement place;
    std::array<std::string, 3> groups;
};

// Past this many in one statement, it is generated data and no one's setting.
constexpr std::size_t most_matches = 200;

std::vector<ScriptMatch> matches_in(const Statement& statement, const RE2& pattern) {
    const std::string& text = statement.text;
    const int count = pattern.NumberOfCapturingGroups() + 1;
    std::vector<ScriptMatch> matches;
    std::array<re2::StringPiece, 4> parts;
    std::size_t end = 0;
    while (matches.size() < most_matches &&
           pattern.Match(text, end, text.size(), RE2::UNANCHORED, parts.data(), count)) {
        end = static_cast<std::size_t>(parts[0].data() - text.data()) + parts[0].size();
        const std::string written = join(split_words(std::string(parts[0])), " ");
        const int line = statement.line + static_cast<int>(std::count(text.data(), parts[0].data(), '\n'));
        matches.push_back(
            {{written, line, statement.reach}, {std::string(parts[1]), std::string(parts[2]), std::string(parts[3])}});
    }
    return matches;
}

std::vector<Target> with_ptx(std::vector<Target> targets) {
    for (const Target& target : std::vector(targets)) add_once(targets, {CodeKind::ptx, target.capability});
    return targets;
}

// To CMake a bare number is machine code and PTX.
std::vector<Target> cmake_targets(const std::string& list) {
    std::vector<Target> targets;
    for (const auto& word : split_words(replace_all(list, ";", " "))) {
        const bool bare = !contains(word, "-") && is_digit(word.back());
        for (const Target& target : bare ? with_ptx(parse_targets(word)) : parse_targets(word))
            add_once(targets, target);
    }
    return targets;
}

void read_nvcc_options(const Statement& statement, std::vector<ArchSetting>& found) {
    static const RE2 gencode(R"(arch=compute_\d+[af]?,\s*\\?["']?code=([\\"'\[]*(?:(?:sm|compute)_\d+[af]?,?)+\]?))");
    static const RE2 arch(R"(-(?:arch|-gpu-architecture)(?:[= ;]|["'],\s*["'])\s*["']?((?:sm|compute)_\d+[af]?)\b)");
    static const RE2 code(R"(-(?:code|-gpu-code)[= ]["']?((?:(?:sm|compute)_\d+[af]?,?)+))");
    static const RE2 msbuild(R"(<CodeGeneration>([^<]*sm_\d[^<]*)</CodeGeneration>)");
    for (const auto& match : matches_in(statement, gencode)) {
        found.push_back({match.place, Syntax::gencode, parse_targets(replace_all(match.groups[0], "\\", " "))});
    }
    const auto codes = matches_in(statement, code);
    for (const auto& match : codes) found.push_back({match.place, Syntax::gencode, parse_targets(match.groups[0])});
    for (const auto& match : codes.empty() ? matches_in(statement, arch) : std::vector<ScriptMatch>{}) {
        found.push_back({match.place, Syntax::arch, with_ptx(parse_targets(match.groups[0]))});
    }
    // MSBuild turns each pair into code="sm_XY,compute_XY".
    for (const auto& match : matches_in(statement, msbuild)) {
        found.push_back({match.place, Syntax::msbuild, parse_targets(match.groups[0])});
    }
}

void read_arch_variables(const Statement& statement, std::vector<ArchSetting>& found) {
    static const RE2 assignment(
        R"((?:\b|-D)(CMAKE_CUDA_ARCHITECTURES|TCNN_CUDA_ARCHITECTURES|CUDA_ARCHITECTURES|CUDAARCHS|TORCH_CUDA_ARCH_LIST|CUDA_ARCH_BIN|CUDA_ARCH_PTX))"
        R"((?::STRING)?[\s"'\]}]*(?:[?:+]?=|:-|,)?[\s"']*((?:\d+(?:\.\d)?[af]?(?:\+PTX|-real|-virtual)?(?:[\s;,]|\\;)*)+)["']?)");
    for (const auto& match : matches_in(statement, assignment)) {
        const std::string& name = match.groups[0];
        const std::string list = replace_all(match.groups[1], "\\", " ");
        const bool of_cmake = name.ends_with("ARCHITECTURES") || name == "CUDAARCHS";
        auto targets = of_cmake ? cmake_targets(list) : parse_targets(list);
        for (Target& target : targets) target.kind = name == "CUDA_ARCH_PTX" ? CodeKind::ptx : target.kind;
        if (!targets.empty()) found.push_back({match.place, of_cmake ? Syntax::numbers : Syntax::dotted, targets});
    }
}

// Variables that hold nothing but capabilities, such as COMPUTE ?= 75, by name.
using NumberVariables = std::multimap<std::string, ScriptMatch>;

NumberVariables number_variables(const std::vector<Statement>& statements) {
    static const RE2 definition(R"(\b(\w+)\s*[?:]?=\s*["']?(\d\.?\d\d?)["']?\s*$)");
    NumberVariables variables;
    for (const auto& statement : statements) {
        for (const auto& match : matches_in(statement, definition)) variables.emplace(match.groups[0], match);
    }
    return variables;
}

// -arch=sm_$(SM): the setting is where the variable gets its value. False if that is not known.
bool read_through_variables(const Statement& statement, const NumberVariables& variables,
                            std::vector<ArchSetting>& found) {
    static const RE2 computed(R"((sm|compute)_(?:[$%{(]+(?:subst \.,,\$[({])?(\w*)|["']))");
    bool known = true;
    for (const auto& use : matches_in(statement, computed)) {
        const auto variable = variables.find(use.groups[1]);
        if (variable == variables.end() || variables.count(use.groups[1]) > 1) {
            known = false;
            continue;
        }
        const std::string& value = variable->second.groups[1];
        const auto targets = parse_targets(use.groups[0] + "_" + replace_all(value, ".", ""));
        if (targets.empty()) continue;
        found.push_back({variable->second.place, contains(value, ".") ? Syntax::dotted : Syntax::numbers,
                         contains(statement.text, "code=") ? targets : with_ptx(targets)});
    }
    return known;
}

void read_architectures(const Statement& statement, const NumberVariables& variables, BuildSettings& settings) {
    static const RE2 open_ended(
        R"((?i)-arch[= ]["']?(?:native|all|[$%{])|(?:CUDA_ARCHITECTURES|ARCH_LIST|ARCH_BIN)[\s"'\]]*[+=\s][\s"'\d.;]*(?:native|all|auto|\$|[a-z]+\+PTX)|select_nvcc_arch)");
    static const RE2 removal(R"((?i)(?:REMOVE_ITEM|filter|\.remove\().*(?:arch|compute_|sm_))");
    static const RE2 addition(R"((?i)\+=|append|extend)");
    const std::size_t count = settings.architectures.size();
    read_nvcc_options(statement, settings.architectures);
    read_arch_variables(statement, settings.architectures);
    const bool replaces = settings.architectures.size() > count &&
                          settings.architectures.back().syntax != Syntax::msbuild && statement.is_conditional() &&
                          !RE2::PartialMatch(statement.text, addition);
    if (replaces || RE2::PartialMatch(statement.text, removal)) settings.revises_architectures = true;
    if (!read_through_variables(statement, variables, settings.architectures) ||
        RE2::PartialMatch(statement.text, open_ended)) {
        settings.computes_architectures = true;
    }
}

void read_toolkit_settings(const Statement& statement, Dialect dialect, std::vector<ToolkitSetting>& found) {
    using Kind = ToolkitSetting::Kind;
    static const RE2 linux_folder(R"(/(?:usr/local|opt)/cuda(?:-(\d+\.\d)|/bin/nvcc\b))");
    static const RE2 windows_folder(
        R"((?i)(?:NVIDIA GPU Computing Toolkit[\\/]+CUDA[\\/]+v|\\CUDA |CUDA_PATH_V)(\d+[._]\d)(?:\.props)?)");
    static const RE2 image(R"((?:nvidia/cuda:|pytorch/pytorch:[\d.]+-cuda)(\d+\.\d)[\w.-]*)");
    static const RE2 looks_around(R"((?i)\bfind_\w+\s*\(|\bHINTS\b|exists|isdir|wildcard|\bfor\b|foreach|\bwhich\b)");
    static const RE2 search_path(R"((?i)(?:\bPATH|LIBRARY_PATH|\bCPATH)\b["'\]]*\s*\+?=)");
    std::vector<ToolkitSetting> named;
    const auto add = [&](const RE2& pattern, Kind kind) {
        for (const auto& match : matches_in(statement, pattern)) {
            named.push_back({match.place, kind, Version::parse(replace_all(match.groups[0], "_", "."))});
        }
    };
    add(image, Kind::image);
    add(linux_folder, dialect == Dialect::docker ? Kind::image : Kind::linux_folder);
    add(windows_folder, Kind::windows_folder);
    const bool several = std::ranges::any_of(named, [&](const auto& other) { return other.cuda != named[0].cuda; });
    if (named.empty() || (named[0].kind == Kind::image && !named[0].cuda)) return;
    ToolkitSetting& setting = named[0];
    if (several || RE2::PartialMatch(statement.text, looks_around)) setting.place.reach = Statement::Reach::conditional;
    if (setting.kind != Kind::image && RE2::PartialMatch(statement.text, search_path)) setting.kind = Kind::searched;
    found.push_back(setting);
}

// "118" is 11.8.
std::optional<Version> cuda_of_tag(const std::string& digits) {
    return Version::parse(digits.substr(0, digits.size() - 1) + "." + digits.back());
}

void read_pins(const Statement& statement, std::vector<PinSetting>& found) {
    static const RE2 local(
        R"(\b([A-Za-z][\w.-]*?)(?:\s*===?\s*|-|\s*=\s*["'](?:==)?)(\d+\.[\w.]+)(?:\+|%2[Bb])cu(\d{2,3}))");
    static const RE2 plain(R"(\b(torch)\s*==\s*(\d+\.\d+(?:\.\d+)?)(?:$|[\s"',;]))");
    static const RE2 index(R"((?:/whl|/pytorch-wheels)/(?:nightly/)?cu(\d{2,3})\b)");
    static const RE2 conda(R"(\b(?:cudatoolkit|pytorch-cuda)\s*==?\s*(\d+\.\d))");
    for (const auto& match : matches_in(statement, local)) {
        const auto& [name, version, tag] = match.groups;
        found.push_back(
            {match.place, python::normal_package_name(name), join({version, tag}, "+cu"), cuda_of_tag(tag)});
    }
    for (auto& match : matches_in(statement, plain)) {
        match.place.text = "torch==" + match.groups[1];
        found.push_back({match.place, "torch", match.groups[1], std::nullopt});
    }
    for (const auto& match : matches_in(statement, index))
        found.push_back({match.place, "", "", cuda_of_tag(match.groups[0])});
    for (const auto& match : matches_in(statement, conda))
        found.push_back({match.place, "", "", Version::parse(match.groups[0])});
}

// A plain torch==X is PyPI's build, unless the script names an index: then that one's, or unknown among several.
void resolve_plain_pins(std::string_view script, std::vector<PinSetting>& pins) {
    static const RE2 other_source(R"(/whl|pytorch-wheels|find-links|\s-f\s|torch-backend)");
    std::vector<Version> indexes;
    for (const auto& pin : pins) {
        if (pin.package.empty() && pin.cuda && pin.place.text.starts_with('/')) add_once(indexes, *pin.cuda);
    }
    if (!RE2::PartialMatch({script.data(), script.size()}, other_source)) return;
    for (auto& pin : pins) {
        if (pin.cuda || indexes.size() != 1 || contains(script, "/cpu")) continue;
        pin.cuda = indexes[0];
        pin.version += "+cu" + replace_all(indexes[0].text(), ".", "");
    }
    std::erase_if(pins, [](const PinSetting& pin) { return !pin.cuda; });
}

}  // namespace

BuildSettings read_build_settings(std::string_view script, Dialect dialect) {
    static const RE2 of_interest(R"((?i)cuda|sm_|compute_|torch|cu\d\d)");
    BuildSettings settings;
    if (!RE2::PartialMatch({script.data(), script.size()}, of_interest)) return settings;
    // Without CUDA's build customisation, Visual Studio ignores what a project says of it.
    if (dialect == Dialect::msbuild && !contains(script, "\\CUDA ")) return settings;
    const auto statements = read_statements(script, dialect);
    const auto variables = number_variables(statements);
    for (const auto& statement : statements) {
        if (!RE2::PartialMatch(statement.text, of_interest) && !contains(statement.text, "arch")) continue;
        read_architectures(statement, variables, settings);
        read_toolkit_settings(statement, dialect, settings.toolkits);
        read_pins(statement, settings.pins);
    }
    resolve_plain_pins(script, settings.pins);
    // pyproject.toml ties an index to an optional extra on another line than its address.
    static const RE2 index_for_extra(R"(\bindex\s*=.*\b(?:extra|marker)\s*=)");
    if (RE2::PartialMatch({script.data(), script.size()}, index_for_extra)) {
        std::erase_if(settings.pins, [](const PinSetting& pin) { return pin.package.empty(); });
    }
    return settings;
}

}  // namespace cudafit::projects

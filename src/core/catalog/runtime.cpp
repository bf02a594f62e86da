#include "core/catalog/runtime.hpp"

#include "core/base/strings.hpp"
#include "core/catalog/libraries.hpp"
#include "core/catalog/table.hpp"

namespace cudafit::catalog {
namespace {

PackageFilter package_filter_of(const Row& row) { return {split_words(row["packages"]), row.range("versions")}; }

// What Python's int(), float() and strtobool() take.
std::string with_value_forms(std::string_view pattern) {
    std::string text = replace_all(pattern, "{int}", R"(\s*[+-]?\d[\d_]*\s*)");
    text = replace_all(text, "{float}", R"(\s*[+-]?(?:\d[\d_]*\.?\d*|\.\d+)(?:[eE][+-]?\d+)?\s*)");
    text = replace_all(text, "{true}", "(?i:y|yes|t|true|on|1)");
    return replace_all(text, "{false}", "(?i:n|no|f|false|off|0)");
}

VariableRule variable_rule_of(const Row& row) {
    return {.reader = package_filter_of(row),
            .variables = split_words(row["variables"]),
            .conditions = split_words(row["when"]),
            .items = row.choice<VariableRule::Items>("items", {"", "commas", "options", "flags"}),
            .about = row["about"].empty() ? ".*" : with_value_forms(row["about"]),
            .accepted = with_value_forms(row["accepted"]),
            .look_in = split_words(row["look_in"]),
            .effect = row.choice<VariableRule::Effect>(
                "effect", {"fails", "fails-on-gpu", "off", "feature", "cpu", "ignored", "alias"}),
            .examples = split_words(row["examples"]),
            .instead = row.text("instead")};
}

}  // namespace

bool PackageFilter::matches(const Package& package) const {
    const auto is_named = [&](const std::string& name) { return matches_pattern(package.name, name); };
    if (std::ranges::none_of(names, is_named)) return false;
    // A preview counts as the release that it leads to.
    return versions.empty() || (package.release() && versions.allows(*package.release()));
}

const Package* PackageFilter::find_in(const PythonEnvironment& environment) const {
    return find_first(environment.packages, [&](const Package& package) { return matches(package); });
}

const std::vector<RuntimeUse>& runtime_uses() {
    static const auto uses = mapped(table("runtime/uses"), [](const Row& row) {
        return RuntimeUse{package_filter_of(row),    row.text("system"),           row.text("feature"),
                          split_words(row["needs"]), split_words(row["may_need"]), split_words(row["when"])};
    });
    return uses;
}

std::optional<Version> triton_series_of(const Version& torch, bool windows) {
    const Row* row =
        find_first(table("builds/torch_companions"), [&](const Row& one) { return one.version("torch") == torch; });
    if (row == nullptr) return std::nullopt;
    const auto triton = row->version(windows ? "triton_windows" : "triton");
    return triton ? std::optional(triton->first(2)) : std::nullopt;
}

const std::vector<GpuFeature>& gpu_features() {
    static const auto features = mapped(table("runtime/features"), [](const Row& row) {
        return GpuFeature{row.text("feature"), Capability::parse(row["capability"]).value_or(Capability{}),
                          package_filter_of(row)};
    });
    return features;
}

const std::vector<VariableRule>& variable_rules() {
    static const auto rules = mapped(table("runtime/variables"), variable_rule_of);
    return rules;
}

}  // namespace cudafit::catalog

// Answers the cases that tests/e2e/test_python_syntax.py draws, each beside the answer of `packaging` or pip.
#include <gtest/gtest.h>

#include <cstdlib>
#include <fstream>
#include <nlohmann/json.hpp>
#include <set>

#include "core/base/strings.hpp"
#include "core/python/marker.hpp"
#include "core/python/requirement.hpp"
#include "core/python/requirements_file.hpp"
#include "core/python/wheel_name.hpp"

namespace cudafit::python {
namespace {

using Case = nlohmann::json;

Case order_of(const Case& input) {
    const auto left = PackageVersion::parse(input[0].get<std::string>());
    const auto right = PackageVersion::parse(input[1].get<std::string>());
    if (!left || !right) return nullptr;
    return static_cast<int>(*left > *right) - static_cast<int>(*left < *right);
}

Case allowed_by(const std::optional<VersionRange>& range, const Case& candidates) {
    if (!range) return nullptr;
    Case allowed = Case::array();
    for (const auto& candidate : candidates) {
        if (range->allows(candidate.get<std::string>())) allowed.push_back(candidate);
    }
    return allowed;
}

Case truth_of_marker(const std::string& marker, const Case& facts) {
    const auto truth = evaluate_marker(marker, facts.get<MarkerFacts>());
    if (!truth) return nullptr;
    return truth == Truth::unknown ? Case("unknown") : Case(truth == Truth::yes);
}

// In order and each once, as `packaging` keeps them.
std::string sorted_extras(const std::string& extras) {
    const auto names = split(before(after(extras, "["), "]"), ',');
    const std::set sorted(names.begin(), names.end());
    return names.empty() ? "" : "[" + join({sorted.begin(), sorted.end()}, ",") + "]";
}

Case parts_of(const std::optional<Requirement>& requirement, const Case& input) {
    if (!requirement) return nullptr;
    return {{"name", requirement->name},
            {"extras", sorted_extras(requirement->extras)},
            {"allows", allowed_by(requirement->versions, input[1])},
            {"by_address", !requirement->address.empty()},
            {"applies", truth_of_marker(requirement->marker, input[2])}};
}

Case parts_of(const std::optional<WheelName>& wheel) {
    if (!wheel) return nullptr;
    return {normal_package_name(wheel->name), wheel->version, wheel->tag.python, wheel->tag.abi, wheel->tag.platform};
}

Case content_of_files(const Case& input) {
    const Case& files = input[1];
    const FileAccess access{.read = [&](const std::string& path) -> Result<std::string> {
                                if (!files.contains(path)) return fail(Message::verbatim(path));
                                return files[path].get<std::string>();
                            },
                            .find = [&](const std::string& path) { return files.contains(path) ? path : ""; },
                            .variable = [&](const std::string& name) { return input[2].value(name, ""); }};
    const auto file = read_requirements_files({input[0].get<std::string>()}, access);
    if (!file) return nullptr;
    Case content{{"entries", Case::array()}, {"options", Case::object()}};
    for (const auto& entry : file->entries)
        content["entries"].push_back({entry.text, entry.editable, entry.constraint});
    for (const auto& option : file->options) {
        if (!option.known) return nullptr;
        if (option.name != "--constraint") content["options"][option.name].push_back(option.value);
    }
    return content;
}

Case answer_to(const std::string& kind, const Case& input) {
    const std::string text = input[0];
    if (kind == "order") return order_of(input);
    if (kind == "range") return allowed_by(VersionRange::parse(text), input[1]);
    if (kind == "marker") return truth_of_marker(text, input[1]);
    if (kind == "requirement") return parts_of(parse_requirement(text), input);
    if (kind == "argument") return parts_of(parse_pip_argument(text), input);
    if (kind == "wheel") return parts_of(parse_wheel_name(text));
    return content_of_files(input);
}

TEST(PythonOracle, AgreesOnEveryCase) {
    const char* path = std::getenv("CUDAFIT_PYTHON_CASES");
    if (path == nullptr) GTEST_SKIP() << "tests/e2e/test_python_syntax.py gives the cases";
    const Case file = Case::parse(std::ifstream(path));
    ASSERT_FALSE(file["cases"].empty());
    for (const Case& pair : file["cases"]) {
        EXPECT_EQ(answer_to(file["kind"], pair[0]).dump(), pair[1].dump()) << pair[0].dump();
    }
}

}  // namespace
}  // namespace cudafit::python

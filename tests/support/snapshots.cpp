#include "support/snapshots.hpp"

#include <stdexcept>
#include <vector>

#include "core/base/strings.hpp"
#include "core/check/diagnose.hpp"
#include "core/model/json/snapshot_json.hpp"
#include "core/report/style.hpp"

namespace cudafit::test {
namespace {

Json object_of(std::string_view members) { return Json::parse("{" + std::string(members) + "}"); }

std::string members_of(const Json& object) {
    const std::string text = object.dump();
    return text.substr(1, text.size() - 2);
}

Json with_more(Json record, std::string_view more) {
    record.update(object_of(more));
    return record;
}

std::string list_of(const char* key, const Json& record) { return members_of({{key, Json::array({record})}}); }

Json parsed_records(Texts records) {
    Json list = Json::array();
    for (const std::string_view record : records) list.push_back(Json::parse(record));
    return list;
}

void merge_fact(Json& known, const Json& fact) {
    if (known.is_object() && fact.is_object()) {
        for (const auto& member : fact.items()) merge_fact(known[member.key()], member.value());
    } else if (known.is_array() && fact.is_array()) {
        known.insert(known.end(), fact.begin(), fact.end());
    } else {
        known = fact;
    }
}

void expect_all_read(const Json& given, const Snapshot& snapshot) {
    const Json saved = snapshot_json(snapshot).flatten();
    const Json leaves = given.flatten();
    for (const auto& leaf : leaves.items()) {
        const bool is_blank = leaf.value().is_null() || leaf.value() == Json("");
        if (!is_blank && saved.value(leaf.key(), Json()) != leaf.value())
            throw std::invalid_argument("not in the snapshot format: " + leaf.key() + " = " + leaf.value().dump());
    }
}

std::string headings_of(const std::vector<Finding>& findings) {
    std::vector<std::string> headings;
    for (const Finding& finding : findings) {
        std::string heading = finding.severity == Severity::error ? "error" : "warning";
        if (finding.severity == Severity::note) heading = "note";
        heading += "[" + name_of(finding.id) + "] " + finding.subject;
        if (!finding.consequences.empty()) heading += " {" + headings_of(finding.consequences) + "}";
        headings.push_back(std::move(heading));
    }
    return join(headings, ", ");
}

std::string sentences_of(const std::vector<Finding>& findings, report::Language language) {
    std::string text;
    for (const Finding& finding : findings) {
        text += report::word(finding.message, language) + "\n";
        for (const Evidence& evidence : finding.evidence)
            text += "  " + report::word(evidence.text, language) + " (" + evidence.source + ")\n";
        text += sentences_of(finding.consequences, language);
    }
    return text;
}

}  // namespace

Snapshot snapshot_of(Texts facts) {
    Json given = {{"snapshot_format", 1}};
    for (const std::string_view fact : facts) merge_fact(given, object_of(fact));
    auto snapshot = parse_snapshot(given.dump(), "facts");
    if (!snapshot) throw std::invalid_argument(report::word(snapshot.error(), report::Language::en));
    expect_all_read(given, *snapshot);
    return std::move(*snapshot);
}

testing::AssertionResult reports(const Diagnosis& diagnosis, std::string_view findings, Texts mentions) {
    const std::string headings = headings_of(diagnosis.findings);
    const std::string english = sentences_of(diagnosis.findings, report::Language::en);
    const auto failure = [&] { return testing::AssertionFailure() << "\n" << headings << "\n" << english; };
    if (headings != findings) return failure() << "instead of: " << findings;
    for (const std::string_view mention : mentions) {
        if (!contains(english, mention)) return failure() << "does not mention: " << mention;
    }
    const std::string both = english + sentences_of(diagnosis.findings, report::Language::zh);
    if (contains(both, "{")) return failure() << "has an unfilled placeholder:\n" << both;
    return testing::AssertionSuccess();
}

testing::AssertionResult raises(Texts facts, std::string_view findings, Texts mentions) {
    return reports(check::diagnose(snapshot_of(facts)), findings, mentions);
}

testing::AssertionResult raises_nothing(Texts facts) { return raises(facts, ""); }

std::string gpu(std::string_view capability, std::string_view more) {
    return list_of("gpus",
                   with_more({{"name", "Card" + replace_all(capability, ".", "")}, {"capability", capability}}, more));
}

std::string working_gpu(std::string_view capability, std::string_view more) {
    return gpu(capability, members_of(with_more({{"managed", true}, {"visible", true}}, more)));
}

std::string driver_numbered(std::string_view version) { return members_of({{"driver", {{"version", version}}}}); }

std::string working_driver(std::string_view version, std::string_view cuda) {
    return members_of({{"driver", {{"state", "working"}, {"version", version}, {"cuda", cuda}}}});
}

std::string failing_driver(int error, std::string_view more) {
    return members_of({{"driver", with_more({{"state", "failing"}, {"error", error}}, more)}});
}

std::string pc(std::string_view capability, std::string_view driver, std::string_view cuda) {
    return join({std::string(probed_linux), working_gpu(capability), working_driver(driver, cuda)}, ",");
}

std::string windows_pc() { return std::string(probed_windows) + "," + working_gpu("8.6"); }

std::string windows_version(std::string_view version) {
    return members_of({{"system", {{"os", "windows"}, {"version", version}}}});
}

std::string glibc(std::string_view version) { return members_of({{"system", {{"glibc", version}}}}); }

std::string variable(std::string_view name, std::string_view value) {
    return members_of({{"variables", {{name, value}}}});
}

std::string toolkit(std::string_view version, std::string_view selectors, std::string_view more) {
    const std::string root = "/opt/cuda-" + std::string(version);
    const Json record{
        {"root", root}, {"version", version}, {"nvcc", root + "/bin/nvcc"}, {"selected_by", split_words(selectors)}};
    return list_of("toolkits", with_more(record, more));
}

std::string compiler(std::string_view family, std::string_view version, std::string_view more) {
    return list_of("compilers", with_more({{"family", family}, {"version", version}, {"is_default", true}}, more));
}

std::string environment(Texts packages, std::string_view more) {
    const Json record{{"prefix", "/env"},
                      {"interpreter", "/env/bin/python"},
                      {"kind", "venv"},
                      {"version", "3.11.9"},
                      {"active", true},
                      {"packages_complete", true},
                      {"packages", parsed_records(packages)}};
    return list_of("environments", with_more(record, more));
}

std::string package(std::string_view name, std::string_view version, std::string_view more) {
    return with_more({{"name", name}, {"version", version}}, more).dump();
}

std::string gpu_package(std::string_view name, std::string_view version, std::string_view cuda,
                        std::string_view targets, std::string_view more) {
    const Json build{{"gpu_build", true}, {"cuda", cuda}, {"targets", split_words(targets)}};
    return package(name, version, members_of(with_more(build, more)));
}

std::string binary(std::string_view path, std::string_view more) {
    return with_more({{"path", path}, {"format", "elf"}}, more).dump();
}

std::string needing(Texts requirements) {
    return "\"requirements\": " + Json(std::vector<std::string>(requirements.begin(), requirements.end())).dump();
}

std::string binaries(Texts records) { return members_of({{"binaries", parsed_records(records)}}); }

std::string kernels(std::string_view targets, std::string_view ptx_isa) {
    Json group{{"targets", split_words(targets)}};
    if (!ptx_isa.empty()) group["ptx_isa"] = ptx_isa;
    return members_of({{"code", {{"groups", Json::array({group})}}}});
}

}  // namespace cudafit::test

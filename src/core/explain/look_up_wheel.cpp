#include <re2/re2.h>

#include "core/base/strings.hpp"
#include "core/catalog/builds.hpp"
#include "core/catalog/toolkits.hpp"
#include "core/explain/look_up.hpp"
#include "core/model/python.hpp"
#include "core/python/wheel_name.hpp"

namespace cudafit::explain {
namespace {

// "cu121" is 12.1, "cu92" is 9.2 and "cu12" any 12.x.
Message wheel_cuda_part(const std::string& part, const std::string& digits, Os os) {
    const bool major_only = digits.size() == 2 && digits.front() == '1';
    const std::string cuda = major_only ? digits : digits.substr(0, digits.size() - 1) + "." + digits.back();
    const auto driver = catalog::lowest_driver(Version::parse(cuda).value_or(Version{}), os);
    if (!driver) return {"lookups.wheel-cuda-newer", {{"part", part}, {"cuda", cuda}}};
    return {"lookups.wheel-cuda", {{"part", part}, {"cuda", cuda}, {"driver", *driver}}};
}

void add_wheel_variant(const std::string& variant, Os os, std::vector<Message>& parts) {
    std::string part;
    std::string value;
    if (RE2::PartialMatch(variant, R"((cu(?:da)?(\d{2,3})))", &part, &value)) {
        parts.push_back(wheel_cuda_part(part, value, os));
    }
    if (contains(variant, "cpu")) parts.push_back({"lookups.wheel-cpu", {{"part", "cpu"}}});
    if (contains(variant, "rocm")) parts.push_back({"lookups.wheel-rocm", {{"part", variant}}});
    if (RE2::PartialMatch(variant, R"(((?:torch|pt)(\d[\d.]*\d)))", &part, &value)) {
        if (!contains(value, ".")) value.insert(1, ".");
        parts.push_back({"lookups.wheel-torch", {{"part", part}, {"version", value}}});
    }
    if (RE2::PartialMatch(variant, "(?i)(cxx11abi(TRUE|FALSE))", &part, &value)) {
        parts.push_back({"lookups.wheel-abi", {{"part", part}, {"value", lower(value) == "true" ? "True" : "False"}}});
    }
}

Message wheel_python_part(const python::WheelTag& tag) {
    const Argument part{"part", tag.python + "-" + tag.abi};
    const auto version = tag.python_version();
    if (!version) return {"lookups.wheel-python-any", {part}};
    const char* const exact = tag.abi.ends_with('t') ? "lookups.wheel-python-free" : "lookups.wheel-python";
    return {tag.abi == "abi3" ? "lookups.wheel-python-from" : exact, {part, {"version", *version}}};
}

Message wheel_platform_part(const python::WheelTag& tag) {
    const std::string& platform = tag.platform;
    std::string processor = "x86 (32-bit)";
    if (contains(platform, "64")) processor = RE2::PartialMatch(platform, "aarch64|arm64") ? "ARM64" : "x86-64";
    std::vector<Argument> arguments{
        {"part", platform}, {"processor", processor}, {"version", tag.glibc().value_or(Version{})}};
    if (platform.starts_with("win")) return {"lookups.wheel-windows", arguments};
    if (platform.starts_with("macosx")) return {"lookups.wheel-macos", arguments};
    if (!contains(platform, "linux")) return {"lookups.wheel-any", arguments};
    return {tag.glibc() ? "lookups.wheel-glibc" : "lookups.wheel-linux", arguments};
}

}  // namespace

std::optional<Article> wheel_article(std::string_view file_name) {
    const auto wheel = python::parse_wheel_name(file_name);
    if (!wheel) return std::nullopt;
    const System system{.os = wheel->tag.platform.starts_with("win") ? Os::windows : Os::linux,
                        .architecture = contains(wheel->tag.platform, "aarch64") ? "aarch64" : "x86_64"};
    Article article{"wheel", wheel->name, Message::verbatim(wheel->name + " " + wheel->version)};
    auto& parts = article.list;
    parts.push_back({"lookups.wheel-name", {{"part", wheel->name}}});
    parts.push_back({"lookups.wheel-version", {{"part", before(wheel->version, "+")}}});
    add_wheel_variant(std::string(after(wheel->version, "+")), system.os, parts);
    if (std::string part, digits; RE2::PartialMatch(wheel->name, R"(_(cu(?:da)?(\d{2,3})x?)$)", &part, &digits)) {
        parts.push_back(wheel_cuda_part(part, digits, system.os));
    }
    if (!wheel->build.empty()) parts.push_back({"lookups.wheel-build", {{"part", wheel->build}}});
    parts.push_back(wheel_python_part(wheel->tag));
    parts.push_back(wheel_platform_part(wheel->tag));

    const auto* build =
        catalog::find_build(normal_package_name(wheel->name), wheel->version, catalog::platform_of(system));
    if (build != nullptr && !build->targets.empty() && !wheel->tag.platform.starts_with("macosx")) {
        std::vector<std::string> capabilities;
        for (const auto& target : build->targets) add_once(capabilities, target.capability.text());
        article.paragraphs.push_back({"lookups.wheel-targets", {{"targets", capabilities}}});
    }
    return article;
}

}  // namespace cudafit::explain

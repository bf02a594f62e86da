// The manifest of a bundle.
#include "apply/bundle/bundle.hpp"
#include "core/base/strings.hpp"
#include "core/model/json/snapshot_json.hpp"
#include "core/python/requirement.hpp"
#include "system/encoding.hpp"
#include "system/files.hpp"

namespace cudafit::apply {

CUDAFIT_JSON_RECORD(BundledFile, path, size, sha256)
CUDAFIT_JSON_RECORD(Prerequisite, kind, version, address, path)

namespace {

constexpr std::uint64_t largest_bundle_manifest = std::uint64_t{8} << 20;

Json bundled_tool_json(const std::optional<PlannedTool>& tool) {
    if (!tool) return nullptr;
    return {{"version", tool->version}, {"bundled", tool->install}};
}

std::optional<PlannedTool> bundled_tool_from(const Json& json, const char* key) {
    if (!json.contains(key) || json[key].is_null()) return std::nullopt;
    const Json& tool = json[key];
    return PlannedTool{.version = tool.at("version").get<Version>(), .install = tool.at("bundled")};
}

Json bundled_package_json(const PlannedPackage& package) {
    Json json{{"name", package.name},
              {"requirement", package.requirement},
              {"chosen", package.kind == PlannedPackage::Kind::wheel}};
    write_field(json, "version", package.version);
    write_field(json, "variant", package.variant);
    write_field(json, "cuda", package.cuda);
    return json;
}

PlannedPackage bundled_package_from(const Json& json) {
    PlannedPackage package{
        .kind = json.value("chosen", false) ? PlannedPackage::Kind::wheel : PlannedPackage::Kind::plain,
        .name = json.at("name"),
        .version = json.value("version", ""),
        .variant = json.value("variant", ""),
        .requirement = json.at("requirement")};
    read_field(json, "cuda", package.cuda);
    return package;
}

bool stays_in_bundle(const std::string& path) {
    return !path.starts_with('/') && path.find_first_of("\\:") == std::string::npos &&
           !is_among("..", split(path, '/'));
}

// Nothing in it may lead out of the folder, to the network, or to pip as an option.
bool is_sound(const Bundle& bundle) {
    const auto is_listed = [&](const Prerequisite& item) {
        return item.path.empty() || std::ranges::count(bundle.files, item.path, &BundledFile::path) > 0;
    };
    const auto is_by_name = [](const PlannedPackage& package) {
        const auto requirement = python::parse_pip_argument(package.requirement);
        return requirement && requirement->address.empty();
    };
    return std::ranges::all_of(bundle.files, stays_in_bundle, &BundledFile::path) &&
           std::ranges::all_of(bundle.prerequisites, is_listed) &&
           std::ranges::all_of(bundle.plan.packages, is_by_name) &&
           (bundle.plan.packages.empty() || bundle.plan.python);
}

}  // namespace

std::string bundle_manifest_text(const Bundle& bundle) {
    Json packages = Json::array();
    for (const auto& package : bundle.plan.packages) packages.push_back(bundled_package_json(package));
    const Json json{{"cudafit_bundle", bundle_format},
                    {"target", bundle.target},
                    {"python", or_null(bundle.plan.python)},
                    {"packages", packages},
                    {"toolkit", bundled_tool_json(bundle.plan.toolkit)},
                    {"cudnn", bundled_tool_json(bundle.plan.cudnn)},
                    {"use_toolkit", bundle.switching.has_value()},
                    {"use_libraries", bundle.switching == Libraries::on_search_path},
                    {"prerequisites", bundle.prerequisites},
                    {"files", bundle.files}};
    return json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

Result<Bundle> read_bundle_manifest(const std::string& path) {
    const auto text = read_file(path, largest_bundle_manifest);
    if (!text) return fail(text.error());
    Bundle bundle;
    try {
        constexpr int deepest = 8;
        const Json json = Json::parse(to_utf8(*text), [](int depth, auto, auto&) { return depth < deepest; });
        const int format = json.at("cudafit_bundle");
        if (format > bundle_format) return fail("bundle.newer-format", {{"path", path}, {"format", format}});
        json.at("target").get_to(bundle.target);
        json.at("files").get_to(bundle.files);
        read_field(json, "prerequisites", bundle.prerequisites);
        read_field(json, "python", bundle.plan.python);
        for (const auto& package : json.at("packages")) bundle.plan.packages.push_back(bundled_package_from(package));
        bundle.plan.toolkit = bundled_tool_from(json, "toolkit");
        bundle.plan.cudnn = bundled_tool_from(json, "cudnn");
        if (json.value("use_toolkit", false)) {
            bundle.switching =
                json.value("use_libraries", false) ? Libraries::on_search_path : Libraries::recorded_when_linking;
        }
    } catch (const std::exception&) {
        return fail("bundle.bad-manifest", {{"path", path}});
    }
    if (!is_sound(bundle)) return fail("bundle.bad-manifest", {{"path", path}});
    return bundle;
}

}  // namespace cudafit::apply

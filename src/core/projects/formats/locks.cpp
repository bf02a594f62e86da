// uv.lock and pylock.toml (PEP 751), as pins.
#include <deque>

#include "core/base/lists.hpp"
#include "core/base/paths.hpp"
#include "core/base/strings.hpp"
#include "core/catalog/builds.hpp"
#include "core/projects/formats/manifest.hpp"
#include "core/projects/formats/targets.hpp"

namespace cudafit::projects {
namespace {

// Nearly all of a lock file is its wheels' addresses and hashes, one a line, which are not worth parsing.
Result<Node> read_lock(const std::string& path, const Disk& disk) {
    const auto text = disk.read(path);
    if (!text) return fail(text.error());
    std::string kept;
    bool in_wheels = false;
    for (const auto line : split_lines(*text)) {
        const bool is_wheel = in_wheels && trim(line).starts_with('{') && line.ends_with("},");
        in_wheels = is_wheel || line == "wheels = [";
        kept.append(is_wheel ? "" : line).append("\n");
    }
    return parse_toml(kept, path);
}

// Gathers the pins. Two builds of one release are one pin, for the targets of both.
class Pins {
public:
    void add(const Node& package, const std::string& address, bool editable, Targets targets) {
        const std::string& name = package["name"].text;
        std::string text = name + "==" + without_variant(name, package["version"].text);
        if (!address.empty()) text = python::is_url(address) ? name + " @ " + address : address;
        Pin& pin = pins_[text];
        pin = {pin.targets | targets, package.line, editable};
    }

    Result<> write(const TargetSets& sets, const std::string& path, Manifest& manifest) const {
        for (const auto& [text, pin] : pins_) {
            auto dependency = dependency_at(text, path, pin.line);
            if (!dependency) return fail(dependency.error());
            dependency->editable = pin.editable;
            if (pin.targets != 0)
                manifest.dependencies.push_back(only_where(*dependency, sets.marker_for(pin.targets)));
        }
        return {};
    }

private:
    struct Pin {
        Targets targets = 0;
        int line = 0;
        bool editable = false;
    };
    std::map<std::string, Pin> pins_;
};

std::string local_address(const std::string& path) {
    return path.empty() || is_absolute_path(path) ? path : "./" + path;
}

std::string with_subdirectory(const std::string& url, const Node& source) {
    return source["subdirectory"] ? url + "#subdirectory=" + source["subdirectory"].text : url;
}

// Empty for what comes from an index.
std::string uv_address(const Node& source) {
    if (const std::string& git = source["git"].text; !git.empty()) {
        // "URL?subdirectory=FOLDER&rev=NAME#COMMIT"
        const auto place = before(git, "#");
        const std::string folder = replace_all(before(after(place, "subdirectory="), "&"), "%2F", "/");
        return git_address(before(place, "?"), after(git, "#"), folder);
    }
    if (source["url"]) return with_subdirectory(source["url"].text, source);
    return local_address(source["editable"].text + source["directory"].text + source["path"].text);
}

// The planner has its own index for each build of the packages that it knows.
void add_lock_index(const Node& package, const std::string& index, Manifest& manifest) {
    if (python::is_url(index) && catalog::family_of(package["name"].text).empty())
        add_index_option(manifest, "--extra-index-url", index);
}

// Follows the dependencies from the project's own entry, and finds the targets on which each package is needed.
class UvLockWalk {
public:
    UvLockWalk(const Node& packages, TargetSets& sets) : sets_(sets) {
        for (const Node& package : packages.items) by_name_.emplace(package["name"].text, &package);
    }

    void follow(const Node& edges) {
        waiting_.emplace_back(&edges, sets_.all());
        for (; !waiting_.empty(); waiting_.pop_front()) {
            const auto [list, targets] = waiting_.front();
            Targets& followed = followed_[list];
            if ((targets & ~followed) == 0) continue;
            followed |= targets;
            for (const Node& edge : list->items) take(edge, targets & sets_.where(edge["marker"].text));
        }
    }

    std::map<const Node*, Targets> reached;

private:
    void take(const Node& edge, Targets targets) {
        const auto [first, last] = by_name_.equal_range(edge["name"].text);
        for (auto named = first; named != last && targets != 0; ++named) {
            const Node& package = *named->second;
            if (edge["version"] && edge["version"].text != package["version"].text) continue;
            if (edge["source"] &&
                mapped(edge["source"].items, &Node::text) != mapped(package["source"].items, &Node::text))
                continue;
            reached[&package] |= targets;
            waiting_.emplace_back(&package["dependencies"], targets);
            for (const Node& extra : edge["extra"].items)
                waiting_.emplace_back(&package["optional-dependencies"][extra.text], targets);
            return;
        }
    }

    TargetSets& sets_;
    std::multimap<std::string, const Node*> by_name_;
    std::map<const Node*, Targets> followed_;
    std::deque<std::pair<const Node*, Targets>> waiting_;
};

Manifest lock_manifest(const Node& root, const std::string& path) {
    return {.files = {path},
            .pythons = python::VersionRange::parse(root["requires-python"].text).value_or(python::VersionRange{}),
            .declares = true};
}

}  // namespace

Result<Manifest> read_uv_lock(const std::string& path, const Choices& choices, const Disk& disk) {
    const auto root = read_lock(path, disk);
    if (!root) return fail(root.error());
    const Node& packages = (*root)["package"];
    if (packages.items.size() > most_dependencies) return fail("plan.too-many-requirements", {{"path", path}});
    const Node* own = find_first(packages.items, [](const Node& package) {
        return package["source"]["editable"].text == "." || package["source"]["virtual"].text == ".";
    });
    Manifest manifest = lock_manifest(*root, path);
    TargetSets sets(manifest.pythons, choices);
    UvLockWalk walk(packages, sets);
    const auto follow_chosen = [&](const Node& lists, const std::vector<std::string>& chosen, auto& offered) {
        for (const Node& list : lists.items) {
            offered[list.key];
            if (is_among(list.key, chosen)) walk.follow(list);
        }
    };
    // A workspace whose root is no project stands for all its members.
    Node members{.kind = Node::Kind::list};
    for (const std::string& name : (*root)["manifest"]["members"].texts())
        members.items.push_back({.kind = Node::Kind::table, .items = {{Node::Kind::text, "name", name}}});
    walk.follow(own != nullptr ? (*own)["dependencies"] : members);
    if (own != nullptr) {
        manifest.name = (*own)["name"].text;
        follow_chosen((*own)["optional-dependencies"], choices.extras, manifest.extras);
        follow_chosen((*own)["dev-dependencies"], choices.groups, manifest.groups);
    }
    manifest.declares = own != nullptr || !members.items.empty();
    Pins pins;
    for (const auto& [package, targets] : walk.reached) {
        const Node& source = (*package)["source"];
        if (package == own || source["virtual"]) continue;
        pins.add(*package, uv_address(source), static_cast<bool>(source["editable"]), targets);
        add_lock_index(*package, source["registry"].text, manifest);
    }
    return pins.write(sets, path, manifest).map([&] { return std::move(manifest); });
}

Result<Manifest> read_pylock(const std::string& path, const Choices& choices, const Disk& disk) {
    const auto root = read_lock(path, disk);
    if (!root) return fail(root.error());
    const Node& packages = (*root)["packages"];
    if (packages.items.size() > most_dependencies) return fail("plan.too-many-requirements", {{"path", path}});
    Manifest manifest = lock_manifest(*root, path);
    manifest.declares = static_cast<bool>(packages);
    for (const std::string& name : (*root)["extras"].texts()) manifest.extras[python::normal_package_name(name)];
    for (const std::string& name : (*root)["dependency-groups"].texts())
        manifest.groups[python::normal_package_name(name)];
    Choices taken = choices;
    append(taken.groups, mapped((*root)["default-groups"].texts(), python::normal_package_name));
    TargetSets sets(manifest.pythons, taken);
    Pins pins;
    for (const Node& package : packages.items) {
        const Node& vcs = package["vcs"];
        const Node& archive = package["archive"];
        std::string address = local_address(package["directory"]["path"].text + archive["path"].text);
        if (archive["url"]) address = with_subdirectory(archive["url"].text, archive);
        if (vcs["url"]) address = git_address(vcs["url"].text, vcs["commit-id"].text, vcs["subdirectory"].text);
        const Targets targets = sets.where(package["marker"].text);
        pins.add(package, address, package["directory"]["editable"].text == "true", targets);
        if (targets != 0) add_lock_index(package, package["index"].text, manifest);
    }
    return pins.write(sets, path, manifest).map([&] { return std::move(manifest); });
}

}  // namespace cudafit::projects

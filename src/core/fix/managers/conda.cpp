// A fix in conda's terms.
#include <map>
#include <utility>

#include "core/base/lists.hpp"
#include "core/base/paths.hpp"
#include "core/base/strings.hpp"
#include "core/catalog/builds.hpp"
#include "core/catalog/extensions.hpp"
#include "core/catalog/known_packages.hpp"
#include "core/catalog/table.hpp"
#include "core/catalog/toolkits.hpp"
#include "core/compat/machine.hpp"
#include "core/compat/toolkit.hpp"
#include "core/fix/managers/conversions.hpp"
#include "core/fix/managers/staying.hpp"
#include "core/fix/simulate.hpp"

namespace cudafit::fix {
namespace {

// That of its CUDA build too: conda-forge has both under one name.
std::string conda_family_of(const std::string& name) {
    const std::string family = catalog::framework_of(name);
    return family.empty() ? catalog::framework_of(catalog::gpu_name_for(name)) : family;
}

const catalog::Row* conda_builds_of(const std::string& name) {
    return catalog::table("conda_builds").find("family", conda_family_of(name));
}

// These name their CUDA builds otherwise than conda-forge does, and no longer get new ones.
bool is_vendors_channel(const std::string& channel) {
    return is_among(file_name(channel), split_words("defaults main pytorch nvidia"));
}

// conda reads PEP 440's clauses, but knows no local versions.
std::string conda_versions(const python::VersionRange& versions) { return versions.releases().text(); }

bool has_upper_limit(const python::VersionRange& versions) { return top_of(versions) != top_of({}); }

class CondaTranslator {
public:
    CondaTranslator(Fix& fix, const PythonEnvironment& environment, const Host& host)
        : fix_(fix), environment_(environment), host_(host), records_(environment.management.conda_packages) {
        conda_ = {environment.prefix, environment.interpreter, Destination::Tool::conda, false,
                  environment.management.conda.command};
        for (const CondaPackage& record : records_) {
            if (!record.channel.empty()) add_once(conda_.channels, record.channel);
        }
        const auto size_of = [&](const std::string& channel) {
            return std::ranges::count(records_, channel, &CondaPackage::channel);
        };
        std::ranges::stable_sort(conda_.channels, std::greater{}, size_of);
    }

    void run() {
        const bool builds_too = has_every_build();
        for (Action& action : fix_.actions) {
            if (auto* installation = std::get_if<InstallPackages>(&action)) take_from(*installation, builds_too);
        }
        for (Action& action : fix_.actions) {
            if (auto* removal = std::get_if<RemovePackages>(&action)) take_from(*removal);
        }
        if (!wanted_.empty()) hold_for_pips_packages();

        std::vector<Action> own;
        if (!removal_.conda_names.empty())
            own.emplace_back(RemovePackages{conda_, removal_.names, removal_.conda_names});
        if (!wanted_.empty()) own.emplace_back(InstallPackages{conda_, wanted_});
        if (!repairs_.empty()) own.emplace_back(InstallPackages{conda_, repairs_, InstallPackages::Mode::again});
        // pip's removals come first, since the files that they list may be those that conda is about to write.
        const auto first_installation = std::ranges::find_if(
            fix_.actions, [](const Action& action) { return std::holds_alternative<InstallPackages>(action); });
        fix_.actions.insert(first_installation, own.begin(), own.end());
        std::erase_if(fix_.actions, has_nothing_left);
    }

private:
    static bool has_nothing_left(const Action& action) {
        if (const auto* removal = std::get_if<RemovePackages>(&action))
            return removal->names.empty() && removal->conda_names.empty();
        const auto* installation = std::get_if<InstallPackages>(&action);
        return installation != nullptr && std::ranges::all_of(installation->packages, &PlannedPackage::kept);
    }

    const CondaPackage* record_named(const std::string& name) const {
        return find_by(records_, &CondaPackage::name, name);
    }

    bool is_lacked(const std::string& name) const {
        return std::ranges::any_of(records_, [&](const CondaPackage& record) {
            return is_among(name, mapped(record.lacks, name_in_conda_spec));
        });
    }

    // The conda package that brought it, or that should have, if it is gone. Nothing for one of pip's.
    std::optional<CondaPackage> owner_of(const std::string& name) const {
        const Package* package = environment_.find(name);
        if (package != nullptr && package->conda_name.empty() && package->installer != "conda") return {};
        if (const auto* record = package == nullptr ? nullptr : record_named(package->conda_name)) return *record;
        const catalog::Row* builds = conda_builds_of(name);
        std::vector<std::string> names{name, replace_all(name, "-", "_")};
        if (builds != nullptr && builds->text("family") == name) names = builds->list("owners", ' ');
        for (const auto& candidate : names) {
            if (const auto* record = record_named(candidate)) return *record;
        }
        if (package == nullptr) return is_lacked(name) ? std::optional(CondaPackage{name}) : std::nullopt;
        return CondaPackage{package->conda_name.empty() ? names.front() : package->conda_name, package->version};
    }

    // The package of conda's that a CUDA build takes the place of; null if there is none.
    const Package* replaced_by(const PlannedPackage& build) const {
        const std::string family = catalog::framework_of(build.name);
        if (build.kind != PlannedPackage::Kind::wheel || !build.cuda || conda_builds_of(build.name) == nullptr)
            return nullptr;
        return find_first(environment_.packages, [&](const Package& package) {
            const auto owner = conda_family_of(package.name) == family ? owner_of(package.name) : std::nullopt;
            return owner && !is_vendors_channel(owner->channel);
        });
    }

    // Builds that were chosen together must come from one place.
    bool has_every_build() const {
        std::vector<PlannedPackage> builds;
        for (const auto& action : actions_of<InstallPackages>(fix_.actions))
            append(builds,
                   filtered(action.packages, [](const auto& one) { return one.kind != PlannedPackage::Kind::plain; }));
        return !builds.empty() &&
               std::ranges::all_of(builds, [&](const auto& one) { return replaced_by(one) != nullptr; });
    }

    void want(const std::string& spec) {
        const std::string name = name_in_conda_spec(spec);
        if (find_by(wanted_, &PlannedPackage::name, name) == nullptr)
            wanted_.push_back({.name = name, .requirement = spec});
    }

    void take_from(InstallPackages& action, bool builds_too) {
        if (action.environment.tool == Destination::Tool::conda) {
            for (const PlannedPackage& package : std::exchange(action.packages, {})) want(package.requirement);
            if (std::ranges::all_of(conda_.channels, is_vendors_channel) && !conda_.channels.empty())
                conda_.channels.emplace_back("conda-forge");
            return;
        }
        std::erase_if(action.packages, [&](const PlannedPackage& package) {
            if (package.kept) return false;
            if (package.kind == PlannedPackage::Kind::plain)
                return take_plain(package, action.mode) || (builds_too && compat::is_nvidia_wheel(package.name));
            if (builds_too) take_build(package);
            return builds_too;
        });
    }

    bool take_plain(const PlannedPackage& package, InstallPackages::Mode mode) {
        const auto owner = owner_of(package.name);
        const auto requirement = python::parse_requirement(package.requirement);
        if (!owner || !requirement || !requirement->address.empty()) return false;
        moved_.push_back(package.name);
        const Package* present = environment_.find(package.name);
        const bool suits = !owner->version.empty() && requirement->versions.releases().allows(
                                                          present == nullptr ? owner->version : present->version);
        if (mode == InstallPackages::Mode::again || (suits && (present == nullptr || is_removed(package.name)))) {
            const std::string spec =
                owner->name + "=" + owner->version + (owner->build.empty() ? "" : "=" + owner->build);
            repairs_.push_back({.name = owner->name, .requirement = spec});
            return true;
        }
        // "matplotlib" holds "matplotlib-base", which has the files, to its own version.
        const std::string name = record_named(package.name) != nullptr ? package.name : owner->name;
        const bool must_rise = suits && mode == InstallPackages::Mode::upgrade;
        const auto newer = python::VersionRange::parse(must_rise ? ">" + owner->version : "");
        want(name + conda_versions(requirement->versions.with(newer.value_or(python::VersionRange{}))));
        return true;
    }

    void take_build(const PlannedPackage& build) {
        const catalog::Row& row = *conda_builds_of(build.name);
        const bool same_release = replaced_by(build)->release() == Version::parse(build.version);
        for (const std::string& spec : row.list("specs", ' ')) {
            const bool open = !contains(spec, "=") && !same_release;
            want(replace_all(open ? spec + "={version}" : spec, "{version}", build.version));
        }
        for (const Package& package : environment_.packages) {
            if (conda_family_of(package.name) == row["family"] && owner_of(package.name))
                moved_.push_back(package.name);
        }
        for (const std::string& name : row.list("clears", ' ')) {
            if (record_named(name) != nullptr) add_once(removal_.conda_names, name);
        }
        want_cuda(*build.cuda, build.cudnn.has_value(), !contains(row["specs"], "="));
    }

    // conda-forge builds for few minor versions, so only the major is asked for, as far as the GPUs allow.
    void want_cuda(const Version& cuda, bool with_cudnn, bool compiles_when_run) {
        const compat::Machine machine = compat::machine_of(host_);
        const auto knows_gpus = [&](const catalog::CudaVersion& release) {
            return std::ranges::all_of(machine.capabilities(), [&](const Capability& gpu) {
                return std::ranges::any_of(release.targets, [&](const Capability& target) {
                    return target.major == gpu.major && target <= gpu;
                });
            });
        };
        const auto series = filtered(catalog::cuda_versions(),
                                     [&](const auto& release) { return release.version.major() == cuda.major(); });
        const auto* first = find_first(series, knows_gpus);
        const bool any_minor = first == nullptr || first == series.data();
        want(std::string(conda_cuda_package) +
             (any_minor ? "=" + cuda.first(1).text()
                        : ">=" + first->version.text() + ",<" + std::to_string(cuda.major() + 1)));
        // The tables do not say for which minor version conda-forge compiled a release.
        if (!any_minor && !compiles_when_run) fix_.proof = Proof::unproved;
        const auto* usable = with_cudnn && !compiles_when_run ? compat::newest_cudnn(cuda, machine) : nullptr;
        if (usable != nullptr && usable != compat::newest_cudnn(cuda, {}))
            want("cudnn<" + Version{usable->version.major(), usable->version.minor() + 1}.text());
    }

    bool is_removed(const std::string& name) const {
        return std::ranges::any_of(actions_of<RemovePackages>(fix_.actions),
                                   [&](const RemovePackages& removal) { return is_among(name, removal.names); });
    }

    void take_from(RemovePackages& action) {
        std::erase_if(action.names, [&](const std::string& name) {
            const auto owner = environment_.find(name) == nullptr ? std::nullopt : owner_of(name);
            if (!owner || is_among(name, moved_)) return owner.has_value();
            removal_.names.push_back(name);
            add_once(removal_.conda_names, owner->name);
            if (record_named(name) != nullptr) add_once(removal_.conda_names, name);
            return true;
        });
    }

    // conda does not read what pip's packages require of its own.
    void hold_for_pips_packages() {
        std::map<std::string, python::VersionRange> limits;
        for (const auto& demand : demands_to_keep(environment_, host_.system, moved_, removal_.names)) {
            const auto owner = owner_of(demand.requirement.name);
            if (owner && !owner_of(demand.by->name) && has_upper_limit(demand.requirement.versions))
                limits[owner->name] = limits[owner->name].with(demand.requirement.versions);
        }
        for (const auto& [name, versions] : limits) {
            PlannedPackage* wanted = find_by(wanted_, &PlannedPackage::name, name);
            const auto asked = python::parse_requirement(wanted == nullptr ? name : wanted->requirement);
            if (!asked || is_among(name, removal_.conda_names)) continue;
            if (wanted == nullptr) wanted = &wanted_.emplace_back(PlannedPackage{.name = name, .kept = true});
            if (top_of(asked->versions) != top_of(asked->versions.with(versions)))
                wanted->requirement = name + conda_versions(asked->versions.with(versions));
        }
    }

    Fix& fix_;
    const PythonEnvironment& environment_;
    const Host& host_;
    const std::vector<CondaPackage>& records_;
    Destination conda_;
    std::vector<PlannedPackage> wanted_;
    std::vector<PlannedPackage> repairs_;
    RemovePackages removal_;
    std::vector<std::string> moved_;  // the Python packages that `wanted_` and `repairs_` replace
};

}  // namespace

std::string name_in_conda_spec(std::string_view spec) {
    return std::string(spec.substr(0, spec.find_first_of("=<>!~ ")));
}

void hand_to_conda(Fix& fix, const PythonEnvironment& environment, const Host& host) {
    CondaTranslator(fix, environment, host).run();
}

}  // namespace cudafit::fix

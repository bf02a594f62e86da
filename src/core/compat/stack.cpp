#include "core/compat/stack.hpp"

#include <map>

#include "core/base/lists.hpp"
#include "core/base/strings.hpp"
#include "core/catalog/builds.hpp"
#include "core/catalog/extensions.hpp"
#include "core/catalog/known_packages.hpp"
#include "core/compat/requirements.hpp"

namespace cudafit::compat {
namespace {

using Requirements = std::vector<python::Requirement>;

using LinesByExtra = std::map<std::string, std::vector<std::string_view>>;

// Of `scipy; python_version > "3.9" and extra == "stats"`, "stats".
std::vector<std::string> extras_named_in(std::string_view line) {
    std::vector<std::string> extras;
    for (std::string_view rest = after(after(line, ";"), "extra"); !rest.empty(); rest = after(rest, "extra")) {
        const auto start = rest.find_first_of("\"'");
        if (start == std::string_view::npos) break;
        const std::string_view name = before(rest.substr(start + 1), rest.substr(start, 1));
        add_once(extras, normal_package_name(name));
        rest = rest.substr(start + 1 + name.size());
    }
    return extras;
}

std::string_view name_in(std::string_view line) { return line.substr(0, line.find_first_of(" ;<>=!~[(@")); }

class DemandCollector {
public:
    DemandCollector(const PythonEnvironment& environment, const System& system)
        : environment_(environment), facts_(marker_facts(system, environment.version)) {
        for (const Package& package : environment.packages) names_.insert(package.name);
        for (const Package& package : environment.packages) add(package, requirements(package, ""), false);
        follow_extras();
        for (const Package& package : environment.packages) {
            if (uses_gpu(package)) add_evident_extras(package);
        }
        follow_extras();
    }

    std::vector<Demand> demands;

private:
    // Its lines by the extra that they name, "" for none. Most are of extras that nobody has, and are never parsed.
    const LinesByExtra& lines_of(const Package& package) {
        const auto [known, is_new] = lines_.try_emplace(&package);
        if (!is_new) return known->second;
        for (const std::string& line : package.requirements) {
            auto extras = extras_named_in(line);
            if (extras.empty()) extras.emplace_back();
            for (const std::string& extra : extras) known->second[extra].push_back(line);
        }
        return known->second;
    }

    // Those that hold always, or else only with that extra.
    Requirements requirements(const Package& package, const std::string& extra) {
        const auto lines = lines_of(package).find(extra);
        if (lines == lines_of(package).end()) return {};
        facts_["extra"] = extra;
        Requirements holding;
        for (const std::string_view line : lines->second) {
            auto requirement = python::parse_requirement(line);
            if (requirement && python::evaluate_marker(requirement->marker, facts_) == python::Truth::yes)
                holding.push_back(std::move(*requirement));
        }
        return holding;
    }

    void add(const Package& package, Requirements list, bool optional) {
        for (python::Requirement& requirement : list) demands.push_back({&package, std::move(requirement), optional});
    }

    // Adds what "plugin[with-cuda]" asks of the plugin, until no new extra is named.
    void follow_extras() {
        for (; followed_ < demands.size(); ++followed_) {
            if (demands[followed_].requirement.extras.empty()) continue;
            const Demand demand = demands[followed_];
            const Package* target = environment_.find(demand.requirement.name);
            for (const std::string& word : split(before(after(demand.requirement.extras, "["), "]"), ',')) {
                const std::string extra = normal_package_name(trim(word));
                if (target != nullptr && !extra.empty() && taken_.emplace(target, extra).second)
                    add(*target, requirements(*target, extra), demand.optional);
            }
        }
    }

    bool is_met(const python::Requirement& requirement) const {
        return !judge_requirement("", requirement, environment_).refused();
    }

    // A long list with NVIDIA's wheels does not come together by chance. Those that are gone show as missing libraries.
    void add_lone_absentee(const Package& package, const Requirements& list, const std::string& extra) {
        constexpr std::size_t least_listed = 5;
        const auto absent = filtered(list, [&](const auto& one) { return environment_.find(one.name) == nullptr; });
        if (list.size() >= least_listed && absent.size() == 1 && !is_nvidia_wheel(absent.front().name) &&
            std::ranges::any_of(list, [](const auto& one) { return is_nvidia_wheel(one.name); }) &&
            std::ranges::all_of(list, [&](const auto& one) { return is_met(one); }))
            demands.push_back({&package, absent.front(), false, extra});
    }

    // A quick look, which spares parsing the hundreds of lines that some packages have for their developers.
    bool may_be_in_use(const Package& package, const std::string& extra,
                       const std::vector<std::string_view>& lines) const {
        const auto frameworks = catalog::neighbour_named(package.name, "[" + extra + "]").needs;
        const auto is_lacking = [&](std::string_view line) {
            const bool always = !cudafit::contains(after(line, ";"), " and ");
            return always && !names_.contains(normal_package_name(name_in(line)));
        };
        const auto binds_anyway = [&](std::string_view line) {
            return line.starts_with("nvidia") || is_among(name_in(line), frameworks);
        };
        return std::ranges::any_of(lines, binds_anyway) || std::ranges::none_of(lines, is_lacking);
    }

    // Installers do not record extras. One is in use if all of it is installed and most of it fits. Besides, a package
    // loads NVIDIA's wheels and its framework whoever installed them, so one of the extras that name them must fit.
    void add_evident_extras(const Package& package) {
        std::vector<std::string> extras;
        for (const auto& [extra, lines] : lines_of(package)) {
            if (!extra.empty() && may_be_in_use(package, extra, lines)) extras.push_back(extra);
        }
        if (extras.empty()) return;
        std::set<std::string> bound;
        for (const Demand& demand : demands) {
            if (demand.by == &package) bound.insert(demand.requirement.name);
        }
        std::map<std::string, Demand> chosen;
        for (const std::string& extra : extras) {
            Requirements list = requirements(package, extra);
            std::erase_if(list, [&](const auto& one) { return bound.contains(one.name) || one.name == package.name; });
            const std::size_t named = list.size();
            add_lone_absentee(package, list, extra);
            std::erase_if(list, [&](const auto& one) { return environment_.find(one.name) == nullptr; });
            const auto met = filtered(list, [&](const auto& one) { return is_met(one); });
            const bool whole = list.size() == named && met.size() * 2 > named;
            const auto frameworks = catalog::neighbour_named(package.name, "[" + extra + "]").needs;
            for (const python::Requirement& one : list) {
                if (!whole && !is_nvidia_wheel(one.name) && !is_among(one.name, frameworks)) continue;
                const Demand demand{&package, one, true, whole ? extra : ""};
                if (const auto [held, added] = chosen.emplace(one.name, demand);
                    !added && !is_met(held->second.requirement))
                    held->second = demand;
            }
        }
        append(demands, mapped(chosen, [](const auto& named) { return named.second; }));
    }

    const PythonEnvironment& environment_;
    python::MarkerFacts facts_;
    std::set<std::pair<const Package*, std::string>> taken_;
    std::set<std::string_view> names_;
    std::map<const Package*, LinesByExtra> lines_;
    std::size_t followed_ = 0;
};

// All that the edges lead to from `names`, and those.
std::set<std::string, std::less<>> reachable(std::vector<std::string> names,
                                             const std::multimap<std::string_view, std::string_view>& edges) {
    std::set<std::string, std::less<>> reached(names.begin(), names.end());
    while (!names.empty()) {
        const auto [first, last] = edges.equal_range(names.back());
        names.pop_back();
        for (auto edge = first; edge != last; ++edge) {
            if (reached.emplace(edge->second).second) names.emplace_back(edge->second);
        }
    }
    return reached;
}

}  // namespace

bool uses_gpu(const Package& package) {
    const auto* known = catalog::known_package(package.name);
    const bool by_name =
        known != nullptr ? known->cpu_build != catalog::KnownPackage::CpuBuild::usual && package.name != "numpy"
                         : catalog::neighbour_named(package.name, "[torch]").role != catalog::Neighbour::Role::none ||
                               !catalog::extension_named(package.name).names.empty();
    return by_name || package.gpu_build == true || package.cuda || !package.targets.empty();
}

const PythonEnvironment* gpu_environment(const Snapshot& snapshot) {
    const auto merit = [](const PythonEnvironment& environment) {
        return std::tuple(std::ranges::any_of(environment.packages, uses_gpu),
                          find_by(environment.packages, &Package::gpu_build, true) != nullptr, environment.active);
    };
    const auto best = std::ranges::max_element(snapshot.software.environments, {}, merit);
    return best != snapshot.software.environments.end() && std::get<0>(merit(*best)) ? &*best : nullptr;
}

bool is_nvidia_wheel(std::string_view name) {
    return name.starts_with("nvidia-cu") || name.starts_with("nvidia-nv") || name.starts_with("nvidia-nccl");
}

Verdict judge_demand(const Demand& demand, const PythonEnvironment& environment) {
    const std::string subject(trim(demand.by->name + " " + demand.by->version));
    Verdict verdict = judge_requirement(subject, demand.requirement, environment);
    return verdict.answer == Answer::unknown && !demand.optional
               ? judge_presence(subject, demand.requirement, environment)
               : verdict;
}

Stack::Stack(const PythonEnvironment& environment, const System& system)
    : demands_(DemandCollector(environment, system).demands) {
    std::multimap<std::string_view, std::string_view> users;
    for (const Demand& demand : demands_) {
        if (!demand.optional) users.emplace(demand.requirement.name, demand.by->name);
    }
    std::vector<std::string> on_gpu;
    for (const Package& package : environment.packages) {
        if (uses_gpu(package)) on_gpu.push_back(package.name);
    }
    const auto built_on_gpu = reachable(on_gpu, users);
    for (const Package& package : environment.packages) {
        const auto* known = catalog::known_package(package.name);
        if (built_on_gpu.contains(package.name) || (known != nullptr && known->is_framework)) tops_.push_back(&package);
    }
    members_ = with_dependencies(mapped(tops_, &Package::name));
}

std::vector<Demand> Stack::demands_on(std::string_view name) const {
    return filtered(demands_, [&](const Demand& demand) { return demand.requirement.name == name; });
}

bool Stack::is_required(std::string_view name) const {
    return std::ranges::any_of(demands_, [&](const Demand& demand) {
        return !demand.optional && demand.requirement.name == name && !demand.by->name.starts_with(name);
    });
}

std::set<std::string, std::less<>> Stack::with_dependencies(std::vector<std::string> names) const {
    std::multimap<std::string_view, std::string_view> needs;
    for (const Demand& demand : demands_) needs.emplace(demand.by->name, demand.requirement.name);
    return reachable(std::move(names), needs);
}

}  // namespace cudafit::compat

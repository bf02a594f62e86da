// The packages of a plan.
#include <set>

#include "core/base/strings.hpp"
#include "core/python/wheel_name.hpp"
#include "core/solve/compose/compiling.hpp"
#include "core/solve/compose/compose.hpp"
#include "core/solve/compose/indexes.hpp"
#include "core/solve/compose/wheels.hpp"

namespace cudafit::solve {
namespace {

PlannedPackage plain_package(const std::string& requirement, Message reason) {
    const auto wish = parse_wish(requirement);
    return {.name = wish && !wish->name.empty() ? wish->name : requirement,
            .requirement = requirement,
            .reason = std::move(reason)};
}

PlannedPackage passed_package(const std::string& requirement, Message reason = Message{"plan.reason-passed"}) {
    PlannedPackage package = plain_package(requirement, std::move(reason));
    package.left_to_pip = true;
    return package;
}

PlannedPackage project_package(const Offer& offer, const Wish& wish, const Compilation& compilation) {
    const catalog::ProjectRelease& release = *offer.project;
    const std::string versions = offer.version.empty() ? wish.versions.text() : "==" + offer.version;
    PlannedPackage package{
        .name = offer.family, .version = offer.version, .requirement = offer.family + wish.extras + versions};
    if (!wish.address.empty()) {
        package = {.name = offer.family, .requirement = wish.text};
    } else if (!release.address.empty()) {
        const std::string version = offer.version.empty() ? release.version : offer.version;
        package.requirement = offer.family + " @ " + replace_all(release.address, "{version}", version);
    }
    if (offer.compiles && !compiles_on_use(offer, wish)) compilation.prepare(package, release.option);
    if (offer.family == "opencv" || offer.family == "yolov5") {
        package.kind = PlannedPackage::Kind::manual;
        package.variables.clear();
        package.build_isolation = true;
    }
    return package;
}

std::optional<PlannedPackage> cudnn_limit_of(const Selection& selection) {
    const catalog::Build* ranged = nullptr;
    for (const auto& offer : selection.offers) {
        if (offer.build == nullptr || !offer.build->cudnn) continue;
        if (offer.build->libraries == catalog::Libraries::ranged) ranged = offer.build;
    }
    if (ranged == nullptr || pinning_build(selection) != nullptr) return std::nullopt;
    return cudnn_limit(ranged->cuda, ranged->cudnn->major(), selection.machine);
}

std::optional<PlannedPackage> numpy_limit(const Problem& problem, const Selection& selection) {
    python::VersionRange range = problem.numpy;
    Message reason;
    for (const auto& offer : selection.offers) {
        if (offer.takes_numpy_2 || offer.follows_torch()) continue;
        const python::VersionRange& own =
            offer.build != nullptr ? offer.build->numpy
                                   : find_by(offer.wheel->requirements, &python::Requirement::name, "numpy")->versions;
        if (reason.empty() || range.allows("2.0") || offer.build != nullptr) range = range.with(own);
        reason = {"plan.reason-numpy", {{"subject", offer.label()}}};
    }
    if (range.empty()) return std::nullopt;
    return reason.empty() ? passed_package("numpy" + range.text()) : plain_package("numpy" + range.text(), reason);
}

std::vector<std::string> helpers_of(const Offer& offer, const Selection& selection, const Compilation& compilation) {
    if (offer.build != nullptr) return offer.build->also;
    std::vector<std::string> helpers;
    if (offer.wheel != nullptr) {
        for (const python::Requirement& required : offer.wheel->requirements) {
            if (catalog::family_of(required.name).empty() && required.name != "numpy")
                helpers.push_back(required.text());
        }
    }
    const Offer* torch = selection.find("torch");
    if (torch == nullptr || torch_range_of(offer).empty()) return helpers;
    if (offer.compiles) helpers = compilation.needs_of(offer.family);
    if (offer.family == "sageattention" && selection.machine.system.is_windows()) {
        const auto* companions = catalog::companions_of(torch->build->release());
        const bool known = companions != nullptr && !companions->triton_windows.empty();
        helpers.push_back(known ? "triton-windows==" + companions->triton_windows + ".*" : "triton-windows");
    }
    return helpers;
}

// They take the place of any that was chosen without regard to the wheel.
void add_pinned_companions(const Selection& selection, const Version& python, const std::string& mirror,
                           std::vector<PlannedPackage>& packages) {
    for (const Offer& offer : selection.offers) {
        for (const catalog::Build* build : pinned_companions(offer, selection)) {
            PlannedPackage* chosen = find_by(packages, &PlannedPackage::name, build->distribution);
            if (chosen != nullptr && chosen->version == build->version) continue;
            PlannedPackage& package = chosen != nullptr ? *chosen : packages.emplace_back();
            package = located(*build, python, mirror);
            package.reason = {"plan.reason-helper", {{"subject", offer.label()}}};
        }
    }
}

// A build without isolation needs those installed, apart from what the plan has chosen.
std::vector<std::string> build_requirements_of(const Wish& wish) {
    return filtered(wish.source ? wish.source->build_requirements : std::vector<std::string>{},
                    [](const std::string& text) {
                        const auto required = python::parse_requirement(text);
                        return required && catalog::family_of(required->name).empty();
                    });
}

void add_helpers(const std::vector<std::string>& helpers, const std::string& user,
                 std::vector<PlannedPackage>& packages) {
    for (const auto& helper : helpers)
        packages.push_back(passed_package(helper, {"plan.reason-helper", {{"subject", user}}}));
}

// The chosen build, from the file that the user named.
void take_from_address(PlannedPackage& package, const Wish& wish) {
    python::Requirement given = python::parse_requirement(package.requirement).value_or(python::Requirement{});
    given.address = wish.address;
    if (!wish.extras.empty()) given.extras = wish.extras;
    package.requirement = given.text();
    package.wheel = python::file_name_in(wish.address);
    package.url = python::is_url(wish.address) && given.extras.empty() ? wish.address : "";
    package.extra_index = package.links = "";
    package.given_wheel = true;
}

// Such a file needs no index, but must be in the command that fetches its companions, or that would fetch another.
void drop_needless_indexes(std::vector<PlannedPackage>& packages) {
    for (PlannedPackage& package : packages) {
        const auto needs_it = [&](const PlannedPackage& other) {
            return !other.given_wheel && other.index == package.index;
        };
        if (std::ranges::none_of(packages, needs_it)) package.index.clear();
    }
}

void add_passed_packages(const Request& request, const Compilation& compilation,
                         std::vector<PlannedPackage>& packages) {
    const bool numpy_is_limited = std::ranges::count(packages, "numpy", &PlannedPackage::name) > 0;
    for (const auto& wish : request.wishes) {
        if (!wish.family.empty() || (wish.name == "numpy" && wish.address.empty() && numpy_is_limited)) continue;
        packages.push_back(passed_package(wish.text));
        PlannedPackage& package = packages.back();
        package.given_wheel = wish.applies && python::parse_wheel_name(wish.address);
        if (!wish.applies || !wish.source || !wish.source->compiles_cuda) continue;
        const std::string name = wish.source->name.empty() ? package.name : wish.source->name;
        package = {.name = name, .requirement = wish.text, .reason = Message{"plan.reason-compiled"}};
        compilation.prepare(package);
        add_helpers(compilation.needs_of(name), name, packages);
        add_helpers(build_requirements_of(wish), name, packages);
    }
}

PlannedPackage package_for(const Offer& offer, const Problem& problem, const Selection& selection,
                           const Version& python, const std::string& mirror, const Compilation& compilation) {
    if (offer.build != nullptr) return located(*offer.build, python, mirror);
    if (offer.wheel != nullptr) return wheel_package(offer, problem, selection, python);
    return project_package(offer, problem.wish_for(offer), compilation);
}

}  // namespace

std::optional<PlannedPackage> cudnn_limit(const Version& cuda, int cudnn_major, Machine machine) {
    machine.system.glibc.reset();  // pip knows that limit by itself
    for (const auto& cudnn : catalog::cudnn_builds()) {
        const Version series = cudnn.version.first(2);
        if (!cudnn.runs_with(cuda) || series.major() != cudnn_major) continue;
        if (const Verdict verdict = judge_cudnn(series, cuda, machine); verdict.refused())
            return plain_package("nvidia-cudnn-cu" + cuda.first(1).text() + "<" + series.text(), verdict.reason);
    }
    return std::nullopt;
}

std::vector<PlannedPackage> packages_of(const Request& request, const Problem& problem, const Selection& selection,
                                        const Plan& plan, const std::string& host_compiler) {
    std::vector<PlannedPackage> packages;
    std::vector<PlannedPackage> others;
    const Compilation compilation(selection, plan, host_compiler);
    const Version python = plan.python.value_or(Version{});
    for (const auto& offer : selection.offers) {
        const auto is_users_own = [&](const Wish& own) {
            return own.family.empty() && own.applies && own.name == offer.family;
        };
        if (!offer.is_package() || std::ranges::any_of(request.wishes, is_users_own)) continue;
        const Wish& wish = problem.wish_for(offer);
        packages.push_back(package_for(offer, problem, selection, python, request.mirror, compilation));
        packages.back().reason = reason_for(offer, problem, selection);
        auto helpers = helpers_of(offer, selection, compilation);
        if (offer.family == "cupy" && pinning_build(selection) != nullptr) {
            // Its extra pins every library too, to a set that seldom matches. It finds the other package's by itself.
            packages.back().requirement = replace_all(packages.back().requirement, offer.build->extras + "==", "==");
            // Later builds of torch for CUDA 13 come without cuRAND.
            if (offer.build->cuda.major() >= 13) helpers.insert(helpers.begin(), "nvidia-curand");
        }
        if (!wish.address.empty() && offer.build != nullptr) take_from_address(packages.back(), wish);
        append(helpers, build_requirements_of(wish));
        add_helpers(helpers, offer.label(), others);
    }
    add_pinned_companions(selection, python, request.mirror, packages);
    drop_needless_indexes(packages);
    for (const auto& limit : {cudnn_limit_of(selection), numpy_limit(problem, selection)}) {
        if (limit) others.push_back(*limit);
    }
    add_passed_packages(request, compilation, others);
    std::set<std::string> seen;
    for (auto& package : others) {
        if (seen.insert(package.requirement).second) packages.push_back(std::move(package));
    }
    return packages;
}

}  // namespace cudafit::solve

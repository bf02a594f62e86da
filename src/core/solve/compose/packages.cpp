// The packages of a plan.
#include <set>

#include "core/base/strings.hpp"
#include "core/python/wheel_name.hpp"
#include "core/solve/compose/compose.hpp"
#include "core/solve/compose/indexes.hpp"
#include "core/solve/recipes/build_pairing.hpp"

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

Variables build_variables(const catalog::ProjectRelease& release, const Machine& machine, const Plan& plan,
                          const std::string& host_compiler) {
    if (!release.option.empty()) {
        const Toolkit* installed =
            find_by(machine.toolkits, &Toolkit::root, plan.toolkit ? plan.toolkit->location : "");
        const std::string nvcc = installed == nullptr ? "" : installed->nvcc;
        return cmake_wheel_variables(machine.system, release.option, machine.capabilities(), nvcc, host_compiler);
    }
    Variables variables;
    variables["TORCH_CUDA_ARCH_LIST"] = join(capability_texts(machine), ";");
    // Each job takes several gigabytes, and by default there is one for each core.
    variables["MAX_JOBS"] = "4";
    if (machine.system.is_windows()) variables["DISTUTILS_USE_SDK"] = "1";
    if (release.project == "flash-attn") {
        std::vector<std::string> generations;
        for (const Capability gpu : machine.capabilities()) add_once(generations, std::to_string(gpu.major * 10));
        variables["FLASH_ATTN_CUDA_ARCHS"] = join(generations, ";");
    }
    if (!host_compiler.empty()) variables["NVCC_PREPEND_FLAGS"] = "-ccbin " + host_compiler;
    return variables;
}

PlannedPackage project_package(const Offer& offer, const Wish& wish, const Machine& machine, const Plan& plan,
                               const std::string& host_compiler) {
    const catalog::ProjectRelease& release = *offer.project;
    const std::string versions = offer.version.empty() ? wish.versions.text() : "==" + offer.version;
    PlannedPackage package{
        .name = offer.family, .version = offer.version, .requirement = offer.family + wish.extras + versions};
    if (!release.address.empty()) {
        const std::string version = offer.version.empty() ? release.version : offer.version;
        package.requirement = offer.family + " @ " + replace_all(release.address, "{version}", version);
    }
    if (offer.family == "opencv" || offer.family == "yolov5") {
        package.kind = PlannedPackage::Kind::manual;
    } else if (offer.compiles) {
        package.kind = PlannedPackage::Kind::compiled;
        package.variables = build_variables(release, machine, plan, host_compiler);
        package.build_isolation = release.torch.empty();
    }
    if (!offer.compiles || !plan.toolkit) return package;
    package.cuda = plan.toolkit->version;
    for (const Capability gpu : targets_for(*package.cuda, machine)) package.targets.push_back({CodeKind::cubin, gpu});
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
        if (offer.build == nullptr || offer.takes_numpy_2 || offer.follows_torch()) continue;
        range = range.with(offer.build->numpy);
        reason = {"plan.reason-numpy", {{"subject", offer.label()}}};
    }
    if (range.empty()) return std::nullopt;
    return reason.empty() ? passed_package("numpy" + range.text()) : plain_package("numpy" + range.text(), reason);
}

std::vector<std::string> helpers_of(const Offer& offer, const Selection& selection) {
    if (offer.build != nullptr) return offer.build->also;
    const Offer* torch = selection.find("torch");
    if (torch == nullptr || offer.project->torch.empty()) return {};
    std::vector<std::string> helpers;
    if (offer.compiles) helpers = {"ninja", "packaging", "psutil", "setuptools", "wheel"};
    if (offer.family == "sageattention" && selection.machine.system.is_windows()) {
        const auto* companions = catalog::companions_of(torch->build->release());
        const bool known = companions != nullptr && !companions->triton_windows.empty();
        helpers.push_back(known ? "triton-windows==" + companions->triton_windows + ".*" : "triton-windows");
    }
    return helpers;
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

void add_passed_packages(const Request& request, std::vector<PlannedPackage>& packages) {
    const bool numpy_is_limited = std::ranges::count(packages, "numpy", &PlannedPackage::name) > 0;
    for (const auto& wish : request.wishes) {
        if (!wish.family.empty() || (wish.name == "numpy" && wish.address.empty() && numpy_is_limited)) continue;
        packages.push_back(passed_package(wish.text));
        packages.back().given_wheel = wish.applies && python::parse_wheel_name(wish.address);
    }
}

// pip calls a requirement satisfied by any build of the right version.
bool is_wrong_build(const Package& installed, const PlannedPackage& planned) {
    if (installed.gpu_build == false || installed.variant() == "cpu" || !installed.overwritten_by.empty()) return true;
    if (installed.release() != Version::parse(planned.version)) return false;
    if (planned.kind == PlannedPackage::Kind::compiled) return true;
    if (!installed.variant().empty()) return installed.variant() != planned.variant;
    return planned.name.starts_with("torch") && installed.cuda && planned.cuda &&
           !planned.cuda->starts_with(*installed.cuda);
}

// xformers has one version for all its builds, so where its files do not tell, it is taken to be for torch's old CUDA.
bool is_left_behind(const Package& installed, const PlannedPackage& planned, const PythonEnvironment& environment,
                    const std::vector<PlannedPackage>& packages) {
    const Package* old_torch = environment.find("torch");
    const PlannedPackage* new_torch = find_by(packages, &PlannedPackage::name, "torch");
    if (old_torch == nullptr || new_torch == nullptr || !old_torch->cuda || !new_torch->cuda || !planned.cuda ||
        new_torch->cuda->starts_with(*old_torch->cuda) || installed.version != planned.version)
        return false;
    const bool tells = installed.cuda && installed.cuda->size() > 1;
    return is_among("torch", catalog::families_needed_by(planned.name)) &&
           !(tells && installed.cuda->first(2) == planned.cuda->first(2));
}

// Distributions of one project write the same files. JAX's are parts of each other.
bool shares_files(const Package& installed, const PlannedPackage& planned) {
    const std::string family = catalog::family_of(planned.name);
    return installed.name != planned.name && !family.empty() &&
           ((family != "jax" && catalog::family_of(installed.name) == family) ||
            is_among(installed.name, catalog::cpu_twins_of(family)));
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

bool is_satisfied(const PythonEnvironment& environment, const PlannedPackage& planned) {
    const Package* installed = environment.find(planned.name);
    if (installed == nullptr) return false;
    if (planned.kind == PlannedPackage::Kind::plain) {
        const auto wish = parse_wish(planned.requirement);
        return wish && wish->versions.allows(installed->version);
    }
    const bool same_cuda = !installed->cuda || !planned.cuda || installed->cuda->major() == planned.cuda->major();
    const bool same_variant = installed->variant().empty() ? installed->gpu_build != false && same_cuda
                                                           : installed->variant() == planned.variant;
    return planned.kind == PlannedPackage::Kind::wheel && same_variant &&
           before(installed->version, "+") == planned.version;
}

std::vector<std::string> removals_from(const PythonEnvironment& environment,
                                       const std::vector<PlannedPackage>& packages) {
    std::vector<std::string> removals;
    for (const auto& planned : packages) {
        // pip skips a wheel whose version is installed, whatever is in it.
        if (planned.given_wheel && environment.find(planned.name) != nullptr) add_once(removals, planned.name);
        if (planned.kind == PlannedPackage::Kind::plain || planned.kind == PlannedPackage::Kind::manual) continue;
        bool files_go = false;
        for (const auto& installed : environment.packages) {
            if (!shares_files(installed, planned)) continue;
            add_once(removals, installed.name);
            files_go = true;
        }
        const Package* same = environment.find(planned.name);
        if (same != nullptr &&
            (files_go || is_wrong_build(*same, planned) || is_left_behind(*same, planned, environment, packages) ||
             ((same->installer == "conda" || same->version == planned.version) && !is_satisfied(environment, planned))))
            add_once(removals, same->name);
    }
    return removals;
}

std::vector<PlannedPackage> packages_of(const Request& request, const Problem& problem, const Selection& selection,
                                        const Plan& plan, const std::string& host_compiler) {
    std::vector<PlannedPackage> packages;
    std::vector<PlannedPackage> others;
    for (const auto& offer : selection.offers) {
        const auto is_users_own = [&](const Wish& own) {
            return own.family.empty() && own.applies && own.name == offer.family;
        };
        if ((offer.build == nullptr && !offer.project) || std::ranges::any_of(request.wishes, is_users_own)) continue;
        const Wish& wish = problem.wish_for(offer);
        packages.push_back(offer.project ? project_package(offer, wish, selection.machine, plan, host_compiler)
                                         : located(*offer.build, plan.python.value_or(Version{}), request.mirror));
        packages.back().reason = reason_for(offer, problem, selection);
        auto helpers = helpers_of(offer, selection);
        if (offer.family == "cupy" && pinning_build(selection) != nullptr) {
            // Its extra pins every library too, to a set that seldom matches. It finds the other package's by itself.
            packages.back().requirement = replace_all(packages.back().requirement, offer.build->extras + "==", "==");
            // Later builds of torch for CUDA 13 come without cuRAND.
            if (offer.build->cuda.major() >= 13) helpers.insert(helpers.begin(), "nvidia-curand");
        }
        if (!wish.address.empty()) take_from_address(packages.back(), wish);
        for (const auto& helper : helpers) {
            others.push_back(passed_package(helper, {"plan.reason-helper", {{"subject", offer.label()}}}));
        }
    }
    drop_needless_indexes(packages);
    for (const auto& limit : {cudnn_limit_of(selection), numpy_limit(problem, selection)}) {
        if (limit) others.push_back(*limit);
    }
    add_passed_packages(request, others);
    std::set<std::string> seen;
    for (auto& package : others) {
        if (seen.insert(package.requirement).second) packages.push_back(std::move(package));
    }
    return packages;
}

}  // namespace cudafit::solve

// The direct fixes of what is wrong with a library.
#include "core/base/paths.hpp"
#include "core/base/strings.hpp"
#include "core/catalog/libraries.hpp"
#include "core/catalog/toolkits.hpp"
#include "core/check/libraries/library_findings.hpp"
#include "core/compat/libraries.hpp"
#include "core/compat/stack.hpp"
#include "core/compat/toolkit.hpp"
#include "core/python/requirement.hpp"

namespace cudafit::check {
namespace {

// "==9.1.0.70", if the package asks for that one, itself or through what it depends on.
std::string required_versions(const LibraryUser& user, const std::string& name) {
    for (const std::string& line : user.package.requirements) {
        const auto requirement = python::parse_requirement(line);
        if (requirement && requirement->name == name) return requirement->versions.text();
    }
    if (user.environment == nullptr || user.package.requirements.empty()) return {};
    const compat::Stack stack(*user.environment, user.snapshot.host.system);
    const auto below = stack.with_dependencies({user.package.name});
    for (const compat::Demand& demand : stack.demands_on(name)) {
        const python::VersionRange& versions = demand.requirement.versions;
        if (below.contains(demand.by->name) && !demand.optional && !versions.empty()) return versions.text();
    }
    return {};
}

// If the very release that is asked for lacks symbols, no other is the cure: its file is not what it was.
bool is_as_required(const LibraryUser& user, const Library& library) {
    const Package* owner = library.lacking.empty() ? nullptr : user.find(library.owner);
    const auto required =
        owner == nullptr ? std::nullopt : python::VersionRange::parse(required_versions(user, owner->name));
    return required && !required->pinned().empty() && required->allows(owner->version);
}

// For a package that takes a compiler of any CUDA: that of its bindings if it serves, else the newest that does.
std::optional<Version> cuda_for_compiler(const LibraryUser& user) {
    if (user.package.cuda) return user.package.cuda;
    const compat::Machine machine = compat::machine_of(user.snapshot.host);
    const Package* bindings = user.find("cuda-bindings");
    std::optional<Version> best;
    for (const catalog::CudaVersion& cuda : catalog::cuda_versions()) {
        const Version major = cuda.version.first(1);
        if (major.major() < 12 || compat::judge_compiler(major, user.opening().compiles, machine).refused()) continue;
        if (bindings != nullptr && bindings->release().value_or(Version{}).major() == major.major()) return major;
        best = major;
    }
    return best;
}

struct Suppliers {
    Requirements pip;
    Requirements conda;
    std::vector<std::string> debian;
    std::vector<std::string> advice;
    std::vector<std::string> folders;     // of the wheels, below site-packages
    std::vector<std::string> in_the_way;  // wheels for another CUDA, which the package would go on preferring
    std::optional<Version> cuda;
    std::optional<Version> cudnn;  // the major version, if that is needed
    bool needs_toolkit = false;
    bool all_on_pypi = true;
};

void add_advice(Suppliers& suppliers, const catalog::Component& component, const Library& library) {
    if (!component.advice.empty()) add_once(suppliers.advice, component.advice);
    if (!component.debian.empty()) add_once(suppliers.debian, component.debian);
    if (component.kind != catalog::Component::Kind::torch) return;
    const bool cuda = contains(library.name, "cuda");
    add_once(suppliers.advice, std::string(cuda ? "libraries.comes-with-cuda-torch" : "libraries.comes-with-torch"));
}

// Left alone, pip takes the newest cuDNN, which may have dropped the GPU or need a newer driver.
std::string within_usable_cudnn(const std::string& versions, const Version& cuda, const Host& host) {
    const auto range = python::VersionRange::parse(versions).value_or(python::VersionRange{});
    const auto* usable = compat::newest_cudnn(cuda, compat::machine_of(host), range);
    if (usable == nullptr || usable == compat::newest_cudnn(cuda, {}, range)) return versions;
    return versions + (versions.empty() ? "<" : ",<") +
           Version{usable->version.major(), usable->version.minor() + 1}.text();
}

std::string versions_to_supply(const LibraryUser& user, const std::string& wheel, const std::string& series,
                               const std::optional<Version>& least) {
    std::string versions = required_versions(user, wheel);
    // TensorRT's bindings and libraries come in one release.
    if (versions.empty() && before(wheel, "-") == before(user.package.name, "-")) return "==" + user.package.version;
    if (versions.empty() && !series.empty()) versions = "==" + series + ".*";
    const auto floor = python::VersionRange::parse(versions).value_or(python::VersionRange{}).floor();
    if (least && (!floor || *floor < *least)) versions += (versions.empty() ? ">=" : ",>=") + least->text();
    return versions;
}

void add_conda_supplier(Suppliers& suppliers, const catalog::Component& component, const std::optional<Version>& cuda,
                        const std::string& series) {
    if (component.is_cudnn()) {
        suppliers.cudnn = Version::parse(series);
        add_once(suppliers.conda, {"cudnn", "=" + series});
    } else if (cuda && !component.conda.empty()) {
        const std::string release = cuda->first(std::min<std::size_t>(2, cuda->size())).text();
        add_once(suppliers.conda, cuda->major() < 12 ? Requirements::value_type{"cudatoolkit", "=" + release}
                                                     : Requirements::value_type{component.conda, ""});
    }
}

void add_supplier(Suppliers& suppliers, const LibraryUser& user, const Library& library, std::optional<Version> least) {
    const Package& package = user.package;
    const catalog::Component* component = catalog::component_of(library.name);
    if (component == nullptr) return;
    add_advice(suppliers, *component, library);
    if (!component->is_nvidia()) return;

    // What a search finds under any name says nothing of what the package needs.
    const bool searched = !user.opening().places_of(component->name, user.on_windows()).empty();
    const auto named = catalog::cuda_of_library(library.name);
    auto cuda = named && !(package.cuda && package.cuda->starts_with(*named)) ? named : package.cuda;
    if (searched) cuda = cuda_for_compiler(user);
    if (!suppliers.cuda) suppliers.cuda = cuda;
    suppliers.needs_toolkit = suppliers.needs_toolkit || !component->is_cudnn();
    const std::string name = cuda ? component->pip_package(cuda->major()) : "";
    const auto number = searched ? cuda : Version::parse(catalog::number_in_name(library.name));
    const std::string series = number && (component->is_cudnn() || !contains(name, "-cu1")) && number->major() < 100
                                   ? std::to_string(number->major())
                                   : "";
    if (component->is_cudnn() && package.cudnn && package.cudnn->size() > 1 && number &&
        number->major() == package.cudnn->major())
        least = package.cudnn->first(2);
    std::string versions = versions_to_supply(user, name, series, least);
    if (cuda && component->is_cudnn()) versions = within_usable_cudnn(versions, *cuda, user.snapshot.host);
    suppliers.all_on_pypi = suppliers.all_on_pypi && !name.empty();
    if (!name.empty()) {
        add_once(suppliers.pip, {name, versions});
        add_once(suppliers.folders, component->wheel_folder(cuda->major(), user.on_windows()));
        if (searched && user.holds(library.path) && !library.owner.empty() && library.owner != name)
            add_once(suppliers.in_the_way, library.owner);
    }
    add_conda_supplier(suppliers, *component, cuda, series);
}

// Whether the package would find NVIDIA's wheels once they are installed.
bool reads_nvidia_wheels(const LibraryUser& user) {
    const auto* loading =
        catalog::loading_of(user.package.name, user.package.release(), user.snapshot.host.system.is_windows());
    if (loading == nullptr) return false;
    if (user.opening().wheels != catalog::Opening::Wheels::as_loaded)
        return user.package.installer != "conda" && !user.package.folder.empty();
    return is_among("wheels", loading->looks_in) ||
           std::ranges::any_of(user.package.requirements, [&](const std::string& line) {
               return line.starts_with("nvidia") && !user.snapshot.host.system.is_windows();
           });
}

// At the end, where they hide nothing that works now, unless they are to hide something.
Action extend_search(const LibraryUser& user, std::vector<std::string> folders, bool in_front) {
    const std::string variable = user.on_windows() ? "PATH" : "LD_LIBRARY_PATH";
    const std::string present = value_of(user.snapshot.software.variables, variable).value_or("");
    const char separator = user.on_windows() ? ';' : ':';
    if (!in_front)
        std::erase_if(folders, [&](const auto& folder) { return place_in_list(folder, present, separator); });
    if (user.on_windows() && present.empty()) return Manual::say({"libraries.add-to-path", {{"folders", folders}}});
    if (!present.empty()) folders.insert(in_front ? folders.end() : folders.begin(), present);
    return ChangeVariable::set(variable, join(folders, std::string(1, separator)));
}

void add_what_comes_along(Requirements& wheels, const LibraryUser& user, int cuda_major) {
    const Package& package = user.package;
    for (const std::string& word : user.opening().brings) {
        if (const catalog::Component* component = catalog::component_named(word)) {
            const std::string wheel = component->pip_package(cuda_major);
            const std::string series = contains(wheel, "-cu1") ? "" : "==" + std::to_string(cuda_major) + ".*";
            if (!wheel.empty() && user.find(wheel) == nullptr) add_once(wheels, {wheel, series});
        } else if (is_plain_word(package.version)) {
            const std::string extra = replace_all(word, "{major}", std::to_string(cuda_major));
            wheels.emplace(wheels.begin(), package.name, extra + "==" + package.version);
        }
    }
}

Fix wheel_fix(const LibraryUser& user, Suppliers suppliers, const std::vector<const Library*>& libraries,
              const Supply& supply) {
    add_what_comes_along(suppliers.pip, user, suppliers.cuda->major());
    Fix fix = installation_fix(*user.environment, suppliers.pip, supply.mode);
    if (!suppliers.in_the_way.empty())
        fix.actions.insert(fix.actions.begin(),
                           RemovePackages{*destination_of(fix.actions.front()), suppliers.in_the_way});
    const bool preloads = user.package.name.starts_with("onnxruntime");
    if (preloads && !reaches_wheels_by_variable(user))
        fix.actions.push_back(Manual::say(Message{"libraries.call-preload"}));
    if (preloads ? !reaches_wheels_by_variable(user) : user.opening().wheels != catalog::Opening::Wheels::variable)
        return fix;

    auto folders =
        mapped(suppliers.folders, [&](const auto& folder) { return join_path(user.package.folder, folder); });
    for (const Library* library : supply.beside) {
        if (!library->other_copy.empty()) add_once(folders, parent_path(library->other_copy));
    }
    const bool hides_one =
        std::ranges::any_of(libraries, [](const Library* library) { return !library->path.empty(); });
    const bool in_reach =
        std::ranges::all_of(libraries, [&](const Library* library) { return user.holds(library->path); });
    if (!in_reach) fix.actions.push_back(extend_search(user, std::move(folders), hides_one));
    return fix;
}

void add_nvidia_fixes(std::vector<Fix>& fixes, const LibraryUser& user, Suppliers suppliers,
                      const std::vector<const Library*>& libraries, const Supply& supply) {
    if (!suppliers.cuda) return;
    const PythonEnvironment* environment = user.environment;
    if (environment != nullptr && suppliers.all_on_pypi && reads_nvidia_wheels(user))
        return fixes.push_back(wheel_fix(user, std::move(suppliers), libraries, supply));
    if (environment != nullptr && environment->kind == PythonEnvironment::Kind::conda && !suppliers.conda.empty()) {
        if (suppliers.cuda->major() >= 12)
            suppliers.conda.emplace_back("cuda-version", "=" + suppliers.cuda->first(1).text());
        fixes.push_back(installation_fix(*environment, suppliers.conda, InstallPackages::Mode::missing));
        std::get<InstallPackages>(fixes.back().actions.front()).environment.tool = Destination::Tool::conda;
    }
    const Version release = suppliers.cuda->first(std::min<std::size_t>(2, suppliers.cuda->size()));
    const std::string version = release.text();
    Fix fix{Fix::Scope::manual, {"libraries.install-toolkit", {{"cuda", version}}}};
    const bool has_toolkit = std::ranges::any_of(user.snapshot.software.toolkits, [&](const Toolkit& toolkit) {
        return toolkit.origin != Origin::pip && toolkit.version && toolkit.version->starts_with(release);
    });
    // A toolkit from before NVIDIA's archives takes several steps, which `plan` lists.
    const Action install = catalog::comes_only_as_installer(release)
                               ? Action(Manual::run({"cudafit", "plan", "cuda", version}))
                               : InstallToolkit{release};
    if (suppliers.needs_toolkit || !has_toolkit) fix.actions.push_back(install);
    if (suppliers.cudnn) fix.actions.emplace_back(InstallCudnn{*suppliers.cudnn, release});
    fix.actions.push_back(Manual::say({"libraries.then-use", {{"cuda", version}}}));
    const auto wheels = mapped(suppliers.pip, [](const auto& wheel) { return wheel.first + wheel.second; });
    if (!wheels.empty()) fix.actions.emplace_back(Manual::say({"libraries.also-on-pypi", {{"packages", wheels}}}));
    fixes.push_back(std::move(fix));
}

}  // namespace

Fix installation_fix(const PythonEnvironment& environment, const Requirements& requirements,
                     InstallPackages::Mode mode) {
    InstallPackages action{.environment = destination_in(environment), .mode = mode};
    for (const auto& [name, versions] : requirements) {
        const Package* present = environment.find(name);
        action.packages.push_back({.name = name,
                                   .requirement = name + versions,
                                   .unrecorded = present != nullptr && present->damage.record_lost});
    }
    return {.scope = Fix::Scope::package, .actions = {action}};
}

bool reaches_wheels_by_variable(const LibraryUser& user) {
    return std::ranges::any_of(user.package.binaries, [&](const Binary& binary) {
        return std::ranges::any_of(binary.libraries, [&](const Library& library) {
            return library.route == Library::Route::variable && library.owner.starts_with("nvidia-");
        });
    });
}

bool is_plain_word(const std::string& word) { return !word.empty() && (is_letter(word[0]) || is_digit(word[0])); }

std::optional<Fix> reinstall_fix(const LibraryUser& user, const std::string& owner) {
    const Package* package = user.find(owner);
    if (package == nullptr || !is_plain_word(package->name) || !is_plain_word(package->version)) return std::nullopt;
    // Only its own index or channel has such a build, and the environment does not record which that was.
    const bool by_conda = !package->conda_name.empty() && !user.environment->management.conda.command.empty();
    if (!by_conda && (package->installer == "conda" || !package->variant().empty())) {
        return Fix{Fix::Scope::manual,
                   {"libraries.reinstall-from-origin", {{"name", package->name}, {"version", package->version}}}};
    }
    return installation_fix(*user.environment, {{package->name, "==" + std::string(before(package->version, "+"))}},
                            InstallPackages::Mode::again);
}

std::optional<Fix> unshadow_fix(const LibraryUser& user, const Library& library) {
    const auto value = value_of(user.snapshot.software.variables, library.variable);
    if (library.route != Library::Route::variable || !value) return std::nullopt;
    // LD_PRELOAD also takes spaces between its entries.
    const Action step = without_entries(user.snapshot, library.variable, [&](const std::string& entry) {
        return entry == library.entry ||
               (library.variable == "LD_PRELOAD" && is_among(library.entry, split_words(entry)));
    });
    const Message summary{"libraries.take-off",
                          {{"entry", library.entry.empty() ? "." : library.entry}, {"variable", library.variable}}};
    return Fix{Fix::Scope::variable, summary, {step}};
}

std::vector<Fix> reach_fixes(const LibraryUser& user, const Binary& binary,
                             const std::vector<const Library*>& libraries) {
    std::vector<std::string> folders;
    bool ignores_path = false;
    for (const Library* library : libraries) {
        if (library->other_copy.empty()) continue;
        add_once(folders, parent_path(library->other_copy));
        ignores_path = ignores_path || (binary.ignores_path && library->need == Library::Need::at_start);
    }
    if (folders.empty()) return {};
    // The same change brings the environment's other wheels before the system's copies.
    for (const Library& library : binary.libraries) {
        if (library.route == Library::Route::cache && (library.cudnn || library.cuda_major) &&
            user.holds(library.other_copy))
            add_once(folders, parent_path(library.other_copy));
    }
    if (ignores_path) return {{Fix::Scope::manual, {"libraries.add-dll-directory", {{"folders", folders}}}}};

    Action step = extend_search(user, std::move(folders), false);
    if (const auto* by_hand = std::get_if<Manual>(&step)) return {{Fix::Scope::manual, by_hand->text}};
    return {{Fix::Scope::variable, {}, {std::move(step)}}};
}

std::vector<Fix> supply_fixes(const LibraryUser& user, const std::vector<const Library*>& libraries,
                              const Supply& supply) {
    std::vector<Fix> fixes;
    std::vector<std::string> owners;
    Suppliers suppliers;
    for (const Library* library : libraries) {
        if (!library->owner.empty() && (!user.holds(library->path) || is_as_required(user, *library))) {
            add_once(owners, library->owner);
        } else {
            add_supplier(suppliers, user, *library, supply.least);
        }
    }
    for (const std::string& owner : owners) {
        auto fix = reinstall_fix(user, owner);
        if (!fix) continue;
        if (fixes.empty() || fix->actions.empty() || fixes.front().actions.empty()) {
            fixes.push_back(std::move(*fix));
        } else {
            std::get<InstallPackages>(fixes.front().actions.front())
                .packages.push_back(std::get<InstallPackages>(fix->actions.front()).packages.front());
        }
    }
    add_nvidia_fixes(fixes, user, suppliers, libraries, supply);
    for (const std::string& key : suppliers.advice) fixes.push_back({Fix::Scope::manual, Message{key}});
    if (!suppliers.debian.empty()) {
        suppliers.debian.insert(suppliers.debian.begin(), {"sudo", "apt-get", "install"});
        fixes.push_back({Fix::Scope::manual, Message{"libraries.on-debian"}, {Manual::run(suppliers.debian)}});
    }
    return fixes;
}

}  // namespace cudafit::check

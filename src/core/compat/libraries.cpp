#include "core/compat/libraries.hpp"

#include "core/base/lists.hpp"
#include "core/base/paths.hpp"
#include "core/base/strings.hpp"
#include "core/catalog/toolkits.hpp"
#include "core/compat/driver.hpp"
#include "core/compat/toolkit.hpp"

namespace cudafit::compat {
namespace {

// 124 of libbitsandbytes_cuda124_nocublaslt.so.
std::optional<std::int64_t> variant_number(const Binary& binary, const catalog::Variants& variants, bool windows) {
    const std::string name = file_name(binary.path);
    if (!name.starts_with(variants.file) || !name.ends_with(windows ? ".dll" : ".so")) return std::nullopt;
    return parse_integer(before(before(after(name, variants.file), "."), "_"));
}

std::int64_t nearest_variant(std::int64_t wanted, const std::vector<std::int64_t>& present) {
    const auto family = filtered(present, [&](std::int64_t number) { return number / 10 == wanted / 10; });
    const auto distance = [&](std::int64_t number) { return std::pair(number > wanted, std::abs(number - wanted)); };
    return family.empty() ? wanted : std::ranges::min(family, {}, distance);
}

}  // namespace

bool on_stable_abi(const Package& package) {
    const auto has = [&](Binary::TorchAbi abi) {
        return find_by(package.binaries, &Binary::torch_abi, abi) != nullptr;
    };
    return has(Binary::TorchAbi::stable) && !has(Binary::TorchAbi::full);
}

Verdict judge_compiler(const Version& cuda, catalog::Opening::Compiles output, const Machine& machine) {
    using Compiles = catalog::Opening::Compiles;
    const Version release{cuda.major(), cuda.minor()};
    for (const Gpu& gpu : machine.gpus) {
        Verdict verdict = judge_target(release, gpu);
        // PTX for an older GPU serves a newer one.
        const bool counts =
            verdict.id == FindingId::toolkit_too_new_for_gpu || (output == Compiles::machine_code && cuda.size() > 1);
        if (verdict.refused() && counts) return verdict;
    }
    const Answer runs = driver_runs(machine, release);
    if (runs != Answer::no && (runs != Answer::degraded || output != Compiles::ptx)) return {};
    return Verdict::refusal(runs == Answer::no ? FindingId::driver_too_old : FindingId::ptx_too_new_for_driver,
                            {"libraries.beyond-driver", {{"cuda", release}}},
                            catalog::required_driver(release, machine.system.os));
}

bool passes_start_test(const Library& library, const Version& least) {
    return !library.release || library.release->major() != least.major() || *library.release >= least;
}

VariantChoice choose_variant(const Package& package, const PythonEnvironment& environment, const Variables& variables,
                             bool windows) {
    const catalog::Variants* variants = catalog::variants_of(package.name, package.release());
    const Package* torch = environment.find("torch");
    if (variants == nullptr || torch == nullptr || !torch->cuda) return {};
    const auto number_of = [&](const Binary& binary) { return variant_number(binary, *variants, windows); };
    std::vector<std::int64_t> present;
    for (const Binary& binary : package.binaries) {
        if (const auto number = number_of(binary)) present.push_back(*number);
    }
    // The releases that look for the nearest take even an empty value at its word.
    const auto setting = value_of(variables, variants->variable);
    const bool by_variable = setting && (!setting->empty() || variants->takes_nearest);
    std::optional<std::int64_t> wanted = torch->cuda->major() * 10 + torch->cuda->minor();
    if (by_variable) {
        wanted = parse_integer(*setting);
    } else if (variants->takes_nearest || torch->cuda->size() == 1 || package.installer == "conda") {
        // How conda's builds choose is not known, so any of the right major version will do.
        wanted = nearest_variant(*wanted, present);
    }
    VariantChoice choice{variants->file + (by_variable ? *setting : std::to_string(*wanted)), by_variable};
    for (const Binary& binary : package.binaries) {
        if (wanted && number_of(binary) == wanted) choice.paths.push_back(binary.path);
    }
    return choice;
}

void follow_torch(Package& package, const VariantChoice& choice) {
    for (Binary& binary : package.binaries) {
        const bool chosen = is_among(binary.path, choice.paths);
        // What it loads was not looked for, and torch has loaded its own libraries by then.
        if (chosen && binary.role == Binary::Role::plugin) binary.libraries.clear();
        binary.role = chosen ? Binary::Role::own : Binary::Role::plugin;
        binary.use = chosen ? Binary::Use::on_import : Binary::Use::library;
    }
    package.cuda.reset();
    package.gpu_build = choice.paths.empty() ? std::nullopt : std::optional(true);
}

void follow_torch(PythonEnvironment& environment, const Snapshot& snapshot) {
    for (Package& package : environment.packages) {
        if (package.binaries.empty() || catalog::variants_of(package.name, package.release()) == nullptr) continue;
        follow_torch(package, choose_variant(package, environment, snapshot.software.variables,
                                             snapshot.host.system.is_windows()));
    }
}

}  // namespace cudafit::compat

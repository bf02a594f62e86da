#pragma once

#include "core/catalog/builds.hpp"
#include "core/fix/proposals.hpp"

namespace cudafit::fix {

// Finds the smallest change of packages for the finding that a verifier is turned to, which must be about a package.
class PackageProposer {
public:
    PackageProposer(Verifier& verifier, PlannerMemory& memory)
        : verifier_(verifier),
          memory_(memory),
          snapshot_(verifier.snapshot()),
          environment_(*verifier.environment()),
          subject_(*verifier.package()) {}

    // propose_packages.cpp
    std::optional<Fix> best_fix();

    // propose_pins.cpp
    // The frameworks and companions that the subject asks for and does not have.
    std::optional<Fix> required_releases();
    // Where another framework pins a wheel of NVIDIA's below what the subject needs, that one moves, else the subject.
    std::optional<Fix> shared_libraries();

private:
    using Wish = solve::Wish;
    using Wishes = std::vector<Wish>;
    // Which builds of torch may come with a tied release.
    enum class TorchChoice { installed, on_pypi, any };

    static Wish family_wish(const std::string& family, std::string_view versions = "") {
        return solve::with_versions({.name = family, .family = family}, versions);
    }
    static std::string public_version(const Package& package) {
        return package.version.substr(0, package.version.find('+'));
    }
    // For one that the tables name. What was built from a source tree may be a fork, or the user's own work.
    static bool is_published(const Package& package) {
        return !package.editable && (package.origin.empty() || package.origin.ends_with(".whl"));
    }
    bool is_about(std::initializer_list<FindingId> ids) const;
    catalog::Platform platform() const { return catalog::platform_of(snapshot_.host.system); }
    std::optional<Version> kept_python() const {
        return environment_.version ? std::optional(environment_.version->first(2)) : std::nullopt;
    }

    // propose_plans.cpp: asking the planner, and making a fix of its answer.
    // "cu121".
    std::string variant_of(const Package& package) const;
    std::string question_of(const solve::Request& request) const;
    const std::optional<Plan>& plan_for(const solve::Request& request);
    void reduce_to_changes(Plan& plan) const;
    std::optional<Fix> attempt(Plan plan);
    // With this Python and driver. `more` is installed along with what the planner chooses.
    std::optional<Fix> attempt_wishes(Wishes wishes, const std::vector<PlannedPackage>& more = {});
    // A change that does not depend on the GPU or the driver, in the environment as it is.
    std::optional<Fix> attempt_here(PlannedPackage package);
    // Who has PyPI's torch may not reach torch's own index: the same release, in PyPI's variant.
    std::optional<Fix> attempt_from_pypi(const Plan& plan, solve::Request request);
    // `request` holds the wishes that go with each release, which must be one of `allowed`.
    std::optional<Fix> nearest_release(const Wish& same, const python::VersionRange& allowed, solve::Request request);
    Wishes releases_near(const Wish& same, solve::Request request);

    // propose_packages.cpp
    std::optional<Fix> numpy_abi_fix();
    std::optional<Fix> same_build();
    std::optional<Fix> matching_companion(const Package& torch, const std::string& family);
    std::optional<Fix> matching_plugin(const Package& jax);
    Wishes neighbours_of(const std::string& family) const;
    Wishes torch_under(const std::string& family) const;
    std::optional<Fix> sharing_build(const Package& leader, const std::string& family);
    std::optional<Fix> other_build(const Package& leader, const std::string& family);

    // propose_pins.cpp
    // The packages that stay and pin its present release.
    std::vector<const Package*> holders_of(const Package& leader) const;
    // The releases of it that they leave open.
    python::VersionRange releases_open_to(const Package& leader) const;
    std::optional<Fix> settle_with(const Package& rival, bool own_pin);
    Wishes companions_among(const std::vector<python::Requirement>& requirements) const;
    std::optional<Fix> required_framework(const python::Requirement& required, const Wishes& beside);
    std::vector<std::string> variants_to_try(const std::string& torch_release) const;
    // Another release of a package such as vLLM, with the torch that it is tied to.
    std::optional<Fix> tied_release(const Package& holder, std::initializer_list<TorchChoice> choices);
    std::optional<Fix> other_holders(const std::vector<const Package*>& holders);
    std::optional<Fix> attempt_tied(const catalog::TiedRelease& release, TorchChoice choice);

    Verifier& verifier_;
    PlannerMemory& memory_;
    const Snapshot& snapshot_;
    const PythonEnvironment& environment_;
    const Package& subject_;
};

}  // namespace cudafit::fix

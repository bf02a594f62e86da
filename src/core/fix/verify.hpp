#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/compat/stack.hpp"
#include "core/model/finding.hpp"
#include "core/model/snapshot.hpp"

namespace cudafit::fix {

bool is_same_fault(const Finding& one, const Finding& other);

// What the rules say once a fix is simulated.
struct Aftermath {
    std::vector<Finding> faults;      // all errors and warnings of the finding's environment and the machine
    std::vector<Finding> new_faults;  // those, anywhere, that were not there or were less grave
    bool unchanged = false;           // the finding is there word for word
    bool persists = false;            // it is there in any words, and as grave
    bool breaks_requirement = false;
    std::vector<std::string> stale;  // extensions that were built for another release or CUDA of torch than the new one
    bool uncertain = false;          // something that was known to work no longer is

    // Whether it brings an error or breaks a requirement.
    bool harms() const;
    Proof proof() const;
    bool has(const Finding& fault) const;
    // The step that tells a person of `stale`.
    Manual rebuilding() const;
};

// Tries fixes against the rules, in time that does not grow with the number of environments.
class Verifier {
public:
    explicit Verifier(const Snapshot& snapshot);

    // Turns to a finding, which must outlive its trials.
    void turn_to(const Finding& finding);
    const Finding& finding() const { return *finding_; }
    // The machine with the finding's environment alone.
    const Snapshot& snapshot() const { return view_; }
    const PythonEnvironment* environment() const { return view_.main_environment(); }
    // The package that the finding is about; null if it is about none.
    const Package* package() const;
    // The errors and warnings of that snapshot, consequences included.
    const std::vector<Finding>& faults() const { return faults_; }
    // Of the environment, which must be there.
    const compat::Stack& stack() const;

    Aftermath verify(const std::vector<Action>& actions);

private:
    void verify_elsewhere(const std::vector<Action>& actions, Aftermath& aftermath);

    const Snapshot& whole_;
    Snapshot shared_;                                 // without the environments and what lies in them
    std::map<std::string, Software> by_environment_;  // by prefix
    const Finding* finding_ = nullptr;
    std::optional<std::string> viewed_;
    Snapshot view_;
    std::vector<Finding> faults_;  // of `view_`
    mutable std::optional<compat::Stack> stack_;
    std::optional<std::vector<Finding>> faults_of_whole_;
    std::map<std::string, std::vector<Finding>> new_faults_elsewhere_;  // by the change that brings them
};

}  // namespace cudafit::fix

#pragma once

#include <string>
#include <vector>

#include "apply/toolkits/compile_check.hpp"
#include "apply/toolkits/components.hpp"
#include "cli/command.hpp"
#include "core/compat/machine.hpp"
#include "core/compat/verdict.hpp"
#include "core/model/finding.hpp"

namespace cudafit::cli {

// What one run of `install` offers, asks and reports, as text or as JSON.
class InstallReport {
public:
    explicit InstallReport(const Invocation& invocation) : invocation_(invocation) {}

    struct Offer {
        apply::Product product = apply::Product::cuda;
        std::optional<Version> version;
        std::string source;  // a mirror or a file
        std::string folder;
        std::uint64_t bytes = 0;
        std::vector<apply::Archive> archives;
    };

    // False, with an error recorded, unless there is no objection or --force makes it a warning.
    bool overrules(const compat::Verdict& objection);
    void warn(FindingId id, const Message& message);

    // Shows size and licence, and tells whether to go on: not under --dry-run, and only with --yes or a yes.
    bool accepts(const Offer& offer);
    // For an offer that the store already meets, and once an accepted one is carried out.
    void succeeded(apply::Product product, const Version& version, const std::string& folder, const Message& summary);
    void add_trial(const apply::Trial& trial);
    void advise(const Message& message) { remarks_.push_back(message); }

    bool refused() const { return diagnosis_.verdict() == Health::broken; }
    // Prints the rest, and returns the exit status.
    int finish() const;

private:
    void write_offer(report::Page& page) const;

    const Invocation& invocation_;
    Offer offer_;
    Diagnosis diagnosis_;
    std::vector<Message> results_;
    std::vector<Message> remarks_;
    std::string trial_;
    bool declined_ = false;
};

}  // namespace cudafit::cli

#pragma once

#include <string>
#include <vector>

#include "core/base/message.hpp"
#include "core/model/finding_id.hpp"
#include "core/model/fix.hpp"

namespace cudafit {

enum class Severity { error, warning, note };

struct Evidence {
    enum class Label { found, needs, note };
    Label label = Label::found;
    Message text;
    std::string source;  // a path, call or log line

    static Evidence found(Message text, std::string source = {}) {
        return {Label::found, std::move(text), std::move(source)};
    }
    static Evidence needs(Message text, std::string source = {}) {
        return {Label::needs, std::move(text), std::move(source)};
    }
    static Evidence note(Message text) { return {Label::note, std::move(text), {}}; }
};

// Bottom up. Among findings of one severity, those of a lower layer come first.
enum class Layer { gpu, driver, toolkit, python, program };

struct Finding {
    FindingId id{};
    Severity severity = Severity::error;
    Layer layer = Layer::python;
    std::string subject;      // a package, a library, "driver", a GPU's name
    std::string environment;  // the prefix of the Python environment concerned, if any
    Message message;
    std::vector<Evidence> evidence;
    std::vector<Fix> fixes;  // best first
    std::vector<Finding> consequences;
};

enum class Health { ok, broken, unknown };

struct Diagnosis {
    std::vector<Finding> findings;  // root cause first
    bool undecided = false;         // the facts do not show that things work

    Health verdict() const;
    // 1 for an error; with `strict`, for a warning or an unknown verdict too.
    int exit_status(bool strict) const;
};

// Worst first, then bottom up; otherwise in the order given.
void sort_findings(std::vector<Finding>& findings);

}  // namespace cudafit

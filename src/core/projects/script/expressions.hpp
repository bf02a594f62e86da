#pragma once

#include <map>
#include <span>

#include "core/projects/script/setup_script.hpp"
#include "core/projects/script/tokens.hpp"

namespace cudafit::projects {

// What the statements of a script and their expressions share.
class ScriptState {
public:
    virtual ~ScriptState() = default;

    // Nothing if the script defines no such function. Arguments given by name have that as their key.
    virtual std::optional<Value> call(const std::string& function, const std::vector<Value>& arguments) = 0;

    // False once the work allowed is done.
    bool spend(std::size_t work) {
        budget_ -= std::min(work, budget_);
        return budget_ > 0;
    }

    static constexpr int deepest = 60;
    int depth = 0;  // of blocks, calls and brackets together
    std::map<std::string, Value> variables;
    SetupScript found;

private:
    std::size_t budget_ = 400000;
};

// Of the expression at the start of `tokens`, which are left at its end. Unknown for what is not understood.
Value evaluate(std::span<const Token>& tokens, ScriptState& state);

}  // namespace cudafit::projects

#include "core/fix/managers/staying.hpp"

#include "core/base/lists.hpp"
#include "core/base/strings.hpp"

namespace cudafit::fix {

std::vector<compat::Demand> demands_to_keep(const PythonEnvironment& environment, const System& system,
                                            const std::vector<std::string>& installed,
                                            const std::vector<std::string>& removed) {
    const compat::Stack stack(environment, system);
    // An installer follows no extra that it was not asked for.
    std::vector<std::string> moving = installed;
    for (std::size_t next = 0; next < moving.size(); ++next) {
        for (const compat::Demand& demand : stack.demands()) {
            if (!demand.optional && demand.by->name == moving[next]) add_once(moving, demand.requirement.name);
        }
    }
    return filtered(stack.demands(), [&](const compat::Demand& demand) {
        const Package* present = environment.find(demand.requirement.name);
        return !is_among(demand.by->name, moving) && !is_among(demand.by->name, removed) && present != nullptr &&
               demand.requirement.versions.allows(present->version);
    });
}

}  // namespace cudafit::fix

#include "core/solve/recipes/arch_lists.hpp"

#include <fmt/format.h>

#include "core/base/strings.hpp"

namespace cudafit::solve {
namespace {

// There is an sm_21 but no compute_21.
std::vector<Capability> nameable(const std::vector<Capability>& capabilities) {
    std::vector<Capability> named;
    for (const Capability capability : capabilities)
        add_once(named, capability.major == 2 ? Capability{2, 0} : capability);
    return named;
}

}  // namespace

std::string numbers_list(const std::vector<Capability>& capabilities) {
    return replace_all(dotted_list(capabilities), ".", "");
}

std::string dotted_list(const std::vector<Capability>& capabilities) {
    std::vector<std::string> words;
    for (const Capability capability : nameable(capabilities)) words.push_back(capability.text());
    return join(words, ";");
}

std::vector<std::string> gencode_options(const std::vector<Capability>& capabilities) {
    std::vector<std::string> options;
    for (const Capability capability : nameable(capabilities)) {
        options.push_back(fmt::format("-gencode=arch=compute_{0},code=sm_{0}", capability.number()));
    }
    return options;
}

}  // namespace cudafit::solve

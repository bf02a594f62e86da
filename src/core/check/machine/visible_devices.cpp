#include "core/check/machine/visible_devices.hpp"

#include <cstdlib>

#include "core/base/strings.hpp"

namespace cudafit::check {
namespace {

struct Named {
    std::string identity;  // empty if the entry names no GPU
    std::string rest;
};

std::string hex_digits(std::string_view uuid) {
    const std::string digits = lower(replace_all(uuid, "-", ""));
    return digits.substr(0, digits.find_first_not_of("0123456789abcdef"));
}

Named named_by_uuid(const std::string& entry, const std::vector<Gpu>& gpus) {
    constexpr std::size_t uuid_digits = 32;
    const std::string wanted = hex_digits(replace_all(entry.substr(4), "GPU-", "")).substr(0, uuid_digits);
    if (wanted.empty()) return {};
    const auto matches = [&](const Gpu& gpu) { return hex_digits(after(gpu.uuid, "GPU-")).starts_with(wanted); };
    if (std::ranges::count_if(gpus, matches) == 1) return {std::ranges::find_if(gpus, matches)->uuid};
    // A MIG instance has a UUID of its own, which the list of GPUs does not show.
    const auto may_match = [&](const Gpu& gpu) {
        return gpu.uuid.empty() || (entry.starts_with("MIG-") && gpu.mig_enabled != false);
    };
    return {std::ranges::any_of(gpus, may_match) ? entry : ""};
}

Named named_by_index(const std::string& entry, std::size_t count) {
    char* end = nullptr;
    const auto index = static_cast<std::uint32_t>(std::strtoull(entry.c_str(), &end, 10));
    if (end == entry.c_str() || index >= count) return {};
    return {std::to_string(index), std::string(trim(end))};
}

}  // namespace

DeviceSelection select_devices(const std::string& value, const std::vector<Gpu>& gpus) {
    const auto by_uuid = [](const std::string& entry) {
        return entry.starts_with("GPU-") || entry.starts_with("MIG-");
    };
    const auto entries = split(value, ',');
    DeviceSelection selection;
    std::vector<std::string> chosen;
    for (auto entry = entries.begin(); entry != entries.end(); ++entry) {
        // The first entry decides whether the list is of indexes or of UUIDs.
        Named named;
        if (by_uuid(*entry) == by_uuid(entries.front())) {
            named = by_uuid(*entry) ? named_by_uuid(*entry, gpus) : named_by_index(*entry, gpus.size());
        }
        if (named.identity.empty()) {
            selection.ignored += trim(join({entry, entries.end()}, ","));
            break;
        }
        if (is_among(named.identity, chosen)) return {.repeated = true};
        chosen.push_back(named.identity);
        selection.ignored += named.rest;
    }
    selection.count = chosen.size();
    return selection;
}

bool is_switched_on(const std::string& value) { return std::strtol(value.c_str(), nullptr, 10) == 1; }

}  // namespace cudafit::check

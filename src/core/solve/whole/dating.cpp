#include "core/solve/whole/dating.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include "core/base/lists.hpp"
#include "core/base/strings.hpp"
#include "core/solve/compose/compose.hpp"

namespace cudafit::solve {
namespace {

// A pin is usually written in the weeks after its release.
constexpr int months_to_write_a_pin = 2;
constexpr int months_to_grow_old = 12;
constexpr int oldest_python_minor = 6;

// What the versions in a request tell of when it was written.
struct Clues {
    std::string date;     // it cannot be older than this release
    std::string release;  // "torch 2.1.0"
    std::size_t capped = 0;
    std::size_t asked = 0;

    void add(const std::string& name, const ListedRelease& found) {
        if (found.date > date) std::tie(date, release) = std::pair(found.date, name + " " + found.version);
    }
};

Clues clues_in(const Request& request, Listings& listings) {
    Clues clues;
    for (const Wish& wish : request.wishes) {
        if (!wish.applies || !wish.address.empty() || wish.name.empty()) continue;
        ++clues.asked;
        if (wish.versions.empty()) continue;
        const Listing& listing = listings.of(wish.name);
        const auto allowed = releases_within(listing, wish.versions.releases());
        if (allowed.empty()) continue;
        if (wish.versions.floor()) clues.add(wish.name, *allowed.front());
        // New projects still hold NumPy and setuptools back.
        const bool is_habit = wish.versions.pinned().empty() && (wish.name == "numpy" || wish.name == "setuptools");
        if (is_habit || (allowed.back() == releases_within(listing, {}).back() && wish.versions.pinned().empty()))
            continue;
        ++clues.capped;
        // An old series may get patches for years, so its first release counts.
        const auto series = Version::parse(allowed.back()->version).value_or(Version{}).first(2);
        const auto* first = find_first(allowed, [&](const ListedRelease* release) {
            return Version::parse(release->version).value_or(Version{}) >= series;
        });
        clues.add(wish.name, first == nullptr ? *allowed.back() : **first);
    }
    return clues;
}

// Python 3.N came out in October of 2011 + N, and packages take a year to follow.
int python_minor_at(const std::string& date) {
    if (date.empty()) return usual_python.minor();
    const auto year = static_cast<int>(parse_integer(months_after(date, -21).substr(0, 4)).value_or(0));
    return std::clamp(year - 2011, date < "2020-03" ? 7 : 8, usual_python.minor());
}

std::size_t pins_without_wheels(const Request& request, const Place& place, Listings& listings) {
    return static_cast<std::size_t>(std::ranges::count_if(request.wishes, [&](const Wish& wish) {
        if (!wish.family.empty() || !wish.marker.empty() || !wish.address.empty() || wish.versions.empty())
            return false;
        const Listing& listing = listings.of(wish.name);
        return usable_releases(listing, wish.versions, place).empty() &&
               !usable_releases(listing, wish.versions, {place.system, {}, true}).empty();
    }));
}

}  // namespace

bool is_date(std::string_view text) {
    static const RE2 form(R"((\d{4})-(0[1-9]|1[0-2])-(0[1-9]|[12]\d|3[01]))");
    std::string year;
    std::string month;
    std::string day;
    if (!RE2::FullMatch(std::string(text), form, &year, &month, &day) || year < "2000" || year > "2099") return false;
    if (month == "02") return day <= (parse_integer(year).value_or(1) % 4 == 0 ? "29" : "28");
    return day != "31" || !is_among(month, split_words("04 06 09 11"));
}

std::string months_after(const std::string& date, int months) {
    const auto number = [&](std::size_t start, std::size_t length) {
        return parse_integer(date.substr(std::min(start, date.size()), length)).value_or(1);
    };
    const auto count = number(0, 4) * 12 + number(5, 2) - 1 + months;
    return fmt::format("{:04}-{:02}-{:02}", count / 12, count % 12 + 1, std::min<std::int64_t>(number(8, 2), 28));
}

Dating dating_of(const Request& request, Listings& listings, const std::string& today) {
    if (!request.as_of.empty())
        return request.as_of < today ? Dating{request.as_of, Message{"whole.date-asked"}} : Dating{};
    const auto passes_through = [](const Wish& wish) { return wish.family.empty() && wish.name != "numpy"; };
    if (request.files_read.empty() && std::ranges::none_of(request.wishes, passes_through)) return {};

    const Clues clues = clues_in(request, listings);
    Dating dating;
    if (clues.capped > 0 && !clues.date.empty())
        dating = {months_after(clues.date, months_to_write_a_pin), {"whole.date-of-pin", {{"release", clues.release}}}};
    // A late commit to a project that is mostly pinned has seldom been tried with later packages.
    const bool pins_decide = !dating.date.empty() && clues.capped * 2 >= clues.asked &&
                             months_after(dating.date, months_to_grow_old) < request.project_date;
    if (request.project_date >= clues.date && !request.project_date.empty() && !pins_decide)
        dating = {request.project_date, Message{"whole.date-of-commit"}};
    return !dating.date.empty() && months_after(dating.date, months_to_grow_old) <= today ? dating : Dating{};
}

std::string date_that_knows(const Version& python, const std::string& date) {
    return date.empty() ? date
                        : std::max(date, fmt::format("{}-02-01", 2012 + python.minor() - (python.minor() < 7 ? 1 : 0)));
}

std::vector<Version> pythons_to_try(const Request& request, const System& system, const std::optional<Version>& present,
                                    const std::string& date, Listings& listings) {
    if (request.python) return {request.python->first(2)};
    const int ideal = python_minor_at(date);
    const int newest = std::max(usual_python.minor() + 2, present.value_or(Version{}).minor());
    std::map<std::tuple<bool, bool, std::size_t, bool, bool, int>, Version> ranked;
    for (int minor = oldest_python_minor; minor <= newest; ++minor) {
        const Version python{3, minor};
        const bool is_present = present && present->starts_with(python);
        // Packages that are named by themselves are meant for the environment at hand.
        const bool is_meant = is_present && request.files_read.empty();
        const bool is_own = request.python_used && request.python_used->starts_with(python);
        const bool saves_a_download = is_present && (date.empty() || minor <= ideal) && minor + 3 >= ideal;
        const int distance = minor > ideal ? 2 * (minor - ideal) + 1 : 2 * (ideal - minor) + (minor < 8 ? 20 : 0);
        ranked[{!is_meant, !allows_series(request.pythons, python),
                pins_without_wheels(request, {system, python, true}, listings), !is_own, !saves_a_download,
                distance * 100 + minor}] = python;
    }
    return mapped(ranked, [](const auto& entry) { return entry.second; });
}

}  // namespace cudafit::solve

#pragma once

#include <algorithm>
#include <functional>
#include <vector>

// Small steps over lists, in the place of std::views, which clang 14 cannot compile. A function may be a member
// pointer.
namespace cudafit {

// Null if the test holds for none.
template <class Range, class Test>
auto* find_first(Range& range, Test test) {
    const auto found = std::ranges::find_if(range, test);
    return found == std::end(range) ? nullptr : &*found;
}

// find_by(packages, &Package::name, "torch"); null if there is none.
template <class Range, class Field, class Value>
auto* find_by(Range& range, Field field, const Value& value) {
    return find_first(range, [&](const auto& item) { return std::invoke(field, item) == value; });
}

template <class Range, class Function>
auto mapped(const Range& range, Function function) {
    std::vector<std::decay_t<std::invoke_result_t<Function&, decltype(*std::begin(range))>>> results;
    results.reserve(std::size(range));
    for (const auto& item : range) results.push_back(std::invoke(function, item));
    return results;
}

template <class Value, class Test>
std::vector<Value> filtered(const std::vector<Value>& values, Test test) {
    std::vector<Value> kept;
    std::ranges::copy_if(values, std::back_inserter(kept), test);
    return kept;
}

template <class Value>
void append(std::vector<Value>& values, std::type_identity_t<std::vector<Value>> more) {
    values.insert(values.end(), std::make_move_iterator(more.begin()), std::make_move_iterator(more.end()));
}

}  // namespace cudafit

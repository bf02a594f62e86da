#include "core/model/binary.hpp"

#include "core/base/strings.hpp"

namespace cudafit {

std::string route_name(const Library& library) {
    if (library.route == Library::Route::variable) return library.variable;
    if (library.route == Library::Route::rpath) return "RPATH";
    if (library.route == Library::Route::runpath) return "RUNPATH";
    return library.route == Library::Route::cache ? "ld.so.cache" : "";
}

bool are_variants(const Binary& left, const Binary& right) {
    const auto without_digits = [](std::string path) {
        std::erase_if(path, is_digit);
        return path;
    };
    return left.path != right.path && without_digits(left.path) == without_digits(right.path);
}

}  // namespace cudafit

#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/base/result.hpp"

namespace cudafit::python {

// All that reading a requirements file needs of the world.
struct FileAccess {
    std::function<Result<std::string>(const std::string& path)> read;  // as UTF-8
    std::function<std::string(const std::string& path)> find;          // as an absolute path; empty if it is not there
    std::function<std::optional<std::string>(const std::string& name)> variable;
};

// What pip's requirements files say, with those that they name by -r and -c.
struct RequirementsFile {
    struct Entry {
        std::string text;  // for `parse_pip_argument`
        bool editable = false;
        bool constraint = false;
        std::string path;
        int line = 0;
    };
    struct Option {
        std::string name;  // the long one in full: "--index-url"
        std::string value;
        bool known = true;  // false for a word that pip does not take in a file
    };
    std::vector<Entry> entries;
    std::vector<Option> options;                   // all but -r and -e, with the paths of -c and -f made absolute
    std::map<std::string, std::string> variables;  // those that were put in for "${NAME}"
};

// Takes what pip takes. Unlike pip, it keeps the options that follow a requirement, and backslashes in paths; reads a
// file that names itself once; leaves a URL after -c unread; and refuses a variable that is not set.
Result<RequirementsFile> read_requirements_files(const std::vector<std::string>& paths, const FileAccess& access);

}  // namespace cudafit::python

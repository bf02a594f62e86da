// The same text as each of a project's files in turn.
#include "core/projects/project.hpp"

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
    using namespace cudafit;
    for (const std::string name :
         {"pyproject.toml", "environment.yml", "uv.lock", "pylock.toml", "setup.cfg", "setup.py"}) {
        projects::Disk disk;
        disk.find = [&](const std::string& path) { return path == name ? path : ""; };
        disk.peek = [&](const std::string&, std::size_t) { return std::string(data, size); };
        disk.read = [&](const std::string&) -> Result<std::string> { return std::string(data, size); };
        disk.variable = [](const std::string&) { return std::nullopt; };
        disk.list = [](const std::string&) { return std::nullopt; };
        static_cast<void>(projects::read_project(name, {{"all"}, {"dev"}}, disk));
    }
    return 0;
}

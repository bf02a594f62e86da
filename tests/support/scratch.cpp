#include "support/scratch.hpp"

#include <filesystem>
#include <fstream>
#include <random>

#include "core/base/paths.hpp"
#include "system/files.hpp"
#include "system/native_path.hpp"

namespace cudafit {
namespace fs = std::filesystem;

Scratch::Scratch()
    : root_(join_path(real_path(fs::temp_directory_path().string()),
                      "cudafit 测试 " + std::to_string(std::random_device{}()))) {
    fs::create_directories(native_path(root_));
}

Scratch::~Scratch() {
    std::error_code ignored;
    fs::remove_all(native_path(root_), ignored);
}

std::string Scratch::path(std::string_view relative) const { return join_path(root_, relative); }

std::string Scratch::write(std::string_view relative, std::string_view content) const {
    folder(parent_path(relative));
    std::ofstream(native_path(path(relative)), std::ios::binary) << content;
    return path(relative);
}

std::string Scratch::program(std::string_view relative, std::string_view content) const {
    fs::permissions(native_path(write(relative, content)), fs::perms::owner_all);
    return path(relative);
}

std::string Scratch::folder(std::string_view relative) const {
    fs::create_directories(native_path(path(relative)));
    return path(relative);
}

std::string Scratch::link(std::string_view relative, const std::string& target) const {
    folder(parent_path(relative));
    fs::create_symlink(native_path(target), native_path(path(relative)));
    return path(relative);
}

}  // namespace cudafit

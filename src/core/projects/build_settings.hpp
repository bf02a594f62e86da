#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/model/capability.hpp"

// What a build script fixes about CUDA: architectures, toolkits and versions of packages. It knows just enough of
// each language to tell what always takes effect from what may not.
namespace cudafit::projects {

enum class Dialect { make, cmake, python, shell, docker, batch, powershell, msbuild, requirements };

// By the file's name; nothing for a file that is no build script.
std::optional<Dialect> dialect_of(const std::string& path);

// A statement, or the part of one that makes a setting.
struct Statement {
    // `fallback`: it holds unless the user sets something else. `conditional`: it holds for some versions, systems or
    // options, or its condition is not understood.
    enum class Reach { always, fallback, conditional };
    std::string text;  // without comments; continued lines keep their line breaks
    int line = 0;
    Reach reach = Reach::always;

    bool is_conditional() const { return reach == Reach::conditional; }
};

// Leaves out comments, documentation strings and what only prints. A line that holds a condition is `conditional`.
std::vector<Statement> read_statements(std::string_view script, Dialect dialect);

struct ArchSetting {
    // "-gencode arch=...", "-arch=sm_86", "75;86", "7.5;8.6", "compute_86,sm_86".
    enum class Syntax { gencode, arch, numbers, dotted, msbuild };
    Statement place;
    Syntax syntax = Syntax::gencode;
    std::vector<Target> targets;
};

struct ToolkitSetting {
    // `searched`: a folder put on a search path, which does no harm while absent. `image`: a container's.
    enum class Kind { linux_folder, windows_folder, searched, image };
    Statement place;
    Kind kind = Kind::linux_folder;
    std::optional<Version> cuda;  // none for /usr/local/cuda
};

struct PinSetting {
    Statement place;
    std::string package;  // empty for an index or conda's CUDA package
    std::string version;  // "1.7.1+cu101"
    std::optional<Version> cuda;
};

struct BuildSettings {
    std::vector<ArchSetting> architectures;
    bool computes_architectures = false;  // it also takes some from the machine or a variable
    bool revises_architectures = false;   // a branch replaces the list or takes entries out
    std::vector<ToolkitSetting> toolkits;
    std::vector<PinSetting> pins;

    std::size_t size() const { return architectures.size() + toolkits.size() + pins.size(); }
};

BuildSettings read_build_settings(std::string_view script, Dialect dialect);

struct BuildFile {
    std::string path;
    Dialect dialect = Dialect::make;
    bool peripheral = false;  // an example, a test, a container or one variant of several: the build may not use it
    BuildSettings settings;
};

}  // namespace cudafit::projects

#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/catalog/builds.hpp"

// The ready-made wheels of the extensions, in one form: those of PyPI that are tied to a torch (builds/tied.tsv) or
// not (gpu_wheels.tsv), and those that lie elsewhere (prebuilt.tsv).
namespace cudafit::catalog {

// Its texts hold the placeholders of builds/hosts.tsv.
struct WheelHost {
    enum class Use { file, links, extra };
    std::string builder;  // empty for the package's own makers
    Use use = Use::file;
    std::string address;
    std::string label;
};

// From `first` to the end of `last`, which may be a series. An empty end is open.
struct Span {
    Version first;
    Version last;

    bool holds(const Version& version) const {
        return version >= first && (last.size() == 0 || version <= last || version.starts_with(last));
    }
};

struct Wheel {
    std::string distribution;
    // Oldest first. Without any, it stands for every release from `from` until `until`, of which either may be empty.
    std::vector<std::string> versions;
    std::string from;
    std::string until;

    Span torches;
    python::VersionRange torch;  // the same, as pip writes it
    Span pythons;
    std::vector<Version> cudas;  // each a major version or a release; none if it has no GPU code or that is unknown
    std::optional<Version> cudnn;
    std::optional<Version> glibc;
    std::vector<Target> targets;
    Libraries libraries = Libraries::none;
    std::vector<python::Requirement> requirements;  // that bear on the plan, apart from torch

    std::optional<WheelHost> host;  // absent for PyPI
    std::string tag;
    bool is_tied = false;
    bool is_for_cpu = false;

    bool is_by_others() const { return host && !host->builder.empty(); }
    // Whether it runs on the libraries of a torch that was built with this CUDA.
    bool takes_cuda(const Version& cuda) const;
};

const std::vector<Wheel>& wheels_of(const std::string& family, Platform platform);

}  // namespace cudafit::catalog

#pragma once

#include <functional>
#include <string>

#include "core/catalog/builds.hpp"
#include "core/model/snapshot.hpp"

// Every build of the catalog, on every GPU generation, driver branch and system.
namespace cudafit::agreement {

struct Case {
    const catalog::Build* build = nullptr;
    const catalog::Build* torch = nullptr;  // beneath a companion
    Host host;
    bool newest_driver = false;  // no other driver would change the answer

    Version python() const;
    // "torch==2.3.1+cu121".
    std::string requirement() const;
    // The machine once the build is installed, with the toolkit and cuDNN that it loads.
    Snapshot installed() const;
    // What a person would paste from that machine.
    std::string log() const;
    std::string description() const;
};

// Visits one case in `stride`, on all cores. Returns how many.
std::size_t for_each_case(std::size_t stride, const std::function<void(const Case&)>& visit);

}  // namespace cudafit::agreement

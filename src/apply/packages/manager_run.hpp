#pragma once

#include "apply/packages/package_installer.hpp"

namespace cudafit::apply {

// The part of a job that conda or a project's tool does, by the very commands that were printed. With no such part,
// each step does nothing. Borrows the job.
class ManagerRun {
public:
    // Fails if the machine lacks the program.
    static Result<ManagerRun> of(const PackageJob& job);

    // Leaves all alone. Returns the names of the packages that may change.
    Result<Words> resolve() const;
    // What a backup must cover besides the site folders.
    Words roots() const;

    // The steps, in order; pip's removals come between them.
    Result<> edit_and_remove() const;
    Result<> install() const;

private:
    ManagerRun(const PackageJob& job, std::string program);
    Result<> run(Words command) const;
    Result<> edit_project(const EditProject& edit) const;

    const PackageJob* job_;
    std::string program_;
    Variables variables_;
};

}  // namespace cudafit::apply

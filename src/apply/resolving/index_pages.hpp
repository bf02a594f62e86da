#pragma once

#include "apply/packages/index_page.hpp"
#include "apply/resolving/answer_cache.hpp"
#include "core/solve/whole/resolver.hpp"

namespace cudafit::apply {

// The pages of the index that stands for PyPI. They may be asked for from several threads.
class IndexPages {
public:
    IndexPages(std::string index, const AnswerCache& cache) : index_(std::move(index)), cache_(cache) {}

    Result<solve::Listing> listing_of(const std::string& name) const;
    Result<Download> source_archive(const std::string& name, const std::string& version) const;

private:
    Result<std::vector<IndexedFile>> files_of(const std::string& name) const;

    std::string index_;
    const AnswerCache& cache_;
};

}  // namespace cudafit::apply

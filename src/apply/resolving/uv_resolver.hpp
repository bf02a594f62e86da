#pragma once

#include <memory>

#include "apply/download/mirror_order.hpp"
#include "apply/store/store.hpp"
#include "core/solve/whole/resolver.hpp"

namespace cudafit::apply {

// uv and an index's pages, as the search for a whole set asks for them. It fetches uv, and a Python for that, where the
// machine has none.
class UvResolver : public solve::Resolver {
public:
    // Whether a failure came of that.
    virtual bool lacks_uv() const = 0;
};

// `index` stands for PyPI. If it is empty, the one that uv or pip is set to does.
Result<std::unique_ptr<UvResolver>> uv_resolver(const std::string& index, const MirrorChoice& mirrors,
                                                const Workspace& here);

// Empty if the machine has none.
std::string some_python(const sources::Machine& machine);

}  // namespace cudafit::apply

#pragma once

#include "apply/observer.hpp"
#include "core/report/document.hpp"

namespace cudafit::app {

// The person whom a workflow works for. `say` and `progress` are the observer's.
class Ui : public apply::Observer {
public:
    // What must be read before the workflow goes on, such as an offer.
    virtual void show(const report::Document& document) = 0;
    virtual bool ask(const Message& question) = 0;
};

}  // namespace cudafit::app

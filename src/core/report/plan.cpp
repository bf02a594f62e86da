#include "core/report/plan.hpp"
#include "core/base/strings.hpp"
#include "core/compat/machine.hpp"

namespace cudafit::report {

void write_plan_target(Page& page, const Snapshot& snapshot) {
    std::vector<Message> gpus;
    for (const auto& gpu : compat::machine_of(snapshot).gpus) add_once(gpus, compat::gpu_label(gpu));
    if (gpus.empty()) return;
    page.paragraph(page.say("plan.target", {{"gpus", gpus}, {"system", compat::system_label(snapshot.host.system)}}));
    page.gap();
}

}  // namespace cudafit::report

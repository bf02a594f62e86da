#include "core/check/checks.hpp"
#include "core/check/toolkit/toolkit_severity.hpp"
#include "core/compat/toolkit.hpp"

namespace cudafit::check {
namespace {

Finding cudnn_fault(FindingId id, Message message, std::vector<Evidence> evidence) {
    return {.id = id,
            .subject = "cudnn",
            .message = std::move(message),
            .evidence = std::move(evidence),
            .fixes = {{.summary = Message{"toolkit.install-cudnn-again"}}}};
}

Evidence found_cudnn(const char* key, const Version& version, const std::string& path) {
    return Evidence::found({key, {{"version", version}}}, path);
}

void check_cudnn_files(const Snapshot& snapshot, const Cudnn& cudnn, std::vector<Finding>& findings) {
    if (!cudnn.header_version) return;
    const Evidence header = found_cudnn("toolkit.cudnn-header", *cudnn.header_version, cudnn.header);
    if (cudnn.library.empty() && snapshot.complete) {
        add_toolkit_finding(snapshot, ToolkitFault::hinders,
                            cudnn_fault(FindingId::library_missing, Message{"toolkit.cudnn-header-alone"}, {header}),
                            findings);
    } else if (cudnn.library_version) {
        const std::size_t known_parts = std::min<std::size_t>(cudnn.library_version->size(), 2);
        if (cudnn.header_version->first(known_parts) == cudnn.library_version->first(known_parts)) return;
        const Evidence library = found_cudnn("toolkit.cudnn-library", *cudnn.library_version, cudnn.library);
        add_toolkit_finding(
            snapshot, ToolkitFault::hinders,
            cudnn_fault(FindingId::cudnn_version_mismatch, Message{"toolkit.cudnn-mixed"}, {header, library}),
            findings);
    }
}

void check_cudnn_fit(const Snapshot& snapshot, const Cudnn& cudnn, const Toolkit& toolkit,
                     std::vector<Finding>& findings) {
    if (!cudnn.library_version || !toolkit.version) return;
    const auto built_for = cudnn.cuda_major ? std::optional(Version{*cudnn.cuda_major}) : std::nullopt;
    const compat::Verdict verdict = compat::judge_cudnn_file(cudnn.library_version->first(3), built_for,
                                                             *toolkit.version, compat::machine_of(snapshot.host));
    if (!verdict.refused()) return;
    const Evidence library = found_cudnn("toolkit.cudnn-library", *cudnn.library_version, cudnn.library);
    const bool for_other_cuda = built_for && verdict.id == FindingId::cudnn_version_mismatch;
    add_toolkit_finding(snapshot, for_other_cuda ? ToolkitFault::fatal : ToolkitFault::hinders,
                        cudnn_fault(verdict.id, verdict.reason, {library}), findings);
}

}  // namespace

// A cuDNN that a package loads is judged with that package's libraries, and one in an unused toolkit harms nobody.
void check_cudnns(const Snapshot& snapshot, std::vector<Finding>& findings) {
    const Toolkit* toolkit = snapshot.selected_toolkit();
    for (const auto& cudnn : snapshot.software.cudnns) {
        const bool in_selected = toolkit != nullptr && !toolkit->root.empty() && cudnn.toolkit_root == toolkit->root;
        const bool system_wide =
            cudnn.toolkit_root.empty() && cudnn.origin != Origin::pip && cudnn.origin != Origin::conda;
        if (in_selected || system_wide) check_cudnn_files(snapshot, cudnn, findings);
        if (in_selected) check_cudnn_fit(snapshot, cudnn, *toolkit, findings);
    }
}

}  // namespace cudafit::check

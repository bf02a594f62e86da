#pragma once

#include "core/report/document.hpp"
#include "gpu/inventory.hpp"

// What the documents about GPUs share.
namespace cudafit::report {

// Adds "GPU 0  GeForce GTX 1060 · compute capability 6.1 · 6 GB", and returns the same for JSON.
Record add_card_heading(Document& document, const gpu::Card& card);
// `share` of `width` cells filled; a share outside 0 to 1 is cut to that.
Text bar(double share, int width);

// Both leave out the sensors that the card lacks.
Rows reading_rows(const gpu::Readings& now);
Record readings_record(const gpu::Readings& now);

}  // namespace cudafit::report

#pragma once

#include <nlohmann/json_fwd.hpp>

#include "core/report/page.hpp"
#include "gpu/check.hpp"
#include "gpu/inventory.hpp"

// What the reports of `devices`, `test` and `bench` share.
namespace cudafit::report {

// "GPU 0  GeForce GTX 1060 · compute capability 6.1 · 6 GB", after a gap.
void write_card_heading(Page& page, const gpu::Card& card);
// `share` of `width` cells filled; a share outside 0 to 1 is cut to that.
std::string bar(const Page& page, double share, int width);
// "51.7 TFLOP/s" from 5.17e13 and "FLOP/s", in powers of 1000.
std::string rate_text(std::int64_t per_second, std::string_view unit);
Tone tone_of(const gpu::Check& check);

// Its identity only.
nlohmann::ordered_json card_json(const gpu::Card& card);
nlohmann::ordered_json readings_json(const gpu::Readings& readings);
nlohmann::ordered_json check_json(const gpu::Check& check, const Style& style);

}  // namespace cudafit::report

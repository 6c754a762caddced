#include "gpu/methods.h"

#include <algorithm>
#include <array>
#include <vector>

namespace texloom::gpu {
namespace {

constexpr bool general = true;

// clang-format off
constexpr auto point_methods = std::to_array<Method>({
    {"point/transposing.cl",         point_transposing},
    {"point/runs.cl",                point_runs},
    {"point/general.cl",             point_general, general},
});

constexpr auto blocks_methods = std::to_array<Method>({
    {"blocks/runs.cl",               blocks_runs},
    {"blocks/general.cl",            blocks_general, general},
});

constexpr auto resize_methods = std::to_array<Method>({
    {"resize/upsample_channels.cl",  upsample_channels},
    {"resize/upsample_pieces.cl",    upsample_pieces},
    {"resize/upsample_runs.cl",      upsample_runs},
    {"resize/strips.cl",             resize_strips},
    {"resize/vertical_first.cl",     resize_vertical_first},
    {"resize/horizontal_first.cl",   resize_horizontal_first},
    {"resize/byte_blocks.cl",        resize_byte_blocks},
    {"resize/computed.cl",           resize_computed, general},
    {"resize/general.cl",            resize_general, general},
});

constexpr auto gather_methods = std::to_array<Method>({
    {"gather/supersampled.cl",       gather_supersampled, general},
    {"gather/texture_unit.cl",       gather_texture_unit},
    {"gather/cells.cl",              gather_cells},
    {"gather/bytes_shared_block.cl", gather_bytes_shared_block},
    {"gather/decoded_tile.cl",       gather_decoded_tile},
    {"gather/sensor_block.cl",       gather_sensor_block},
    {"gather/bytes.cl",              gather_bytes},
    {"gather/interior_first.cl",     gather_interior_first},
    {"gather/general.cl",            gather_general, general},
});

constexpr auto sum_methods = std::to_array<Method>({
    {"stencil/separable.cl",         stencil_separable},
    {"stencil/lines.cl",             stencil_lines},
    {"stencil/dense.cl",             stencil_dense},
    {"stencil/general.cl",           stencil_general, general},
});

constexpr auto block_reducer_methods = std::to_array<Method>({
    {"stencil/blocks.cl",            stencil_blocks, general},
});

constexpr auto median_methods = std::to_array<Method>({
    {"median/network.cl",            median_network},
    {"stencil/separable.cl",         stencil_separable},
    {"stencil/lines.cl",             stencil_lines},
    {"stencil/dense.cl",             stencil_dense},
    {"median/histogram.cl",          median_histogram},
    {"median/bit_planes.cl",         median_bit_planes},
    {"median/ranks.cl",              median_ranks, general},
});
// clang-format on

struct FamilyOf {
  Family operator()(const plan::Point&) const { return {"texloom_point", point_methods}; }
  Family operator()(const plan::Blocks&) const { return {"texloom_blocks", blocks_methods}; }
  Family operator()(const plan::Separable&) const { return {"texloom_separable", resize_methods}; }
  Family operator()(const plan::Gather&) const { return {"texloom_gather", gather_methods}; }
  Family operator()(const plan::Stencil& stencil) const {
    return std::visit(*this, stencil.reducer);
  }
  Family operator()(const plan::Cast&) const { return {"texloom_point", point_methods}; }
  Family operator()(const plan::RankReducer&) const { return {"texloom_median", median_methods}; }
  Family operator()(const plan::SeparableMean&) const { return {"texloom_stencil", sum_methods}; }
  Family operator()(const plan::WeightedSum&) const { return {"texloom_stencil", sum_methods}; }
  Family operator()(const plan::BlockReducer&) const {
    return {"texloom_stencil", block_reducer_methods};
  }
};

}  // namespace

Family family_of(const plan::Pass& pass) { return std::visit(FamilyOf(), pass.taps); }

std::vector<Method> all_methods() {
  std::vector<Method> all;
  for (const std::span<const Method> methods : std::initializer_list<std::span<const Method>>{
           point_methods, blocks_methods, resize_methods, gather_methods, sum_methods,
           block_reducer_methods, median_methods}) {
    for (const Method& method : methods) {
      if (std::ranges::count(all, method.file, &Method::file) == 0) all.push_back(method);
    }
  }
  return all;
}

KernelSpecs choose_method(const Task& task, bool fast_paths) {
  KernelSpecs specs;
  for (const Method& method : family_of(task.pass).methods) {
    if (fast_paths || method.is_general) specs = method.specs(task);
    for (KernelSpec& spec : specs) spec.file = method.file;
    if (!specs.empty()) break;
  }
  const auto* gather = std::get_if<plan::Gather>(&task.pass.taps);
  if (gather != nullptr && gather->allows_hardware) {
    const std::string_view obstacle = texture_unit_obstacle(task);
    if (!obstacle.empty()) (specs[0].method += "; no texture unit: ") += obstacle;
  }
  return specs;
}

}  // namespace texloom::gpu

// Gathers that read one block of texels for each result: 8-bit ones, or a sensor's.

#include <algorithm>
#include <bit>

#include "gpu/gather/general.h"
#include "gpu/launch/tiling.h"
#include "gpu/methods.h"

namespace texloom::gpu {
namespace {

/// Room for a tile of 32 x 32 results at twice the scale. OpenCL promises 32 KB.
constexpr int box_texels = 5120;

/// Every value that the parameters have, in any image.
std::vector<float> values_of(const plan::Pass& pass, const std::vector<int>& parameters) {
  std::vector<float> values;
  for (const int index : parameters) {
    for (const std::uint32_t word : pass.parameters[index].words) {
      values.push_back(std::bit_cast<float>(word));
    }
  }
  return values;
}

bool are_within(const std::vector<float>& values, float lowest, float highest) {
  return std::ranges::all_of(values, [&](float each) { return each >= lowest && each <= highest; });
}

/// Whether every stored channel is a channel of the taps, or a constant byte.
bool only_picks_bytes(const plan::Pass& pass) {
  const auto picks = [](const plan::AffineChannel& channel) {
    return channel.input < 0 ? channel.offset[0] >= 0 && channel.offset[0] <= 255
                             : channel.scale[0] == 1 && channel.offset[0] == 0;
  };
  return pass.target.type == Type::uint8 && !pass.affine.empty() &&
         std::ranges::all_of(pass.affine, picks);
}

/// Whether integer weights are precise enough, and their sums have room.
bool has_small_numbers(const plan::Pass& pass, const plan::Gather& gather) {
  return are_within(values_of(pass, gather.fill), -512, 512) &&
         (!gather.cubic_a || are_within(values_of(pass, {*gather.cubic_a}), -1, 0));
}

/// Whether rows of pixels of so many bytes start and end with a whole word.
bool reads_whole_words(const Task& task, int bytes) {
  return task.memory.source.alignment >= 4 &&
         std::ranges::all_of(task.pass.geometry, [&](const plan::Geometry& image) {
           return image.source.size[0] * bytes % 4 == 0;
         });
}

bool writes_whole_runs(const plan::Pass& pass) {
  return std::ranges::all_of(pass.geometry,
                             [](const plan::Geometry& image) { return image.target[0] % 4 == 0; });
}

/// Tells `common/pixel_stores.cl` where rows of three-byte pixels are whole words.
void keep_target_words(KernelSpec& spec, const Task& task) {
  const plan::Pass& pass = task.pass;
  if (pass.target.channels == 3 && pass.target.type == Type::uint8 && writes_whole_runs(pass) &&
      task.memory.target.form == Form::packed && task.memory.target.alignment >= 4) {
    spec.memory.target.alignment = 4;
  }
}

/// Whether `gather/byte_taps.cl` serves the pass, given texels of bytes.
bool suits_byte_taps(const plan::Pass& pass, const plan::Gather& gather) {
  return pass.channel_planes == 1 && pass.source.texture.layout.spatial_rank() == 2 &&
         !gather.layered && plan::taps_of(gather.filter) > 1 && gather.border != Border::repeat &&
         !gather.wraps && !gather.ignore && has_small_numbers(pass, gather) && holds_taps(pass);
}

bool steps_within(const plan::Gather& gather, double columns, double rows) {
  return gather.slope && (*gather.slope)[0] <= columns && (*gather.slope)[1] <= rows;
}

void define_byte_taps(KernelSpec& spec, const plan::Pass& pass) {
  const auto& gather = std::get<plan::Gather>(pass.taps);
  define_coordinates(spec, pass);
  const std::vector<float> fill = values_of(pass, gather.fill);
  spec.define("HAS_FILL", are_within(fill, 0, 0) ? 0 : 1);
  if (gather.filter == Filter::linear && !pass.decode && keeps_byte_range(pass) &&
      are_within(fill, 0, 255)) {
    spec.define("VALUES_ARE_IN_RANGE", 1);
  }
}

}  // namespace

void define_byte_pairs(KernelSpec& spec, const Task& task, int taps) {
  const AccessTraits& source = task.memory.source;
  const int channels = task.pass.source.channels;
  const bool loads_words = source.form == Form::packed && channels * taps > 2 &&
                           (channels < 4 || source.alignment >= 4) &&
                           !task.memory.has_costly_words();
  if (loads_words && reads_whole_words(task, channels)) spec.memory.source.alignment = 4;
  keep_target_words(spec, task);
  spec.define("LOADS_WORDS", loads_words ? 1 : 0);
}

bool keeps_byte_range(const plan::Pass& pass) {
  return only_picks_bytes(pass) && are_within(values_of(pass, pass.padding), 0, 255);
}

KernelSpecs gather_bytes(const Task& task) {
  const plan::Pass& pass = task.pass;
  const auto& gather = std::get<plan::Gather>(pass.taps);
  if (!pass.blends_bytes() || !suits_byte_taps(pass, gather)) return {};

  const int taps = plan::taps_of(gather.filter);
  const bool is_sparse = gather.slope && (*gather.slope)[0] > 2;
  KernelSpec spec = each_pixel(task, gather_shape(gather, (is_sparse ? 4 : 8) / taps), 4 * taps);
  spec.method = "8-bit blocks";
  define_byte_pairs(spec, task, taps);
  define_byte_taps(spec, pass);
  prefetch_images(spec, task);
  return {spec};
}

KernelSpecs gather_bytes_shared_block(const Task& task) {
  const plan::Pass& pass = task.pass;
  const auto& gather = std::get<plan::Gather>(pass.taps);
  const Form form = pass.source.channels == 1 ? Form::packed : Form::planar;
  if (!pass.blends_bytes() || !suits_byte_taps(pass, gather) || gather.filter != Filter::linear ||
      !steps_within(gather, 1.6, 0.3) || task.memory.source.form != form ||
      !reads_whole_words(task, 1) || !writes_whole_runs(pass) || task.memory.has_costly_words()) {
    return {};
  }

  KernelSpec spec{.method = "8-bit windows", .memory = task.memory};
  spec.memory.source.alignment = 4;
  plan::Int3 size = largest_target(pass);
  size[0] /= 4;
  cover(spec, task, size, {.width = 16});
  share_taps(spec, task, 16, 16 * pass.source.channels);
  spec.define("LOADS_WORDS", 0);
  define_byte_taps(spec, pass);
  prefetch_images(spec, task);
  return {spec};
}

KernelSpecs gather_decoded_tile(const Task& task) {
  const plan::Pass& pass = task.pass;
  const auto& gather = std::get<plan::Gather>(pass.taps);
  // The texture unit, through which all native texels come, gives few of them in a cycle.
  const bool has_costly_texels = pass.decode || task.memory.natives[0];
  if (!has_costly_texels || pass.tap_type != Type::uint8 || !suits_byte_taps(pass, gather) ||
      !steps_within(gather, 1.6, 1.6)) {
    return {};
  }

  KernelSpec spec{.method = "8-bit blocks, decoded once a tile",
                  .memory = for_single_pixels(task.memory, pass),
                  .shared_bytes = 4 * box_texels + 16};
  spec.memory.source.alignment = std::min(task.memory.source.alignment, pass.decode ? 4 : 16);
  keep_target_words(spec, task);
  cover(spec, task, largest_target(pass), {.items = 4, .width = 32});
  share_taps(spec, task, 16, 16);
  spec.define("LOADS_WORDS", 0);
  define_byte_taps(spec, pass);
  spec.define("BOX_TEXELS", box_texels);
  return {spec};
}

KernelSpecs gather_sensor_block(const Task& task) {
  const plan::Pass& pass = task.pass;
  const auto& gather = std::get<plan::Gather>(pass.taps);
  if (!pass.source.texture.format.sensor || !pass.decodes_format_only ||
      gather.filter != Filter::linear || !suits_byte_taps(pass, gather)) {
    return {};
  }
  KernelSpec spec = each_pixel(task, gather_shape(gather, 1));
  // With no cap, NVRTC keeps the addresses of the border's path in registers.
  spec.resident_workgroups = 3;
  spec.method = "one window of counts for all taps";
  define_coordinates(spec, pass);
  prefetch_images(spec, task);
  return {spec};
}

}  // namespace texloom::gpu

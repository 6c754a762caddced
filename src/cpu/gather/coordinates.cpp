#include "cpu/gather/coordinates.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>
#include <type_traits>
#include <utility>

#include "core/arithmetic.h"
#include "cpu/gather/taps.h"

namespace texloom::cpu {
namespace {

/// Fewer instructions than this run as fast as a table is read.
constexpr std::size_t min_tabulated_steps = 12;

/// An integer beyond an i32 saturates, or with a `period` comes back by whole periods.
template <class T>
void convert_list(const std::byte* values, std::int64_t stride, std::int64_t period, float* row,
                  int count) {
  for (int i = 0; i < count; ++i) {
    T value;
    std::memcpy(&value, values + i * stride, sizeof(T));
    if constexpr (std::is_floating_point_v<T>) {
      row[i] = static_cast<float>(value);
    } else {
      using Limits = std::numeric_limits<std::int32_t>;
      std::int64_t index = value > 0 ? Limits::max() : Limits::min();
      if (std::in_range<std::int32_t>(value)) {
        index = static_cast<std::int64_t>(value);
      } else if (period != 0) {
        index = static_cast<std::int64_t>(value % period);
        if (!std::in_range<std::int32_t>(index)) index += index > 0 ? -period : period;
      }
      row[i] = std::bit_cast<float>(static_cast<std::int32_t>(index));
    }
  }
}

using ListConverter = void (*)(const std::byte*, std::int64_t, std::int64_t, float*, int);

/// Null for the types that load as texels do.
ListConverter converter_of(Type type) {
  switch (type) {
    // clang-format off
    case Type::uint8: case Type::boolean: return convert_list<std::uint8_t>;
    case Type::int8: return convert_list<std::int8_t>;
    case Type::uint16: return convert_list<std::uint16_t>;
    case Type::int16: return convert_list<std::int16_t>;
    case Type::uint32: return convert_list<std::uint32_t>;
    case Type::int64: return convert_list<std::int64_t>;
    case Type::uint64: return convert_list<std::uint64_t>;
    case Type::float64: return convert_list<double>;
    default: return nullptr;
      // clang-format on
  }
}

std::int64_t count_fixed_maps(const plan::Pass& pass, const plan::Gather& gather) {
  if (gather.points || gather.samples || pass.any_size) return 0;
  bool by_image = pass.geometry.size() > 1;
  for (const ir::Instruction& instruction : gather.coordinates.code) {
    if (instruction.op != ir::Op::parameter) continue;
    const ir::Parameter& parameter = pass.parameters[instruction.immediate];
    if (!parameter.is_fixed() || parameter.varies == ir::Varies::by_channel_plane) return 0;
    by_image |= parameter.varies == ir::Varies::by_image;
  }
  return by_image ? pass.images() : std::min<std::int64_t>(pass.images(), 1);
}

}  // namespace

CoordinateMap::CoordinateMap(const plan::Pass& pass)
    : pass_(pass),
      gather_(std::get<plan::Gather>(pass.taps)),
      bytecode_(gather_.coordinates, true),
      fixed_maps_(count_fixed_maps(pass, gather_)) {
  if (fixed_maps_ > 0) slopes_ = first_slopes(nullptr);
}

bool CoordinateMap::is_costly() const {
  return bytecode_.pixel_steps.size() >= min_tabulated_steps;
}

bool CoordinateMap::has_slopes() const {
  return !gather_.points && !gather_.samples && pass_.source.texture.layout.spatial_rank() > 1 &&
         pass_.target.texture.extent.width > max_run;
}

Slopes CoordinateMap::first_slopes(const plan::Binding* binding) const {
  if (!has_slopes()) return {};
  Arena arena;
  Interpreter points(bytecode_, arena);
  points.select(pass_, binding, 0, 0);
  return find_slopes(points, 0);
}

Slopes CoordinateMap::find_slopes(Interpreter& points, std::int64_t image) const {
  const auto [origin, size] = pass_.geometry_of(image).visible_results();
  Slopes slopes;
  if (size[0] <= max_run) return slopes;
  plan::Int3 start{origin[0] + (size[0] - max_run) / 2, origin[1] + size[1] / 2,
                   origin[2] + size[2] / 2};
  const Channels middle = points.run({}, start, max_run);
  float crossed = 0;
  for (int axis = 1; axis < pass_.source.texture.layout.spatial_rank(); ++axis) {
    crossed += std::fabs(middle[axis][max_run - 1] - middle[axis][0]);
  }
  slopes.is_steep = crossed > 0.125F * max_run;
  slopes.along_x = std::fabs(middle[0][max_run - 1] - middle[0][0]) / max_run;

  // The rows of a steep map are short, and it takes eight of them to ask for every texel.
  const std::array here = {middle[0][0], middle[1][0]};
  start[1] += slopes.is_steep ? 12 : 2;
  const Channels below = points.run({}, start, 1);
  for (int axis = 0; axis < 2; ++axis) {
    const float moved = below[axis][0] - here[axis];
    if (std::fabs(moved) < 4096) slopes.ahead[axis] = std::lround(moved);
  }
  return slopes;
}

std::optional<SpanLookahead> Slopes::span_lookahead(const plan::Int3& strides,
                                                    std::int64_t y) const {
  if (!along_x) return std::nullopt;
  const float bytes = std::max(*along_x, 1.0F) * static_cast<float>(std::abs(strides[0]));
  return SpanLookahead{lookahead(strides, y), bytes <= 8 ? 8 : bytes <= 16 ? 4 : 2};
}

void CoordinateMap::tabulate() {
  if (gather_.integer || gather_.layered || !is_costly()) return;
  std::int64_t least = 0;
  for (std::int64_t image = 0; image < fixed_maps_ && least <= max_table_bytes; ++image) {
    const plan::Int3 size = pass_.geometry_of(image).visible_results().size;
    least += size[1] * size[2] *
             (ceil_div(size[0], piece_length) * std::ssize(bytecode_.outputs) *
                  std::int64_t{sizeof(Piece)} +
              std::int64_t{sizeof(std::vector<float>)});
  }
  std::atomic<std::int64_t> bytes = least;
  std::vector<Table> tables;
  for (std::int64_t image = 0; image < fixed_maps_ && bytes <= max_table_bytes; ++image)
    tables.push_back(make_table(image, bytes));
  if (bytes > max_table_bytes) return;
  tables_ = std::move(tables);
  table_bytes_ = bytes;
}

CoordinateMap::Table CoordinateMap::make_table(std::int64_t image,
                                               std::atomic<std::int64_t>& bytes) const {
  const plan::Geometry& geometry = pass_.geometry_of(image);
  const plan::Region region = geometry.visible_results();
  const std::int64_t channels = std::ssize(bytecode_.outputs);
  const std::int64_t rows = region.size[1] * region.size[2];
  const std::int64_t across = ceil_div(region.size[0], piece_length);
  const float tolerance = 0x1p-22F * static_cast<float>(std::ranges::max(geometry.source.size));
  Table table{region, across, os::make_pages<Piece>(rows * channels * across),
              std::vector<std::vector<float>>(static_cast<std::size_t>(rows))};
  const auto fit = [&](std::int64_t begin, std::int64_t end, Arena& arena) {
    Interpreter points(bytecode_, arena);
    points.select(pass_, nullptr, image, 0);
    for (std::int64_t row = begin; row < end && bytes <= max_table_bytes; ++row) {
      const plan::Int3 start{region.origin[0], region.origin[1] + row % region.size[1],
                             region.origin[2] + row / region.size[1]};
      std::vector<float>& exceptions = table.exceptions[row];
      for (std::int64_t piece = 0; piece < across; piece += max_run / piece_length) {
        const int count = run_length((across - piece) * piece_length);
        const Channels values = points.run({}, along_x(start, piece * piece_length), count);
        for (int channel = 0; channel < channels; ++channel) {
          fit_pieces(values[channel], count / piece_length, tolerance,
                     &table.pieces[(row * channels + channel) * across + piece], exceptions);
        }
      }
      exceptions.shrink_to_fit();
      bytes += std::ssize(exceptions) * std::int64_t{sizeof(float)};
    }
  };
  parallel_for(rows, 1 + (1 + bytecode_.nanoseconds()) * static_cast<double>(region.size[0]), fit);
  return table;
}

TileShape CoordinateMap::tile_shape(const PassCode& code, const plan::Binding& binding) const {
  const auto allows = [&](const TextureView* list) {
    return list == nullptr || is_flat(plan::list_surface(*list), pass_.geometry[0].target);
  };
  const Slopes slopes = fixed_maps_ > 0 ? slopes_ : first_slopes(&binding);
  if (slopes.is_steep) return {.max_width = max_run, .pixels = 8192};
  return {.pixels = 8192,
          .flat = !bytecode_.is_positional() && !code.ops.is_positional() && !has_table() &&
                  has_flat_target(pass_, binding) && allows(binding.list(gather_.points)) &&
                  allows(binding.list(gather_.layers))};
}

CoordinateReader::CoordinateReader(const CoordinateMap& map, const plan::Binding* binding,
                                   Arena& arena)
    : map_(map),
      binding_(binding),
      points_(map.bytecode_, arena),
      inputs_(take_channels(arena, max_channels, max_run + piece_length)),
      staging_(take_channels(arena, max_channels)),
      slopes_(map.slopes_) {}

void CoordinateReader::select(std::int64_t image, std::int64_t channel_plane) {
  if (map_.has_table()) {
    table_ = &map_.tables_[map_.tables_.size() == 1 ? 0 : image];
    return;
  }
  points_.select(map_.pass_, binding_, image, channel_plane);
  if (map_.fixed_maps_ != 1 && map_.has_slopes()) slopes_ = map_.find_slopes(points_, image);
  const auto list_of = [&](const TextureView& view) {
    const TextureDescription& texture = view.description();
    return List{{plan::list_surface(view), image, 0},
                texture.format.type,
                static_cast<int>(texture.extent.channels)};
  };
  if (map_.gather_.points) point_list_ = list_of(*binding_->list(map_.gather_.points));
  for (int axis = 0; map_.gather_.integer && axis < 3; ++axis) {
    point_list_.periods[axis] =
        plan::period_of(map_.gather_.border, map_.pass_.geometry_of(image).source.size[axis]);
  }
  if (map_.gather_.layers) layer_list_ = list_of(*binding_->list(map_.gather_.layers));
}

Channels CoordinateReader::read(const plan::Int3& result, int count) {
  if (table_ != nullptr) return read_table(result, count);
  if (point_list_.channels > 0) load(point_list_, result, inputs_, count);
  if (layer_list_.channels > 0) load(layer_list_, result, {inputs_[point_list_.channels]}, count);
  return points_.run(read_only(inputs_), result, count);
}

Channels CoordinateReader::read_sample(const plan::Int3& result, int count, float x, float y) {
  fill_row(x, inputs_[0], count);
  fill_row(y, inputs_[1], count);
  return points_.run(read_only(inputs_), result, count);
}

Channels CoordinateReader::read_table(const plan::Int3& result, int count) {
  const auto& [origin, size] = table_->region;
  const std::int64_t row = (result[2] - origin[2]) * size[1] + result[1] - origin[1];
  const std::int64_t x = result[0] - origin[0];
  const auto skipped = static_cast<int>(x % piece_length);
  const std::int64_t channels = std::ssize(map_.bytecode_.outputs);
  Channels rows{};
  for (int channel = 0; channel < channels; ++channel) {
    evaluate_pieces(
        &table_->pieces[(row * channels + channel) * table_->row_pieces + x / piece_length],
        (skipped + count + piece_length - 1) / piece_length, table_->exceptions[row].data(),
        inputs_[channel]);
    rows[channel] = inputs_[channel] + skipped;
  }
  return rows;
}

void CoordinateReader::load(const List& list, const plan::Int3& result, const MutableChannels& rows,
                            int count) {
  const std::byte* first = list.pixels.at(result);
  if (const ListConverter convert = converter_of(list.type)) {
    for (int channel = 0; channel < list.channels; ++channel) {
      convert(first + channel * list.pixels.channel, list.pixels.strides[0], list.periods[channel],
              rows[channel], count);
    }
    return;
  }
  // Loading an int32 as a float32 keeps its bits.
  const Type type = list.type == Type::int32 ? Type::float32 : list.type;
  load_pixels(type, first, shape_of(list.pixels, type, list.channels), staging_, rows, count);
}

}  // namespace texloom::cpu

// The fast path for most resizes. It takes a band of rows at a time, and that in chunks which stay
// in the cache: see band_stages.h. Rows of YUV or Bayer are decoded first.

#include <algorithm>
#include <bit>
#include <utility>
#include <vector>

#include "core/arithmetic.h"
#include "cpu/methods.h"
#include "cpu/pixels/decoded_bytes.h"
#include "cpu/resize/band_stages.h"
#include "cpu/runtime/tiles.h"
#include "texloom/device.h"

namespace texloom::cpu {
namespace {

/// About as many bytes of columns as a chunk reads, or as it gives.
constexpr std::int64_t chunk_bytes = 128 << 10;
/// What a band may need, in bytes of columns or of decoded rows.
constexpr std::int64_t max_band_bytes = 32 << 20;

/// The taps of one geometry.
struct BandPlan {
  BandPlan(const std::array<plan::AxisTaps, 3>& axes, bool has_bytes) {
    std::optional<BandTaps> along;
    std::optional<BandTaps> down;
    if (has_bytes && axes[2].taps == 1) along = BandTaps::fixed(axes[0], 0);
    if (along) down = BandTaps::fixed(axes[1], 1);
    x = along && down ? std::move(*along) : BandTaps::real(axes[0]);
    y = down ? std::move(*down) : BandTaps::real(axes[1]);
  }

  BandTaps x;
  BandTaps y;
  /// The results of a row in a chunk.
  std::int64_t chunk = 0;
};

/// The most texels that `count` consecutive results read.
std::int64_t widest_reach(const plan::AxisTaps& axis, std::int64_t count) {
  std::int64_t reach = 1;
  const std::int64_t results = std::ssize(axis.first);
  for (std::int64_t d = 0; d < results; ++d)
    reach =
        std::max<std::int64_t>(reach, axis.first[std::min(d + count, results) - 1] - axis.first[d]);
  return reach + axis.taps;
}

/// What the workers of a kernel share.
struct BandTables {
  BandTables(const plan::Pass& pass, const std::optional<DecodedRows>& decoded);

  PassCode code;
  const plan::Separable& taps;
  std::optional<DecodedRows> decoded;
  int channels;
  int step = current_vector_bytes();
  std::vector<BandPlan> plans;
  // The most for any geometry.
  int height = 0;
  std::int64_t chunk = 0;
  std::int64_t chunk_texels = 0;
  std::int64_t summed_rows = 0;
  std::int64_t decoded_rows = 0;
  double pixel_nanoseconds = 0;
};

BandTables::BandTables(const plan::Pass& pass, const std::optional<DecodedRows>& decoded)
    : code(pass),
      taps(std::get<plan::Separable>(pass.taps)),
      decoded(decoded),
      channels(decoded ? pass.target.channels : pass.source.channels) {
  for (std::size_t index = 0; index < taps.axes.size(); ++index) {
    const auto& [x, y, z] = taps.axes[index];
    BandPlan& plan = plans.emplace_back(
        taps.axes[index], pass.tap_type == Type::uint8 && pass.source.type == Type::uint8);
    const double shrink = static_cast<double>(pass.geometry[index].source.size[0]) /
                          static_cast<double>(std::max<std::size_t>(x.first.size(), 1));
    // Neighbouring chunks both sum the texels that they share.
    const auto texels = static_cast<double>(
        std::max<std::int64_t>(chunk_bytes / step / channels, std::int64_t{6} * x.taps));
    plan.chunk = std::min<std::int64_t>(
        max_run, round_up(static_cast<std::int64_t>(texels / (shrink + 1)) + 1, step));
    const int rows = BandStages::height(plan.x.weights);
    height = std::max(height, rows);
    chunk = std::max(chunk, plan.chunk);
    chunk_texels = std::max(chunk_texels, widest_reach(x, plan.chunk));
    summed_rows = std::max(summed_rows, rows * round_up(std::int64_t{y.taps} * z.taps, 2));
    if (decoded) decoded_rows = std::max(decoded_rows, widest_reach(y, rows));
    const double vectors = shrink * (y.taps * z.taps + 1) + x.taps + 2;
    pixel_nanoseconds = std::max(pixel_nanoseconds, 0.3 * channels * vectors / rows);
  }
  pixel_nanoseconds += decoded ? 1 : code.ops.nanoseconds();
}

class BandWorker {
 public:
  BandWorker(const BandTables& tables, const plan::Binding& binding, Arena& arena)
      : tables_(tables),
        pass_(tables.code.pass),
        binding_(binding),
        step_(tables.step),
        writer_(tables.code, binding, arena),
        decoded_(tables.decoded),
        rows_(arena.take<SourceRow>(tables.summed_rows)),
        counts_(arena.take<std::int32_t>(tables.height)),
        columns_(arena.take<std::byte>((tables.chunk_texels * max_channels + 2 * step_) * step_)),
        results_(arena.take<std::byte>((2 * tables.chunk * tables.channels + step_) * step_)),
        floats_(arena.take<float>(tables.chunk * tables.channels * tables.height + max_vector)),
        decoded_pitch_(decoded_ ? round_up(decoded_->row_bytes(), cache_line) + cache_line : 0),
        ring_(arena.take<std::byte>(tables.decoded_rows * decoded_pitch_)),
        ring_rows_(arena.take<std::int64_t>(tables.decoded_rows), tables.decoded_rows) {}

  void select(std::int64_t image, std::int64_t channel_plane) {
    const std::size_t index = pass_.geometry_index(image);
    plan_ = &tables_.plans[index];
    axes_ = &tables_.taps.axes[index];
    select_source(image, channel_plane);
    target_ = target_pixels(pass_, binding_, image, channel_plane);
    const PixelShape shape = shape_of(target_, pass_.target.type, pass_.target.channels);
    store_ = BandStages::store(plan_->x.weights, pass_.target.type);
    is_direct_ = store_ != nullptr && (decoded_ || pass_.ops_are_identity()) &&
                 (shape.is_packed() || shape.is_planar());
    is_packed_ = is_direct_ && shape.is_packed();
    if (!is_direct_) store_ = BandStages::store(plan_->x.weights, Type::float32);
    if (!is_direct_ || !pass_.padding.empty()) writer_.select(image, channel_plane);
  }

  void run(const Tile& tile) {
    Band band;
    const int height = BandStages::height(plan_->x.weights);
    for_each_row(tile, writer_,
                 [&](const plan::Int3& target, const plan::Int3& result, std::int64_t count) {
                   if (band.height == 0) band = {target, result, count};
                   if (++band.height == height) run_band(std::exchange(band, {}));
                 });
    if (band.height > 0) run_band(band);
  }

 private:
  struct Band {
    plan::Int3 target{};
    plan::Int3 result{};
    std::int64_t width = 0;
    int height = 0;
  };

  void select_source(std::int64_t image, std::int64_t channel_plane) {
    const int channels = tables_.channels;
    const plan::Int3& size = pass_.geometry_of(image).source.size;
    source_width_ = size[0];
    if (decoded_) {
      decoded_->select(binding_, image);
      std::ranges::fill(ring_rows_, -1);
      source_.data = ring_;
      source_.strides = {channels, decoded_pitch_, 0};
      source_.channel = 1;
    } else {
      source_ = source_pixels(pass_, binding_, image, channel_plane);
    }
    const PixelShape shape = shape_of(source_, pass_.source.type, channels);
    slots_ = shape.is_planar() ? Slots{.count = 1, .channels = {0, -1, -1, -1}} : slots_of(shape);
    planes_ = shape.is_planar() ? channels : 1;
    reach_ = decoded_ ? tables_.decoded_rows * decoded_pitch_
                      : source_.highest(size) + std::int64_t{slots_.used()} * shape.sample_size;
    sum_rows_ = BandStages::sum_rows(plan_->y.weights, pass_.source.type);
    sum_columns_ = BandStages::sum_columns(plan_->x.weights, slots_.count);
  }

  std::int64_t row_offset(std::int64_t y, std::int64_t z) {
    if (!decoded_) return source_.offset({0, y, z});
    const std::int64_t place = y % tables_.decoded_rows;
    if (std::exchange(ring_rows_[place], y) != y)
      decoded_->decode(pass_.geometry[0].source.origin[1] + y, ring_ + place * decoded_pitch_);
    return place * decoded_pitch_;
  }

  void list_rows(const Band& band) {
    const plan::AxisTaps& slices = (*axes_)[2];
    const std::int64_t z = band.result[2];
    SourceRow* row = rows_;
    for (int j = 0; j < band.height; ++j) {
      const SourceRow* first = row;
      for (int k = 0; k < slices.count[z]; ++k) {
        const auto share = static_cast<float>(slices.weights[z * slices.taps + k]);
        if (share == 0) continue;
        for (auto [y, weight] : plan_->y.of(band.result[1] + j)) {
          if (slices.taps > 1)
            weight = std::bit_cast<std::int32_t>(share * std::bit_cast<float>(weight));
          *row++ = {row_offset(y, slices.first[z] + k), weight};
        }
      }
      counts_[j] = static_cast<std::int32_t>(row - first);
    }
  }

  void run_band(const Band& band) {
    list_rows(band);
    const std::int64_t end = band.result[0] + band.width;
    for (std::int64_t done = 0; done < band.width; done += plan_->chunk) {
      const std::int64_t first = band.result[0] + done;
      const std::int64_t count = std::min(plan_->chunk, end - first);
      filter_chunk(first, count, band.height);
      store_chunk(along_x(band.target, done), count, band.height);
    }
  }

  void filter_chunk(std::int64_t first, std::int64_t count, int height) const {
    const plan::AxisTaps& x = (*axes_)[0];
    const std::int64_t left = x.first[first];
    const std::int64_t last = first + count - 1;
    const std::int64_t right = std::min<std::int64_t>(x.first[last] + x.taps, source_width_) - 1;
    const std::int64_t channel_stride = is_packed_ ? step_ : plan_->chunk * step_;
    ColumnSums sums{.taps = &plan_->x,
                    .first = first,
                    .count = count,
                    .columns = columns_,
                    .left = left,
                    .pixel_stride = is_packed_ ? tables_.channels * step_ : step_};
    for (int slot = 0; slot < slots_.count; ++slot) {
      // A gap goes after all the channels.
      const int channel = slots_.channels[slot];
      sums.places[slot] =
          channel >= 0 ? channel * channel_stride : tables_.channels * plan_->chunk * step_;
    }
    for (int plane = 0; plane < planes_; ++plane) {
      const std::byte* origin = source_.data + slots_.start + plane * source_.channel;
      sum_rows_({.rows = rows_,
                 .counts = {counts_, static_cast<std::size_t>(height)},
                 .shift = plan_->y.shift,
                 .base = origin + left * source_.strides[0],
                 .samples = (right - left) * slots_.count + slots_.used(),
                 .limit = origin + reach_,
                 .columns = columns_});
      sums.results = results_ + plane * channel_stride;
      sum_columns_(sums);
    }
  }

  void store_chunk(plan::Int3 start, std::int64_t count, int height) {
    const int channels = tables_.channels;
    if (is_packed_)
      return store_({results_, count * channels, target_.at(start), target_.strides[1], height});
    const std::int64_t chunk = plan_->chunk;
    Channels rows{};
    for (int channel = 0; channel < channels; ++channel) {
      float* floats = floats_ + channel * chunk * height;
      rows[channel] = floats;
      store_({results_ + channel * chunk * step_, count,
              is_direct_ ? target_.at(start) + channel * target_.channel : bytes_of(floats),
              is_direct_ ? target_.strides[1] : 4 * chunk, height});
    }
    for (int j = 0; j < height && !is_direct_; ++j, ++start[1])
      writer_.write(advanced(rows, j * chunk), start, static_cast<int>(count));
  }

  const BandTables& tables_;
  const plan::Pass& pass_;
  const plan::Binding& binding_;
  std::int64_t step_;
  RowWriter writer_;
  std::optional<DecodedRows> decoded_;
  SourceRow* rows_;
  std::int32_t* counts_;
  std::byte* columns_;
  std::byte* results_;
  /// The rows that `writer_` takes.
  float* floats_;
  std::int64_t decoded_pitch_;
  std::byte* ring_;
  /// The source row in each place of `ring_`.
  std::span<std::int64_t> ring_rows_;

  const BandPlan* plan_ = nullptr;
  const std::array<plan::AxisTaps, 3>* axes_ = nullptr;
  Pixels source_;
  std::int64_t source_width_ = 0;
  Slots slots_;
  int planes_ = 1;
  /// The bytes from a plane's first slot to the end of its highest.
  std::int64_t reach_ = 0;
  Pixels target_;
  /// Whether the results are stored as they are, and then whether their channels are packed.
  bool is_direct_ = false;
  bool is_packed_ = false;
  BandStages::SumRows sum_rows_ = nullptr;
  BandStages::SumColumns sum_columns_ = nullptr;
  BandStages::Store store_ = nullptr;
};

/// Whether the pixels of a row, or of each of its planes, are a run of samples.
bool has_sample_runs(const TextureView& view, const plan::Access& access) {
  const PixelShape shape =
      shape_of({plan::surface_of(view, access), 0, 0}, access.type, access.channels);
  return shape.is_planar() || slots_of(shape).count != 0;
}

class Bands final : public Runner {
 public:
  Bands(const plan::Pass& pass, const std::optional<DecodedRows>& decoded)
      : pass_(pass), tables_(pass, decoded) {}

  bool fits() const {
    const std::int64_t row_bytes = tables_.decoded ? tables_.decoded->row_bytes() : 0;
    return std::max({tables_.chunk_texels * max_channels * tables_.step,
                     tables_.decoded_rows * row_bytes, 16 * tables_.summed_rows}) <= max_band_bytes;
  }

  bool run(const plan::Binding& binding) const override {
    const auto suits = [&](const TextureView& view) { return has_sample_runs(view, pass_.source); };
    if (!(tables_.decoded ? tables_.decoded->takes(binding)
                          : std::all_of(binding.sources.begin(), binding.sources.end(), suits))) {
      return false;
    }
    // Bands are cut only where too few of them would leave threads idle.
    const plan::Int3& size = pass_.geometry[0].target;
    const std::int64_t bands = pass_.images() * size[2] * ceil_div(size[1], tables_.height);
    const std::int64_t cuts = ceil_div(threads() == 1 ? 1 : 4 * threads(), bands);
    const std::int64_t width = round_up(ceil_div(size[0], cuts), tables_.chunk);
    const TileShape shape{.max_width = width,
                          .pixels = width,
                          .min_height = tables_.height,
                          .whole_rows = cuts == 1 || tables_.decoded};
    run_tiles<BandWorker>(Tiling(pass_, binding, shape), tables_.pixel_nanoseconds, tables_,
                          binding);
    return true;
  }

  std::int64_t held_bytes() const override {
    std::int64_t bytes = 0;
    for (const BandPlan& plan : tables_.plans) bytes += plan.x.held_bytes() + plan.y.held_bytes();
    return bytes;
  }

 private:
  const plan::Pass& pass_;
  BandTables tables_;
};

/// Bands sum every column of a source row, and fill their lanes only with several rows.
bool repays_bands(const std::array<plan::AxisTaps, 3>& axes, const plan::Geometry& geometry) {
  const auto& [x, y, z] = axes;
  return geometry.source.size[0] <= 8 * x.taps * std::ssize(x.first) &&
         std::ssize(y.first) * y.taps * z.taps >= 8;
}

}  // namespace

std::unique_ptr<Runner> resize_bands(const plan::Pass& pass) {
  const auto& taps = std::get<plan::Separable>(pass.taps);
  if (taps.rounds_each_axis || pass.copies_bits || !repays_bands(taps.axes[0], pass.geometry[0]) ||
      BandStages::sum_rows(Weights::real, pass.source.type) == nullptr) {
    return nullptr;
  }
  const plan::Region& source = pass.geometry[0].source;
  const std::optional<DecodedRows> decoded =
      DecodedRows::find(pass, source.origin[0], source.size[0]);
  if (decoded
          ? pass.tap_type != Type::uint8
          : taps.nearest || pass.decode || !has_sample_runs(dense_view(pass.source), pass.source)) {
    return nullptr;
  }
  auto path = std::make_unique<Bands>(pass, decoded);
  return path->fits() ? std::move(path) : nullptr;
}

}  // namespace texloom::cpu

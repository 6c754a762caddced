#pragma once

// Where the results of a gather look in the source.

#include <atomic>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "cpu/filter/tap_sums.h"
#include "cpu/gather/coordinate_table.h"
#include "cpu/interpreter/interpreter.h"
#include "cpu/runtime/tiles.h"
#include "os/pages.h"

namespace texloom::cpu {

/// How a map moves through the source. One that a list gives is taken to be upright.
struct Slopes {
  /// Whether a row of results crosses many source rows, as under a rotation.
  bool is_steep = false;
  /// From a result's taps to texels that later rows read.
  std::array<std::int64_t, 2> ahead{0, 2};
  /// The texels along x from one result to the next.
  std::optional<float> along_x;

  /// For row `y` of results, from a source with these strides.
  Lookahead lookahead(const plan::Int3& strides, std::int64_t y) const {
    return {ahead[0] * strides[0] + ahead[1] * strides[1], static_cast<int>(y * 3 % 8)};
  }
  /// The same with a step that reaches every cache line, if that is known.
  std::optional<SpanLookahead> span_lookahead(const plan::Int3& strides, std::int64_t y) const;
};

/// The function `Gather::coordinates`, and its values if they are worth keeping.
class CoordinateMap {
 public:
  /// The most memory that the tables of one kernel take.
  static constexpr std::int64_t max_table_bytes = std::int64_t{256} << 20;

  explicit CoordinateMap(const plan::Pass& pass);

  /// How many different maps the images have; 0 if they depend on the run or the channel plane.
  std::int64_t fixed_maps() const { return fixed_maps_; }
  /// Keeps the coordinates as pieces, if they are fixed, cost more to compute than to read, and
  /// fit. They then differ from the computed ones by up to 2^-22 of the source's longest side.
  void tabulate();
  std::int64_t table_bytes() const { return table_bytes_; }
  /// What to add to the name of the method.
  std::string remarks() const { return has_table() ? ", coordinate table" : ""; }
  double nanoseconds() const { return has_table() ? 0.1 : bytecode_.nanoseconds(); }
  /// Those of a fixed map.
  const Slopes& slopes() const { return slopes_; }
  /// Whether computing the coordinates costs more than reading them.
  bool is_costly() const;
  /// Tiles that keep the texels of neighbouring results in the cache.
  TileShape tile_shape(const PassCode& code, const plan::Binding& binding) const;

 private:
  friend class CoordinateReader;

  /// The pieces of one map. A row holds all of its x, then all of its y, and so on.
  struct Table {
    plan::Region region;
    std::int64_t row_pieces = 0;
    os::Pages<Piece> pieces;
    /// For each row.
    std::vector<std::vector<float>> exceptions;
  };

  bool has_table() const { return !tables_.empty(); }
  bool has_slopes() const;
  /// `points` has selected the image.
  Slopes find_slopes(Interpreter& points, std::int64_t image) const;
  Slopes first_slopes(const plan::Binding* binding) const;
  /// Adds to `bytes`, and stops early once they pass `max_table_bytes`.
  Table make_table(std::int64_t image, std::atomic<std::int64_t>& bytes) const;

  const plan::Pass& pass_;
  const plan::Gather& gather_;
  Bytecode bytecode_;
  std::int64_t fixed_maps_ = 0;
  Slopes slopes_;
  std::vector<Table> tables_;
  std::int64_t table_bytes_ = 0;
};

/// One thread's access to a map.
class CoordinateReader {
 public:
  /// A fixed map needs no binding.
  CoordinateReader(const CoordinateMap& map, const plan::Binding* binding, Arena& arena);

  void select(std::int64_t image, std::int64_t channel_plane);
  /// Those of the selected image.
  const Slopes& slopes() const { return slopes_; }

  /// As `Bounds::has_straight_runs`.
  bool has_straight_runs() const { return map_.bytecode_.is_straight; }

  /// The x and y of such a map along the row of `result`.
  std::array<Line, 2> lines_at(const plan::Int3& result) {
    return {points_.line_at(result, 0), points_.line_at(result, 1)};
  }

  /// The outputs of `Gather::coordinates` for `count <= max_run` results along x.
  Channels read(const plan::Int3& result, int count);
  /// With `Gather::samples`: the same for the sample that lies so far from each result.
  Channels read_sample(const plan::Int3& result, int count, float x, float y);

 private:
  struct List {
    Pixels pixels;
    Type type = Type::float32;
    int channels = 0;
    std::array<std::int64_t, max_channels> periods{};
  };

  Channels read_table(const plan::Int3& result, int count);
  void load(const List& list, const plan::Int3& result, const MutableChannels& rows, int count);

  const CoordinateMap& map_;
  const plan::Binding* binding_;
  Interpreter points_;
  MutableChannels inputs_;
  MutableChannels staging_;
  Slopes slopes_;
  List point_list_;
  List layer_list_;
  const CoordinateMap::Table* table_ = nullptr;
};

}  // namespace texloom::cpu

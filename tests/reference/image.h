#pragma once

// The reference evaluates a pipeline backwards: an Image computes a sample when asked for it.

#include <array>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "reference/sample.h"
#include "texloom/steps.h"
#include "texloom/texture.h"

namespace texloom::reference {

/// x, y and z.
using Index = std::array<std::int64_t, 3>;
using Point = std::array<double, 3>;

struct Position {
  Index texel{};
  std::int64_t channel = 0;
  std::int64_t image = 0;

  bool operator==(const Position&) const = default;
};

/// Counts samples with the channel fastest, then x, y, z and the image.
std::int64_t number_of(const Position& position, const Extent& extent);
Position position_of(std::int64_t number, const Extent& extent);
/// Where a sample of a host texture lies.
std::byte* address_of(const TextureView& view, const Position& position, int plane = 0);

/// Where the samples of a plane lie among the pixels of its picture.
struct Grid {
  /// Along x and y: the pixels for each sample, and the position of the first.
  std::array<std::int64_t, 2> steps{1, 1};
  std::array<double, 2> starts{};

  /// A size or an offset. Raises `OffGrid` unless it is whole.
  Index samples(Index pixels) const;
  bool operator==(const Grid&) const = default;
};
struct OffGrid : std::exception {};

struct Image : TextureDescription {
  std::function<Sample(const Position&)> at;
  /// Whether the values are still those of a normalised format.
  bool normalised = false;
  Grid grid;
  /// What `keep` has named.
  std::map<std::string, std::shared_ptr<const Image>> kept;

  /// One step of an 8-bit type, as a value; else 0.
  double step(std::int64_t channel) const { return Coding::of(format, channel).step(); }
  int rank() const { return layout.spatial_rank(); }
  Index size() const { return {extent.width, extent.height, extent.depth}; }
  /// The size of its picture, which the options of steps count in.
  Index pixels() const {
    return {extent.width * grid.steps[0], extent.height * grid.steps[1], extent.depth};
  }
  void set_size(const Index& size);
  /// Also gives the layout a channel axis if it needs one.
  void set_channels(std::int64_t channels);
};

/// The values of a texture on the host.
Image read_texture(const TextureView& view);
/// Rounds and saturates to the image's own type.
Image rounded(const Image& image);
/// Computes each sample once.
Image remembered(const Image& image);

/// The options of one step.
class Options {
 public:
  explicit Options(const StepValues& step) : step_(&step) {}

  std::string_view step() const { return step_->name; }

  /// Nothing if the option is unset, or the step has no such option.
  template <class T>
  std::optional<T> find(std::string_view name) const {
    for (const auto& [key, value] : step_->options) {
      if (key == name && std::holds_alternative<T>(value)) return std::get<T>(value);
    }
    return std::nullopt;
  }
  template <class T>
  T get(std::string_view name) const {
    if (const auto value = find<T>(name)) return *value;
    throw std::logic_error(std::string(step()) + " lacks the option " + std::string(name));
  }

  std::string text(std::string_view name, const char* otherwise = "") const {
    return find<std::string>(name).value_or(otherwise);
  }
  std::int64_t integer(std::string_view name, std::int64_t otherwise) const {
    const auto value = find<double>(name);
    return value ? static_cast<std::int64_t>(*value) : otherwise;
  }
  Numbers numbers(std::string_view name, double otherwise) const {
    if (const auto list = find<std::vector<double>>(name)) return *list;
    return find<double>(name).value_or(otherwise);
  }
  /// `factor` or `factors`, on `rank` axes.
  Index factors(int rank) const {
    const Numbers given = numbers("factors", static_cast<double>(integer("factor", 2)));
    Index all{1, 1, 1};
    for (int axis = 0; axis < rank; ++axis) all[axis] = static_cast<std::int64_t>(given[axis]);
    return all;
  }
  /// `width`, `height` and `depth`.
  Index size(const Index& otherwise) const {
    return {integer("width", otherwise[0]), integer("height", otherwise[1]),
            integer("depth", otherwise[2])};
  }

 private:
  const StepValues* step_;
};

}  // namespace texloom::reference

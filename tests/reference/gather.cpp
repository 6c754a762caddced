#include <memory>
#include <utility>

#include "reference/filter.h"
#include "reference/geometry.h"
#include "reference/lens.h"
#include "reference/numbers.h"
#include "reference/steps.h"

namespace texloom::reference {
namespace {

/// The lookup of a position in one image of the output.
using Map = std::function<Lookup(const Point&, std::int64_t image)>;

Point as_point(const Index& index) {
  return {static_cast<double>(index[0]), static_cast<double>(index[1]),
          static_cast<double>(index[2])};
}

double cubic_a(const Options& options) {
  return options.find<double>("cubic_a").value_or(options.text("like").empty() ? -0.5 : -0.75);
}

class Gatherer {
 public:
  Gatherer(const Image& image, const Options& options, const Numbers& fill, Map map)
      : input_(remembered(image)), map_(std::move(map)) {
    const std::string filter = options.text("filter", "nearest");
    const bool like = !options.text("like").empty();
    sampler_ = {Kernel::named(filter, cubic_a(options)), options.text("border", "constant"), like};
    blend_ = {fill, ignored_value(image, options), filter == "nearest"};
    blend_.grows_with_taps = filter != "spline";
    if (options.text("precision") == "fast" && !blend_.nearest) {
      blend_.steps = texture_unit_steps;
      blend_.on_texture_unit = true;
      // Wider data meets the same 8-bit weights.
      if (input_.step(0) == 0) blend_.share = 2 * texture_unit_steps / 255;
    }
  }

  Sample at(Position at) {
    if (at.texel != last_.texel || at.image != last_.image) move_to(at);
    const Sample fill = Sample::exactly(blend_.fill[at.channel]);
    if (lookup_.valid == Match::no) return fill;
    at.image = lookup_.image;
    const Sample sample = blend_(input_, {taps_.data(), &taps_[1], &taps_[2]}, at);
    return lookup_.valid == Match::maybe ? sample.or_else(fill) : sample;
  }

 private:
  void move_to(const Position& at) {
    last_ = at;
    lookup_ = map_(as_point(at.texel), at.image);
    const Point size = as_point(input_.size());
    const double frame = *std::max_element(size.begin(), size.end());
    for (int axis = 0; axis < input_.rank(); ++axis) {
      const double p = lookup_.position[axis];
      if (!std::isfinite(p)) lookup_.valid = Match::no;
      if (lookup_.valid == Match::no) return;
      const double slack = lookup_.given ? 0 : coordinate_slack(std::max(frame, std::abs(p)));
      AxisSampler sampler = sampler_;
      if (axis == 0 && lookup_.wraps) sampler.border = "repeat";
      taps_[axis] = sampler.taps(p, slack + lookup_.slack[axis], input_.size()[axis]);
    }
  }

  Image input_;
  Map map_;
  AxisSampler sampler_;
  Blend blend_;
  /// The channels of a pixel share one lookup.
  Position last_{.image = -1};
  Lookup lookup_;
  std::array<Taps, 3> taps_;
};

/// From a sample of a plane to samples, by way of the pixels.
Map on_grid(const Map& map, const Grid& grid) {
  if (grid == Grid()) return map;
  return [=](Point at, std::int64_t image) {
    for (int axis = 0; axis < 2; ++axis) at[axis] = at[axis] * grid.steps[axis] + grid.starts[axis];
    Lookup lookup = map(at, image);
    for (int axis = 0; axis < 2; ++axis)
      lookup.position[axis] = (lookup.position[axis] - grid.starts[axis]) / grid.steps[axis];
    return lookup;
  };
}

Image gather(const Image& image, const Options& options, const Index& size, const Map& map) {
  return filtered(image, options, [&](const Image& input, const Numbers& fill) {
    Image result = input;
    result.set_size(image.grid.samples(size));
    result.at = [gatherer =
                     std::make_shared<Gatherer>(input, options, fill, on_grid(map, image.grid))](
                    const Position& at) { return gatherer->at(at); };
    return result;
  });
}

/// The caller's point, in the step's units.
Lookup given_point(const Image& image, const std::string& units, const Point& point) {
  Lookup lookup{point, Match::yes, units == "index"};
  for (int axis = 0; axis < image.rank(); ++axis) {
    const auto n = static_cast<double>(image.size()[axis]);
    double& p = lookup.position[axis];
    if (round_to(Type::float32, p) != p) lookup.given = false;
    if (units == "texel") p -= 0.5;
    if (units == "normalized") p = p * n - 0.5;
    if (units == "grid") p = (p + 1) * n / 2 - 0.5;
    if (units == "grid_corners") p = (p + 1) * (n - 1) / 2;
  }
  return lookup;
}

/// Whether a homography hides the points with w < 0.
bool hides_behind(const Options& options, const Index& size) {
  const std::vector<double> m = options.get<Array>("matrix").values();
  if (m.size() != 9 || options.text("like") == "opencv") return false;
  double determinant = 0;
  for (int i = 0; i < 3; ++i) {
    const int j = (i + 1) % 3;
    const int k = (i + 2) % 3;
    determinant += m[i] * (m[3 + j] * m[6 + k] - m[3 + k] * m[6 + j]);
  }
  bool has_front = false;
  for (const double x : {0.0, size[0] - 1.0}) {
    for (const double y : {0.0, size[1] - 1.0}) has_front |= m[6] * x + m[7] * y + m[8] > 0;
  }
  return determinant > 0 && has_front;
}

Map warp_map(const Array& matrix, bool hides) {
  return [matrix, hides](const Point& at, std::int64_t image) {
    const std::int64_t columns = matrix.shape()[1];
    std::array<double, 4> p{};
    double largest = 0;
    for (std::int64_t row = 0; row < matrix.shape()[0]; ++row) {
      largest = 0;
      for (std::int64_t i = 0; i < columns; ++i) {
        const double term = matrix.values()[row * columns + i] * (i + 1 < columns ? at[i] : 1);
        p[row] += term;
        largest = std::max(largest, std::abs(term));
      }
    }
    if (matrix.shape()[0] != columns) return Lookup{.position = {p[0], p[1], p[2]}, .image = image};
    const double w = std::exchange(p[columns - 1], 0);
    Match valid = w > 0 || (w < 0 && !hides) ? Match::yes : Match::no;
    if (w != 0 && std::abs(w) < arithmetic_tolerance * largest) valid = Match::maybe;
    return Lookup{.position = {p[0] / w, p[1] / w, p[2] / w}, .valid = valid, .image = image};
  };
}

Map lens_map(const Lens& lens) {
  return [lens](const Point& at, std::int64_t image) {
    Lookup lookup = lens.source(at[0], at[1]);
    lookup.image = image;
    return lookup;
  };
}

/// Beyond the image of that size, its edge repeats.
Map after_crop(const Map& map, const Index& size, const Region& region) {
  return [=](Point at, std::int64_t image) {
    for (int axis = 0; axis < 3; ++axis) {
      at[axis] =
          std::clamp(at[axis] + static_cast<double>(region.start[axis]), 0.0, size[axis] - 1.0);
    }
    return map(at, image);
  };
}

/// The source length of a step along an axis at the output's centre, as a count of samples.
int sample_count(const Map& map, const Index& size, int axis) {
  constexpr double half_step = 1e-4;
  Point before{(size[0] - 1) / 2.0, (size[1] - 1) / 2.0, 0};
  Point after = before;
  before[axis] -= half_step;
  after[axis] += half_step;
  const Point from = map(before, 0).position;
  const Point to = map(after, 0).position;
  const double length = std::hypot(to[0] - from[0], to[1] - from[1]) / (2 * half_step);
  return length > 1 ? static_cast<int>(std::min(std::ceil(length - 0.001), 64.0)) : 1;
}

Image supersampled(const Image& image, const Options& options, const Index& size, const Map& map) {
  const int across = sample_count(map, size, 0);
  const int down = sample_count(map, size, 1);
  const Image input = remembered(image);
  std::vector<Image> samples;
  for (int j = 0; j < down; ++j) {
    for (int i = 0; i < across; ++i) {
      samples.push_back(gather(input, options, size, [=](const Point& at, std::int64_t number) {
        return map({at[0] + (i + 0.5) / across - 0.5, at[1] + (j + 0.5) / down - 0.5, 0}, number);
      }));
    }
  }
  Image result = samples[0];
  result.at = [samples](const Position& at) {
    Sample mean;
    double largest = 0;
    for (const Image& image : samples) {
      const Sample sample = image.at(at).affine(1.0 / samples.size(), 0);
      mean = {mean.value + sample.value, mean.low + sample.low, mean.high + sample.high};
      largest = std::max(largest, sample.magnitude() * samples.size());
    }
    return mean.widened(arithmetic_tolerance * largest);
  };
  return result;
}

Map after_scaling(const Map& map, const Scaling& scaling) {
  return [=](Point at, std::int64_t image) {
    for (int axis = 0; axis < 3; ++axis) {
      at[axis] = std::clamp(scaling.position(axis, at[axis]), 0.0, scaling.from[axis] - 1.0);
    }
    return map(at, image);
  };
}

/// The layer of each point; empty if each image has its own points.
std::function<double(const Position&)> layer_chooser(const Options& options, Extent points,
                                                     const std::optional<TextureView>& layers) {
  if (layers)
    return [list = read_texture(*layers)](const Position& at) { return list.at(at).value; };
  const auto list = options.find<Array>("layer");
  if (!list) return {};
  points.channels = 1;
  return [list, points](const Position& at) {
    return list->values()[list->values().size() == 1 ? 0 : number_of(at, points)];
  };
}

/// The steps after the first, one by one.
Image without_lookup(Image image, std::span<const StepValues> steps) {
  for (const StepValues& step : steps.subspan(1)) {
    const auto apply = step.name == "crop" ? crop : step.name == "flip" ? flip : resize;
    image = apply(image, Options(step));
  }
  return image;
}

}  // namespace

std::size_t composed_steps(std::span<const StepValues> steps) {
  std::size_t count = 1;
  const auto stands_alone = [](const Options& step) {
    return step.find<bool>("antialias").value_or(false) || step.text("filter") == "spline" ||
           step.find<bool>("premultiply").value_or(false);
  };
  if (stands_alone(Options(steps[0]))) return count;
  while (count < steps.size() && (steps[count].name == "crop" || steps[count].name == "flip"))
    ++count;
  if (count == steps.size()) return count;
  const Options first(steps[0]);
  const Options next(steps[count]);
  const bool composes = (next.step() == "resize" || next.step() == "letterbox") &&
                        next.text("filter") == first.text("filter") && !stands_alone(next) &&
                        !next.find<double>("ignore") && first.text("like").empty() &&
                        next.text("like").empty() &&
                        (next.text("filter") != "cubic" || cubic_a(next) == cubic_a(first));
  return count + composes;
}

Image look_up(const Image& image, std::span<const StepValues> steps) {
  const Options options(steps[0]);
  Index size = options.size(image.pixels());
  Map map;
  if (options.step() == "warp") {
    map = warp_map(options.get<Array>("matrix"), hides_behind(options, size));
    if (options.find<bool>("antialias").value_or(false))
      return supersampled(image, options, size, map);
  } else {
    const Lens lens(options.get<std::vector<Camera>>("camera").at(0).calibration(), image.pixels(),
                    options);
    if (lens.is_identity()) return without_lookup(rounded(image), steps);
    size = lens.output_size();
    map = lens_map(lens);
  }

  for (const StepValues& step : steps.subspan(1)) {
    (void)image.grid.samples(size);
    if (step.name == "flip") {
      map = [map, size, flags = flags_of(Options(step))](const Point& at, std::int64_t number) {
        return map(unflipped(at, size, flags), number);
      };
      continue;
    }
    if (step.name != "crop") {
      const Scaling scaling(size, image.rank(), Options(step));
      return scaling.on(image.grid)
          .padded(gather(image, options, scaling.content.size, after_scaling(map, scaling)));
    }
    const Region region = crop_region(size, Options(step));
    (void)image.grid.samples(region.start);
    map = after_crop(map, size, region);
    size = region.size;
  }
  return gather(image, options, size, map);
}

Image remap(const Image& image, const Options& options) {
  const auto points = options.get<Array>("points");
  const int rank = image.rank();
  Index size = {1, 1, 1};
  for (int axis = 0; axis < rank; ++axis) size[axis] = points.shape()[rank - 1 - axis];
  const std::string units = options.text("units", "index");
  return gather(image, options, size, [=](const Point& at, std::int64_t layer) {
    const auto number = static_cast<std::int64_t>((at[2] * size[1] + at[1]) * size[0] + at[0]);
    Point point{};
    std::copy_n(&points.values()[number * rank], rank, point.begin());
    Lookup lookup = given_point(image, units, point);
    lookup.image = layer;
    return lookup;
  });
}

Image sample(const Image& image, const Options& options, const TextureView& points,
             const std::optional<TextureView>& layers) {
  const Image list = read_texture(points);
  const auto layer_of = layer_chooser(options, list.extent, layers);
  const bool fetches = options.step() == "fetch";
  const std::string units = options.text("units", "index");
  Image result = gather(image, options, list.size(), [=](const Point& at, std::int64_t number) {
    Position entry{{static_cast<std::int64_t>(at[0]), static_cast<std::int64_t>(at[1]),
                    static_cast<std::int64_t>(at[2])},
                   0,
                   list.extent.batch == 1 ? 0 : number};
    const double layer = layer_of ? layer_of(entry) : static_cast<double>(number);
    if (layer < 0 || layer >= static_cast<double>(image.extent.batch)) {
      return Lookup{.valid = Match::no};
    }
    Point point{};
    for (; entry.channel < image.rank(); ++entry.channel)
      point[entry.channel] = list.at(entry).value;
    Lookup lookup = given_point(image, units, point);
    lookup.given |= fetches;
    lookup.image = static_cast<std::int64_t>(layer);
    return lookup;
  });
  if (layer_of) result.extent.batch = list.extent.batch;
  std::string axes(list.layout.axes());
  if (!image.layout.has('c')) std::erase(axes, 'c');
  if (result.extent.batch != 1 && !list.layout.has('n')) axes = "n" + axes;
  result.layout = axes;
  result.set_channels(image.extent.channels);
  return result;
}

}  // namespace texloom::reference

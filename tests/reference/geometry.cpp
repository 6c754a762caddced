#include "reference/geometry.h"

#include <map>
#include <memory>

#include "reference/filter.h"
#include "reference/steps.h"

namespace texloom::reference {
namespace {

std::int64_t rne(double value) { return static_cast<std::int64_t>(std::nearbyint(value)); }

Index resized_size(const Index& from, int rank, const Options& options) {
  Index to = options.size(from);
  const Numbers scale = options.numbers("scale", 0);
  const std::int64_t shorter = options.integer("shorter", 0);
  const std::int64_t longer = options.integer("longer", 0);
  const std::int64_t multiple = options.integer("multiple", 0);
  const double least = *std::min_element(from.begin(), from.begin() + rank);
  const double most = *std::max_element(from.begin(), from.begin() + rank);
  for (int axis = 0; axis < rank; ++axis) {
    double exact = scale[axis] != 0 ? from[axis] * scale[axis] : to[axis];
    if (shorter != 0) exact = shorter * from[axis] / least;
    to[axis] = static_cast<std::int64_t>(exact + 1e-9);
    if (longer != 0 && (shorter == 0 || shorter * most / least > longer)) {
      exact = longer * from[axis] / most;
      to[axis] = std::max<std::int64_t>(shorter != 0 ? rne(exact) : std::llround(exact), 1);
    }
    if (multiple != 0) to[axis] = multiple * std::max<std::int64_t>(rne(exact / multiple), 1);
  }
  return to;
}

std::int64_t nearest_index(const Scaling& scaling, std::int64_t n, std::int64_t m, std::int64_t d) {
  const double ratio = static_cast<double>(n) / m;
  if (scaling.like == "opencv") return static_cast<std::int64_t>(d * (1 / (1.0 * m / n)));
  if (scaling.like == "torch") {
    return static_cast<std::int64_t>(static_cast<float>(d) *
                                     (static_cast<float>(n) / static_cast<float>(m)));
  }
  if (scaling.like == "pillow") {
    double sum = ratio / 2;
    for (std::int64_t i = 0; i < d; ++i) sum += ratio;
    return static_cast<std::int64_t>(sum);
  }
  if (scaling.align == "origin") return d * n / m;
  if (scaling.align == "corners") return m == 1 ? 0 : (2 * d * (n - 1) + m - 1) / (2 * (m - 1));
  return (2 * d + 1) * n / (2 * m);
}

AxisSampler axis_sampler(const Scaling& scaling, const Options& options, int axis) {
  const double ratio = static_cast<double>(scaling.from[axis]) / scaling.content.size[axis];
  if (scaling.filter == "area") {
    const auto overlap = [ratio](double x) {
      return std::max(0.0, std::min(x + 0.5, ratio / 2) - std::max(x - 0.5, -ratio / 2));
    };
    return {{ratio / 2 + 0.5, overlap}, "drop"};
  }
  const bool antialias =
      options.find<bool>("antialias").value_or(false) || scaling.like == "pillow";
  const bool sharp = scaling.like == "opencv" || (scaling.like == "torch" && !antialias);
  const double cubic_a = options.find<double>("cubic_a").value_or(sharp ? -0.75 : -0.5);
  const Kernel kernel = Kernel::named(scaling.filter, cubic_a);
  if (!antialias || scaling.filter == "nearest") return {kernel, "clamp"};
  return {kernel.stretched(std::max(ratio, 1.0)), "drop"};
}

/// Resizes the axes from `first` to `last`. An `exact` resize has no error of its own.
Image resize_axes(const Image& image, const Scaling& scaling, const Options& options, int first,
                  int last, bool exact = false) {
  Blend blend{.ignore = ignored_value(image, options),
              .nearest = scaling.filter == "nearest",
              .steps = separable_steps,
              .grows_with_taps = scaling.filter != "spline"};
  if (exact) blend.steps = blend.share = 0;
  std::array<AxisSampler, 3> samplers;
  Index size = image.size();
  for (int axis = first; axis <= last; ++axis) {
    samplers[axis] = axis_sampler(scaling, options, axis);
    size[axis] = scaling.content.size[axis];
  }
  const auto taps_of = [=](int axis, std::int64_t d) {
    if (axis < first || axis > last) return Taps{{d}};
    const std::int64_t n = scaling.from[axis];
    const double slack = exact || blend.nearest || n == size[axis]
                             ? 0
                             : coordinate_slack(static_cast<double>(std::max(n, size[axis])));
    return samplers[axis].taps(scaling.position(axis, d), slack, n);
  };
  Image result = image;
  result.set_size(size);
  result.at = [=, input = remembered(image),
               known = std::make_shared<std::array<std::map<std::int64_t, Taps>, 3>>()](
                  const Position& at) {
    std::array<const Taps*, 3> axes{};
    for (int axis = 0; axis < 3; ++axis) {
      const auto [entry, is_new] = (*known)[axis].try_emplace(at.texel[axis]);
      if (is_new) entry->second = taps_of(axis, at.texel[axis]);
      axes[axis] = &entry->second;
    }
    return blend(input, axes, at);
  };
  return result;
}

/// Pillow rounds 8-bit data half up after each axis, x first. The result is right within a step.
Image resize_as_pillow(Image image, const Scaling& scaling, const Options& options) {
  const int rank = image.rank();
  for (int axis = 0; axis < rank; ++axis) {
    const Image exact = resize_axes(image, scaling, options, axis, axis, true);
    image = exact;
    image.at = [exact, is_last = axis + 1 == rank](const Position& at) {
      const double step = exact.step(at.channel);
      const auto half_up = [step](double value) {
        return step * std::clamp(std::floor(value / step + 0.5 + 1e-9), 0.0, 255.0);
      };
      const Sample sum = exact.at(at);
      return Sample{half_up(sum.value), half_up(sum.low), half_up(sum.high)}.widened(is_last *
                                                                                     step);
    };
  }
  return image;
}

/// Applies `change(colour, alpha)`, on 8-bit numbers, to the colours of an image with alpha last.
/// It must be monotonic in both, but for an alpha of 0.
Image with_colours_changed(const Image& image, double (*change)(double, double)) {
  Image result = image;
  result.at = [input = remembered(image), change](Position at) {
    const Sample colour = input.at(at);
    if (at.channel == 3) return colour;
    at.channel = 3;
    const Sample alpha = input.at(at);
    const double step = input.step(3);
    const auto changed = [&](double c, double a) {
      const auto code = [&](double x) { return std::clamp(std::round(x / step), 0.0, 255.0); };
      return Sample::exactly(step * change(code(c), code(a)));
    };
    Sample range = changed(colour.value, alpha.value);
    for (const double c : {colour.low, colour.high}) {
      for (const double a : {alpha.low, std::min(alpha.low + step, alpha.high), alpha.high})
        range = range.or_else(changed(c, a));
    }
    return range;
  };
  return result;
}

Image resize_rgba_as_pillow(const Image& image, const Scaling& scaling, const Options& options) {
  const Image weighted =
      with_colours_changed(image, [](double c, double a) { return std::round(c * a / 255); });
  return with_colours_changed(resize_as_pillow(weighted, scaling, options), [](double c, double a) {
    return a == 0 ? c : std::min(std::floor(255 * c / a), 255.0);
  });
}

}  // namespace

Region crop_region(const Index& size, const Options& options) {
  const Index kept = options.size(size);
  const auto centred = [&, anchor = options.text("anchor", "center")](int axis) {
    const double half = anchor == "start" ? 0 : (size[axis] - kept[axis]) / 2.0;
    return rne(anchor == "floor" ? std::floor(half) : half);
  };
  return {{options.integer("x", centred(0)), options.integer("y", centred(1)),
           options.integer("z", centred(2))},
          kept};
}

Scaling::Scaling(const Index& from, int rank, const Options& options)
    : from(from),
      to(resized_size(from, rank, options)),
      content{{}, to},
      filter(options.text("filter", "linear")),
      align(options.text("align", "center")),
      like(options.text("like")) {
  if (options.step() != "letterbox") return;
  if (options.find<double>("fill") || options.find<std::vector<double>>("fill")) {
    fill = options.numbers("fill", 0);
  }
  const double ratio = std::min(1.0 * to[0] / from[0], 1.0 * to[1] / from[1]);
  for (int axis = 0; axis < 2; ++axis) {
    content.size[axis] = std::max<std::int64_t>(1, rne(from[axis] * ratio));
    if (options.text("anchor") != "start")
      content.start[axis] = (to[axis] - content.size[axis]) / 2;
  }
}

Scaling Scaling::on(const Grid& grid) const {
  Scaling scaling = *this;
  for (Index* index : {&scaling.from, &scaling.to, &scaling.content.start, &scaling.content.size})
    *index = grid.samples(*index);
  for (int axis = 0; axis < 2; ++axis)
    scaling.middles[axis] = (grid.starts[axis] + 0.5) / grid.steps[axis];
  return scaling;
}

double Scaling::position(int axis, double d) const {
  const std::int64_t n = from[axis];
  const std::int64_t m = content.size[axis];
  if (filter == "nearest")
    return static_cast<double>(
        std::min(nearest_index(*this, n, m, static_cast<std::int64_t>(d)), n - 1));
  if (filter == "area" || align == "center") return (d + middles[axis]) * n / m - middles[axis];
  if (align == "origin") return 1.0 * d * n / m;
  return m == 1 ? 0 : 1.0 * d * (n - 1) / (m - 1);
}

Image Scaling::padded(const Image& resized) const {
  Image result = resized;
  result.set_size(to);
  const Numbers padding = fill.value_or(resized.normalised ? 114 / 255.0 : 114);
  result.at = [resized, padding, region = content](Position at) {
    for (int axis = 0; axis < 3; ++axis) {
      const std::int64_t d = at.texel[axis] -= region.start[axis];
      if (d < 0 || d >= region.size[axis]) return Sample::exactly(padding[at.channel]);
    }
    return resized.at(at);
  };
  return result;
}

Image crop(const Image& image, const Options& options) {
  const Region region = crop_region(image.pixels(), options);
  return cropped(image, {image.grid.samples(region.start), image.grid.samples(region.size)});
}

Image cropped(const Image& image, const Region& region) {
  Image result = image;
  result.set_size(region.size);
  result.at = [image, region](Position at) {
    for (int axis = 0; axis < 3; ++axis) {
      at.texel[axis] =
          std::clamp<std::int64_t>(at.texel[axis] + region.start[axis], 0, image.size()[axis] - 1);
    }
    return image.at(at);
  };
  return result;
}

Image pad(const Image& image, const Options& options) {
  Index size = image.pixels();
  const std::int64_t multiple = options.integer("multiple", 1);
  for (int axis = 0; axis < image.rank(); ++axis) {
    while (size[axis] % multiple != 0) ++size[axis];
  }
  size = options.size(size);
  Index start{};
  for (int axis = 0; options.text("anchor") == "center" && axis < 3; ++axis)
    start[axis] = (size[axis] - image.pixels()[axis]) / 2;
  const AxisSampler sampler{Kernel::named("nearest", 0), options.text("border")};
  const Blend blend{.fill = options.numbers("fill", 0), .nearest = true};
  Image result = image;
  result.set_size(image.grid.samples(size));
  result.at = [=, input = rounded(image), start = image.grid.samples(start)](const Position& at) {
    std::array<Taps, 3> taps;
    for (int axis = 0; axis < 3; ++axis)
      taps[axis] = sampler.taps(at.texel[axis] - start[axis], 0, input.size()[axis]);
    return blend(input, {taps.data(), &taps[1], &taps[2]}, at);
  };
  return rounded(result);
}

std::array<bool, 3> flags_of(const Options& options) {
  const auto flag = [&](const char* axis) {
    const std::optional<Array> array = options.find<Array>(axis);
    return array ? array->values().at(0) != 0 : options.find<bool>(axis).value_or(false);
  };
  return {flag("x"), flag("y"), flag("z")};
}

Point unflipped(Point at, const Index& size, const std::array<bool, 3>& flags) {
  for (int axis = 0; axis < 3; ++axis) {
    if (flags[axis]) at[axis] = size[axis] - 1.0 - at[axis];
  }
  return at;
}

Image flip(const Image& image, const Options& options) {
  Image result = image;
  result.at = [image, flags = flags_of(options)](Position at) {
    for (int axis = 0; axis < 3; ++axis) {
      if (flags[axis]) at.texel[axis] = image.size()[axis] - 1 - at.texel[axis];
    }
    return image.at(at);
  };
  return result;
}

Image upsample(const Image& image, const Options& options) {
  const Index factors = options.factors(image.rank());
  Index size = image.size();
  for (int axis = 0; axis < image.rank(); ++axis) size[axis] *= factors[axis];
  Image result = image;
  result.set_size(size);
  result.at = [input = remembered(rounded(image)), factors](Position at) {
    for (int axis = 0; axis < 3; ++axis) at.texel[axis] /= factors[axis];
    return input.at(at);
  };
  return result;
}

Image resize(const Image& image, const Options& options) {
  const Scaling scaling = Scaling(image.pixels(), image.rank(), options).on(image.grid);
  const Image input = rounded(image);
  const bool as_pillow = scaling.like == "pillow" && scaling.filter != "nearest" &&
                         image.format.type == Type::uint8 &&
                         image.format.encoding != Encoding::srgb;
  const bool weighs_alpha =
      scaling.content.size != image.size() &&
      (image.format.order == Order::rgba || image.format.order == Order::bgra);
  const auto plainly = [&](const Image& values, const Numbers&) {
    return resize_axes(values, scaling, options, 0, image.rank() - 1);
  };
  const Image resized = !as_pillow     ? filtered(image, options, plainly)
                        : weighs_alpha ? resize_rgba_as_pillow(input, scaling, options)
                                       : resize_as_pillow(input, scaling, options);
  const Image result = scaling.padded(resized);
  return scaling.like.empty() ? result : rounded(result);
}

}  // namespace texloom::reference

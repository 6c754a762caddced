#include "reference/expression.h"
#include "reference/filter.h"
#include "reference/numbers.h"
#include "reference/steps.h"

namespace texloom::reference {
namespace {

/// `size`, or `width`, `height` and `depth`.
Index window_size(const Image& image, const Options& options) {
  Index size = options.size({1, 1, 1});
  if (options.size({0, 0, 0}) == Index{}) {
    std::fill_n(size.begin(), image.rank(), options.integer("size", 3));
  }
  return size;
}

Index size_of_array(const Array& array) {
  Index size{1, 1, 1};
  std::ranges::reverse_copy(array.shape(), size.begin());
  return size;
}

using Axes = std::array<Taps, 3>;

Axes window_at(const Image& image, const Position& at, const Index& size, std::string_view border) {
  Axes axes;
  for (int axis = 0; axis < 3; ++axis) {
    axes[axis] = {{}, {{std::vector<double>(size[axis], 1)}}};
    const std::int64_t start = at.texel[axis] - size[axis] / 2;
    for (std::int64_t i = start; i < start + size[axis]; ++i) {
      axes[axis].indices.push_back(
          apply_border(static_cast<double>(i), image.size()[axis], border));
    }
  }
  return axes;
}

Axes block_at(const Image& image, const Position& at, const Index& factors) {
  Position middle = at;
  Index size{};
  for (int axis = 0; axis < 3; ++axis) {
    const std::int64_t start = at.texel[axis] * factors[axis];
    size[axis] = std::min(factors[axis], image.size()[axis] - start);
    middle.texel[axis] = start + size[axis] / 2;
  }
  return window_at(image, middle, size, "clamp");
}

/// With x fastest.
std::vector<Sample> samples_in(const Image& image, const Axes& axes, Position at,
                               const Sample& beyond) {
  std::vector<Sample> window;
  for (const std::int64_t z : axes[2].indices) {
    for (const std::int64_t y : axes[1].indices) {
      for (const std::int64_t x : axes[0].indices) {
        at.texel = {x, y, z};
        window.push_back(x == outside || y == outside || z == outside ? beyond : image.at(at));
      }
    }
  }
  return window;
}

/// The ellipsoid through the outermost centres.
std::vector<double> disk(const Index& size) {
  std::vector<double> flags;
  const Extent extent{size[0], size[1], size[2]};
  for (std::int64_t i = 0; i < extent.samples(); ++i) {
    double distance = 0;
    for (int axis = 0; axis < 3; ++axis) {
      const std::int64_t radius = size[axis] / 2;
      if (radius > 0)
        distance += std::pow(1.0 * position_of(i, extent).texel[axis] / radius - 1, 2);
    }
    flags.push_back(distance <= 1 + 1e-12);
  }
  return flags;
}

struct RankWindow {
  Image input;
  std::optional<double> ignore;
  double percentile;
  Index size{};
  /// Empty if every texel counts.
  std::vector<double> footprint;
  std::string border;
  Numbers fill = 0;
  std::optional<double> threshold;

  std::vector<Sample> samples(const Position& at) const {
    const Coding coding = Coding::of(input.format, at.channel);
    const Sample beyond = coding.decode(coding.encode(Sample::exactly(fill[at.channel])));
    std::vector<Sample> window = samples_in(input, window_at(input, at, size, border), at, beyond);
    if (footprint.empty()) return window;
    std::vector<Sample> counted;
    for (std::size_t i = 0; i < window.size(); ++i) {
      if (footprint[i] != 0) counted.push_back(window[i]);
    }
    return counted;
  }

  /// Breaks ties between values by their stored numbers, and puts -0 below +0.
  bool sorts_before(const Sample& a, const Sample& b) const {
    if (a.value != b.value) return a.value < b.value;
    if (a.value == 0) return std::signbit(a.value) && !std::signbit(b.value);
    return input.format.encoding == Encoding::snorm && a.origin && b.origin &&
           load(input.format.type, a.origin) < load(input.format.type, b.origin);
  }

  Sample ranked(std::vector<Sample> window) const {
    bool certain = true;
    for (const Sample& sample : window) {
      const Match ignored = ignore ? matches(sample, *ignore) : Match::no;
      if (ignored == Match::maybe) return Sample::anything(sample.value);
      if (ignored == Match::yes) continue;
      if (sample.is_nan()) return Sample::exactly(sample.value);
      if (sample.may_be_nan) return Sample::anything(sample.value);
      certain &= sample.is_certain();
    }
    if (ignore)
      std::erase_if(window, [&](auto& tap) { return matches(tap, *ignore) != Match::no; });
    if (window.empty()) return Sample::exactly(*ignore);

    const auto below = static_cast<std::ptrdiff_t>(window.size() * percentile / 100);
    const auto rank = window.begin() + std::min(below, std::ssize(window) - 1);
    std::ranges::nth_element(window, rank, [this](auto& a, auto& b) { return sorts_before(a, b); });
    if (certain) return *rank;
    // It never falls when a sample rises, so its range ends at those of the ends.
    Sample range{rank->value};
    for (const auto end : {&Sample::low, &Sample::high}) {
      std::ranges::nth_element(window, rank, {}, end);
      range.*end = (*rank).*end;
    }
    return range;
  }

  Sample at(const Position& at) const {
    const Sample result = ranked(samples(at));
    if (!threshold) return result;
    const Sample own = input.at(at);
    const Match is_hole = ignore ? matches(own, *ignore) : Match::no;
    if (is_hole != Match::no) return is_hole == Match::yes ? result : result.or_else(own);
    const double difference = std::abs(own.value - result.value);
    const Sample& chosen = difference <= *threshold ? own : result;
    const bool is_exact = own.is_certain() && result.is_certain();
    if (is_exact && input.format.encoding == Encoding::plain) return chosen;
    const double doubt = (own.high - own.low) + (result.high - result.low) +
                         1e-6 * std::max(own.magnitude(), result.magnitude());
    return std::abs(difference - *threshold) > doubt ? chosen : chosen.or_else(own).or_else(result);
  }
};

Sample commonest(const std::vector<Sample>& block, const std::optional<double>& ignore) {
  Sample best = Sample::exactly(ignore.value_or(0));
  std::ptrdiff_t most = 0;
  for (const Sample& sample : block) {
    if (ignore && matches(sample, *ignore) != Match::no) continue;
    const auto count = std::ranges::count(block, sample.value, &Sample::value);
    if (count < most || (count == most && sample.value >= best.value)) continue;
    best = sample;
    most = count;
  }
  return best;
}

double percentile_of(std::string_view name) {
  return name == "minimum" ? 0 : name == "maximum" ? 100 : 50;
}

Blend mean_of_taps(const Image& image, const Options& options, const Numbers& fill) {
  return {.fill = fill, .ignore = ignored_value(image, options), .fills_holes = true};
}

}  // namespace

Image rank_filter(const Image& image, const Options& options) {
  const std::optional<Array> flags = options.find<Array>("footprint");
  const Index size = flags ? size_of_array(*flags) : window_size(image, options);
  Image result = rounded(image);
  RankWindow window{remembered(result),
                    ignored_value(image, options),
                    options.find<double>("q").value_or(percentile_of(options.step())),
                    size,
                    flags ? flags->values() : std::vector<double>(),
                    options.text("border", "clamp"),
                    options.numbers("fill", 0),
                    options.find<double>("threshold")};
  if (options.text("footprint") == "disk") window.footprint = disk(size);
  result.at = [window](const Position& at) { return window.at(at); };
  return result;
}

Image blur(const Image& image, const Options& options) {
  const std::optional<Array> sigma = options.find<Array>("sigma");
  const Numbers sigmas = sigma ? Numbers(sigma->values()) : Numbers(HUGE_VAL);
  Index size = window_size(image, options);
  if (sigma && options.size({}) == Index{} && !options.find<double>("size")) {
    for (int axis = 0; axis < image.rank(); ++axis)
      size[axis] = 2 * std::llround(4 * sigmas[axis]) + 1;
  }
  return filtered(image, options, [&](const Image& values, const Numbers& fill) {
    Image result = values;
    result.at = [=, input = remembered(values), border = options.text("border", "clamp"),
                 blend = mean_of_taps(image, options, fill)](const Position& at) {
      Axes axes = window_at(input, at, size, border);
      for (int axis = 0; axis < input.rank(); ++axis) {
        auto offset = -size[axis] / 2;
        for (double& weight : axes[axis].choices[0].weights) {
          if (offset != 0) weight = std::exp(-0.5 * std::pow(offset / sigmas[axis], 2));
          ++offset;
        }
      }
      return blend(input, {axes.data(), &axes[1], &axes[2]}, at);
    };
    return result;
  });
}

Image correlate(const Image& image, const Options& options) {
  Image result = image;
  result.format = Format(Type::float32, Encoding::plain, image.format.order);
  result.normalised = false;
  result.at = [input = remembered(rounded(image)), weights = options.get<Array>("weights"),
               border = options.text("border", "clamp"),
               fill = options.numbers("fill", 0)](const Position& at) {
    const Axes axes = window_at(input, at, size_of_array(weights), border);
    const std::vector<Sample> taps = samples_in(input, axes, at, Sample::exactly(fill[at.channel]));
    Sample sum = Sample::exactly(0);
    double magnitude = 0;
    for (std::size_t i = 0; i < taps.size(); ++i) {
      if (weights.values()[i] == 0) continue;
      const Sample term = taps[i].affine(weights.values()[i], 0);
      sum = add(sum, term);
      magnitude += term.magnitude();
    }
    return sum.is_finite() ? sum.widened(arithmetic_tolerance * magnitude) : sum;
  };
  return result;
}

Image downsample(const Image& image, const Options& options) {
  const Index factors = options.factors(image.rank());
  Index size = image.size();
  for (int axis = 0; axis < 3; ++axis) size[axis] = (size[axis] - 1) / factors[axis] + 1;
  const std::string reduce = options.text("reduce", "mean");
  const RankWindow ranks{remembered(rounded(image)), ignored_value(image, options),
                         percentile_of(reduce)};
  Blend mean = mean_of_taps(image, options, 0);
  mean.steps = separable_steps;
  Image result = image;
  result.set_size(size);
  result.at = [=](const Position& at) {
    const Axes axes = block_at(ranks.input, at, factors);
    if (reduce == "mean") return mean(ranks.input, {axes.data(), &axes[1], &axes[2]}, at);
    const std::vector<Sample> block = samples_in(ranks.input, axes, at, {});
    return reduce == "mode" ? commonest(block, ranks.ignore) : ranks.ranked(block);
  };
  return result;
}

}  // namespace texloom::reference

#include "reference/filter.h"

#include <numbers>

#include "reference/expression.h"
#include "reference/numbers.h"

namespace texloom::reference {
namespace {

double positive_remainder(double value, double period) {
  const double rest = std::fmod(value, period);
  return rest < 0 ? rest + period : rest;
}

double sinc(double x) {
  return x == 0 ? 1 : std::sin(std::numbers::pi * x) / (std::numbers::pi * x);
}

double keys(double x, double a) {
  if (x < 1) return ((a + 2) * x - (a + 3)) * x * x + 1;
  return x < 2 ? a * (((x - 5) * x + 8) * x - 4) : 0;
}

/// The spline that is 1 at 0, and 0 at the other whole numbers.
double cardinal_spline(double x) {
  double sum = 0;
  for (double k = std::floor(x) - 1; k < x + 2; ++k) {
    const double d = std::abs(x - k);
    const double basis = (std::pow(2 - d, 3) - 4 * std::pow(std::max(1 - d, 0.0), 3)) / 6;
    sum += basis * std::numbers::sqrt3 * std::pow(std::numbers::sqrt3 - 2, std::abs(k));
  }
  return sum;
}

/// `change(colour, alpha)`, for an image with alpha last.
Image with_colours(const Image& image, Sample (*change)(const Sample&, const Sample&)) {
  Image result = image;
  result.at = [input = remembered(image), change](const Position& at) {
    return at.channel == 3 ? input.at(at) : change(input.at(at), input.at({at.texel, 3, at.image}));
  };
  return result;
}

Sample unweighted(const Sample& colour, const Sample& alpha) {
  if (alpha.high <= 0) return Sample::exactly(0);
  const double value = alpha.value > 0 ? colour.value / alpha.value : 0;
  if (alpha.low <= 0) return Sample::anything(value);
  const Sample range = multiply(colour, {1 / alpha.value, 1 / alpha.high, 1 / alpha.low});
  return range.widened(arithmetic_tolerance * range.magnitude());
}

/// A sample changes course only at whole and half texels.
std::vector<double> candidate_offsets(double offset, double slack) {
  if (slack == 0) return {offset};
  std::vector<double> offsets = {offset, offset - slack, offset + slack};
  const double turn = std::round(2 * offset) / 2;
  if (std::abs(turn - offset) < slack) offsets.insert(offsets.end(), {turn - 1e-9, turn + 1e-9});
  return offsets;
}

using Choices = std::array<const Taps::Choice*, 3>;

/// The taps of one sample, x fastest.
class Block {
 public:
  Block(const Image& image, const std::array<const Taps*, 3>& axes, Position at, const Blend& blend)
      : blend_(blend), width_(axes[0]->indices.size()), height_(axes[1]->indices.size()) {
    taps_.reserve(width_ * height_ * axes[2]->indices.size());
    for (const std::int64_t z : axes[2]->indices) {
      for (const std::int64_t y : axes[1]->indices) {
        for (const std::int64_t x : axes[0]->indices) {
          at.texel = {x, y, z};
          const bool fills = x == outside || y == outside || z == outside;
          all_fill_ &= fills;
          taps_.push_back(fills ? Sample::exactly(blend.fill[at.channel]) : image.at(at));
          note(taps_.back());
        }
      }
    }
    const double growth = blend.grows_with_taps ? std::max(1.0, taps_.size() / 256.0) : 1;
    error_ = std::max(blend.steps * image.step(at.channel), blend.share * largest_ * growth);
  }

  Sample at(const Choices& choices) const {
    const Sample& nearest =
        taps_[(choices[2]->nearest * height_ + choices[1]->nearest) * width_ + choices[0]->nearest];
    if (blend_.nearest) return nearest;
    if (all_fill_ && !nearest.is_finite()) return nearest;
    if (!blend_.fills_holes && match(nearest) == Match::yes) return nearest.widened(0);
    const Sample sum = weighted_mean(choices);
    if (!open_ && sum.is_nan()) return sum;
    const bool is_open = open_ || !sum.is_finite();
    return is_open ? Sample::anything(sum.value) : sum.widened(error_);
  }

 private:
  Match match(const Sample& tap) const {
    return blend_.ignore ? matches(tap, *blend_.ignore) : Match::no;
  }

  void note(const Sample& tap) {
    const Match ignored = match(tap);
    if (ignored == Match::yes) return;
    open_ |= ignored == Match::maybe || (blend_.on_texture_unit && !tap.is_finite());
    if (tap.is_finite()) largest_ = std::max(largest_, tap.magnitude());
  }

  Sample weighted_mean(const Choices& choices) const {
    Sample sum;
    double total = 0;
    const Sample* tap = taps_.data();
    for (const double wz : choices[2]->weights) {
      for (const double wy : choices[1]->weights) {
        for (const double wx : choices[0]->weights) {
          const double weight = wx * wy * wz;
          if (weight != 0 && match(*tap) != Match::yes) {
            sum.value += weight * tap->value;
            sum.low += weight * (weight > 0 ? tap->low : tap->high);
            sum.high += weight * (weight > 0 ? tap->high : tap->low);
            sum.may_be_nan |= !tap->is_finite();
            total += weight;
          }
          ++tap;
        }
      }
    }
    if (total == 0 && blend_.ignore) return Sample::exactly(*blend_.ignore);
    return {sum.value / total, sum.low / total, sum.high / total, sum.may_be_nan};
  }

  const Blend& blend_;
  std::size_t width_;
  std::size_t height_;
  std::vector<Sample> taps_;
  bool all_fill_ = true;
  /// Whether a tap leaves the result open even with a weight of 0.
  bool open_ = false;
  double largest_ = 0;
  double error_ = 0;
};

std::span<const Taps::Choice> extremes(const Taps& taps) {
  return std::span(taps.choices).subspan(taps.choices.size() > 1 ? 1 : 0);
}

}  // namespace

std::int64_t apply_border(double index, std::int64_t length, std::string_view border) {
  const auto n = static_cast<double>(length);
  if (index >= 0 && index < n) return static_cast<std::int64_t>(index);
  double inside = outside;
  if (border == "clamp") inside = std::clamp(index, 0.0, n - 1);
  if (border == "repeat") inside = positive_remainder(index, n);
  if (border == "mirror") {
    inside = positive_remainder(index, 2 * n);
    if (inside >= n) inside = 2 * n - 1 - inside;
  }
  if (border == "mirror101") {
    inside = length == 1 ? 0 : positive_remainder(index, 2 * n - 2);
    if (inside >= n) inside = 2 * n - 2 - inside;
  }
  return static_cast<std::int64_t>(inside);
}

std::optional<double> ignored_value(const Image& image, const Options& options) {
  const auto ignore = options.find<double>("ignore");
  return ignore && is_float(image.format.type) ? round_to(image.format.type, *ignore) : ignore;
}

double coordinate_slack(double length) {
  // Past 8192 pixels the slack grows with the spacing of float32 numbers.
  return length <= 4096 ? 0.002 : 0.005 * std::max(1.0, length / 8192);
}

Kernel Kernel::named(std::string_view filter, double cubic_a) {
  if (filter == "linear") return {1, [](double x) { return std::max(0.0, 1 - x); }};
  if (filter == "cubic") return {2, [cubic_a](double x) { return keys(x, cubic_a); }};
  if (filter == "spline") return {13, cardinal_spline};
  if (filter == "lanczos3") return {3, [](double x) { return x < 3 ? sinc(x) * sinc(x / 3) : 0; }};
  return {};
}

Kernel Kernel::stretched(double factor) const {
  return {radius * factor, [narrow = weight, factor](double x) { return narrow(x / factor); }};
}

Taps AxisSampler::taps(double position, double slack, std::int64_t length) const {
  Taps taps{{}, {}};
  if (slack >= 0.25) {
    const bool periodic = border != "constant" && border != "clamp";
    taps.unknown = periodic || (position > -slack - 4 && position < length + slack + 4);
    slack = 0;
  }
  // Offsets from `base` keep their fractions at any distance.
  const double base = std::floor(position);
  const double offset = position - base;
  const double first = std::floor(offset - slack - kernel.radius) + 1;
  const double last = std::floor(offset + slack + kernel.radius);
  for (double i = first; i <= last; ++i) {
    taps.indices.push_back(
        apply_border(base + i, length, border == "drop" ? "clamp" : border.c_str()));
  }
  for (const double candidate : candidate_offsets(offset, slack)) {
    Taps::Choice& choice = taps.choices.emplace_back();
    double nearest = std::floor(candidate + 0.5);
    if (ties_to_even && nearest - candidate == 0.5 && std::fmod(base + nearest, 2) != 0) --nearest;
    choice.nearest = static_cast<std::size_t>(std::clamp(nearest, first, last) - first);
    for (double i = first; kernel.weight && i <= last; ++i) {
      const bool dropped = border == "drop" && (base + i < 0 || base + i >= length);
      choice.weights.push_back(dropped ? 0 : kernel.weight(std::abs(i - candidate)));
    }
  }
  return taps;
}

Sample Blend::operator()(const Image& image, const std::array<const Taps*, 3>& axes,
                         Position at) const {
  const Block block(image, axes, at, *this);
  Sample result =
      block.at({axes[0]->choices.data(), axes[1]->choices.data(), axes[2]->choices.data()});
  if (axes[0]->unknown || axes[1]->unknown || axes[2]->unknown)
    return Sample::anything(result.value);
  for (const Taps::Choice& z : extremes(*axes[2])) {
    for (const Taps::Choice& y : extremes(*axes[1])) {
      for (const Taps::Choice& x : extremes(*axes[0])) {
        const Sample other = block.at({&x, &y, &z});
        if (!other.origin || other.origin != result.origin) result = result.or_else(other);
      }
    }
  }
  if (nearest && !result.is_certain()) result.untouched = true;
  return result;
}

Image filtered(const Image& image, const Options& options,
               const std::function<Image(const Image&, const Numbers& fill)>& filter) {
  const Numbers fill = options.numbers("fill", 0);
  if (!options.find<bool>("premultiply").value_or(false)) return filter(rounded(image), fill);
  Image weighted = with_colours(rounded(image), multiply);
  weighted.format = Format(Type::float32, Encoding::plain, image.format.order);
  const Numbers its_fill{fill[0] * fill[3], fill[1] * fill[3], fill[2] * fill[3], fill[3]};
  Image result = with_colours(filter(weighted, its_fill), unweighted);
  result.format = image.format;
  return result;
}

}  // namespace texloom::reference

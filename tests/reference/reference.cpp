#include "reference/reference.h"

#include <fmt/format.h>

#include <cstring>
#include <random>

#include "reference/batch.h"
#include "reference/numbers.h"
#include "reference/steps.h"
#include "reference/yuv.h"

namespace texloom::reference {
namespace {

constexpr double mean_error_limit = 0.02;
constexpr std::int64_t faults_shown = 5;

Image apply_step(const Image& image, const Options& options, const Inputs& inputs) {
  const std::string_view name = options.step();
  if (name == "convert") return convert(image, options);
  if (name == "normalize") return normalize(image, options);
  if (name == "map") return map(image, options, inputs.parameters);
  if (name == "layout") return change_layout(image, options);
  if (name == "upsample") return upsample(image, options);
  if (name == "crop") return crop(image, options);
  if (name == "pad") return pad(image, options);
  if (name == "flip") return flip(image, options);
  if (name == "resize" || name == "letterbox") return resize(image, options);
  if (name == "median" || name == "minimum" || name == "maximum" || name == "percentile") {
    return rank_filter(image, options);
  }
  if (name == "blur") return blur(image, options);
  if (name == "correlate") return correlate(image, options);
  if (name == "downsample") return downsample(image, options);
  if (name == "keep") return keep(image, options);
  if (name == "remap") return remap(image, options);
  if (name == "sample" || name == "fetch") {
    return sample(image, options, inputs.points.value(), inputs.layers);
  }
  throw std::logic_error("the reference has no step " + std::string(name));
}

/// What a step that moves pixels gives for a box that is absent.
Image blanked(const Image& image, const Options& options) {
  const double grey = image.normalised ? 114 / 255.0 : 114;
  Image result = image;
  result.at = [fill = options.numbers("fill", options.step() == "letterbox" ? grey : 0)](
                  const Position& at) { return Sample::exactly(fill[at.channel]); };
  return options.step() == "letterbox" && !options.text("like").empty() ? rounded(result) : result;
}

Image evaluate_part(const Part& part, const Inputs& inputs) {
  constexpr std::array movers = {"crop",     "flip", "resize", "letterbox",
                                 "upsample", "warp", "remap",  "pad"};
  std::size_t blank = part.absent_from.value_or(part.steps.size());
  while (blank < part.steps.size() && std::ranges::count(movers, part.steps[blank].name) == 0)
    ++blank;

  Image image = part.source;
  for (std::size_t index = 0; index < part.steps.size();) {
    std::span steps = std::span(part.steps).subspan(index);
    if (index <= blank) steps = steps.first(std::min(steps.size(), blank + 1 - index));
    const bool looks_up = steps[0].name == "undistort" || steps[0].name == "warp";
    const std::size_t count = looks_up ? composed_steps(steps) : 1;
    image = looks_up ? look_up(image, steps.first(count))
                     : apply_step(image, Options(steps[0]), inputs);
    index += count;
    if (index == blank + 1) image = blanked(image, Options(part.steps[blank]));
  }
  return image;
}

/// Gives each pad to a multiple the lengths that the largest part needs. Parts end alike.
void pad_alike(std::vector<Part>& parts, const Inputs& inputs) {
  for (std::size_t back = parts.at(0).steps.size(); back > 0; --back) {
    const auto step_of = [&](Part& part) -> StepValues& { return part.steps.end()[-back]; };
    if (step_of(parts[0]).name != "pad" || !Options(step_of(parts[0])).find<double>("multiple"))
      continue;
    Index largest{};
    for (Part part : parts) {
      part.steps.resize(part.steps.size() - back + 1);
      const Index size = evaluate_part(part, inputs).pixels();
      for (int axis = 0; axis < 3; ++axis) largest[axis] = std::max(largest[axis], size[axis]);
    }
    for (Part& part : parts) {
      for (int axis = 0; axis < 3; ++axis) {
        step_of(part).options[axis].second = static_cast<double>(largest[axis]);
      }
    }
  }
}

Image evaluate_batch(std::span<const StepValues> steps, const Inputs& inputs,
                     const ReadFrame& read) {
  auto [parts, are_images] = parts_of(steps, inputs, read);
  pad_alike(parts, inputs);
  std::vector<Image> results;
  for (const Part& part : parts) results.push_back(evaluate_part(part, inputs));
  Image batch = results.at(0);
  if (!are_images) return batch;
  if (!batch.layout.has('n')) batch.layout = "n" + std::string(batch.layout.axes());
  batch.extent.batch = static_cast<std::int64_t>(results.size());
  batch.at = [results](const Position& at) { return results[at.image].at({at.texel, at.channel}); };
  return batch;
}

Image evaluate(std::span<const StepValues> steps, const Inputs& inputs) {
  if (steps.empty() || !Yuv::is_packing(Options(steps.back()).text("to")))
    return evaluate_batch(steps, inputs, read_texture);
  return yuv_output(steps, inputs, [&](std::span<const StepValues> some, const ReadFrame& read) {
    return evaluate_batch(some, inputs, read);
  });
}

std::vector<Position> chosen_pixels(Extent extent, std::int64_t count) {
  extent.channels = 1;
  std::vector<Position> pixels;
  if (extent.samples() <= count) {
    for (std::int64_t i = 0; i < extent.samples(); ++i) pixels.push_back(position_of(i, extent));
    return pixels;
  }
  std::mt19937_64 random;
  const auto draw = [&random](std::int64_t length) {
    const auto index = static_cast<std::int64_t>(random() % length);
    const std::uint64_t kind = random() % 8;
    return kind == 0 ? index % 3 : kind == 1 ? length - 1 - index % 3 : index;
  };
  pixels = {{}, position_of(extent.samples() - 1, extent)};
  while (std::ssize(pixels) < count) {
    pixels.push_back(
        {{draw(extent.width), draw(extent.height), draw(extent.depth)}, 0, draw(extent.batch)});
  }
  return pixels;
}

bool is_right(const Sample& expected, Type type, const std::byte* address, double stored) {
  if (expected.origin) return std::memcmp(expected.origin, address, size_of(type)) == 0;
  if (expected.untouched && expected.is_certain() && stored == 0) {
    return expected.value == 0 && std::signbit(stored) == std::signbit(expected.value);
  }
  return expected.allows(stored);
}

std::string describe(const Position& at, const Sample& expected, double stored) {
  std::string allowed = expected.origin ? "the same bits" : "exactly";
  if (!expected.origin && !expected.is_certain()) {
    allowed = fmt::format("{:.9g} to {:.9g}{}", expected.low, expected.high,
                          expected.may_be_nan ? ", or NaN" : "");
  }
  return fmt::format("\n  x {} y {} z {} channel {} image {}: got {:.9g}, expected {:.9g} ({})",
                     at.texel[0], at.texel[1], at.texel[2], at.channel, at.image, stored,
                     expected.value, allowed);
}

bool padding_is_zero(const TextureView& output, Position at) {
  const TextureDescription& description = output.description();
  if (!description.layout.is_slices4() || at.channel + 1 != description.extent.channels)
    return true;
  for (++at.channel; at.channel % 4 != 0; ++at.channel) {
    if (load(description.format.type, address_of(output, at)) != 0) return false;
  }
  return true;
}

class MeanError {
 public:
  void add(double error) {
    ++count_;
    sum_ += error;
    squares_ += error * error;
  }
  double mean() const { return sum_ / count_; }
  /// Chance moves the mean of few samples, so it must pass the limit by four standard errors.
  bool is_over_limit() const {
    return count_ > 0 && std::abs(mean()) - 4 * std::sqrt(squares_) / count_ > mean_error_limit;
  }

 private:
  double count_ = 0;
  double sum_ = 0;
  double squares_ = 0;
};

}  // namespace

TextureDescription output_description(std::span<const StepValues> steps,
                                      const TextureDescription& source) {
  // No sample is asked for, so the view's memory is never read.
  return static_cast<TextureDescription>(evaluate(steps, {{TextureView(&source, source)}}));
}

Expectation::Expectation(std::span<const StepValues> steps, const Inputs& inputs,
                         const CheckOptions& options)
    : noise_(options.noise) {
  const Image image = evaluate(steps, inputs);
  description_ = image;
  const Grid grid = image.format.yuv ? chroma_grid(*image.format.yuv) : Grid();
  const std::vector<Position> pixels = chosen_pixels(image.extent, options.pixels);
  samples_.reserve(pixels.size() * image.extent.channels);
  for (Position at : pixels) {
    for (; at.channel < image.extent.channels; ++at.channel) {
      Position own = at;
      for (int axis = 0; at.channel > 0 && axis < 2; ++axis) own.texel[axis] /= grid.steps[axis];
      samples_.emplace_back(own, Coding::of(image.format, at.channel).encode(image.at(own)));
    }
  }
}

std::string Expectation::faults(const TextureView& output) const {
  const Type type = description_.format.type;
  if (output.description().format.type != type ||
      output.description().extent != description_.extent) {
    return fmt::format("the output is {}, expected {}", output.description().to_string(),
                       description_.to_string());
  }
  std::int64_t wrong = 0;
  std::string examples;
  MeanError error;
  for (const auto& [at, expected] : samples_) {
    const std::byte* address = description_.format.yuv ? address_of(output, {at.texel, 0, at.image},
                                                                    static_cast<int>(at.channel))
                                                       : address_of(output, at);
    const double stored = load(type, address);
    if (!is_right(expected, type, address, stored) && ++wrong <= faults_shown) {
      examples += describe(at, expected, stored);
    }
    if (!padding_is_zero(output, at)) return "the padding of the last slice is not zero";
    // A wider range comes from a choice between texels, which is no rounding error.
    if (expected.high - expected.low <= 2 * texture_unit_steps) error.add(stored - expected.value);
  }
  if (wrong > 0)
    return fmt::format("{} of {} samples are wrong:{}", wrong, samples_.size(), examples);
  if (noise_ && size_of(type) == 1 && error.is_over_limit()) {
    return fmt::format("the mean signed error is {:.4f} steps", error.mean());
  }
  return "";
}

}  // namespace texloom::reference

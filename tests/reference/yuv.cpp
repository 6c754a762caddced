#include "reference/yuv.h"

#include "reference/numbers.h"
#include "reference/steps.h"

namespace texloom::reference {
namespace {

/// What the stored numbers of a format stand for.
struct Levels {
  explicit Levels(const Yuv& yuv) {
    const std::string name = Format(yuv).name();
    const int bits = name.ends_with("12le")                     ? 12
                     : name.ends_with("10le") || name == "p010" ? 10
                                                                : 8;
    const double k = 1 << (bits - 8);
    const bool is_limited = yuv.range == Yuv::Range::limited;
    step = name == "p010" ? 64 : 1;
    top = 256 * k - 1;
    zeros = {is_limited ? 16 * k : 0, 128 * k, 128 * k};
    spans = is_limited ? Point{219 * k, 224 * k, 224 * k} : Point{top, top, top};
    kr = Point{0.299, 0.2126, 0.2627}[static_cast<int>(yuv.matrix)];
    kb = Point{0.114, 0.0722, 0.0593}[static_cast<int>(yuv.matrix)];
  }

  /// Y from 0 to 1, and U and V around 0.
  Sample signal(const Sample& stored, std::int64_t plane) const {
    return stored.affine(1 / (step * spans[plane]), -zeros[plane] / spans[plane]);
  }
  /// What red, green and blue weigh in one.
  Point weights(std::int64_t plane) const {
    Point row{kr, 1 - kr - kb, kb};
    if (plane == 0) return row;
    const int own = plane == 1 ? 2 : 0;
    const double scale = 2 * (1 - row[own]);
    for (int colour = 0; colour < 3; ++colour)
      row[colour] = ((colour == own ? 1 : 0) - row[colour]) / scale;
    return row;
  }

  double step, top, kr, kb;
  Point zeros, spans;
};

/// The stored numbers of some planes from `first` on.
Image planes_of(const TextureView& view, int first, int count) {
  Image image{view.description()};
  if (first > 0) image.grid = chroma_grid(image.format.yuv.value());
  image.format = image.format.type;
  image.extent.channels = count;
  image.set_size(image.grid.samples(image.size()));
  image.at = [view, first](const Position& at) {
    return Sample::exactly(
        load(view.description().format.type,
             address_of(view, {at.texel, 0, at.image}, first + static_cast<int>(at.channel))));
  };
  return image;
}

/// Those of all three at every pixel.
Image interpolated(const TextureView& view) {
  const Image planes = planes_of(view, 0, 3);
  Image image = planes;
  image.at = [planes, yuv = view.description().format.yuv.value()](const Position& at) {
    const Grid grid = chroma_grid(yuv);
    if (at.channel == 0) return planes.at(at);
    if (yuv.chroma == Yuv::Chroma::nearest) {
      return planes.at(
          {{at.texel[0] / grid.steps[0], at.texel[1] / grid.steps[1], 0}, at.channel, at.image});
    }
    double sum = 0;
    for (int corner = 0; corner < 4; ++corner) {
      Position tap = at;
      double weight = 1;
      for (int axis = 0; axis < 2; ++axis) {
        const double p = (at.texel[axis] - grid.starts[axis]) / grid.steps[axis];
        const double index = std::floor(p) + (corner >> axis & 1);
        weight *= 1 - std::abs(p - index);
        tap.texel[axis] =
            std::clamp<std::int64_t>(index, 0, (planes.size()[axis] - 1) / grid.steps[axis]);
      }
      sum += weight * planes.at(tap).value;
    }
    return Sample::exactly(sum);
  };
  return image;
}

Yuv written_format(const Options& options, const std::optional<Yuv>& source) {
  Yuv yuv = Yuv::parse(options.text("to"), options.text("matrix", "bt601"), options.text("range"),
                       options.text("chroma", "center"));
  if (!source) return yuv;
  if (options.text("matrix").empty()) yuv.matrix = source->matrix;
  if (options.text("range").empty() && !options.text("to").starts_with("yuvj"))
    yuv.range = source->range;
  if (options.text("chroma").empty()) yuv.chroma = source->chroma;
  return yuv;
}

bool moves_pixels(const StepValues& step) {
  constexpr std::array names = {"crop",      "pad",  "flip",  "upsample", "resize",
                                "letterbox", "warp", "remap", "undistort"};
  return std::ranges::count(names, step.name) > 0 && !Options(step).find<double>("ignore");
}

bool suits_planes(const StepValues& step, const Grid& grid) {
  const Options options(step);
  const bool is_cosited = grid.steps[0] == 2 && grid.starts[0] == 0;
  return step.name != "remap" &&
         !(step.name == "warp" && options.find<bool>("antialias").value_or(false)) &&
         options.text("align", "center") == "center" &&
         !(is_cosited && (step.name == "flip" || options.text("filter") == "area"));
}

/// The steps, with their fills as the stored numbers of planes from `first` on.
std::vector<StepValues> filled_with_yuv(std::span<const StepValues> steps, const Yuv& yuv,
                                        int first, int count) {
  const Levels levels(yuv);
  const double white = highest(Format(yuv).type);
  std::vector<StepValues> changed(steps.begin(), steps.end());
  for (StepValues& step : changed) {
    const Numbers rgb = Options(step).numbers("fill", step.name == "letterbox" ? 114 : 0);
    std::vector<double> stored;
    for (int plane = first; plane < first + count; ++plane) {
      double signal = 0;
      for (int colour = 0; colour < 3; ++colour) {
        signal += levels.weights(plane)[colour] *
                  std::clamp(std::nearbyint(rgb[colour]), 0.0, white) / white;
      }
      stored.push_back(std::clamp(
          std::nearbyint((levels.zeros[plane] + levels.spans[plane] * signal) * levels.step), 0.0,
          white));
    }
    std::erase_if(step.options, [](const auto& option) { return option.first == "fill"; });
    step.options.emplace_back("fill", stored);
  }
  return changed;
}

using Signals = std::function<Sample(const Position&)>;

/// From the signals at every pixel to those at each plane's samples.
Signals subsampled(const Signals& signals, const Grid& grid) {
  return [=](const Position& at) {
    if (at.channel == 0) return signals(at);
    Sample sum = Sample::exactly(0);
    for (int k = 0; k < 9; ++k) {
      Position tap = at;
      double weight = 1;
      for (int axis = 0; axis < 2; ++axis) {
        const int offset = (axis == 0 ? k % 3 : k / 3) - 1;
        const Point weights = grid.steps[axis] == 1    ? Point{0, 1, 0}
                              : grid.starts[axis] == 0 ? Point{0.25, 0.5, 0.25}
                                                       : Point{0, 0.5, 0.5};
        weight *= weights[offset + 1];
        tap.texel[axis] = std::max<std::int64_t>(at.texel[axis] * grid.steps[axis] + offset, 0);
      }
      if (weight != 0) sum = add(sum, signals(tap).affine(weight, 0));
    }
    return sum;
  };
}

Image stored_as(const Yuv& yuv, const Image& picture, const Signals& signals) {
  Image image = picture;
  image.format = yuv;
  image.layout = picture.layout.has('n') ? "nhwc" : "hwc";
  image.extent.channels = 3;
  image.at = [=, levels = Levels(yuv)](const Position& at) {
    const Sample code = signals(at)
                            .affine(levels.spans[at.channel], levels.zeros[at.channel])
                            .widened(filter_steps);
    const auto stored = [&](double value) {
      return levels.step * std::clamp(std::nearbyint(value), 0.0, levels.top);
    };
    return Sample{stored(code.value), stored(code.low), stored(code.high)};
  };
  return image;
}

Image from_rgb(const Yuv& yuv, const Image& result) {
  const StepValues to_rgb{"convert", {{"to", std::string("rgb")}}};
  const Image rgb = remembered(convert(rounded(result), Options(to_rgb)));
  return stored_as(
      yuv, rgb,
      subsampled(
          [rgb, levels = Levels(yuv)](const Position& at) {
            Sample sum = Sample::exactly(0);
            for (int colour = 0; colour < 3; ++colour) {
              const Sample stored =
                  Coding::of(rgb.format, colour).encode(rgb.at({at.texel, colour, at.image}));
              sum = add(sum, stored.affine(
                                 levels.weights(at.channel)[colour] / highest(rgb.format.type), 0));
            }
            return sum;
          },
          chroma_grid(yuv)));
}

}  // namespace

Grid chroma_grid(const Yuv& yuv) {
  const std::string name = Format(yuv).name();
  Grid grid;
  if (name.starts_with("yuv444")) return grid;
  grid.steps = {2, name.starts_with("yuv422") || name == "yuyv" || name == "uyvy" ? 1 : 2};
  if (yuv.chroma != Yuv::Chroma::left && yuv.chroma != Yuv::Chroma::topleft) grid.starts[0] = 0.5;
  if (yuv.chroma != Yuv::Chroma::topleft && grid.steps[1] == 2) grid.starts[1] = 0.5;
  return grid;
}

Image decoded_yuv(const TextureView& view) {
  Image image{view.description()};
  const double white = highest(image.format.type);
  image.at = [white, planes = interpolated(view),
              levels = Levels(image.format.yuv.value())](const Position& at) {
    const auto signal = [&](int plane) {
      return levels.signal(planes.at({at.texel, plane, at.image}), plane).value;
    };
    const double y = signal(0);
    const double red = y + 2 * (1 - levels.kr) * signal(2);
    const double blue = y + 2 * (1 - levels.kb) * signal(1);
    const double green = (y - levels.kr * red - levels.kb * blue) / (1 - levels.kr - levels.kb);
    return Sample::exactly(Point{red, green, blue}[at.channel] * white)
        .widened(white == 255 ? filter_steps : arithmetic_tolerance * white);
  };
  image.format.yuv.reset();
  return rounded(image);
}

Image yuv_output(std::span<const StepValues> steps, const Inputs& inputs,
                 const Evaluate& evaluate) {
  const std::optional<Yuv>& source = inputs.frames[0].description().format.yuv;
  const Yuv yuv = written_format(Options(steps.back()), source);
  steps = steps.first(steps.size() - 1);
  if (!source || source->matrix != yuv.matrix || source->range != yuv.range ||
      !std::ranges::all_of(steps, moves_pixels)) {
    return from_rgb(yuv, evaluate(steps, read_texture));
  }
  const Levels levels(*source);
  const Grid grid = chroma_grid(yuv);
  if (grid == chroma_grid(*source) && !inputs.boxes &&
      std::ranges::all_of(steps,
                          [&](const StepValues& step) { return suits_planes(step, grid); })) {
    const auto moved = [&](int first, int count) {
      return rounded(
          evaluate(filled_with_yuv(steps, *source, first, count),
                   [=](const TextureView& view) { return planes_of(view, first, count); }));
    };
    try {
      const std::array planes = {moved(0, 1), moved(1, 2)};
      return stored_as(yuv, planes[0], [=](const Position& at) {
        return levels.signal(
            planes[at.channel > 0 ? 1 : 0].at({at.texel, at.channel / 2, at.image}), at.channel);
      });
    } catch (const OffGrid&) {
      // The planes go together, below.
    }
  }
  const Image moved = remembered(
      rounded(evaluate(filled_with_yuv(steps, *source, 0, 3),
                       [](const TextureView& view) { return rounded(interpolated(view)); })));
  return stored_as(
      yuv, moved,
      subsampled([=](const Position& at) { return levels.signal(moved.at(at), at.channel); },
                 grid));
}

}  // namespace texloom::reference

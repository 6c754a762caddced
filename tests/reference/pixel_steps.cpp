#include <cctype>

#include "reference/expression.h"
#include "reference/numbers.h"
#include "reference/steps.h"

namespace texloom::reference {
namespace {

constexpr std::array<std::string_view, 7> order_letters = {"",    "y",    "rg",  "rgb",
                                                           "bgr", "rgba", "bgra"};

/// A letter for each channel, with `y` for grey. Unnamed channels count as r, g, b and a.
std::string_view letters_of(const Image& image) {
  if (image.format.order != Order::unknown) {
    return order_letters[static_cast<int>(image.format.order)];
  }
  return image.extent.channels == 1 ? "y"
                                    : std::string_view("rgba").substr(0, image.extent.channels);
}

Sample read_channel(const Image& image, Position at, std::size_t channel) {
  at.channel = static_cast<std::int64_t>(channel);
  return image.at(at);
}

Sample grey(const Image& image, const Position& at) {
  const std::string_view letters = letters_of(image);
  Sample sum = Sample::exactly(0);
  double error = 0;
  for (const auto& [letter, weight] : {std::pair{'r', 0.299}, {'g', 0.587}, {'b', 0.114}}) {
    const std::size_t channel = letters.find(letter);
    const Sample part = read_channel(image, at, channel);
    sum = add(sum, part.affine(weight, 0));
    error = std::max({error, arithmetic_tolerance * part.magnitude(),
                      filter_steps * image.step(static_cast<std::int64_t>(channel))});
  }
  return sum.widened(error);
}

Image reorder(const Image& image, Order order, double alpha) {
  const std::string_view from = letters_of(image);
  const std::string_view to = order_letters[static_cast<int>(order)];
  Image result = image;
  result.format.order = order;
  result.set_channels(static_cast<std::int64_t>(to.size()));
  result.at = [=](const Position& at) {
    const char letter = to[at.channel];
    if (from.find(letter) != std::string_view::npos) {
      return read_channel(image, at, from.find(letter));
    }
    if (letter == 'a') return Sample::exactly(alpha);
    if (letter == 'y') return grey(image, at);
    return from == "y" ? read_channel(image, at, 0) : Sample::exactly(0);
  };
  return result;
}

double opaque_alpha(const Format& format) {
  return format.encoding == Encoding::plain && !is_float(format.type) ? highest(format.type) : 1;
}

/// The result of arithmetic is float32 and has no unit.
Image as_computed(const Image& image) {
  Image result = image;
  result.format = Format(Type::float32, Encoding::plain, image.format.order);
  result.normalised = false;
  return result;
}

/// One channel serves all, one image a batch, and one slice a volume.
Sample texel_of(const Array& image, const Position& at) {
  const std::array indices = {at.image, at.texel[2], at.texel[1], at.texel[0], at.channel};
  std::int64_t number = 0;
  for (std::size_t axis = 0; axis < image.shape().size(); ++axis) {
    const std::int64_t index = indices[std::string_view("ndhwc").find(image.layout()[axis])];
    number = number * image.shape()[axis] + index % image.shape()[axis];
  }
  return constant(image.values()[number]);
}

}  // namespace

Image convert(const Image& image, const Options& options) {
  std::string to = options.text("to");
  for (char& letter : to) letter = static_cast<char>(std::tolower(letter));
  if (to == "gray" || to == "grey" || to == "r") to = "y";
  const auto* named = std::find(order_letters.begin(), order_letters.end(), to);
  if (named != order_letters.end()) {
    return reorder(image, static_cast<Order>(named - order_letters.begin()),
                   opaque_alpha(image.format));
  }

  const Format format(to);
  const Image ordered =
      format.order == Order::unknown ? image : reorder(image, format.order, opaque_alpha(format));
  Image result = ordered;
  result.format = Format(format.type, format.encoding, ordered.format.order);
  result.normalised =
      format.encoding != Encoding::plain || (image.normalised && is_float(format.type));
  const bool same = format.type == image.format.type && format.encoding == image.format.encoding;
  result.at = [ordered, same](const Position& at) {
    Sample sample = ordered.at(at);
    if (!same || sample.is_nan()) sample.origin = nullptr;
    return sample;
  };
  return rounded(result);
}

Image normalize(const Image& image, const Options& options) {
  struct Terms {
    double scale, mean, std;
  };
  const Numbers scale = options.numbers("scale", 1);
  const Numbers mean = options.numbers("mean", 0);
  const Numbers std = options.numbers("std", 1);
  Image result = as_computed(image);
  std::vector<Terms> terms;
  for (std::int64_t c = 0; c < image.extent.channels; ++c) {
    // Three numbers for four channels leave alpha as it is.
    const auto term = [c](const Numbers& numbers, double neutral) {
      return c == 3 && numbers.values.size() == 3 ? neutral : numbers[c];
    };
    terms.push_back({term(scale, 1), term(mean, 0), term(std, 1)});
  }
  result.at = [image, terms](const Position& at) {
    const auto [scale, mean, std] = terms[at.channel];
    const Sample x = image.at(at);
    const double largest = std::max(x.magnitude() * std::abs(scale), std::abs(mean));
    return x.affine(scale / std, -mean / std)
        .widened(arithmetic_tolerance * largest / std::abs(std));
  };
  return result;
}

Image map(const Image& image, const Options& options, const Parameters& overrides) {
  Arrays parameters = options.find<Arrays>("parameters").value_or(Arrays{});
  for (const auto& [name, value] : options.find<Parameters>("parameters").value_or(Parameters{})) {
    parameters[name] = value;
  }
  for (const auto& [name, value] : overrides) {
    if (parameters.contains(name)) parameters[name] = value;
  }
  const std::vector<Expression> list = parse_expressions(options.text("expression"));
  const auto reads = [&](const auto& entry) { return list[0].reads(entry.first); };
  const bool reads_each =
      list.size() == 1 && (list[0].reads("c") || std::ranges::any_of(image.kept, reads));

  Image result = as_computed(image);
  if (!reads_each) result.set_channels(static_cast<std::int64_t>(list.size()));
  if (result.extent.channels != image.extent.channels) result.format.order = Order::unknown;
  result.at = [=, input = remembered(image)](const Position& at) {
    return list[reads_each ? 0 : at.channel].evaluate([&](const std::string& name) {
      if (const auto found = parameters.find(name); found != parameters.end()) {
        if (!found->second.layout().empty()) return texel_of(found->second, at);
        return constant(Numbers(found->second.values())[at.channel]);
      }
      if (const auto found = image.kept.find(name); found != image.kept.end()) {
        return read_channel(*found->second, at, at.channel % found->second->extent.channels);
      }
      if (name == "nan") return Sample::exactly(NAN);
      if (name == "c") return input.at(at);
      if (name.starts_with("c[")) return read_channel(input, at, std::stoul(name.substr(2)));
      const std::size_t axis = std::string_view("xyz").find(name);
      if (axis != std::string_view::npos) return constant(static_cast<double>(at.texel[axis]));
      const std::string_view letters = letters_of(input);
      return read_channel(input, at, letters == "y" ? 0 : letters.find(name));
    });
  };
  return result;
}

Image keep(const Image& image, const Options& options) {
  Image result = image;
  result.kept[options.text("name")] = std::make_shared<Image>(image);
  return result;
}

Image change_layout(const Image& image, const Options& options) {
  Image result = image;
  result.layout = options.text("order");
  if (image.layout.has('n') && !result.layout.has('n')) {
    result.layout = "n" + std::string(result.layout.axes());
  }
  return result;
}

}  // namespace texloom::reference

#include "core/names.h"

#include <algorithm>

#include "core/refuse.h"

namespace texloom {
namespace {

template <class... Texts>
constexpr auto list(Texts... texts) {
  return std::array{std::string_view(texts)...};
}

constexpr auto types = list("uint8", "int8", "uint16", "int16", "int32", "float16", "bfloat16",
                            "float32", "uint32", "int64", "uint64", "float64", "bool");
constexpr auto orders = list("unknown", "gray", "rg", "rgb", "bgr", "rgba", "bgra");
constexpr auto filters = list("nearest", "linear", "cubic", "lanczos3", "area", "spline");
constexpr auto borders = list("constant", "clamp", "repeat", "mirror", "mirror101");
constexpr auto aligns = list("center", "corners", "origin");
constexpr auto units = list("index", "texel", "normalized", "grid", "grid_corners");
constexpr auto likes = list("opencv", "torch", "pillow");
constexpr auto precisions = list("exact", "fast");
constexpr auto anchors = list("start", "center", "floor");
constexpr auto reductions = list("mean", "minimum", "maximum", "mode");
constexpr auto matrices = list("bt601", "bt709", "bt2020");
constexpr auto ranges = list("limited", "full");
constexpr auto sitings = list("nearest", "center", "left", "topleft");
constexpr auto patterns = list("gray", "rggb", "grbg", "gbrg", "bggr");
constexpr auto packings = list("none", "mipi10", "mipi12", "genicam10p", "genicam12p");
constexpr auto demosaics = list("bilinear", "malvar");

}  // namespace

Names names(Type) { return types; }
Names names(Order) { return orders; }
Names names(Filter) { return filters; }
Names names(Border) { return borders; }
Names names(Align) { return aligns; }
Names names(Units) { return units; }
Names names(Like) { return likes; }
Names names(Precision) { return precisions; }
Names names(Anchor) { return anchors; }
Names names(Reduce) { return reductions; }
Names names(Yuv::Matrix) { return matrices; }
Names names(Yuv::Range) { return ranges; }
Names names(Yuv::Chroma) { return sitings; }
Names names(Sensor::Pattern) { return patterns; }
Names names(Sensor::Packing) { return packings; }
Names names(Sensor::Demosaic) { return demosaics; }

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& letter : lower) {
    if (letter >= 'A' && letter <= 'Z') letter = static_cast<char>(letter - 'A' + 'a');
  }
  return lower;
}

bool is_identifier(std::string_view text) {
  constexpr std::string_view letters =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";
  return !text.empty() && text[0] > '9' &&
         text.find_first_not_of(letters) == std::string_view::npos;
}

std::string alternatives(Names choices) {
  std::string text;
  for (std::size_t i = 0; i < choices.size(); ++i) {
    if (i > 0) text += i + 1 == choices.size() ? " or " : ", ";
    text += choices[i];
  }
  return text;
}

std::optional<std::size_t> find_name(Names choices, std::string_view name) {
  auto found = std::find(choices.begin(), choices.end(), name);
  if (found == choices.end()) found = std::find(choices.begin(), choices.end(), lower_case(name));
  if (found == choices.end()) return std::nullopt;
  return static_cast<std::size_t>(found - choices.begin());
}

std::string unaliased(std::span<const Alias> aliases, std::string_view name) {
  const auto found = std::ranges::find(aliases, name, &Alias::first);
  return std::string(found == aliases.end() ? name : found->second);
}

std::size_t choose(std::string_view subject, std::string_view option, Names choices,
                   std::string_view name) {
  if (const auto index = find_name(choices, name)) return *index;
  refuse(subject, "{} must be {}, got '{}'", option, alternatives(choices), name);
}

}  // namespace texloom

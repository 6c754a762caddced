// tifffile's own description is JSON, as in {"shape": [5, 480, 640], "axes": "ZYX"}.

#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <cctype>
#include <cmath>

#include "core/refuse.h"
#include "io/codec.h"
#include "io/metadata.h"
#include "io/stack.h"

namespace texloom::io {
namespace {

/// Unlike a JSON parser, this takes the NaN that Python writes. Null if the text has no shape.
YAML::Node parse_shaped(const os::InputFile& file, std::string text) {
  constexpr std::string_view old_prefix = "shape=(";
  if (text.starts_with(old_prefix) && text.ends_with(')')) {
    text = fmt::format(R"({{"shape": [{}]}})",
                       text.substr(old_prefix.size(), text.size() - old_prefix.size() - 1));
  }
  if (!text.starts_with('{') || text.find(R"("shape":)") == std::string::npos) return {};
  // YAML has no surrogate pairs, so each half becomes U+FFFD.
  for (std::size_t at = 0; (at = text.find("\\ud", at)) != std::string::npos; ++at) {
    if (at + 6 < text.size() && text[at + 3] >= '8') text.replace(at + 2, 4, "fffd");
  }
  try {
    const YAML::Node root = YAML::Load(text);
    return root.IsMap() && root["shape"] && root["shape"].IsSequence() ? root : YAML::Node();
  } catch (const YAML::Exception& error) {
    fail(file.name(), "cannot read tifffile's description: {}", error.msg);
  }
}

/// Gives the last axes the letters of the page, if they have its lengths.
bool name_after_page(Axes& axes, const Axes& page) {
  auto axis = axes.rbegin();
  for (auto side = page.rbegin(); side != page.rend(); ++side) {
    while (axis != axes.rend() && axis->length == 1 && side->length != 1) ++axis;
    if (axis == axes.rend() || axis->length != side->length) return false;
    (axis++)->letter = side->letter;
  }
  return true;
}

std::string json_text(std::string_view text) {
  std::string quoted = "\"";
  for (const unsigned char letter : text) {
    if (letter == '"' || letter == '\\') quoted += '\\';
    quoted += letter < ' ' ? ' ' : static_cast<char>(letter);
  }
  return quoted + '"';
}

}  // namespace

void read_shaped(const os::InputFile& file, std::string_view text, const Pages& pages,
                 ImageMetadata& metadata) {
  const YAML::Node root = parse_shaped(file, std::string(text));
  if (!root.IsMap()) return;
  Axes axes;
  for (const YAML::Node& node : root["shape"]) {
    const double length = parse_real(node.Scalar()).value_or(0);
    if (length < 1 || length > max_axis_length || length != std::floor(length)) return;
    axes.push_back({'Q', static_cast<std::int64_t>(length)});
  }
  Properties properties;
  for (const auto& entry : root) {
    if (entry.second.IsScalar()) {
      properties.emplace_back(entry.first.Scalar(), entry.second.Scalar());
    } else if (entry.first.Scalar() != "shape") {
      properties.emplace_back();
    }
  }
  std::string letters = take(properties, "axes");
  for (char& letter : letters)
    letter = static_cast<char>(std::toupper(static_cast<unsigned char>(letter)));
  const bool is_one_page = element_count(axes) == element_count(pages.axes);
  const bool has_picture =
      letters.find('X') != std::string::npos && letters.find('Y') != std::string::npos;
  if (!name_after_page(axes, pages.axes)) {
    // A program that changed the picture may have kept the text.
    if (letters.empty() || pages.count == 1) return;
    fail(file.name(),
         "tifffile's description has the axes '{:.20}', and a shape that does not fit pages of {}",
         letters, to_string(pages.axes));
  }
  if (!letters.empty() && (has_picture || !is_one_page)) {
    if (letters.size() != axes.size()) {
      fail(file.name(), "tifffile's description has {} lengths for the axes '{:.20}'", axes.size(),
           letters);
    }
    for (std::size_t i = 0; i < axes.size(); ++i) axes[i].letter = letters[i];
  }

  Stack& stack = metadata.stack;
  stack.kind = Stack::Kind::shaped;
  stack.axes = std::move(axes);
  stack.name = take(properties, "name");
  read_calibration(properties, metadata);
  take(properties, "truncated");
  if (!properties.empty()) note_dropped(metadata, "tifffile's other metadata");
}

std::string shaped_description(const Stack& stack) {
  std::string shape;
  for (const Stack::Axis& axis : stack.axes)
    shape += fmt::format("{}{}", shape.empty() ? "" : ", ", axis.length);
  std::string text =
      fmt::format(R"({{"shape": [{}], "axes": {})", shape, json_text(letters_of(stack.axes)));
  if (!stack.name.empty()) text += fmt::format(R"(, "name": {})", json_text(stack.name));
  for (const auto& [key, value] : calibration_properties(stack)) {
    text += fmt::format(R"(, "{}": {})", key, key.ends_with("unit") ? json_text(value) : value);
  }
  return text + '}';
}

}  // namespace texloom::io

#pragma once

// What a run brings, and the values that a plan makes of it.

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "plan/pass.h"
#include "texloom/texture.h"

namespace texloom::detail {
class Step;
using SharedStep = std::shared_ptr<const Step>;
}  // namespace texloom::detail

namespace texloom::plan {

/// An array that a run brings beside its frames.
struct Argument {
  /// `points`, `layers`, `boxes`, or `@` and the name of a `Parameter`.
  std::string name;
  TextureDescription description;
  /// Absent until a run brings it.
  std::optional<TextureView> view;
  /// Its contents, if the host has read them.
  std::optional<Array> numbers;
  /// Whether `numbers` are made up, to see what depends on them.
  bool is_probe = false;

  /// For messages: without the `@`.
  std::string_view subject() const { return std::string_view(name).substr(name[0] == '@' ? 1 : 0); }
};

struct Run {
  /// Their structure is the plan's, and their numbers may be others.
  std::span<const detail::SharedStep> steps;
  /// One texture, or a list of frames if `is_list`.
  std::span<const TextureDescription> sources;
  bool is_list = false;
  std::span<const Argument> arguments;
  const Parameters* parameters = nullptr;

  /// Null if there is none.
  const Argument* find(std::string_view name) const;
};

/// Rows of 32-bit numbers: one for all images, or one for each. Empty if they lie on the device.
struct Slot {
  std::int64_t columns = 1;
  std::vector<std::uint32_t> words;

  std::uint32_t word(std::int64_t image, std::int64_t column) const {
    return words[static_cast<std::size_t>((std::ssize(words) == columns ? 0 : image * columns) +
                                          column)];
  }
};

/// The sizes of one pass in one run.
struct PassSizes {
  /// Their channels are not set.
  Extent source;
  Extent target;
  /// One entry for all images, or one for each.
  std::vector<Geometry> geometry;
  /// As `Separable::boxes`.
  std::vector<Region> boxes;
  /// The frame of a list that each image reads, unless that is its own.
  std::vector<std::int64_t> frames;
  /// Of the lists that the run brings.
  Extent list;

  bool operator==(const PassSizes&) const = default;
};

struct Values {
  std::vector<PassSizes> passes;
  std::vector<Slot> slots;
};

}  // namespace texloom::plan

#pragma once

// The IR as back ends see it: straight-line code over 32-bit values.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace texloom::ir {

enum class Kind : std::uint8_t { f32, i32 };

/// Operands are `a`, `b` and `c`. A truth value is the f32 1 or 0.
enum class Op : std::uint8_t {
  input,      ///< Input number `immediate`.
  position,   ///< The pixel's i32 position on axis `immediate`: 0 for x, 1 for y, 2 for z.
  constant,   ///< The bits `immediate`.
  parameter,  ///< Entry `immediate` of the pass's parameters.

  add,  ///< `add`, `sub`, `mul`, `min` and `max` take either kind; i32 wraps.
  sub,
  mul,
  min,  ///< `b < a ? b : a`, so a NaN in `a` passes through.
  max,  ///< `a < b ? b : a`, likewise.
  div,
  fma,  ///< `a * b + c`, fused where the hardware can.
  neg,
  abs,
  floor,
  round,  ///< Half to even.
  sqrt,
  exp,
  log,
  log2,
  log10,
  pow,
  atan2,
  sin,
  cos,

  less,  ///< Comparisons take f32, and are false with NaN.
  less_equal,
  equal,
  select,  ///< `a != 0 ? b : c`, keeping the bits of `b` or `c`.

  quantize,  ///< What a store as the `Type` in `immediate`, then a load, gives.
  to_float,  ///< From i32.
  mul_div,   ///< `a * b / c` on non-negative i32, with a 64-bit product.

  texel,  ///< The sample that `Texel::of(immediate)` names, at the i32 position (a, b, c).

  affine,  ///< Only while recording: `compile` turns it into `fma`.
};

/// One channel of an image beside the source.
struct Texel {
  static constexpr int most_images = 256;
  /// Stands for the channel plane that the pass is working on.
  static constexpr int own_plane = (1 << 24) - 1;

  int image = 0;
  int channel = 0;

  static Texel of(std::uint32_t immediate) {
    return {static_cast<int>(immediate >> 24), static_cast<int>(immediate & own_plane)};
  }
  std::uint32_t immediate() const {
    return static_cast<std::uint32_t>(image) << 24 | static_cast<std::uint32_t>(channel);
  }
};

std::string_view name_of(Op op);
int operand_count(Op op);

/// Operands are the indices of earlier instructions.
struct Instruction {
  Op op = Op::constant;
  Kind kind = Kind::f32;
  int a = 0;
  int b = 0;
  int c = 0;
  std::uint32_t immediate = 0;

  auto operator<=>(const Instruction&) const = default;
};

/// It has no dead instructions.
struct Function {
  std::vector<Instruction> code;
  std::vector<int> outputs;

  bool uses(Op op) const;
};

/// Along which axis a parameter changes.
enum class Varies : std::uint8_t { never, by_image, by_channel_plane };

/// A number that each run brings: one column of a slot, which has a row for all images or for each.
struct Cell {
  int slot = 0;
  int column = 0;
  /// Whether each channel plane reads a column of its own, from `column` on.
  bool by_channel_plane = false;
};

/// A number that is an argument of a kernel, not a part of its source.
struct Parameter {
  Varies varies = Varies::never;
  /// The bits of one value, or of one for each image or channel plane.
  std::vector<std::uint32_t> words;
  /// Set if a run may give another value.
  std::string name;
  /// If set, it stands in for `words`.
  std::optional<Cell> cell;
  Kind kind = Kind::f32;

  /// Whether it is `words` in every run.
  bool is_fixed() const { return name.empty() && !cell; }
  std::uint32_t word(std::int64_t image, std::int64_t channel_plane) const {
    if (words.size() == 1) return words[0];
    return words[static_cast<std::size_t>(varies == Varies::by_image ? image : channel_plane)];
  }
};

/// The bits of a number of that kind.
std::uint32_t word_of(double value, Kind kind);

/// One instruction a line, for tests and debugging.
std::string to_string(const Function& function);

}  // namespace texloom::ir

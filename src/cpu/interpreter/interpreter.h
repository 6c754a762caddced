#pragma once

// Runs IR on runs of pixels, one instruction at a time.

#include <array>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "cpu/simd/runs.h"
#include "plan/binding.h"

namespace texloom::cpu {

/// A function with its values assigned to registers. Threads share it.
struct Bytecode {
  struct Step {
    ir::Op op;
    ir::Kind kind;
    int result;
    std::array<int, 3> operands;
    std::uint32_t immediate;
  };
  /// The registers are the inputs, the position, the uniform values and the rows, in that order.
  static constexpr int first_position = max_channels;
  static constexpr int first_uniform = first_position + 3;

  /// With `along_rows`, every run lies on one row, and `Interpreter::run_at` is ruled out.
  Bytecode(const ir::Function& function, bool along_rows);

  /// A rough cost of one pixel.
  double nanoseconds() const { return 0.06 * static_cast<double>(pixel_steps.size()); }
  bool is_positional() const { return uses_position[0] || uses_position[1] || uses_position[2]; }

  /// What is the same for every pixel of an image.
  std::vector<Step> uniform_steps;
  /// What is the same for every pixel of a run.
  std::vector<Step> run_steps;
  std::vector<Step> pixel_steps;
  std::vector<int> outputs;
  std::array<bool, 3> uses_position{};
  bool along_rows;
  bool reads_images;
  /// Whether each output is `slope * x + offset` along a row, and `pixel_steps` compute no more.
  bool is_straight = false;
  /// The registers of each output's slope and offset then.
  std::vector<std::array<int, 2>> lines;
  int first_row = first_uniform;
  int registers = first_uniform;
};

/// Value `i` is `values[i & mask]`, so one vector holds a uniform value.
struct Register {
  float* values = nullptr;
  int mask = -1;
};

/// The value at `x` is `fma(slope, x, offset)`.
struct Line {
  float slope = 0;
  float offset = 0;
};

/// One thread's registers for some bytecode.
class Interpreter {
 public:
  /// The i32 x, y and z of each pixel.
  using Positions = std::array<const std::int32_t*, 3>;

  Interpreter(const Bytecode& bytecode, Arena& arena);

  /// Takes the parameters of one image and channel plane. Without a binding, named ones keep their
  /// defaults.
  void select(const plan::Pass& pass, const plan::Binding* binding, std::int64_t image,
              std::int64_t channel_plane);
  /// Computes `count <= max_run` pixels along x from `start`. The results are rows of `inputs`, or
  /// last until the next call.
  Channels run(const Channels& inputs, const plan::Int3& start, int count);
  /// The same for scattered pixels.
  Channels run_at(const Channels& inputs, const Positions& positions, int count);
  /// With `Bytecode::is_straight`: an output along the row of `start`.
  Line line_at(const plan::Int3& start, int output) {
    const auto row = static_cast<int>(start[1] & (max_vector - 1));
    if (lines_ != std::pair{start[1] - row, start[2]}) find_lines(start[1] - row, start[2]);
    const auto [slope, offset] = bytecode_.lines[output];
    return {registers_[slope].values[row], registers_[offset].values[row]};
  }

 private:
  /// Computes those of `max_vector` rows at once.
  void find_lines(std::int64_t y, std::int64_t z);
  void read_texels(const Bytecode::Step& step, int count) const;
  Channels outputs() const;

  const Bytecode& bytecode_;
  Register* registers_;
  std::array<std::int32_t*, 3> positions_{};
  /// The y and z of the first row whose lines the registers hold.
  std::optional<std::pair<std::int64_t, std::int64_t>> lines_;
  /// What `select` was given.
  const plan::Pass* pass_ = nullptr;
  const plan::Binding* binding_ = nullptr;
  std::int64_t image_ = 0;
  std::int64_t channel_plane_ = 0;
};

}  // namespace texloom::cpu

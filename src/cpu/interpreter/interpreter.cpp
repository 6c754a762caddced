#include "cpu/interpreter/interpreter.h"

#include <algorithm>
#include <bit>

#include "core/samples.h"
#include "cpu/interpreter/instructions.h"
#include "cpu/pixels/convert.h"
#include "cpu/pixels/exact.h"
#include "cpu/pixels/planes.h"

namespace texloom::cpu {
namespace {

using ir::Op;

std::array<int, 3> operands_of(const ir::Instruction& instruction) {
  const int count = ir::operand_count(instruction.op);
  const int a = instruction.a;
  return {a, count > 1 ? instruction.b : a, count > 2 ? instruction.c : a};
}

/// Over which pixels a value stays the same.
enum class Scope : std::uint8_t { image, run, pixel };

std::vector<Scope> find_scopes(const ir::Function& function, bool along_rows) {
  std::vector<Scope> scopes;
  for (const ir::Instruction& instruction : function.code) {
    const auto [a, b, c] = operands_of(instruction);
    if (ir::operand_count(instruction.op) > 0) {
      scopes.push_back(std::max({scopes[a], scopes[b], scopes[c]}));
    } else if (instruction.op == Op::position && instruction.immediate > 0 && along_rows) {
      scopes.push_back(Scope::run);
    } else {
      scopes.push_back(instruction.op == Op::constant || instruction.op == Op::parameter
                           ? Scope::image
                           : Scope::pixel);
    }
  }
  return scopes;
}

/// The last instruction that reads each value; past the end for an output.
std::vector<std::size_t> find_last_uses(const ir::Function& function) {
  std::vector<std::size_t> last_use(function.code.size());
  for (std::size_t index = 0; index < function.code.size(); ++index) {
    if (ir::operand_count(function.code[index].op) == 0) continue;
    for (const int operand : operands_of(function.code[index])) last_use[operand] = index;
  }
  for (const int output : function.outputs) last_use[output] = function.code.size();
  return last_use;
}

bool has_straight_outputs(const ir::Function& function, const std::vector<Scope>& scopes) {
  const auto is_straight = [&](int output) {
    const ir::Instruction& sum = function.code[output];
    if (sum.op != Op::fma || scopes[sum.a] == Scope::pixel || scopes[sum.c] == Scope::pixel)
      return false;
    const ir::Instruction& x = function.code[sum.b];
    return x.op == Op::to_float && function.code[x.a].op == Op::position &&
           scopes[x.a] == Scope::pixel;
  };
  return std::ranges::all_of(function.outputs, is_straight);
}

}  // namespace

Bytecode::Bytecode(const ir::Function& function, bool along_rows)
    : along_rows(along_rows), reads_images(function.uses(Op::texel)) {
  const std::vector<Scope> scopes = find_scopes(function, along_rows);
  const std::vector<std::size_t> last_use = find_last_uses(function);
  first_row =
      first_uniform +
      static_cast<int>(std::ssize(scopes) - std::count(scopes.begin(), scopes.end(), Scope::pixel));
  registers = first_row;
  is_straight = along_rows && has_straight_outputs(function, scopes);

  std::vector<int> register_of(function.code.size());
  std::vector<int> free_rows;
  const auto take_register = [&] {
    if (free_rows.empty()) return registers++;
    const int row = free_rows.back();
    free_rows.pop_back();
    return row;
  };

  for (std::size_t index = 0; index < function.code.size(); ++index) {
    const ir::Instruction& instruction = function.code[index];
    const auto immediate = static_cast<int>(instruction.immediate);
    if (instruction.op == Op::position) uses_position[immediate] = true;
    if (instruction.op == Op::input || instruction.op == Op::position) {
      register_of[index] = (instruction.op == Op::input ? 0 : first_position) + immediate;
      continue;
    }
    Step step{instruction.op, instruction.kind, 0, {}, instruction.immediate};
    for (int k = 0; k < 3 && ir::operand_count(instruction.op) > 0; ++k) {
      const int operand = operands_of(instruction)[k];
      const int row = step.operands[k] = register_of[operand];
      if (row >= first_row && last_use[operand] == index &&
          std::find(free_rows.begin(), free_rows.end(), row) == free_rows.end()) {
        free_rows.push_back(row);
      }
    }
    if (scopes[index] == Scope::pixel) {
      step.result = register_of[index] = take_register();
      pixel_steps.push_back(step);
    } else {
      step.result = register_of[index] =
          first_uniform + static_cast<int>(uniform_steps.size() + run_steps.size());
      (scopes[index] == Scope::image ? uniform_steps : run_steps).push_back(step);
    }
  }

  for (const int output : function.outputs) {
    const int source = register_of[output];
    if (is_straight)
      lines.push_back({register_of[function.code[output].a], register_of[function.code[output].c]});
    const bool is_uniform = scopes[output] != Scope::pixel;
    outputs.push_back(is_uniform ? take_register() : source);
    // A uniform result is spread over a row, by an `input` step, which copies.
    if (is_uniform) {
      pixel_steps.push_back(
          {Op::input, ir::Kind::f32, outputs.back(), {source, source, source}, 0});
    }
  }
}

Interpreter::Interpreter(const Bytecode& bytecode, Arena& arena)
    : bytecode_(bytecode), registers_(arena.take<Register>(bytecode.registers)) {
  // The lines of straight bytecode are computed for a row in each value.
  const int uniform_mask = bytecode.is_straight ? -1 : 0;
  for (int index = 0; index < bytecode.registers; ++index) {
    if (index < Bytecode::first_uniform) {
      registers_[index] = {};
    } else if (index < bytecode.first_row) {
      registers_[index] = {arena.take<float>(max_vector), uniform_mask};
    } else {
      registers_[index] = {take_row(arena)};
    }
  }
  for (int axis = 0; axis < 3; ++axis) {
    if (bytecode.uses_position[axis]) positions_[axis] = take_row<std::int32_t>(arena);
    registers_[Bytecode::first_position + axis].values = reinterpret_cast<float*>(positions_[axis]);
    if (bytecode.along_rows && axis > 0)
      registers_[Bytecode::first_position + axis].mask = uniform_mask;
  }
}

void Interpreter::select(const plan::Pass& pass, const plan::Binding* binding, std::int64_t image,
                         std::int64_t channel_plane) {
  pass_ = &pass;
  binding_ = binding;
  image_ = image;
  channel_plane_ = channel_plane;
  lines_.reset();
  for (const Bytecode::Step& step : bytecode_.uniform_steps) {
    if (step.op != Op::constant && step.op != Op::parameter) continue;
    std::uint32_t word = step.immediate;
    if (step.op == Op::parameter) {
      const ir::Parameter& parameter = pass.parameters[step.immediate];
      word = binding != nullptr ? binding->word(parameter, image, channel_plane)
                                : parameter.word(image, channel_plane);
    }
    std::fill_n(registers_[step.result].values, max_vector, std::bit_cast<float>(word));
  }
  execute(bytecode_.uniform_steps, registers_, max_vector);
}

Channels Interpreter::run(const Channels& inputs, const plan::Int3& start, int count) {
  if (bytecode_.is_straight) {
    for (int output = 0; output < std::ssize(bytecode_.outputs); ++output) {
      const Line line = line_at(start, output);
      draw_line(line.slope, line.offset, static_cast<std::int32_t>(start[0]),
                registers_[bytecode_.outputs[output]].values, count);
    }
    return outputs();
  }
  for (int axis = 0; axis < 3; ++axis) {
    if (positions_[axis] == nullptr) continue;
    count_from(static_cast<std::int32_t>(start[axis]), axis == 0 ? 1 : 0, positions_[axis],
               bytecode_.along_rows && axis > 0 ? max_vector : count);
  }
  return run_at(inputs, {positions_[0], positions_[1], positions_[2]}, count);
}

void Interpreter::find_lines(std::int64_t y, std::int64_t z) {
  if (positions_[1] != nullptr)
    count_from(static_cast<std::int32_t>(y), 1, positions_[1], max_vector);
  if (positions_[2] != nullptr)
    count_from(static_cast<std::int32_t>(z), 0, positions_[2], max_vector);
  execute(bytecode_.run_steps, registers_, max_vector);
  lines_ = {y, z};
}

Channels Interpreter::run_at(const Channels& inputs, const Positions& positions, int count) {
  // No step writes to an input or a position.
  for (int channel = 0; channel < max_channels; ++channel) {
    registers_[channel].values = const_cast<float*>(inputs[channel]);
  }
  for (int axis = 0; axis < 3; ++axis) {
    registers_[Bytecode::first_position + axis].values =
        reinterpret_cast<float*>(const_cast<std::int32_t*>(positions[axis]));
  }
  execute(bytecode_.run_steps, registers_, max_vector);
  std::span steps = bytecode_.pixel_steps;
  while (bytecode_.reads_images) {
    const auto next = std::ranges::find(steps, Op::texel, &Bytecode::Step::op);
    if (next == steps.end()) break;
    execute({steps.begin(), next}, registers_, count);
    read_texels(*next, count);
    steps = {next + 1, steps.end()};
  }
  execute(steps, registers_, count);
  return outputs();
}

// The positions may lie in the result's own register.
void Interpreter::read_texels(const Bytecode::Step& step, int count) const {
  const auto [image, channel] = ir::Texel::of(step.immediate);
  const TextureView& view = *binding_->operands[pass_->operand_of(image)];
  const Format format(view.description().format.type);
  const Pixels pixels(plan::image_surface(view), image_,
                      channel == ir::Texel::own_plane ? channel_plane_ : channel);
  // A pass that reads images goes along rows, which a texel's position follows up to a constant.
  plan::Int3 start{};
  for (std::size_t axis = 0; axis < 3; ++axis) {
    start[axis] = std::bit_cast<std::int32_t>(*registers_[step.operands[axis]].values);
  }
  const std::byte* const first = pixels.at(start);
  float* const results = registers_[step.result].values;
  if (is_arithmetic(format)) {
    std::array<float, max_run + max_vector> staging;
    load_pixels(format.type, first,
                {size_of(format.type), 1, pixels.strides[0], size_of(format.type)},
                {staging.data()}, {results}, count);
  } else {
    cast_samples(format, first, pixels.strides[0], Type::float32, bytes_of(results), sizeof(float),
                 count);
  }
}

Channels Interpreter::outputs() const {
  Channels results{};
  for (std::size_t channel = 0; channel < bytecode_.outputs.size(); ++channel) {
    results[channel] = registers_[bytecode_.outputs[channel]].values;
  }
  return results;
}

}  // namespace texloom::cpu

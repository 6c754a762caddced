#include "plan/pass.h"

#include <algorithm>

namespace texloom::plan {

Region Geometry::visible_results() const {
  Region region;
  for (int axis = 0; axis < 3; ++axis) {
    const std::int64_t origin = placement.origin[axis];
    const std::int64_t end = std::min(placement.size[axis], target[axis] - origin);
    region.origin[axis] = std::max<std::int64_t>(-origin, 0);
    region.size[axis] = std::max<std::int64_t>(end - region.origin[axis], 0);
  }
  return region;
}

std::size_t Pass::operand_of(int image) const {
  return static_cast<std::size_t>(std::ranges::find(operands, image, &Operand::image) -
                                  operands.begin());
}

bool Pass::ops_are_identity() const {
  if (target.channels != tap_channels()) return false;
  for (int channel = 0; channel < target.channels; ++channel) {
    const ir::Instruction& output = ops.code[ops.outputs[channel]];
    if (output.op != ir::Op::input || static_cast<int>(output.immediate) != channel) return false;
  }
  return true;
}

}  // namespace texloom::plan

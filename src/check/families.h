#pragma once

// One small run for each family of kernels, with its known answer.

#include <string>
#include <vector>

#include "check/answers.h"
#include "texloom/pipeline.h"

namespace texloom::check {

/// How a run differs from one on dense textures with every fast method.
enum class Twist : std::uint8_t {
  none,
  general,    ///< No fast methods.
  unaligned,  ///< Both textures start at an odd byte.
  prepared,
  list,  ///< Each image of the source is a frame of a list.
  any_size,
  native,  ///< Both are native textures, if the device has any.
};

struct Family {
  std::string name;
  /// It holds `noise`.
  TextureDescription source;
  Pipeline pipeline;
  /// Stored numbers, before they are rounded and saturated.
  Answer answer;
  /// How far a stored number may be from that, by the accuracy table of docs/semantics.md.
  double tolerance = 0;
  Twist twist = Twist::none;
  /// The list of `sample` or `fetch`, in one row.
  std::vector<Position> points;
};

const std::vector<Family>& families();

}  // namespace texloom::check

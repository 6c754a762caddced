#pragma once

// Runs a pipeline on a device and holds the result to the reference.

#include "support/devices.h"
#include "support/memory.h"
#include "texloom/texloom.h"

namespace texloom::test {

/// A description whose axes that `layout` lacks have length 1.
TextureDescription describe(const Format& format, const Layout& layout, Extent extent);

struct Input {
  TextureDescription description;
  Content content = noise;
  Placement placement = Placement::dense;
};

/// Which textures of a run are native ones, where the device has any that hold them.
enum class Natives { none, inputs, output, both };

struct Case {
  Input source;
  Pipeline pipeline;
  Placement output = Placement::dense;
  /// Frames after `source`, for a list of frames.
  std::vector<Input> more_frames;
  std::optional<Input> points;
  std::optional<Input> layers;
  std::optional<Input> boxes;
  std::map<std::string, Input> arrays;
  /// Where boxes, their layers and arrays lie. By default, on either side at random.
  std::optional<bool> numbers_on_device;
  /// Whether the Program is one for any size. A CPU runs every case that way too.
  bool any_size = false;
  /// Whether the run reads a prepared copy of the source.
  bool prepared = false;
  Natives natives = Natives::none;
  /// Given to the run.
  Parameters parameters;
  /// Whether rounding errors must average out, as they do for a filter on noise.
  bool unbiased = false;
  /// A larger output is compared at this many pixels, drawn at random.
  std::int64_t pixels = 6000;
  /// By default a case runs both with and without the fast paths.
  std::optional<bool> fast_paths;
  std::uint64_t seed = 0;
};

/// Adds a test failure if the output is wrong or a byte outside it has changed.
void check(const Case& c, const Device& device);
/// The same with each of the device's instruction sets.
void check_each_instruction_set(const Case& c, const Device& device);

/// What is wrong with an output that a test made itself; empty if nothing is.
std::string faults(const Pipeline& pipeline, const TextureView& source, const Memory& output);

/// The stored numbers that a case gives, in the order of `listed`. They are not compared.
std::vector<double> result_of(const Case& c, const Device& device);
/// A dense source that holds `values`, in the order of `listed`.
Input holding(const Format& format, const Layout& layout, const Extent& extent,
              std::vector<double> values);

}  // namespace texloom::test

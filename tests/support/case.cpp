#include "support/case.h"

#include <iostream>

#include "reference/reference.h"
#include "support/exported.h"
#include "support/natives.h"

namespace texloom::test {
namespace {

/// The frame that lies in its `arrays()`.
TextureView joined(const Format& format, const std::vector<TextureView>& arrays) {
  if (format.sensor) return TextureView::sensor(format, arrays[0]);
  return format.yuv ? TextureView::yuv(*format.yuv, arrays) : arrays[0];
}

/// A result on the host.
struct Output {
  Format format;
  std::vector<Memory> arrays;

  TextureView host() const {
    std::vector<TextureView> views;
    for (const Memory& array : arrays) views.push_back(array.host());
    return joined(format, views);
  }
  bool guards_are_intact() const { return std::ranges::all_of(arrays, &Memory::guards_are_intact); }
};

/// An input on the host and on a device.
class Loaded {
 public:
  Loaded(const Input& input, const Device& device, Natives natives, Random& random)
      : format_(input.description.format) {
    // A device's copy always ends with the last sample, and keeps the alignment of its start.
    const bool at_end = random.one_in(2) && device.kind() == Device::Kind::cpu;
    for (const TextureDescription& array : input.description.arrays()) {
      Memory& memory = arrays_.emplace_back(array, input.placement,
                                            at_end ? Memory::Flush::end : Memory::Flush::start);
      memory.fill(input.content, random);
      if (natives != Natives::none || runs_texture_exports()) memory.unify_half_nans();
      const bool is_native = natives == Natives::inputs || natives == Natives::both;
      host_.push_back(memory.host());
      const auto& native = natives_.emplace_back(
          is_native ? NativeCopy::of(memory.host(), device, random) : std::nullopt);
      device_.push_back(native ? native->view() : memory.upload(device));
    }
  }

  TextureView host() const { return joined(format_, host_); }
  TextureView on_device() const { return joined(format_, device_); }

 private:
  Format format_;
  std::vector<Memory> arrays_;
  std::vector<std::optional<NativeCopy>> natives_;
  std::vector<TextureView> host_;
  std::vector<TextureView> device_;
};

class Runner {
 public:
  Runner(const Case& c, const Device& device) : case_(c), device_(device), random_(c.seed) {
    using enum Natives;
    if (natives_ == none && !setting("TEXLOOM_TEST_NATIVE").empty()) {
      natives_ = random_.any({both, both, both, inputs, output});
    }
    add_frame(c.source);
    for (const Input& frame : c.more_frames) add_frame(frame);
    if (c.points) {
      host_.points = load(*c.points).host();
      run_options_.points = loaded_.back().on_device();
      compile_options_.points = c.points->description;
    }
    if (c.layers) {
      host_.layers = load(*c.layers, c.points.has_value()).host();
      run_options_.layers = c.points ? loaded_.back().on_device() : on_either_side();
      compile_options_.layers = c.layers->description;
    }
    if (c.boxes) {
      host_.boxes = load(*c.boxes, false).host();
      run_options_.boxes = on_either_side();
      compile_options_.boxes = c.boxes->description;
    }
    for (const auto& [name, array] : c.arrays) {
      host_.arrays.emplace(name, load(array, false).host());
      run_options_.arrays.emplace(name, on_either_side());
      compile_options_.arrays.emplace(name, array.description);
    }
    if (c.prepared) frames_[0] = prepared_.emplace(host_.frames[0].prepare(device));
    host_.parameters = run_options_.parameters = c.parameters;
  }

  reference::Expectation expectation() const {
    return {case_.pipeline.steps(), host_, {.pixels = case_.pixels, .noise = case_.unbiased}};
  }

  Program compile(bool fast_paths, bool any_size) {
    compile_options_.any_size = any_size;
    compile_options_.fast_paths = fast_paths;
    if (frames_.size() > 1) return case_.pipeline.compile(descriptions_, device_, compile_options_);
    return case_.pipeline.compile(descriptions_[0], device_, compile_options_);
  }

  Output run(const Program& program) {
    const bool at_end = random_.one_in(2) && device_.kind() == Device::Kind::cpu;
    Output output{program.output_description().format};
    std::vector<std::optional<NativeCopy>> natives;
    std::vector<TextureView> targets;
    for (const TextureDescription& array : program.output_description().arrays()) {
      Memory& memory = output.arrays.emplace_back(
          array, case_.output, at_end ? Memory::Flush::end : Memory::Flush::start);
      const auto& native =
          natives.emplace_back(natives_ == Natives::output || natives_ == Natives::both
                                   ? NativeCopy::of(memory.host(), device_, random_)
                                   : std::nullopt);
      targets.push_back(native ? native->view() : memory.upload_with_margin(device_));
    }
    const TextureView target = joined(output.format, targets);
    if (runs_exports()) {
      run_export(program, frames_, target, run_options_);
    } else if (frames_.size() > 1) {
      program.run(frames_, target, run_options_);
    } else {
      program.run(frames_[0], target, run_options_);
    }
    for (std::size_t i = 0; i < natives.size(); ++i)
      natives[i] ? natives[i]->download() : output.arrays[i].download();
    return output;
  }

 private:
  /// An array of numbers has a shape, which a native texture would not keep.
  const Loaded& load(const Input& input, bool may_be_native = true) {
    return loaded_.emplace_back(input, device_, may_be_native ? natives_ : Natives::none, random_);
  }

  TextureView on_either_side() {
    const bool is_on_host = random_.one_in(2);
    return case_.numbers_on_device.value_or(!is_on_host) ? loaded_.back().on_device()
                                                         : loaded_.back().host();
  }

  void add_frame(const Input& frame) {
    host_.frames.push_back(load(frame).host());
    frames_.push_back(loaded_.back().on_device());
    descriptions_.push_back(host_.frames.back().description());
  }

  const Case& case_;
  Device device_;
  Random random_;
  Natives natives_ = case_.natives;
  std::vector<Loaded> loaded_;
  std::optional<Texture> prepared_;
  reference::Inputs host_;
  std::vector<TextureView> frames_;
  std::vector<TextureDescription> descriptions_;
  CompileOptions compile_options_;
  RunOptions run_options_;
};

std::string summary(const Input& input) {
  return input.description.to_string() + " " + name_of(input.placement);
}

std::string summary(const Case& c) {
  std::string text = "source " + summary(c.source);
  for (const Input& frame : c.more_frames) text += ", " + summary(frame);
  if (c.points) text += ", points " + summary(*c.points);
  if (c.layers) text += ", layers " + summary(*c.layers);
  if (c.boxes) text += ", boxes " + summary(*c.boxes);
  for (const auto& [name, array] : c.arrays) text += ", " + name + " " + summary(array);
  if (c.prepared) text += ", prepared";
  return text + ", output " + name_of(c.output) + "\n" + c.pipeline.to_string().substr(0, 900);
}

template <class Result>
std::string faults(const reference::Expectation& expectation, const Result& output) {
  return expectation.faults(output.host()) +
         (output.guards_are_intact() ? "" : "\nbytes outside the output were written");
}

/// With no instruction set, the one in use serves.
void check_with(const Case& c, const Device& device, const std::vector<InstructionSet>& sets) {
  const bool traces = !setting("TEXLOOM_TEST_TRACE").empty();
  if (traces) std::cerr << summary(c) << '\n';
  std::vector<std::pair<bool, bool>> ways;
  for (const bool fast_paths : {true, false}) {
    if (c.fast_paths.value_or(fast_paths || runs_exports()) != fast_paths) continue;
    ways.emplace_back(fast_paths, c.any_size);
  }
  if (!c.any_size && !runs_exports() &&
      (!builds_kernels(device) || !setting("TEXLOOM_TEST_ANY_SIZE").empty())) {
    ways.push_back({c.fast_paths.value_or(true), true});
  }
  Runner runner(c, device);
  std::optional<reference::Expectation> expectation;
  for (const InstructionSet& set : sets) {
    std::optional<Using> chosen;
    if (set.highway_target != 0) chosen.emplace(set);
    for (const auto& [fast_paths, any_size] : ways) {
      const Program program = runner.compile(fast_paths, any_size);
      if (traces) std::cerr << program.explain();
      const Output output = runner.run(program);
      if (!expectation) expectation = runner.expectation();
      const std::string found = faults(*expectation, output);
      if (found.empty()) continue;
      ADD_FAILURE() << found << "\n"
                    << summary(c) << "\n"
                    << device.name() << " " << set.name << (fast_paths ? "" : " without fast paths")
                    << (any_size ? " for any size" : "") << "\n"
                    << program.explain();
      return;
    }
  }
}

void check_or_report(const Case& c, const Device& device, const std::vector<InstructionSet>& sets) {
  try {
    check_with(c, device, sets);
  } catch (const std::exception& error) {
    ADD_FAILURE() << "raised: " << error.what() << "\n" << summary(c);
  }
}

}  // namespace

TextureDescription describe(const Format& format, const Layout& layout, Extent extent) {
  if (format.order != Order::unknown) extent.channels = channels_of(format.order);
  for (const char axis : {'n', 'd', 'h', 'c'}) {
    if (!layout.has(axis)) extent[axis] = 1;
  }
  return {format, layout, extent};
}

void check(const Case& c, const Device& device) { check_or_report(c, device, {{}}); }

void check_each_instruction_set(const Case& c, const Device& device) {
  check_or_report(c, device, instruction_sets(device));
}

std::string faults(const Pipeline& pipeline, const TextureView& source, const Memory& output) {
  const reference::Expectation expectation(pipeline.steps(), {{source}}, {.pixels = 2500});
  return faults(expectation, output);
}

std::vector<double> result_of(const Case& c, const Device& device) {
  Runner runner(c, device);
  const Output output = runner.run(runner.compile(c.fast_paths.value_or(true), c.any_size));
  EXPECT_TRUE(output.guards_are_intact()) << summary(c);
  std::vector<double> values;
  for (const Memory& array : output.arrays)
    std::ranges::copy(array.values(), std::back_inserter(values));
  return values;
}

Input holding(const Format& format, const Layout& layout, const Extent& extent,
              std::vector<double> values) {
  const TextureDescription description = describe(format, layout, extent);
  return {description, listed(std::move(values), description.extent)};
}

}  // namespace texloom::test

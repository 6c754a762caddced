// Runs a family on a device, and compares what it writes with the known answer.

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <utility>

#include "check/families.h"
#include "core/footprint.h"
#include "core/refuse.h"
#include "core/samples.h"
#include "gpu/backends.h"
#include "texloom/check.h"

namespace texloom {
namespace check {
namespace {

/// Calls `visit(index, offset)` for each sample of a plane.
void for_each_sample(const Plane& plane, const Extent& extent,
                     const std::function<void(Index, std::int64_t)>& visit) {
  const Strides& step = plane.strides;
  for (std::int64_t sample = 0; sample < extent.samples(); ++sample) {
    std::int64_t rest = sample;
    const auto take = [&](std::int64_t length) {
      return std::exchange(rest, rest / length) % length;
    };
    const std::int64_t channel = take(extent.channels);
    const Index i{take(extent.width), take(extent.height), take(extent.depth), channel, rest};
    visit(i, plane.offset + i.x * step.x + i.y * step.y + i.z * step.z + channel * step.channel +
                 i.image * step.image);
  }
}

/// A dense texture between two margins, on the host and on a device.
class Guarded {
 public:
  Guarded(const TextureDescription& texture, const Device& device, bool is_unaligned = false)
      : texture_(texture),
        start_(margin + (is_unaligned ? 1 : 0)),
        bytes_(static_cast<std::size_t>(start_ + texture.dense_bytes() + margin), untouched),
        memory_({Type::uint8, "w", {std::ssize(bytes_)}}, device) {}

  TextureView view() const {
    const TextureView dense(memory_.planes()[0].data, texture_, memory_.device());
    std::vector<Plane> planes(dense.planes().begin(), dense.planes().end());
    for (Plane& plane : planes) plane.offset += start_;
    return {planes, texture_, memory_.device()};
  }

  /// The planes of YUV count as channels.
  template <class Visit>
  void for_each_stored(const Visit& visit) const {
    const TextureView whole = view();
    for (int plane = 0; plane < std::ssize(whole.planes()); ++plane) {
      for_each_sample(whole.planes()[plane], plane_extent(texture_, plane),
                      [&](Index i, std::int64_t offset) {
                        i.channel += plane;
                        visit(i, offset);
                      });
    }
  }

  void fill(const Answer& values) {
    const Type type = texture_.format.type;
    for_each_stored([&](Index i, std::int64_t offset) {
      const std::uint64_t bits = stored_bits(values.at(i), type);
      std::memcpy(&bytes_[offset], &bits, size_of(type));
    });
    upload();
  }

  void upload() const { copy({bytes_.data(), memory_.description()}, memory_); }
  void download() { copy(memory_, {bytes_.data(), memory_.description()}); }

  /// Empty if there is none.
  std::string fault(const Answer& answer, double tolerance) const {
    if (texture_.extent != answer.extent) return "the result is " + texture_.to_string();
    const Type type = texture_.format.type;
    std::string first;
    std::int64_t wrong = 0;
    for_each_stored([&](Index i, std::int64_t offset) {
      double expected = answer.at(i);
      if (!is_float(type)) expected = std::clamp(expected, lowest(type), highest(type));
      if (tolerance == 0) expected = stored_value(expected, type);
      const double got = value_at(offset);
      if (std::abs(got - expected) <= tolerance || wrong++ > 0) return;
      first = fmt::format("x {}, y {}, z {}, channel {} of image {} is {:g}, not {:g}", i.x, i.y,
                          i.z, i.channel, i.image, got, expected);
    });
    if (wrong > 0) {
      return fmt::format("{} of {} samples are wrong; {}", wrong, answer.extent.samples(), first);
    }
    for (std::int64_t at = -start_; at < std::ssize(bytes_) - start_; ++at) {
      if ((at < 0 || at >= texture_.dense_bytes()) && bytes_[start_ + at] != untouched) {
        return fmt::format("byte {} is written, in a result of {}", at, texture_.dense_bytes());
      }
    }
    return {};
  }

 private:
  /// It keeps the alignment that the texture unit needs.
  static constexpr std::int64_t margin = 512;
  static constexpr std::uint8_t untouched = 0xA5;

  double value_at(std::int64_t offset) const {
    return loaded_value(reinterpret_cast<const std::byte*>(&bytes_[offset]), texture_.format.type);
  }

  TextureDescription texture_;
  std::int64_t start_;
  std::vector<std::uint8_t> bytes_;
  Texture memory_;
};

/// A native texture that stands in for dense texels, if the device has one for them.
class StandIn {
 public:
  StandIn(const TextureView& dense, bool is_wanted) : dense_(dense), view_(dense) {
    if (!is_wanted) return;
    shape_ = NativeShape::holding(dense.description()).value_or(shape_);
    detail::Backend& backend = dense.device().backend();
    texture_ = backend.make_native(shape_);
    if (!texture_) return;
    view_ = whole_view(backend.describe_native(texture_->data()), 0, dense.device())
                .as(dense.description().format);
    send(detail::Towards::texture);
  }

  const TextureView& view() const { return view_; }
  void send(detail::Towards direction) const {
    if (!texture_) return;
    const Plane& texels = dense_.planes()[0];
    dense_.device().backend().copy_native(texture_->data(), shape_, {texels.data, texels.offset},
                                          direction, nullptr);
  }

 private:
  TextureView dense_;
  TextureView view_;
  NativeShape shape_;
  std::shared_ptr<detail::Allocation> texture_;
};

std::vector<TextureView> frames_of(const TextureView& batch) {
  TextureDescription frame = batch.description();
  frame.layout = "hwc";
  frame.extent.batch = 1;
  std::vector<TextureView> frames;
  for (std::int64_t image = 0; image < batch.description().extent.batch; ++image) {
    Plane plane = batch.planes()[0];
    plane.offset += image * plane.strides.image;
    frames.emplace_back(std::span(&plane, 1), frame, batch.device());
  }
  return frames;
}

Guarded list_of(const Family& family, const Device& device) {
  const bool is_fetch = family.pipeline == Pipeline().fetch();
  const Extent extent{.width = std::ssize(family.points), .channels = 3};
  Guarded list({is_fetch ? Type::int32 : Type::float32, "wc", extent}, device);
  list.fill({extent, [&](Index i) { return family.points[i.x][i.channel]; }});
  return list;
}

std::string method_in(const std::string& explanation) {
  const std::size_t start = explanation.find_first_not_of(' ', explanation.rfind("  method") + 8);
  return explanation.substr(start, explanation.find('\n', start) - start);
}

/// Notes the method in `result` as soon as it is known, and returns the fault.
std::string run(const Family& family, const Device& device, CheckResult& result) {
  const bool is_unaligned = family.twist == Twist::unaligned;
  Guarded source(family.source, device, is_unaligned);
  source.fill(noise(family.source.format.type, family.source.extent));
  std::optional<Texture> prepared;
  if (family.twist == Twist::prepared) prepared = source.view().prepare(device);
  const StandIn read(source.view(), family.twist == Twist::native);
  const std::vector<TextureView> frames =
      family.twist == Twist::list ? frames_of(source.view())
                                  : std::vector{prepared ? TextureView(*prepared) : read.view()};

  CompileOptions compile_options{.fast_paths = family.twist != Twist::general,
                                 .any_size = family.twist == Twist::any_size};
  RunOptions run_options;
  std::optional<Guarded> points;
  if (!family.points.empty()) {
    run_options.points = points.emplace(list_of(family, device)).view();
    compile_options.points = run_options.points->description();
  }
  const std::vector listed(frames.size(), frames[0].description());
  const Program program = family.twist == Twist::list
                              ? family.pipeline.compile(listed, device, compile_options)
                              : family.pipeline.compile(family.source, device, compile_options);
  result.method = method_in(program.explain());

  Guarded target(program.output_description(), device, is_unaligned);
  target.upload();
  const StandIn written(target.view(), family.twist == Twist::native);
  {
    const gpu::MethodLog log;
    program.run(frames, written.view(), run_options);
    if (!log.methods.empty()) result.method = log.methods.back();
  }
  result.method = result.method.substr(0, result.method.find("; no texture unit"));
  written.send(detail::Towards::buffer);
  target.download();
  return target.fault(family.answer, family.tolerance);
}

}  // namespace
}  // namespace check

std::vector<std::string> check_families() {
  std::vector<std::string> names;
  for (const check::Family& family : check::families()) names.push_back(family.name);
  return names;
}

CheckResult check_family(const Device& device, std::string_view family) {
  const auto found = std::ranges::find(check::families(), family, &check::Family::name);
  if (found == check::families().end()) {
    refuse("check", "expected a family ({}), got '{}'", fmt::join(check_families(), ", "), family);
  }
  CheckResult result{found->name};
  try {
    result.fault = check::run(*found, device, result);
    if (!result.fault.empty()) result.verdict = CheckResult::Verdict::wrong;
  } catch (const Error& error) {
    result.verdict = CheckResult::Verdict::error;
    result.fault = error.what();
  }
  return result;
}

}  // namespace texloom

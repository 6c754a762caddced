#include "api/reordering.h"

#include <algorithm>
#include <array>

#include "core/arithmetic.h"
#include "core/native.h"

namespace texloom::detail {
namespace {

constexpr std::int64_t least_reordered_bytes = std::int64_t{1} << 16;
constexpr std::int64_t most_reordered_bytes = std::int64_t{1} << 31;

/// The first of `axes` along which the view's pixels lie closest together.
char inner_axis(const TextureView& view, std::string_view axes = "whdn") {
  return std::ranges::min(axes, {}, [&](char axis) {
    const std::int64_t stride = std::abs(view.strides()[axis]);
    return std::pair(view.description().extent[axis] == 1 || stride == 0, stride);
  });
}

bool is_out_of_order(const TextureView& view) {
  const TextureDescription& texture = view.description();
  if (texture.extent.width < 16 || view.strides().x == 0 || texture.format.is_decoded() ||
      texture.layout.is_slices4() || is_native(view) ||
      (view.strides().x > 0 && inner_axis(view) == 'w')) {
    return false;
  }
  return texture.dense_bytes() >= least_reordered_bytes &&
         texture.dense_bytes() <= most_reordered_bytes;
}

bool reorders_source(const Schedule& schedule, const Call& call) {
  const TextureView& source = call.sources[0];
  return call.sources.size() == 1 && is_out_of_order(source) && source.prepared() == nullptr &&
         schedule.reads_most_texels() &&
         !(schedule.starts_with_plain_point() && inner_axis(source) != 'n');
}

/// Dense memory in the usual order. Channels lie side by side if they do in the layout.
TextureView in_order(const TextureView& view, Address memory) {
  TextureDescription dense = view.description();
  dense.layout = dense.layout.axes().back() == 'c' ? "ndhwc" : "ncdhw";
  const Plane plane{memory.data, memory.offset, dense.dense_strides()};
  return {{&plane, 1}, view.description(), view.device()};
}

/// The view with `axes` as its x, y, z and images, and x reversed if `reverses`.
TextureView permuted(const TextureView& view, std::string_view axes, bool reverses) {
  const Extent& extent = view.description().extent;
  TextureDescription description{view.description().format.type, "ndhwc", extent};
  Plane plane = view.planes()[0];
  for (std::size_t i = 0; i < axes.size(); ++i) {
    description.extent["whdn"[i]] = extent[axes[i]];
    plane.strides["whdn"[i]] = view.strides()[axes[i]];
  }
  if (reverses) {
    plane.offset += (description.extent.width - 1) * plane.strides.x;
    plane.strides.x = -plane.strides.x;
  }
  return {{&plane, 1}, description, view.device()};
}

/// A copy may take its axes in any order, so it is always one that a point pass is quick at.
void copy_in_order(const std::shared_ptr<Compiled>& copier, const TextureView& from,
                   const TextureView& to, const Stream& stream) {
  std::string axes = "whdn";
  std::swap(axes[0], axes[axes.find(inner_axis(to))]);
  std::swap(axes[1], axes[axes.find(inner_axis(from, std::string_view(axes).substr(1)))]);
  const bool reverses = to.strides()[axes[0]] < 0;
  const TextureView source = permuted(from, axes, reverses);
  const TextureView target = permuted(to, axes, reverses);
  const Executable copy(copier, {.sources = {source.description()}});
  const RunOptions options{.stream = stream};
  copy.schedule().run(copy.call_of({&source, 1}, target, options, options.parameters),
                      copy.ready_plan().operands(), {}, {}, copy.device());
}

}  // namespace

bool needs_reordering(const Executable& executable, const Call& call) {
  const Target& target = executable.compiled()->target();
  return (is_out_of_order(call.target) || reorders_source(executable.schedule(), call)) &&
         target.fast_paths && target.recorder == nullptr;
}

void run_reordered(const Executable& executable, const Call& call,
                   const std::optional<Address>& workspace) {
  Compiled& compiled = *executable.compiled();
  const bool copies_source = reorders_source(executable.schedule(), call);
  const bool copies_target = is_out_of_order(call.target);
  const std::int64_t source_bytes =
      copies_source ? round_up(call.sources[0].description().dense_bytes(), 512) : 0;
  const std::int64_t target_bytes = copies_target ? call.target.description().dense_bytes() : 0;
  const MemoryPool::Lease lease =
      compiled.mirrors.lend(source_bytes + target_bytes, call.stream.handle());
  void* const memory = lease.memory().data();

  const TextureView source = copies_source ? in_order(call.sources[0], {memory}) : call.sources[0];
  const TextureView target =
      copies_target ? in_order(call.target, {memory, source_bytes}) : call.target;
  if (copies_source) copy_in_order(compiled.copier(0), call.sources[0], source, call.stream);
  executable.run({copies_source ? std::span(&source, 1) : call.sources, target, call.arguments,
                  call.parameters, call.stream, call.workspace},
                 workspace);
  if (copies_target) copy_in_order(compiled.copier(1), target, call.target, call.stream);
  lease.memory().used_on(call.stream.handle());
}

}  // namespace texloom::detail

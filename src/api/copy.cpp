// copy(): one transfer where the two sides mirror each other, and otherwise a pass that copies
// bits.

#include <algorithm>

#include "api/checks.h"
#include "api/staging.h"
#include "core/footprint.h"
#include "core/refuse.h"
#include "plan/planner.h"

namespace texloom {
namespace {

using detail::is_host;

/// The bytes of a view, counted from the `data` of its first plane.
struct Bytes {
  std::int64_t begin = 0;
  std::int64_t count = 0;
};

/// The bytes of `view`, if they have no gaps and are those of `other` in the same order.
std::optional<Bytes> mirrored_bytes(const TextureView& view, const TextureView& other) {
  const TextureDescription& description = view.description();
  if (description.format.yuv) {
    const std::optional<std::int64_t> start = dense_yuv_start(view);
    if (!start || description.format != other.description().format) return std::nullopt;
    return Bytes{*start, description.dense_bytes()};
  }
  const Footprint footprint(view, 0);
  if (!footprint.is_compact() || !detail::have_same_strides(view, other)) return std::nullopt;
  return Bytes{footprint.begin(), footprint.end() - footprint.begin()};
}

/// False if one transfer cannot do it.
bool transfer(const TextureView& from, const TextureView& to, const Stream& stream) {
  const TextureView& host = is_host(from) ? from : to;
  const TextureView& card = is_host(from) ? to : from;
  const std::optional<Bytes> here = mirrored_bytes(host, card);
  const std::optional<Bytes> there = mirrored_bytes(card, host);
  detail::Backend& backend = card.device().backend();
  if (!here || !there || is_native(card) || !backend.takes_transfers(card.planes()[0].data))
    return false;
  const detail::Transfer bytes{static_cast<char*>(host.planes()[0].data) + here->begin,
                               card.planes()[0].data, there->begin, here->count};
  is_host(from) ? backend.upload(bytes, stream.handle()) : backend.download(bytes, stream.handle());
  return true;
}

/// `view` as bare samples, in a layout with the spatial axes of `other`.
TextureView bare(const TextureView& view, const Layout& other) {
  const TextureDescription& description = view.description();
  const Layout& own = description.layout;
  const Layout layout = own.is_slices4() ? own : Layout(other.axes());
  return {view.planes(), {description.format.type, layout, description.extent}, view.device()};
}

void move_samples(const TextureView& from, const TextureView& to, const Device& device,
                  const Stream& stream) {
  const bool is_sliced = from.description().layout.is_slices4();
  const Layout& axes = (is_sliced ? from : to).description().layout;
  const TextureView source = bare(from, axes);
  const TextureView target = bare(to, axes);
  const detail::Inputs inputs{.sources = {source.description()}};
  const plan::Run run = inputs.run();
  plan::Planner planner(run, {});
  planner.set_layout(target.description().layout);
  const auto compiled = std::make_shared<detail::Compiled>(detail::Target{device});
  compiled->add(std::move(planner).finish(), inputs);
  const detail::Executable executable(compiled, inputs);

  const RunOptions options{.stream = stream};
  const detail::Call call = executable.call_of({&source, 1}, target, options, options.parameters);
  check_call(executable, call, detail::Reach::device_or_host, 0);
  from.device() == to.device() ? executable.run(call) : run_staged(executable, call);
}

void check_sides(const TextureView& from, const TextureView& to) {
  const TextureDescription& source = from.description();
  const TextureDescription& target = to.description();
  if (source.format.type != target.format.type || source.extent != target.extent ||
      from.planes().size() != to.planes().size() ||
      plane_type(source.format) != plane_type(target.format) ||
      plane_extent(source, 1) != plane_extent(target, 1)) {
    refuse("copy", "expected textures of one type and extent, got {} and {}", source.to_string(),
           target.to_string());
  }
  if (from.device() != to.device() && !is_host(from) && !is_host(to)) {
    refuse("copy", "expected one device, or the host on one side, got {} and {}",
           from.device().name(), to.device().name());
  }
  if (to.prepared() != nullptr) refuse("copy", "a prepared texture is read-only");
  detail::check_memory("copy", from);
  detail::check_memory("copy", to);
}

}  // namespace

void copy(const TextureView& from, const TextureView& to, const Stream& stream) {
  check_sides(from, to);
  if (to.description().extent.samples() == 0) return;
  const Device& device = is_host(from) ? to.device() : from.device();
  const Stream used = is_host(device) ? Stream() : stream;
  device.order(used, used);
  if (from.device() != to.device() && transfer(from, to, used)) return;
  for (int plane = 0; plane < std::ssize(from.planes()); ++plane) {
    move_samples(plane_view(from, plane), plane_view(to, plane), device, used);
  }
}

}  // namespace texloom

// YUV as the output. One pass subsamples the finished pixels, unless the planes of a YUV source can
// go through the steps apart: each then has its own form of every pass.

#include <algorithm>

#include "core/refuse.h"
#include "core/samples.h"
#include "core/yuv.h"
#include "plan/planner.h"

namespace texloom::plan {
namespace {

using ir::Value;
using Arrangement = YuvStorage::Arrangement;

void require_whole_blocks(const Binder& binder, const Yuv& yuv) {
  for (const auto& [width, height, depth] : binder.sizes()) {
    if ((!yuv.halves_columns() || width % 2 == 0) && (!yuv.halves_rows() || height % 2 == 0))
      continue;
    refuse(binder.subject(),
           "{} needs an even width{}, got {}x{}; crop, pad or resize to that first",
           storage_of(yuv).name, yuv.halves_rows() ? " and height" : "", width, height);
  }
}

/// From the stored numbers of one format to those of another with its matrix and range.
Channels releveled(const Channels& codes, const Yuv& from, const Yuv& to) {
  const YuvLevels before = yuv_levels(from);
  const YuvLevels after = yuv_levels(to);
  const double luma = after.luma / before.luma;
  const double chroma = after.chroma / before.chroma;
  return {affine(codes[0], luma, after.black - luma * before.black),
          affine(codes[1], chroma, after.grey - chroma * before.grey),
          affine(codes[2], chroma, after.grey - chroma * before.grey)};
}

Channels matrixed(const Channels& rgb, const RgbMatrix& matrix) {
  Channels codes;
  for (const auto& [r, g, b, offset] : matrix) {
    codes.push_back(
        fma(rgb[0], ir::parameter(r),
            fma(rgb[1], ir::parameter(g), fma(rgb[2], ir::parameter(b), ir::parameter(offset)))));
  }
  return codes;
}

/// U and V in the order of their addresses.
std::vector<int> chroma_order(const Yuv& yuv) {
  const YuvStorage& storage = storage_of(yuv);
  return storage.arrangement == Arrangement::paired && storage.is_swapped ? std::vector{2, 1}
                                                                          : std::vector{1, 2};
}

template <class T>
std::vector<T> picked(const std::vector<T>& channels, const std::vector<int>& planes) {
  std::vector<T> some;
  for (const int plane : planes) {
    if (!channels.empty()) some.push_back(channels[plane]);
  }
  return some;
}

/// Makes the drafts of Y, U and V into those of some planes, whose samples count in their own
/// units.
class PlaneDrafts {
 public:
  PlaneDrafts(const Yuv& yuv, std::vector<int> planes) : planes_(std::move(planes)) {
    for (std::size_t axis = 0; planes_[0] > 0 && axis < 2; ++axis) {
      is_halved_[axis] = storage_of(yuv).shifts[axis] == 1;
      is_cosited_[axis] = is_cosited(yuv, axis);
    }
  }

  /// `stored` are the planes again, in the order of its target's channels.
  ClosedDraft operator()(ClosedDraft closed, const std::vector<int>& stored) const {
    Draft& draft = closed.draft;
    draft.source = narrowed(draft.source);
    draft.keeps_yuv = false;
    if (draft.decode) draft.decode = rewritten(picked(*draft.decode, planes_));
    draft.padding = picked(draft.padding, planes_);
    if (auto* lookup = std::get_if<Lookup>(&draft.taps)) {
      lookup->fill = picked(lookup->fill, planes_);
      lookup->coordinates = [*this, in_pixels = lookup->coordinates](const Channels& at) {
        return in_samples(in_pixels, at);
      };
    }
    auto* separable = std::get_if<Separable>(&draft.taps);
    if (separable != nullptr && separable->resampling.filter != Filter::nearest &&
        (is_cosited_[0] || is_cosited_[1])) {
      separable->resampling.is_cosited = is_cosited_;
      separable->nearest = false;
    }
    closed.codes = rewritten(picked(closed.codes, stored));
    closed.target = narrowed(closed.target);
    return closed;
  }

 private:
  TextureDescription narrowed(const TextureDescription& texture) const {
    return {texture.format.type, "nhwc", {.channels = std::ssize(planes_)}};
  }

  /// A position becomes that of the block's first pixel.
  Channels rewritten(const Channels& values) const {
    return substitute(values, [&](const ir::Node& node) -> std::optional<Value> {
      const auto index = static_cast<int>(node.immediate);
      if (node.op == ir::Op::input) {
        return ir::input(static_cast<int>(std::ranges::find(planes_, index) - planes_.begin()),
                         node.kind, node.fits);
      }
      if (node.op != ir::Op::position || !is_halved_.at(index)) return std::nullopt;
      return ir::position(index) + ir::position(index);
    });
  }

  Channels in_samples(const Positions& in_pixels, Channels at) const {
    for (std::size_t axis = 0; axis < 2; ++axis) {
      if (is_halved_[axis] && !is_cosited_[axis]) at[axis] = at[axis] + 0.5;
    }
    Channels coordinates = rewritten(in_pixels(at));
    for (std::size_t axis = 0; axis < 2; ++axis) {
      if (is_halved_[axis])
        coordinates[axis] = fma(coordinates[axis], 0.5, is_cosited_[axis] ? 0 : -0.25);
    }
    return coordinates;
  }

  std::vector<int> planes_;
  std::array<bool, 3> is_halved_{};
  std::array<bool, 2> is_cosited_{};
};

}  // namespace

ChannelNumbers Planner::as_kept_yuv(const Numbers& rgb) const {
  const Type type = format_.type;
  ChannelNumbers codes;
  for (const auto& row : rgb_to_yuv(kept_yuv_.value_or(Yuv{}), highest(type))) {
    double code = row[3];
    for (std::size_t channel = 0; channel < 3; ++channel)
      code += row[channel] * stored_value(rgb[channel], type);
    codes.emplace_back(stored_value(code, type));
  }
  return codes;
}

bool Planner::moves_planes_apart(const Yuv& yuv) {
  if (!kept_yuv_ || joins_planes_ || !have_one_grid(*kept_yuv_, yuv)) return false;
  if (joins_cosited_planes_ && is_cosited(yuv, 0)) return false;
  return classify([yuv](const Binder& binder) {
    return (!yuv.halves_columns() || binder.is_even(0)) &&
           (!yuv.halves_rows() || binder.is_even(1));
  });
}

void Planner::store_as_yuv(const Yuv& yuv) {
  cut_boxes();
  bind([yuv](const Binder& binder) { require_whole_blocks(binder, yuv); });
  round();
  const YuvStorage& storage = storage_of(yuv);
  const double step = 1 << storage.padding_bits;
  const bool are_apart = moves_planes_apart(yuv);
  if (!are_apart) {
    if (draft_.has_taps() || draft_.mirrors()) close_pass();
    Blocks blocks;
    const auto is_loaded = [](const Value& channel) { return channel->op == ir::Op::input; };
    if (!kept_yuv_ && std::ranges::all_of(pixel_, is_loaded) &&
        draft_.source.format.type == format_.type) {
      const auto index = [&](int channel) { return static_cast<int>(pixel_[channel]->immediate); };
      blocks.colours = {index(0), index(1), index(2)};
    }
    draft_.taps = blocks;
  }
  pixel_ = kept_yuv_ ? releveled(pixel_, *kept_yuv_, yuv)
                     : matrixed(pixel_, rgb_to_yuv(yuv, highest(format_.type)));
  for (Value& code : pixel_) {
    code = affine(code, 1 / step);
    // The store of a plane knows its type, and not its bits.
    if (are_apart && storage.bits > 8)
      code = affine(min(ir::round(code), (1 << storage.bits) - 1), step);
  }
  format_ = yuv;
  layout_ = layout_.has('n') ? "nhwc" : "hwc";
  note_op();
}

void Planner::add_plane_chains(const Yuv& yuv) {
  const Yuv source = kept_yuv_.value_or(yuv);
  std::vector<std::pair<std::vector<int>, std::vector<int>>> chains = {
      {{0}, {0}}, {{1}, {1}}, {{2}, {2}}};
  if (storage_of(source).arrangement != Arrangement::planar &&
      storage_of(yuv).arrangement != Arrangement::planar) {
    chains = {chains[0], {chroma_order(source), chroma_order(yuv)}};
  }
  for (const auto& [read, written] : chains) {
    const PlaneDrafts of_planes(yuv, read);
    std::vector<ClosedDraft> drafts;
    for (const ClosedDraft& each : closed_)
      drafts.push_back(of_planes(each, &each == &closed_.back() ? written : read));
    add_chain(std::move(drafts));
    plan_.passes[plan_.passes.size() - closed_.size()].source_planes = read;
    plan_.passes.back().target_planes = written;
  }
  bind([count = static_cast<int>(chains.size()) - 1,
        shifts = storage_of(yuv).shifts](Binder& binder) { binder.add_planes(count, shifts); });
}

}  // namespace texloom::plan

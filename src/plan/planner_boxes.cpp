// Boxes and layers, which make one batch from another. Boxes wait for the first step that moves
// pixels: a resize reads through them, and any other step has them cut first.

#include <algorithm>

#include "core/names.h"
#include "core/refuse.h"
#include "core/samples.h"
#include "plan/planner.h"

namespace texloom::plan {
namespace {

using ir::Value;

std::vector<double> numbers_of(const Binder& binder, std::string_view argument) {
  const std::optional<Array>& numbers = binder.run().find(argument)->numbers;
  return numbers ? numbers->values() : std::vector<double>();
}

Value whole_edge(const Value& edge) { return round(min(max(edge, -max_box_edge), max_box_edge)); }

}  // namespace

void Planner::spread(std::string_view option, const Rule<std::int64_t>& count, bool takes_layers) {
  if (!layout_.has('n')) layout_ = "n" + std::string(layout_.axes());
  const Argument* layers = run_.find("layers");
  if (!takes_layers || layers == nullptr || run_.find("points") != nullptr ||
      plan_.arguments.contains("layers")) {
    bind([=](Binder& binder) { binder.spread(option, count(binder)); });
    return;
  }

  has_picked_layers_ = true;
  // The host puts the rows of earlier numbers in the layers' order.
  const bool is_read_on_host = sizes_vary_ || !image_slots_.empty() || !options_.has_device ||
                               !holds(Type::float32, format_.type) || format_.big_endian;
  for (const Operand& array : operands_) {
    if (std::ranges::count(image_slots_, array.slot) > 0)
      plan_.arguments[array.argument] = Reading::on_host;
  }
  const Value images = size_numbers(
      1, [](const Binder& binder) { return std::vector{static_cast<double>(binder.batch())}; })[0];
  bind([=, slots = image_slots_](Binder& binder) {
    binder.pick_layers(option, count(binder), slots);
  });
  const Value layer = numbers({.by_image = true, .kind = ir::Kind::i32, .argument = "layers"},
                              [](const Binder& binder) { return numbers_of(binder, "layers"); })[0];
  if (!draft_.separate_sources) draft_.layer = layer;
  if (is_read_on_host) {
    plan_.arguments["layers"] = Reading::on_host;
  } else {
    is_present_ = to_float(layer) >= 0 && to_float(layer) < images;
  }
}

void Planner::take_boxes() {
  step_ = "boxes";
  if (layout_.spatial_rank() != 2) {
    refuse(step_, "expected a 2D source, got layout {}", layout_.name());
  }
  // After a lens that changes nothing, earlier steps may still count positions in the whole frame.
  if (!may_compose_ && (draft_.has_taps() || draft_.mirrors() || !draft_.labels.ops.empty())) {
    close_pass();
  }
  is_open_ = joins_planes_ = true;
  spread(
      "boxes",
      [](const Binder& binder) { return binder.run().find("boxes")->description.extent.width; },
      true);
  const Channels edges = numbers(
      {.columns = 4, .by_image = true, .argument = "boxes", .entry_rank = 1, .entry_width = 4},
      [](const Binder& binder) { return numbers_of(binder, "boxes"); });
  const auto length = [&](int axis) {
    return max(whole_edge(edges[axis + 2]) - whole_edge(edges[axis]), 1);
  };
  if (may_compose_) {
    const Channels last = last_indices();
    move_lookup(Channels(3), [edges, last](Channels at) {
      for (int axis = 0; axis < 2; ++axis) {
        at[axis] = min(max(at[axis] + whole_edge(edges[axis]), 0), last[axis]);
      }
      return at;
    });
  }
  boxes_ = Boxes{may_compose_, edges, std::array{length(0), length(1)}, sizes_vary_};
  sizes_vary_ = true;

  // The test costs a GPU nothing, and would keep a CPU from its fast paths.
  const bool can_blank = holds(Type::float32, format_.type) && !format_.big_endian;
  const bool blanks = can_blank && (options_.has_device || !binder_.has_finite_boxes());
  bind([=, type = format_.type, is_cut = may_compose_](Binder& binder) {
    const bool are_finite = binder.has_finite_boxes();
    if (!are_finite && !can_blank) {
      refuse("boxes", "the edges of a box must be finite for a frame of {}, got one that is not",
             name_of(type));
    }
    binder.require(are_finite || blanks);
    binder.take_boxes();
    if (is_cut) binder.drop_boxes();
  });
  if (!can_blank) read_boxes_on_host();
  if (!blanks) return;
  const Value zero = fma(edges[0], 0, fma(edges[1], 0, fma(edges[2], 0, edges[3] * 0)));
  is_present_ = is_present_.value_or(1) && equal(zero, 0);
}

Channels Planner::box_edges() {
  if (boxes_ && boxes_->size) return boxes_->edges;
  return size_numbers(4, [](const Binder& binder) {
    const std::vector<Region>& boxes = binder.boxes();
    return for_images(4 * boxes.size(), [&](auto i) {
      const auto& [origin, size] = boxes[i / 4];
      return origin[i % 2] + (i % 4 < 2 ? 0 : size[i % 2]);
    });
  });
}

void Planner::read_boxes_on_host() {
  if (!boxes_) return;
  plan_.arguments["boxes"] = Reading::on_host;
  boxes_->size.reset();
}

// Steps on single pixels commute with this lookup, so they need no rounding before it.
void Planner::cut_boxes() {
  read_boxes_on_host();
  if (boxes_ && !boxes_->are_cut) {
    const Channels edges = box_edges();
    const std::size_t channels = draft_.source_channels();
    draft_.taps = Lookup{.coordinates =
                             [edges](const Channels& at) {
                               return Channels{at[0] + edges[0], at[1] + edges[1]};
                             },
                         .gather = {.filter = Filter::nearest, .border = Border::clamp},
                         .fill = ChannelNumbers(channels)};
    draft_.labels.coordinates = {"boxes"};
    draft_.labels.taps = "nearest, clamp border";
    bind([](Binder& binder) { binder.drop_boxes(); });
  }
  boxes_.reset();
}

void Planner::blank_absent_images(const ChannelNumbers& fill) {
  if (is_present_) keep_or_fill(*is_present_, fill.empty() ? per_channel("fill", 0) : fill);
  is_present_.reset();
}

}  // namespace texloom::plan

#include "plan/binder.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/refuse.h"
#include "plan/sizing.h"

namespace texloom::plan {
namespace {

bool is_finite_edge(double edge) { return std::fabs(edge) <= std::numeric_limits<float>::max(); }

/// The pixels of the box (x0, y0, x1, y1): at least one. Nothing if an edge is not a finite
/// float32. Kernels must agree on an edge, so this too starts from its float32.
std::optional<Region> pixels_of_box(const double* box) {
  std::array<std::int64_t, 4> edges{};
  for (std::size_t i = 0; i < edges.size(); ++i) {
    if (!is_finite_edge(box[i])) return std::nullopt;
    edges[i] = std::llrint(static_cast<float>(std::clamp(box[i], -max_box_edge, max_box_edge)));
  }
  const auto length = [](std::int64_t span) { return std::max<std::int64_t>(span, 1); };
  return Region{{edges[0], edges[1], 0},
                {length(edges[2] - edges[0]), length(edges[3] - edges[1]), 1}};
}

TraceStep crop_step(const std::vector<Region>& regions) {
  TraceStep traced;
  for (const Region& region : regions) {
    traced.axes.push_back({AxisMap{1, static_cast<double>(region.origin[0])},
                           AxisMap{1, static_cast<double>(region.origin[1])}});
    traced.placement.push_back({.size = region.size});
  }
  return traced;
}

}  // namespace

const Argument* Run::find(std::string_view name) const {
  const auto found = std::ranges::find(arguments, name, &Argument::name);
  return found == arguments.end() ? nullptr : &*found;
}

Region anchored(const Int3& size, const Int3& frame, Anchor anchor) {
  Region region{.size = size};
  for (std::size_t axis = 0; anchor != Anchor::start && axis < 3; ++axis) {
    region.origin[axis] = (frame[axis] - size[axis]) / 2;
  }
  return region;
}

Extent bounding_extent(const std::vector<Int3>& sizes, std::int64_t batch) {
  Extent extent{0, 0, 0, 1, batch};
  for (const Int3& size : sizes) {
    extent.width = std::max(extent.width, size[0]);
    extent.height = std::max(extent.height, size[1]);
    extent.depth = std::max(extent.depth, size[2]);
  }
  return extent;
}

Binder::Binder(const Run& run, Way* way)
    : run_(run),
      way_(way),
      batch_(run.is_list ? std::ssize(run.sources) : run.sources[0].extent.batch) {
  std::vector<Int3> sizes;
  sizes.reserve(run.sources.size());
  for (const TextureDescription& frame : run.sources) {
    sizes.push_back({frame.extent.width, frame.extent.height, frame.extent.depth});
  }
  open_pass(collapsed(std::move(sizes)));
}

bool Binder::make(const Move& move) {
  move_ = &move;
  move.make(*this);
  return fits_;
}

std::vector<Int3> Binder::sizes() const {
  std::vector<Int3> all;
  all.reserve(pass_.geometry.size());
  for (const Geometry& image : pass_.geometry) all.push_back(image.target);
  return collapsed(std::move(all));
}

std::vector<Int3> Binder::filtered_sizes() const {
  std::vector<Int3> all = sizes();
  for (const auto& [width, height, depth] : all) {
    if (width == 0 || height == 0 || depth == 0) {
      refuse(subject(), "expected a texture with texels, got one with an axis of length 0");
    }
  }
  return all;
}

Int3 Binder::named_size(Int3 size, std::optional<std::int64_t> width,
                        std::optional<std::int64_t> height,
                        std::optional<std::int64_t> depth) const {
  const bool lacks_height = height.value_or(1) != 1 && !layout().has('h');
  if (lacks_height || (depth.value_or(1) != 1 && !layout().has('d'))) {
    refuse(subject(), "{} needs a texture with that axis, got layout {}",
           lacks_height ? "height" : "depth", layout().name());
  }
  return {width.value_or(size[0]), height.value_or(size[1]), depth.value_or(size[2])};
}

Entries Binder::entries(const Array& option) const {
  const std::string& name = option.parameter();
  if (name.empty()) return {option.shape(), option};
  if (const Argument* argument = run_.find("@" + name)) {
    if (argument->description.format.encoding != Encoding::plain) {
      refuse("parameters", "'{}' must hold plain numbers, got {}", name,
             argument->description.to_string());
    }
    return {argument->description.shape(), argument->numbers};
  }
  if (run_.parameters == nullptr || !run_.parameters->contains(name)) return {};
  return {{}, Array(run_.parameters->at(name))};
}

void Binder::require_count(std::string_view option, std::int64_t count) const {
  if (count == 1 || count == batch_) return;
  refuse(subject(), "{} must have one entry, or one for each of the {} images, got {}", option,
         batch_, count);
}

void Binder::add_slot(std::int64_t columns, const std::vector<double>& numbers, ir::Kind kind) {
  Slot& slot =
      values_.slots.emplace_back(Slot{columns, std::vector<std::uint32_t>(numbers.size())});
  for (std::size_t i = 0; i < numbers.size(); ++i) slot.words[i] = word_of(numbers[i], kind);
}

void Binder::add_trace_step(TraceStep traced) {
  traced.name = subject();
  if (traced.source.empty()) traced.source = sizes();
  way_->steps.push_back(std::move(traced));
}

void Binder::spread_geometry(std::size_t entries) {
  if (entries > pass_.geometry.size()) pass_.geometry.resize(entries, Geometry(pass_.geometry[0]));
}

void Binder::crop(const std::vector<Region>& regions, bool has_taps) {
  trace([&] { return crop_step(regions); });
  spread_geometry(regions.size());
  for (std::int64_t index = 0; index < std::ssize(pass_.geometry); ++index) {
    Geometry& image = pass_.geometry[index];
    const Region& region = of_image(regions, index);
    Region& narrowed = pass_.boxes.empty() ? image.source : pass_.boxes[index];
    note(region.origin);
    note(region.size);
    image.target = region.size;
    if (!has_taps) narrowed.size = image.placement.size = region.size;
    for (std::size_t axis = 0; axis < 3; ++axis) {
      if (has_taps) {
        image.placement.origin[axis] -= region.origin[axis];
      } else {
        narrowed.origin[axis] += region.origin[axis];
      }
    }
  }
}

void Binder::set_results(const std::vector<Int3>& sizes) {
  former_sizes_ = this->sizes();
  spread_geometry(sizes.size());
  for (std::int64_t image = 0; image < std::ssize(pass_.geometry); ++image) {
    const Int3& size = of_image(sizes, image);
    // Later arithmetic on sizes relies on their limits, which small ones cannot pass.
    if (std::ranges::max(size) >> 16 != 0) {
      TextureDescription{Type::uint8, "dhw", {size[0], size[1], size[2]}}.validate();
    }
    note(size);
    pass_.geometry[image].placement = {.size = size};
    pass_.geometry[image].target = size;
  }
}

void Binder::pad(const std::vector<Int3>& frames, Anchor anchor) {
  for (std::int64_t index = 0; index < std::ssize(pass_.geometry); ++index) {
    Geometry& image = pass_.geometry[index];
    image.target = of_image(frames, index);
    image.placement = anchored(image.placement.size, image.target, anchor);
    note(image.target);
    note(image.placement.origin);
  }
}

void Binder::set_list(const Extent& list, std::int64_t batch) {
  pass_.list = list;
  batch_ = batch;
}

void Binder::spread(std::string_view option, std::int64_t count) {
  if (batch_ == 1) {
    batch_ = count;
    if (run_.is_list && values_.passes.empty()) pass_.frames.assign(count, 0);
  } else if (count != 1 && count != batch_) {
    refuse(subject(),
           "{} must have one entry, or one for each of the {} images, or a layer for each entry, "
           "got {}",
           option, batch_, count);
  }
}

void Binder::pick_layers(std::string_view option, std::int64_t count,
                         const std::vector<int>& slots) {
  const Argument& list = *run_.find("layers");
  if (list.description.shape() != std::vector{count}) {
    refuse("layer", "expected one index for each of the {} entries of {}, got {}", count, option,
           list.description.to_string());
  }
  if (batch_ == 0 && count > 0) refuse("layer", "expected images to choose from, got none");
  std::vector<std::int64_t> layers(count);
  for (std::int64_t i = 0; list.numbers && i < count; ++i) {
    const double layer = list.numbers->values()[i];
    if (layer < 0 || layer >= static_cast<double>(batch_)) {
      refuse("layer", "the source has {} images, got layer {} at index {}", batch_, layer, i);
    }
    layers[i] = static_cast<std::int64_t>(layer);
  }
  batch_ = count;

  if (pass_.geometry.size() > 1) {
    std::vector<Geometry> picked;
    for (const std::int64_t layer : layers) picked.push_back(pass_.geometry[layer]);
    if (picked.empty()) picked.push_back(pass_.geometry[0]);
    pass_.geometry = std::move(picked);
  }
  for (const int index : slots) {
    Slot& slot = values_.slots[index];
    if (std::ssize(slot.words) <= slot.columns) continue;
    std::vector<std::uint32_t> picked;
    for (const std::int64_t layer : layers) {
      const auto row = slot.words.begin() + layer * slot.columns;
      picked.insert(picked.end(), row, row + slot.columns);
    }
    slot.words = std::move(picked);
  }
  if (way_ != nullptr) {
    way_->layers = layers;
    way_->first_picked = way_->steps.size();
    if (!list.numbers) way_->unknown = "layer";
  }
  if (run_.is_list && values_.passes.empty()) pass_.frames = std::move(layers);
}

bool Binder::has_finite_boxes() const {
  const std::optional<Array>& edges = run_.find("boxes")->numbers;
  return !edges || std::ranges::all_of(edges->values(), is_finite_edge);
}

bool Binder::lacks_boxes() const {
  const Argument* boxes = run_.find("boxes");
  return boxes != nullptr && (!boxes->numbers || boxes->is_probe);
}

void Binder::take_boxes() {
  const std::optional<Array>& edges = run_.find("boxes")->numbers;
  const std::vector<Int3> frames = filtered_sizes();
  const std::size_t count = edges ? edges->values().size() / 4 : 0;
  std::vector<std::optional<Region>> given(std::max<std::size_t>(count, 1));
  std::optional<Region> stand_in;
  for (std::size_t i = 0; i < count; ++i) {
    given[i] = pixels_of_box(&edges->values()[4 * i]);
    if (given[i]) stand_in = given[i];
  }

  std::vector<Region>& boxes = pass_.boxes;
  std::vector<Int3> sizes;
  for (std::int64_t i = 0; i < std::max(std::ssize(given), std::ssize(pass_.geometry)); ++i) {
    boxes.push_back(
        of_image(given, i).value_or(stand_in.value_or(Region{.size = of_image(frames, i)})));
    sizes.push_back(boxes.back().size);
  }
  trace([&] {
    if (!edges) way_->unknown = "boxes";
    TraceStep traced = crop_step(boxes);
    constexpr double nowhere = std::numeric_limits<double>::quiet_NaN();
    for (std::int64_t i = 0; count > 0 && i < std::ssize(boxes); ++i) {
      // What repeats the frame's edge counts as padding.
      for (std::size_t axis = 0; axis < 2; ++axis) {
        traced.placement[i].origin[axis] = -boxes[i].origin[axis];
        traced.placement[i].size[axis] = of_image(frames, i)[axis];
      }
      if (!of_image(given, i)) traced.axes[i] = {AxisMap{1, nowhere}, AxisMap{1, nowhere}};
    }
    return traced;
  });
  set_results(sizes);
}

void Binder::hide_margin(const Int3& margin) {
  for (Geometry& image : pass_.geometry) {
    for (std::size_t axis = 0; axis < 3; ++axis) image.target[axis] -= 2 * margin[axis];
  }
}

void Binder::keep() { marks_.push_back({pass_, batch_, way_ != nullptr ? way_->steps.size() : 0}); }

std::vector<Extent> Binder::kept(std::size_t index) const {
  std::vector<Extent> extents;
  for (const Geometry& image : marks_[index].pass.geometry) {
    extents.push_back(bounding_extent({image.target}, marks_[index].batch));
  }
  return extents;
}

void Binder::resume(std::size_t index) {
  pass_ = marks_[index].pass;
  batch_ = marks_[index].batch;
  if (way_ != nullptr) way_->steps.resize(marks_[index].trace_steps);
}

void Binder::close_pass(const TextureDescription& target) {
  const std::vector<Int3> all = sizes();
  pass_.target = bounding_extent(all, batch_);
  resized(target, pass_.target).validate();
  values_.passes.push_back(std::exchange(pass_, {}));
  open_pass(all);
}

void Binder::add_planes(int count, const std::array<int, 2>& shifts) {
  std::vector<PassSizes> halves = values_.passes;
  for (PassSizes& pass : halves) {
    for (std::size_t axis = 0; axis < 2; ++axis) {
      pass.source["wh"[axis]] >>= shifts[axis];
      pass.target["wh"[axis]] >>= shifts[axis];
      for (auto& [source, placement, target] : pass.geometry) {
        for (Int3* numbers :
             {&source.origin, &source.size, &placement.origin, &placement.size, &target}) {
          (*numbers)[axis] >>= shifts[axis];
        }
      }
    }
  }
  for (int i = 0; i < count; ++i)
    values_.passes.insert(values_.passes.end(), halves.begin(), halves.end());
}

void Binder::note(const Int3& numbers) {
  for (std::size_t axis = 0; axis < 3; ++axis) odd_bits_[axis] |= numbers[axis];
}

void Binder::open_pass(const std::vector<Int3>& sizes) {
  pass_.source = bounding_extent(sizes, batch_);
  pass_.geometry.reserve(sizes.size());
  for (const Int3& size : sizes) {
    note(size);
    pass_.geometry.push_back({{.size = size}, {.size = size}, size});
  }
}

}  // namespace texloom::plan

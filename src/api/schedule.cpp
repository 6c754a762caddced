#include "api/schedule.h"

#include <algorithm>
#include <forward_list>

#include "core/arithmetic.h"
#include "core/planes.h"

namespace texloom::detail {
namespace {

constexpr std::int64_t row_alignment = 16;
constexpr std::int64_t image_alignment = 512;

/// The strides of an image between passes, whose rows are aligned, and its size.
std::pair<Strides, std::int64_t> aligned_strides(const TextureDescription& texture) {
  Strides strides;
  std::int64_t step = size_of(texture.format.type);
  const std::string_view axes = texture.layout.axes();
  for (auto axis = axes.rbegin(); axis != axes.rend(); ++axis) {
    strides[*axis] = step;
    step *= texture.extent[*axis];
    if (*axis == 'w') step = round_up(step, row_alignment);
  }
  return {strides, round_up(step, image_alignment)};
}

/// From this pass on, each image follows from one image of the pass before, so that a part of the
/// batch can go through all of them by itself.
std::size_t first_divisible(const plan::Plan& plan, std::span<const plan::PassSizes> sizes,
                            std::size_t start, std::size_t end) {
  std::size_t first = end;
  while (first > start) {
    const plan::Pass& pass = plan.passes[first - 1].pass;
    if (std::ranges::any_of(pass.operands, [](const auto& each) { return !each.slot; })) break;
    --first;
    if (pass.layer || sizes[first].source.batch != sizes[first].target.batch) break;
  }
  return first;
}

bool keeps_source(const plan::Pass& pass) {
  return std::ranges::any_of(
      pass.operands, [](const plan::Operand& each) { return each.is_kept() && !each.pass; });
}

/// The components of the last slice of each image of `output` that no channel uses.
TextureView slice_padding_of(const TextureView& output, const TextureDescription& padding) {
  const std::int64_t channels = output.description().extent.channels;
  Plane plane = output.planes()[0];
  plane.offset += channels / 4 * plane.strides.slice + channels % 4 * plane.strides.channel;
  return {{&plane, 1}, padding, output.device()};
}

}  // namespace

Schedule::Schedule(const plan::Plan& plan, std::vector<plan::PassSizes> sizes,
                   const Prepare& prepare)
    : sizes_(std::move(sizes)), output_(plan.output(sizes_)) {
  stages_.reserve(sizes_.size() + 1);
  for (std::size_t first = 0, last = 0; last < sizes_.size(); ++last) {
    if (plan.passes[last].writes_output) add_chain(plan, std::exchange(first, last + 1), last + 1);
  }
  if (plan.slice_padding) {
    const Extent& extent = output_.extent;
    const plan::Int3 size{extent.width, extent.height, extent.depth};
    const plan::PassSizes all{extent, extent, {{{.size = size}, {.size = size}, size}}};
    const plan::Images images{0, extent.batch};
    stages_.push_back({sizes_.size(), images,
                       std::make_shared<plan::Pass>(sized(*plan.slice_padding, all, images))});
  }
  if (output_.extent.samples() == 0) return;
  for (Stage& stage : stages_) {
    if (stage.pass->target.texture.extent.samples() == 0) continue;
    stage.kernel = prepare(stage.index, stage.pass);
  }
  lay_out_workspace();
}

void Schedule::add_chain(const plan::Plan& plan, std::size_t first, std::size_t end) {
  const std::size_t divisible = first_divisible(plan, sizes_, first, end);
  for (std::size_t index = first; index < divisible; ++index) {
    add_stage(plan, index, {0, sizes_[index].target.batch});
  }
  if (divisible == end) return;
  for (const plan::Images images :
       plan::similar_images(std::span(sizes_).first(end).subspan(divisible))) {
    for (std::size_t index = divisible; index < end; ++index) add_stage(plan, index, images);
  }
}

void Schedule::add_stage(const plan::Plan& plan, std::size_t index, plan::Images images) {
  const plan::PlannedPass& planned = plan.passes[index];
  auto pass = std::make_shared<plan::Pass>(sized(planned.pass, sizes_[index], images));
  Stage stage{.index = index,
              .images = images,
              .pass = pass,
              .writes_output = planned.writes_output,
              .source_planes = planned.source_planes,
              .target_planes = planned.target_planes};
  if (const std::optional<std::size_t>& source = planned.source) {
    const std::size_t latest = latest_stage(*source);
    stage.source = latest;
    stages_[latest].last_use = stages_.size();
    // A part's images lie in a texture that is just large enough for them.
    if (stages_[latest].images.count == images.count) {
      pass->source.texture = stages_[latest].pass->target.texture;
    }
  }
  for (const plan::Operand& operand : pass->operands) {
    if (operand.pass) stages_[latest_stage(*operand.pass)].last_use = stages_.size();
  }
  stages_.push_back(std::move(stage));
}

std::size_t Schedule::latest_stage(std::size_t index) const {
  std::size_t latest = stages_.size() - 1;
  while (stages_[latest].index != index) --latest;
  return latest;
}

// The largest images go first, each to the lowest place that is free for as long as it is needed.
void Schedule::lay_out_workspace() {
  std::vector<std::size_t> order;
  std::int64_t scratch = 0;
  for (std::size_t i = 0; i < stages_.size(); ++i) {
    Stage& stage = stages_[i];
    if (stage.kernel) scratch = std::max(scratch, stage.kernel->scratch_bytes());
    if (stage.writes_output) continue;
    std::tie(stage.target.strides, stage.bytes) = aligned_strides(stage.pass->target.texture);
    order.push_back(i);
  }
  std::ranges::stable_sort(order, std::greater(), [&](std::size_t i) { return stages_[i].bytes; });
  std::vector<std::size_t> by_offset;
  for (const std::size_t i : order) {
    Stage& stage = stages_[i];
    std::int64_t& offset = stage.target.offset;
    for (const std::size_t k : by_offset) {
      const Stage& other = stages_[k];
      if (other.last_use < i || stage.last_use < k) continue;
      if (offset + stage.bytes <= other.target.offset) break;
      offset = std::max(offset, other.target.offset + other.bytes);
    }
    const auto offset_of = [&](std::size_t k) { return stages_[k].target.offset; };
    by_offset.insert(std::ranges::upper_bound(by_offset, offset, {}, offset_of), i);
    scratch_offset_ = std::max(scratch_offset_, offset + stage.bytes);
  }
  workspace_bytes_ = scratch_offset_ + scratch;
}

bool Schedule::works_in_place() const {
  const plan::Pass& pass = *stages_[0].pass;
  return sizes_.size() == 1 && pass.is_pointwise() && !pass.mirrors() && !keeps_source(pass) &&
         pass.images() == pass.source.texture.extent.batch &&
         (!pass.separate_sources || pass.images() == 1);
}

bool Schedule::takes_source_apart() const {
  return !stages_[0].source_planes.empty() ||
         std::holds_alternative<plan::Cast>(stages_[0].pass->taps) ||
         std::ranges::any_of(stages_, [](const Stage& stage) { return keeps_source(*stage.pass); });
}

bool Schedule::takes_target_apart() const {
  return std::holds_alternative<plan::Cast>(stages_.back().pass->taps);
}

bool Schedule::reads_most_texels() const {
  const plan::Pass& pass = *stages_[0].pass;
  const std::int64_t texels = sizes_[0].source.samples();
  const auto* separable = std::get_if<plan::Separable>(&pass.taps);
  const bool skips_texels = std::holds_alternative<plan::Gather>(pass.taps) ||
                            (separable != nullptr && !separable->resampling.antialias &&
                             separable->resampling.filter != Filter::area);
  return !pass.separate_sources && (!skips_texels || 16 * sizes_[0].target.samples() >= texels) &&
         4 * plan::volume(pass.geometry[0].source.size) * sizes_[0].source.batch >= texels;
}

bool Schedule::starts_with_plain_point() const {
  return std::holds_alternative<plan::Point>(stages_[0].pass->taps) && !takes_source_apart();
}

bool Schedule::gathers_every_texel() const {
  const plan::Pass& pass = *stages_[0].pass;
  const auto* gather = std::get_if<plan::Gather>(&pass.taps);
  return gather != nullptr && gather->filter != Filter::nearest && !pass.decode &&
         3 * sizes_[0].target.samples() >= 2 * sizes_[0].source.samples();
}

std::int64_t Schedule::held_bytes() const {
  std::int64_t bytes = 0;
  for (const Stage& stage : stages_) bytes += stage.kernel ? stage.kernel->held_bytes() : 0;
  return bytes;
}

std::string Schedule::explain(std::string_view device) const {
  std::string text;
  for (const Stage& stage : stages_) {
    text += plan::describe(*stage.pass, stage.index, std::string(device),
                           stage.kernel ? stage.kernel->method() : "none: the output is empty");
  }
  return text;
}

TextureView Schedule::target_of(const Stage& stage, const Call& call, Address workspace,
                                const Device& device) const {
  const TextureDescription& texture = stage.pass->target.texture;
  if (stage.index == sizes_.size()) return slice_padding_of(call.target, texture);
  if (!stage.target_planes.empty())
    return some_images(planes_as_channels(call.target, stage.target_planes), stage.images.first,
                       stage.images.count);
  if (stage.writes_output) return some_images(call.target, stage.images.first, stage.images.count);
  const Plane plane{workspace.data, workspace.offset + stage.target.offset, stage.target.strides};
  return {{&plane, 1}, texture, device};
}

std::span<const TextureView> Schedule::sources_of(const Stage& stage, const Call& call,
                                                  Address workspace, const Device& device,
                                                  std::vector<TextureView>& views) const {
  const plan::Pass& pass = *stage.pass;
  std::span<const TextureView> sources = call.sources;
  if (stage.source) {
    sources = views = {target_of(stages_[*stage.source], call, workspace, device)};
  } else if (!stage.source_planes.empty()) {
    for (const TextureView& frame : sources)
      views.push_back(planes_as_channels(frame, stage.source_planes));
    sources = views;
  }
  if (!pass.separate_sources) {
    if (sources[0].description().extent.batch == pass.source.texture.extent.batch) return sources;
    return views = {some_images(sources[0], stage.images.first, stage.images.count)};
  }
  if (sizes_[0].frames.empty()) return sources.subspan(stage.images.first, stage.images.count);
  std::vector<TextureView> frames;
  for (std::int64_t i = 0; i < pass.images(); ++i) {
    frames.push_back(sources[sizes_[0].frames[stage.images.first + i]]);
  }
  return views = std::move(frames);
}

void Schedule::run(const Call& call, const OperandSources& operands,
                   std::span<const plan::Slot> slots, Address workspace,
                   const Device& device) const {
  for (const Stage& stage : stages_) {
    if (!stage.kernel) continue;
    const plan::Pass& pass = *stage.pass;
    const bool pads = stage.index == sizes_.size();
    const bool is_whole = stage.writes_output && !pads && stage.target_planes.empty() &&
                          pass.images() == output_.extent.batch;
    std::optional<TextureView> part;
    if (!is_whole) part = target_of(stage, call, workspace, device);
    const TextureView& target = part ? *part : call.target;

    std::vector<TextureView> kept;
    const std::span<const TextureView> sources =
        pads ? std::span(&target, 1) : sources_of(stage, call, workspace, device, kept);

    std::array<const TextureView*, plan::max_operands> views{};
    std::forward_list<TextureView> earlier;
    for (std::size_t i = 0; i < pass.operands.size(); ++i) {
      const OperandSource& from = operands[stage.index][i];
      if (const std::optional<std::size_t>& writer = pass.operands[i].pass) {
        views[i] = &earlier.emplace_front(
            target_of(stages_[latest_stage(*writer)], call, workspace, device));
      } else if (pass.operands[i].is_kept()) {
        views[i] = call.sources.data();
      } else {
        views[i] = from.held ? &*from.held : call.arguments[from.argument];
      }
    }
    stage.kernel->run({.sources = sources,
                       .target = target,
                       .operands = std::span(views).first(pass.operands.size()),
                       .slots = slots,
                       .first_image = stage.images.first,
                       .parameters = call.parameters,
                       .scratch = workspace.data,
                       .scratch_offset = workspace.offset + scratch_offset_,
                       .stream = call.stream.handle()});
    for (std::size_t i = 0; i < pass.operands.size(); ++i) {
      if (const auto& memory = operands[stage.index][i].memory)
        memory->used_on(call.stream.handle());
    }
  }
}

}  // namespace texloom::detail

// The planner's state, the steps on single pixels, and the ends of passes.

#include "plan/planner.h"

#include <algorithm>

#include "core/refuse.h"
#include "core/samples.h"

namespace texloom::plan {
namespace {

TextureDescription first_source(const Run& run) {
  TextureDescription source = run.sources[0];
  if (run.is_list) source.layout = "n" + std::string(source.layout.axes());
  return source;
}

void require_one_size(const Binder& binder) {
  const std::vector<Int3> all = binder.sizes();
  const auto other = std::adjacent_find(all.begin(), all.end(), std::not_equal_to());
  if (other == all.end()) return;
  refuse("pipeline",
         "the images of a batch must end with one size, got {}x{} and {}x{}; add a resize, "
         "letterbox or crop",
         other[0][0], other[0][1], other[1][0], other[1][1]);
}

Scale scale_of(const Format& format) {
  if (format.encoding != Encoding::plain) return Scale::normalised;
  return is_float(format.type) ? Scale::free : Scale::integers;
}

}  // namespace

// Layers put the images in another order, which only numbers in slots can follow.
Planner::Planner(const Run& run, const PlanOptions& options)
    : run_(run),
      options_(options),
      is_open_(options.any_size ||
               (run.find("layers") != nullptr && run.find("points") == nullptr)),
      sizes_vary_(run.is_list),
      binder_(run, nullptr),
      draft_(first_source(run)),
      format_(draft_.source.format.type, draft_.source.format.encoding, draft_.source.format.order),
      scale_(scale_of(format_)),
      layout_(draft_.source.layout),
      channel_count_(draft_.source.extent.channels),
      pixel_(loaded_pixel()) {
  draft_.separate_sources = run.is_list;
  format_.big_endian = draft_.source.format.big_endian;
}

void Planner::begin_step(std::size_t index, std::string_view name, bool composes) {
  index_ = index;
  step_ = name;
  may_compose_ = may_compose_ && composes;
}

Plan Planner::finish() && {
  for (const Argument& argument : run_.arguments) {
    if (plan_.arguments.contains(argument.name)) continue;
    if (argument.name[0] == '@') {
      refuse("parameters", "the pipeline takes no array called '{}'", argument.subject());
    }
    refuse("pipeline", "{}, got none",
           run_.find("points") != nullptr
               ? "points and layers need a sample or fetch step"
               : "layers need points, boxes, or a warp with a matrix for each");
  }
  cut_boxes();
  bind(require_one_size);
  // A cast leaves the unused components of a slice as they are.
  if (layout_.is_slices4()) finish_cast();
  const TextureDescription output{format_, layout_, {.channels = channel_count_}};
  if (layout_.is_slices4() && channel_count_ % 4 != 0 &&
      (channel_count_ > 4 || texloom::size_of(format_.type) == 8)) {
    plan_.slice_padding = slice_padding_pass(output);
    plan_.slice_padding->any_size = is_open_;
  }
  add_pass(codes(), output);
  plan_.target = output;
  if (format_.yuv && !std::holds_alternative<Blocks>(closed_.back().draft.taps)) {
    add_plane_chains(*format_.yuv);
  } else {
    add_chain(std::move(closed_));
  }
  return std::move(plan_);
}

void Planner::require_rank(int rank) const {
  if (layout_.spatial_rank() != rank) {
    refuse(step_, "expected a {}D texture, got layout {}", rank, layout_.name());
  }
}

ChannelNumbers Planner::per_channel(std::string_view option, const Numbers& numbers) const {
  if (numbers.values.size() != 1 && std::ssize(numbers.values) != channel_count_) {
    refuse(step_, "{} must be one number or one for each of the {} channels, got {}", option,
           channel_count_, numbers.values.size());
  }
  if (kept_yuv_) return as_kept_yuv(numbers);
  if (has_channel_planes()) return {ir::PerImage(ir::Varies::by_channel_plane, numbers.values)};
  ChannelNumbers channels;
  for (std::size_t channel = 0; channel < pixel_.size(); ++channel)
    channels.emplace_back(numbers[channel]);
  return channels;
}

Channels Planner::values() const {
  if (format_.big_endian) {
    refuse(step_, "expected samples in the host's byte order, got {}; put convert(\"{}\") first",
           format_.name(), is_arithmetic(format_.type) ? name_of(format_.type) : "float32");
  }
  if (!is_arithmetic(format_.type)) {
    refuse(step_, "{} can be moved but not computed with; put convert(\"float32\") first",
           name_of(format_.type));
  }
  if (!pixel_holds_codes_) return pixel_;
  return decode(pixel_, snorm_is_filtered_ ? Format(format_.type, Encoding::unorm) : format_);
}

Channels Planner::position() {
  cut_boxes();
  const Channels last = draft_.mirrors() ? last_indices() : Channels(3);
  Channels at;
  for (int axis = 0; axis < 3; ++axis) {
    const ir::Value stored = to_float(ir::position(axis));
    const std::optional<ir::Value>& flag = draft_.mirror[axis];
    at.push_back(flag ? select(*flag, last[axis] - stored, stored) : stored);
  }
  return at;
}

void Planner::set_values(Channels values, Order order) {
  set_pixel(std::move(values), order);
  pixel_holds_codes_ = false;
}

void Planner::set_float_values(Channels values, Order order) {
  set_values(std::move(values), order);
  format_ = Format(Type::float32, Encoding::plain, order);
  scale_ = Scale::free;
}

void Planner::pick_channels(const std::vector<int>& channels, Order order) {
  Channels picked;
  for (const int channel : channels) picked.push_back(channel < 0 ? ir::Value(0) : pixel_[channel]);
  set_pixel(std::move(picked), order);
}

void Planner::add_opaque_alpha(Order order) {
  const bool counts_codes = pixel_holds_codes_ || format_.encoding == Encoding::plain;
  Channels channels = pixel_;
  channels.emplace_back(counts_codes && !is_float(format_.type) ? highest(format_.type) : 1);
  set_pixel(std::move(channels), order);
}

void Planner::store_as(Type type, Encoding encoding) {
  if (type != format_.type || encoding != format_.encoding) {
    pixel_ = values();
    pixel_holds_codes_ = false;
    format_ = Format(type, encoding, format_.order);
    if (!is_float(type)) scale_ = scale_of(format_);
    note_op();
  }
  round();
}

void Planner::cast(const Format& format) {
  cut_boxes();
  const Format& source = draft_.source.format;
  if (draft_.has_taps() || draft_.mirrors() || !draft_.labels.ops.empty() || source.is_decoded()) {
    close_pass();
  }
  draft_.taps = Cast();
  const Order order = format_.order;
  format_ = format;
  format_.order = order;
  if (!is_float(format.type)) scale_ = scale_of(format_);
  for (ir::Value& code : pixel_) code = ir::input(0, ir::Kind::f32, format.type);
  pixel_holds_codes_ = true;
}

void Planner::finish_cast() {
  if (std::holds_alternative<Cast>(draft_.taps)) close_pass();
}

Storage Planner::widen() {
  (void)values();
  round();
  may_compose_ = false;
  const Storage storage{format_, scale_};
  set_float_values(values(), format_.order);
  return storage;
}

void Planner::narrow(const Storage& storage, Channels values) {
  set_values(std::move(values), storage.format.order);
  format_ = storage.format;
  scale_ = storage.scale;
  may_compose_ = false;
}

Channels Planner::codes() const { return pixel_holds_codes_ ? pixel_ : encode(pixel_, format_); }

Channels Planner::loaded_pixel() const {
  Channels channels;
  for (int channel = 0; channel < draft_.source_channels(); ++channel) {
    channels.push_back(ir::input(channel, ir::Kind::f32, draft_.source.format.type));
  }
  return channels;
}

void Planner::set_pixel(Channels channels, Order order) {
  if (!has_channel_planes()) channel_count_ = std::ssize(channels);
  if (channel_count_ > 1 && !layout_.has('c')) layout_ = std::string(layout_.axes()) + "c";
  pixel_ = std::move(channels);
  format_.order = order;
  note_op();
}

void Planner::note_op() {
  std::vector<std::string>& ops = draft_.labels.ops;
  if (ops.empty() || ops.back() != step_) ops.emplace_back(step_);
}

void Planner::round() {
  pixel_ = codes();
  pixel_holds_codes_ = true;
  snorm_is_filtered_ = false;
  for (ir::Value& channel : pixel_) channel = quantize(channel, format_.type);
}

// Values that are not rounded yet wait in float32.
void Planner::close_pass() {
  cut_boxes();
  const auto is_rounded = [&](const ir::Value& code) {
    return code->is_known() ? quantize(code, format_.type)->number.values == code->number.values
                            : holds(format_.type, code->fits);
  };
  const bool is_stored = !is_arithmetic(format_.type) ||
                         (pixel_holds_codes_ && std::ranges::all_of(pixel_, is_rounded));
  const std::string spatial = std::string("dhw").substr(3 - layout_.spatial_rank());
  TextureDescription between{is_stored ? format_.type : Type::float32,
                             channel_count_ > 4 ? "nc" + spatial : "n" + spatial + "c",
                             {.channels = channel_count_}};
  between.format.big_endian = format_.big_endian;
  add_pass(pixel_, between);
  draft_ = Draft(between);
  pixel_ = loaded_pixel();
}

void Planner::add_pass(Channels codes, const TextureDescription& target) {
  const std::size_t entries = binder_.geometry().size();
  bind([target](Binder& binder) { binder.close_pass(target); });
  closed_.push_back({std::move(draft_), std::move(codes), target, is_open_,
                     is_open_ ? sizes_vary_ : entries > 1, source_});
  source_ = closed_.size() - 1;
  image_slots_.clear();
}

void Planner::add_chain(std::vector<ClosedDraft> drafts) {
  const std::size_t first = plan_.passes.size();
  for (ClosedDraft& each : drafts) {
    PlannedPass planned{
        std::move(each.draft).finish(std::move(each.codes), each.target, operands_)};
    if (each.source) planned.source = first + *each.source;
    planned.writes_output = &each == &drafts.back();
    planned.pass.any_size = each.any_size;
    planned.pass.geometry_by_image = each.geometry_by_image;
    plan_.passes.push_back(std::move(planned));
  }
}

}  // namespace texloom::plan

#include <algorithm>

#include "core/names.h"
#include "core/refuse.h"
#include "core/samples.h"
#include "core/yuv.h"
#include "plan/planner.h"
#include "steps/channels.h"
#include "steps/steps.h"

namespace texloom::steps {
namespace {

/// What `to` names. A part that it leaves out stays as it is.
struct Target {
  Order order = Order::unknown;
  std::optional<Format> storage;
};

Target parse_target(const std::string& to) {
  const std::string name = lower_case(to);
  if (name == "r" || name == "grey") return {Order::gray};
  if (const auto order = find_value<Order>(name); order && order != Order::unknown) return {*order};
  try {
    const Format format(name);
    return {format.order, format};
  } catch (const std::invalid_argument&) {
    refuse("convert",
           "expected a type such as float16, a channel order (gray, rg, rgb, bgr, rgba or bgra) or "
           "a format such as rgba16float or nv12, got '{:.60}'",
           to);
  }
}

void require_known_order(const plan::Planner& planner, std::string_view to) {
  if (planner.format().order != Order::unknown || planner.channels() <= 2) return;
  if (planner.channels() > 4) {
    refuse("convert", "'{}' needs at most 4 channels, got {}", to, planner.channels());
  }
  const Format& format = planner.format();
  const Format example(format.type, format.encoding,
                       planner.channels() == 3 ? Order::rgb : Order::rgba);
  throw Refusal(
      fmt::format("[convert] '{}' needs to know the order of the {} channels, and none is named",
                  to, planner.channels()),
      Remedy::name_format,
      fmt::format("name the source's format, as in Texture(array, format=\"{}\")", example.name()));
}

void require_same_scale(const plan::Planner& planner, const Format& to) {
  const bool to_normalised = to.encoding != Encoding::plain;
  if (planner.scale() == plan::Scale::normalised && !to_normalised && !is_float(to.type) &&
      to.type != Type::boolean) {
    refuse("convert",
           "normalised values, which end at 1, would give a black image as plain {}; normalize "
           "with scale {} first, or convert to a unorm format",
           to.name(), highest(to.type));
  }
  if (planner.scale() == plan::Scale::integers && to_normalised) {
    refuse("convert",
           "plain integers would give a white image as {}, whose values end at 1; normalize with a "
           "scale such as 1/255 first, or give the source a unorm format",
           to.name());
  }
}

void make_gray(plan::Planner& planner, std::string_view letters) {
  if (letters == "rg") refuse("convert", "gray needs red, green and blue, got the channels rg");
  const plan::Channels values = planner.values();
  const auto colour = [&](char letter) { return values[letters.find(letter)]; };
  planner.set_values({fma(colour('r'), 0.299, fma(colour('g'), 0.587, colour('b') * 0.114))},
                     Order::gray);
}

/// `order` has no alpha unless the image has one.
void reorder(plan::Planner& planner, Order order) {
  const std::string_view from = channel_letters(planner.format().order, planner.channels());
  const std::string_view to = channel_letters(order, channels_of(order));
  if (from == to) {
    planner.name_order(order);
  } else if (order == Order::gray) {
    make_gray(planner, from);
  } else {
    std::vector<int> channels;
    for (const char letter : to) channels.push_back(find_channel(from, letter).value_or(-1));
    planner.pick_channels(channels, order);
  }
}

void write_yuv(plan::Planner& planner, std::string_view to, const Yuv& yuv) {
  planner.require_rank(2);
  const Format& format = planner.format();
  if (format.type != Type::uint8 && format.type != Type::uint16) {
    refuse(
        "convert",
        "{} needs to know what white is, so the image must be uint8, uint16 or a unorm format, got "
        "{}; convert it to one first",
        to, format.name());
  }
  require_known_order(planner, to);
  if (!planner.keeps_yuv()) reorder(planner, Order::rgb);
  planner.store_as_yuv(yuv);
}

/// Whether `order` leaves the planner's channels as they are.
bool keeps_channels(const plan::Planner& planner, Order order) {
  return order == Order::unknown || (planner.channels() == channels_of(order) &&
                                     channel_letters(planner.format().order, planner.channels()) ==
                                         channel_letters(order, planner.channels()));
}

/// Writes a type that steps cannot compute with, from values that are as exact as they come.
void store_wide(plan::Planner& planner, const Format& to, bool adds_alpha) {
  if (planner.format().encoding != Encoding::plain)
    planner.store_as(Type::float32, Encoding::plain);
  if (adds_alpha) {
    plan::Channels values = planner.values();
    values.emplace_back(highest(to.type));
    planner.set_float_values(values, to.order);
  }
  planner.cast(to);
}

}  // namespace

Declaration Convert::declare() {
  return {"convert",
          "Convert to a type, a channel order or a format",
          {{"to", &to, "a type (float16), a channel order (rgb, gray) or a format (rgba16float)",
            finite, Need::positional},
           {"matrix", &matrix, "for YUV; by default a YUV source's"},
           {"range", &range, "for YUV; by default a YUV source's, or else limited"},
           {"chroma", &chroma, "for YUV; by default a YUV source's, or else center"}}};
}

void Convert::check() const {
  if (Yuv::is_packing(to)) {
    (void)written_yuv(Yuv{});
    return;
  }
  if (matrix || range || chroma) {
    refuse("convert", "matrix, range and chroma need a YUV format, such as nv12, got '{:.60}'", to);
  }
  const Target target = parse_target(to);
  if (target.storage && target.storage->sensor) {
    refuse("convert", "a Bayer format can be read but not written, got '{}'", to);
  }
}

Yuv Convert::written_yuv(const Format& source) const {
  if (!matrix && !source.yuv) {
    refuse("convert", "{} needs a matrix unless the source is YUV: {}", to,
           alternatives(names(Yuv::Matrix{})));
  }
  const Yuv usual = source.yuv.value_or(Yuv{.chroma = Yuv::Chroma::center});
  return parse_yuv("convert", to, name_of(matrix.value_or(usual.matrix)),
                   range ? name_of(*range) : "", name_of(chroma.value_or(usual.chroma)),
                   usual.range);
}

bool keep_yuv(std::span<const detail::SharedStep> steps, const Format& source) {
  if (!source.yuv || steps.empty() || steps.back()->place() != Place::last) return false;
  const Yuv yuv = static_cast<const Convert*>(steps.back()->settings())->written_yuv(source);
  return yuv.matrix == source.yuv->matrix && yuv.range == source.yuv->range &&
         std::ranges::all_of(steps.first(steps.size() - 1), &detail::Step::only_moves_pixels);
}

void Convert::lower(plan::Planner& planner) const {
  planner.finish_cast();
  const bool writes_yuv = Yuv::is_packing(to);
  const auto [order, storage] = writes_yuv ? Target() : parse_target(to);
  if (order != Order::unknown) require_known_order(planner, to);
  if (storage) require_same_scale(planner, *storage);

  const Format from = planner.format();
  if (!is_arithmetic(from) && storage && keeps_channels(planner, order) &&
      from.encoding == Encoding::plain && storage->encoding == Encoding::plain) {
    if (order != Order::unknown) planner.name_order(order);
    return planner.cast(*storage);
  }
  if (!is_arithmetic(from) && (storage || is_arithmetic(from.type))) {
    planner.cast({is_arithmetic(from.type) ? from.type : Type::float32, from.encoding});
    planner.finish_cast();
  }
  if (writes_yuv) {
    const auto source = [](const plan::Binder& binder) { return binder.run().sources[0].format; };
    return write_yuv(planner, to, written_yuv(planner.example(source)));
  }
  (void)planner.values();

  // What counts as opaque depends on the new format, so a new alpha comes last.
  const bool adds_alpha = channels_of(order) == 4 && planner.channels() < 4;
  if (adds_alpha) {
    reorder(planner, order == Order::rgba ? Order::rgb : Order::bgr);
  } else if (order != Order::unknown) {
    reorder(planner, order);
  }
  if (storage && !is_arithmetic(storage->type)) return store_wide(planner, *storage, adds_alpha);
  if (storage) planner.store_as(storage->type, storage->encoding);
  if (adds_alpha) planner.add_opaque_alpha(order);
  if (storage && storage->big_endian) planner.cast(*storage);
}

}  // namespace texloom::steps

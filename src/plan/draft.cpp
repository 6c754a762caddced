#include "plan/draft.h"

#include <algorithm>
#include <bit>

#include "core/refuse.h"
#include "core/samples.h"
#include "ir/compile.h"

namespace texloom::plan {
namespace {

using ir::Op;
using ir::Value;

bool is_number(const Value& value) {
  return value->is_known() && value->number.varies != ir::Varies::by_image;
}

bool has_channel_planes(const TextureDescription& texture) {
  return texture.extent.channels > 4 || size_of(texture.format.type) == 8;
}

bool picks_texels(const Draft& draft) {
  if (const auto* separable = std::get_if<Separable>(&draft.taps)) return separable->nearest;
  if (const auto* stencil = std::get_if<Stencil>(&draft.taps)) {
    return stencil->rank() != nullptr || std::holds_alternative<BlockReducer>(stencil->reducer);
  }
  const auto* lookup = std::get_if<Lookup>(&draft.taps);
  return lookup == nullptr || (lookup->gather.filter == Filter::nearest && lookup->samples.empty());
}

bool only_copies(const Draft& draft, const Channels& codes, Type target) {
  return !draft.decode && !draft.source.format.is_decoded() &&
         !std::holds_alternative<Blocks>(draft.taps) && draft.source.format.type == target &&
         picks_texels(draft) && std::all_of(codes.begin(), codes.end(), [](const Value& code) {
           return code->op == Op::input || is_number(code);
         });
}

Type carrier_of(Type type) {
  if (size_of(type) == 1) return Type::uint8;
  return size_of(type) == 2 ? Type::uint16 : Type::float32;
}

/// Builds the functions and parameters of a pass whose types and channels are settled.
class Assembler {
 public:
  explicit Assembler(Pass& pass)
      : pass_(pass), type_(pass.source.texture.format.type), halves_(size_of(type_) == 8 ? 2 : 1) {}

  ir::Function function(const Channels& outputs) { return compile(outputs, pass_.parameters); }

  std::optional<int> parameter(const std::optional<Value>& number) {
    return number ? std::optional(add_parameter(**number, pass_.parameters)) : std::nullopt;
  }

  /// One parameter for each channel of the taps.
  std::vector<int> channel_parameters(const ChannelNumbers& numbers) {
    std::vector<int> indices;
    for (const ir::PerImage& number : numbers) {
      for (int half = 0; half < halves_; ++half) indices.push_back(tap_parameter(number, half));
    }
    return indices;
  }

  /// The ops of a pass that copies bits: each output is a channel of the taps or a constant's bits.
  ir::Function selection(const Channels& codes) {
    ir::Function ops;
    for (const Value& code : codes) {
      for (int half = 0; half < halves_; ++half) {
        const bool is_channel = code->op == Op::input;
        const int index = is_channel ? static_cast<int>(code->immediate) + half
                                     : tap_parameter(code->number, half);
        ops.outputs.push_back(static_cast<int>(ops.code.size()));
        ops.code.push_back({.op = is_channel ? Op::input : Op::parameter,
                            .immediate = static_cast<std::uint32_t>(index)});
      }
    }
    return ops;
  }

  Gather gather(const Lookup& lookup) {
    Gather gather = lookup.gather;
    gather.coordinates = function(lookup.coordinates(
        {to_float(ir::position(0)), to_float(ir::position(1)), to_float(ir::position(2))}));
    if (!lookup.samples.empty()) gather.samples = function(lookup.samples);
    pass_.operands = lookup.lists;
    gather.fill = channel_parameters(lookup.fill);
    if (gather.filter == Filter::cubic) gather.cubic_a = tap_parameter(lookup.cubic_a, 0);
    if (lookup.ignore) gather.ignore = tap_parameter(*lookup.ignore, 0);
    return gather;
  }

 private:
  int tap_parameter(const ir::PerImage& number, int half) {
    const int index = add_parameter(*ir::parameter(number), pass_.parameters);
    if (!pass_.copies_bits) return index;
    for (std::size_t i = 0; i < number.values.size(); ++i) {
      const auto bits = static_cast<std::uint32_t>(stored_bits(number[i], type_) >> (32 * half));
      pass_.parameters.back().words[i] =
          size_of(type_) >= 4 ? bits : std::bit_cast<std::uint32_t>(static_cast<float>(bits));
    }
    return index;
  }

  Pass& pass_;
  Type type_;
  int halves_;
};

/// From the loaded channels of a source that is decoded, through its image, to the taps.
Channels whole_decode(const Draft& draft) {
  const Format& format = draft.source.format;
  Channels image;
  for (int channel = 0; channel < draft.source_channels(); ++channel) {
    image.push_back(draft.keeps_yuv ? quantize(ir::input(channel), format.type)
                                    : ir::input(channel));
  }
  if (format.yuv && !draft.keeps_yuv) image = yuv_to_rgb(image, format);
  if (!draft.decode) return image;
  return substitute(*draft.decode, [&](const ir::Node& node) {
    return node.op == Op::input ? std::optional(image[node.immediate]) : std::nullopt;
  });
}

std::vector<AffineChannel> affine_channels(const Pass& pass, const Channels& codes) {
  if (size_of(pass.source.texture.format.type) == 8 && codes[0]->op == Op::input) {
    return {{.input = 0}, {.input = 1}};
  }
  std::vector<AffineChannel> channels;
  for (const Value& code : codes) {
    const std::optional<AffineChannel> channel = as_affine(code);
    if (!channel || (pass.copies_bits && channel->input < 0)) return {};
    channels.push_back(*channel);
  }
  return channels;
}

bool reads_operand(const Pass& pass, const Operand& operand) {
  const auto is_in_slot = [&](const ir::Parameter& p) {
    return p.cell && p.cell->slot == operand.slot;
  };
  const auto is_its_texel = [&](const ir::Instruction& each) {
    return each.op == Op::texel && ir::Texel::of(each.immediate).image == operand.image;
  };
  return std::ranges::any_of(pass.parameters, is_in_slot) ||
         std::ranges::any_of(pass.ops.code, is_its_texel) ||
         (pass.decode && std::ranges::any_of(pass.decode->code, is_its_texel));
}

Pass cast_pass(const Draft& draft, const TextureDescription& target) {
  const auto access = [](const TextureDescription& texture) {
    return Access{texture, carrier_of(texture.format.type),
                  size_of(texture.format.type) == 8 ? 2 : 1};
  };
  return {.source = access(draft.source),
          .target = access(target),
          .channel_planes = target.extent.channels,
          .copies_bits = true,
          .separate_sources = draft.separate_sources,
          .taps = Cast()};
}

}  // namespace

std::optional<AffineChannel> as_affine(const Value& value) {
  if (is_number(value)) return AffineChannel{.input = -1, .offset = value->number.values};
  if (value->op == Op::input) return AffineChannel{.input = static_cast<int>(value->immediate)};
  if (value->op != Op::affine || value->operands[0]->op != Op::input) return std::nullopt;
  return AffineChannel{static_cast<int>(value->operands[0]->immediate), value->number.values,
                       value->offset.values};
}

int Draft::source_channels() const {
  return has_channel_planes(source) ? 1 : static_cast<int>(source.extent.channels);
}

Pass Draft::finish(Channels codes, const TextureDescription& target,
                   std::span<const Operand> operands) && {
  if (std::holds_alternative<Cast>(taps)) return cast_pass(*this, target);
  for (Value& code : codes) {
    // The store rounds, too.
    if (code->op == Op::quantize && code->fits == target.format.type && !target.format.yuv)
      code = Value(code->operands[0]);
  }
  if (target.layout.is_slices4() && !has_channel_planes(target)) codes.resize(4, Value(0));

  Pass pass;
  pass.copies_bits = only_copies(*this, codes, target.format.type);
  const auto access = [&](const TextureDescription& texture, int channels) {
    const Type type = texture.format.type;
    return Access{texture, pass.copies_bits ? carrier_of(type) : type,
                  size_of(type) == 8 ? 2 : channels};
  };
  pass.source = access(source, source_channels());
  pass.target = access(target, static_cast<int>(codes.size()));
  pass.channel_planes = has_channel_planes(source) ? source.extent.channels : 1;
  pass.separate_sources = separate_sources;
  pass.decodes_format_only = source.format.is_decoded() && !decode && !keeps_yuv;
  pass.tap_type = tap_type;
  pass.labels = std::move(labels);

  Assembler assembler(pass);
  if (source.format.is_decoded()) decode = whole_decode(*this);
  if (decode) pass.decode = assembler.function(*decode);
  std::visit(
      [&]<class Shape>(Shape& shape) {
        if constexpr (std::is_same_v<Shape, Lookup>) {
          pass.taps = assembler.gather(shape);
        } else {
          pass.taps = std::move(shape);
        }
      },
      taps);
  if (!weights.empty()) {
    std::get<SeparableMean>(std::get<Stencil>(pass.taps).reducer).weights =
        assembler.function(weights);
  }
  pass.padding = assembler.channel_parameters(padding);
  pass.ops = pass.copies_bits ? assembler.selection(codes) : assembler.function(codes);
  pass.affine = affine_channels(pass, codes);
  for (const Value& edge : box) {
    std::get<Separable>(pass.taps).box.push_back(add_parameter(*edge, pass.parameters));
  }
  pass.layer = assembler.parameter(layer);
  for (std::size_t axis = 0; axis < 3; ++axis)
    pass.mirror[axis] = assembler.parameter(mirror[axis]);
  for (const Operand& operand : operands) {
    if (reads_operand(pass, operand)) pass.operands.push_back(operand);
  }
  if (pass.operands.size() > max_operands) {
    refuse("parameters", "one pass may read arrays and images in up to {} places, got {}",
           max_operands, pass.operands.size());
  }
  return pass;
}

Pass slice_padding_pass(const TextureDescription& output) {
  TextureDescription padding{output.format.type, "nhwc", output.extent};
  padding.extent.channels = 4 - output.extent.channels % 4;
  Draft draft(padding);
  draft.labels.ops = {"zero the padding of the last slice"};
  Channels zeros(static_cast<std::size_t>(draft.source_channels()), Value(0));
  return std::move(draft).finish(std::move(zeros), padding);
}

}  // namespace texloom::plan

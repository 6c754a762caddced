#include "gpu/launch/image_arguments.h"

#include <fmt/format.h>

#include <bit>
#include <cstring>

#include "gpu/codegen/emit.h"

namespace texloom::gpu {
namespace {

/// With the surfaces, this stays within the 1 KiB of arguments that every OpenCL device takes.
constexpr std::size_t max_unnamed_arguments = 64;

std::string load_lines(const std::vector<int>& parameters, std::string_view array,
                       std::size_t first) {
  std::string text;
  for (const int parameter : parameters) {
    text += fmt::format("  image->parameters[{}] = {}[{}];\n", parameter, array, first++);
  }
  return text;
}

}  // namespace

GeometryWords geometry_words(const plan::Geometry& geometry) {
  GeometryWords words{};
  std::size_t next = 0;
  for (const plan::Int3& vector :
       {geometry.source.origin, geometry.source.size, geometry.placement.origin,
        geometry.placement.size, geometry.target}) {
    for (const std::int64_t value : vector) words[next++] = static_cast<std::int32_t>(value);
  }
  return words;
}

std::string operand_name(const plan::Pass& pass, std::size_t operand) {
  if (pass.operands[operand].slot) return fmt::format("array_{}", operand);
  if (pass.operands[operand].image) return fmt::format("image_{}", operand);
  return std::get<plan::Gather>(pass.taps).points == operand ? "points" : "layers";
}

ImageArguments::ImageArguments(const plan::Pass& pass, const MemoryTraits& memory)
    : pass_(pass),
      memory_(memory),
      is_channel_(pass.parameters.size()),
      image_words_(pass.geometry_by_image ? std::ssize(GeometryWords()) : 0),
      vary_(pass.any_size) {
  for (int index = 0; index < std::ssize(pass.parameters); ++index) {
    const ir::Parameter& parameter = pass.parameters[index];
    if (array_of(parameter, pass, memory)) continue;
    const bool fits = !parameter.name.empty() || in_arguments_.size() < max_unnamed_arguments;
    const bool has_columns = parameter.cell && parameter.cell->by_channel_plane;
    std::vector<int>& place = parameter.varies == ir::Varies::by_image || has_columns ? by_image_
                              : parameter.varies == ir::Varies::by_channel_plane ? by_channel_plane_
                              : fits                                             ? in_arguments_
                                                                                 : shared_;
    place.push_back(index);
    if (&place == &by_image_) image_words_ += words_of(index);
    vary_ = vary_ || (parameter.cell && &place != &in_arguments_);
  }
  if (!pass.copies_bits || size_of(pass.source.type) == 4) return;
  for (const int index : pass.padding) is_channel_[index] = true;
  for (const ir::Instruction& instruction : pass.ops.code) {
    if (instruction.op == ir::Op::parameter) is_channel_[instruction.immediate] = true;
  }
  if (const auto* gather = std::get_if<plan::Gather>(&pass.taps)) {
    for (const int index : gather->fill) is_channel_[index] = true;
  }
}

std::int64_t ImageArguments::words_of(int parameter) const {
  const std::optional<ir::Cell>& cell = pass_.parameters[parameter].cell;
  return cell && cell->by_channel_plane ? pass_.channel_planes : 1;
}

std::uint32_t ImageArguments::word(int parameter, const plan::Binding* binding, std::int64_t image,
                                   std::int64_t channel_plane) const {
  const ir::Parameter& number = pass_.parameters[parameter];
  const std::uint32_t bits = binding != nullptr ? binding->word(number, image, channel_plane)
                                                : number.word(image, channel_plane);
  return is_channel_[parameter] ? static_cast<std::uint32_t>(std::bit_cast<float>(bits)) : bits;
}

std::int64_t ImageArguments::channel_plane_start() const {
  return std::ssize(shared_) + pass_.images() * image_words_;
}

std::int64_t ImageArguments::size() const {
  return channel_plane_start() + pass_.channel_planes * std::ssize(by_channel_plane_);
}

void ImageArguments::write(const plan::Binding& binding, std::byte* records) const {
  const auto put = [&](const auto& value) {
    std::memcpy(records, &value, sizeof(value));
    records += sizeof(value);
  };
  for (const int parameter : shared_) put(word(parameter, &binding));
  for (std::int64_t image = 0; image < pass_.images() && image_words_ > 0; ++image) {
    if (pass_.geometry_by_image) put(geometry_words(pass_.geometry_of(image)));
    for (const int parameter : by_image_) {
      for (std::int64_t plane = 0; plane < words_of(parameter); ++plane) {
        put(word(parameter, &binding, image, plane));
      }
    }
  }
  for (std::int64_t plane = 0; plane < pass_.channel_planes && !by_channel_plane_.empty();
       ++plane) {
    for (const int parameter : by_channel_plane_) put(word(parameter, &binding, 0, plane));
  }
}

std::string ImageArguments::array_lines() const {
  std::string text;
  for (std::size_t operand = 0; operand < pass_.operands.size(); ++operand) {
    if (!pass_.operands[operand].image) continue;
    text += fmt::format(
        "  image->operands[{0}] = call->{1};\n  image->surfaces[{0}] = call->arguments->{1};\n",
        operand, operand_name(pass_, operand));
  }
  for (std::size_t index = 0; index < pass_.parameters.size(); ++index) {
    const ir::Parameter& parameter = pass_.parameters[index];
    const std::optional<std::size_t> operand = array_of(parameter, pass_, memory_);
    if (!operand || !parameter.cell) continue;
    const int width = pass_.operands[*operand].entry_width;
    text += fmt::format(
        "  image->parameters[{0}] = {1}(\n"
        "      listed_at(call->{2}, call->arguments->{2}, image->index, {3}, {4}, 0), {5});\n",
        index, parameter.kind == ir::Kind::f32 ? "load_number" : "load_listed",
        operand_name(pass_, *operand),
        parameter.cell->by_channel_plane ? "image->channel_plane"
                                         : std::to_string(parameter.cell->column % width),
        parameter.cell->column / width, listed_type(memory_.arrays[*operand].value_or(Type())));
  }
  return text;
}

std::string ImageArguments::code(bool may_be_arguments) const {
  std::string lines = load_lines(shared_, "records", 0);
  if (image_words_ > 0) {
    lines +=
        fmt::format("  const GLOBAL uint* of_image = records + {} + (int64)image->index * {};\n",
                    shared_.size(), image_words_);
  }
  if (pass_.geometry_by_image) lines += "  image->geometry = *(const GLOBAL Geometry*)of_image;\n";
  std::int64_t next = pass_.geometry_by_image ? std::ssize(GeometryWords()) : 0;
  for (const int parameter : by_image_) {
    lines += fmt::format("  image->parameters[{}] = of_image[{}{}];\n", parameter, next,
                         words_of(parameter) > 1 ? " + image->channel_plane" : "");
    next += words_of(parameter);
  }
  if (!by_channel_plane_.empty()) {
    lines += fmt::format(
        "  const GLOBAL uint* of_channel_plane =\n"
        "      records + call->arguments->channel_plane_records + (int64)image->channel_plane * "
        "{};\n{}",
        by_channel_plane_.size(), load_lines(by_channel_plane_, "of_channel_plane", 0));
  }

  std::string text;
  std::string body = load_lines(in_arguments_, "call->arguments->parameters", 0) + array_lines();
  if (!pass_.geometry_by_image) body += "  image->geometry = call->arguments->geometry;\n";
  if (size() > 0) {
    text = fmt::format(
        "INLINE void read_records(PRIVATE Image* image, const PRIVATE Call* call,\n"
        "                         const GLOBAL uint* records) {{\n{}}}\n\n",
        lines);
    if (may_be_arguments) {
      body += "  if (!call->records) return read_records(image, call, call->arguments->records);\n";
    }
    body += "  read_records(image, call, (const GLOBAL uint*)call->records);\n";
  }
  return fmt::format(
      "{}INLINE void load_record(PRIVATE Image* image, const PRIVATE Call* call) {{\n{}}}\n\n",
      text, body);
}

}  // namespace texloom::gpu

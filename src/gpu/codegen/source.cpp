#include "gpu/codegen/source.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

#include "core/arithmetic.h"
#include "core/samples.h"
#include "core/sensor.h"
#include "core/yuv.h"
#include "gpu/codegen/emit.h"
#include "gpu/codegen/files.h"
#include "gpu/codegen/natives.h"

namespace texloom::gpu {
namespace {

template <class Value>
std::string macro(std::string_view name, const Value& value) {
  return fmt::format("#define {} {}\n", name, value);
}

std::string flag(std::string_view name, bool value) { return macro(name, value ? 1 : 0); }

std::string access_macros(const std::string& side, const plan::Access& access,
                          const AccessTraits& memory) {
  constexpr std::array forms = {"PACKED", "PLANAR", "STRIDED"};
  return macro(side + "_TYPE", type_macro(access.type)) +
         macro(side + "_CHANNELS", access.channels) +
         macro(side + "_RANK", access.texture.layout.spatial_rank()) +
         macro(side + "_FORM", forms[static_cast<std::size_t>(memory.form)]) +
         macro(side + "_ALIGNMENT", memory.alignment);
}

std::string grid_macros(const std::string& side, const Yuv& yuv) {
  return flag(side + "_COLUMN_SHIFT", yuv.halves_columns()) +
         flag(side + "_ROW_SHIFT", yuv.halves_rows()) +
         flag(side + "_COLUMN_IS_COSITED", is_cosited(yuv, 0)) +
         flag(side + "_ROW_IS_COSITED", is_cosited(yuv, 1));
}

/// For the sides that are YUV or a sensor's.
std::string frame_macros(const plan::Pass& pass) {
  const Format& source = pass.source.texture.format;
  const std::optional<Yuv>& target = pass.target.texture.format.yuv;
  std::string text = macro("SOURCE_PLANES", source.yuv ? 3 : 1) +
                     flag("SOURCE_IS_SENSOR", source.sensor.has_value()) +
                     flag("TARGET_IS_YUV", target.has_value()) +
                     (target ? grid_macros("TARGET", *target) : "");
  if (source.yuv) {
    text += grid_macros("SOURCE", *source.yuv) +
            flag("CHROMA_IS_BLENDED",
                 source.yuv->chroma != Yuv::Chroma::nearest && source.yuv->halves_columns());
  }
  if (const std::optional<Sensor>& sensor = source.sensor) {
    const auto [column, row] = red_site(*sensor);
    text += macro("SENSOR_REACH", reach_of(*sensor)) + macro("SENSOR_BITS", sensor->packed_bits()) +
            flag("SENSOR_IS_MIPI", is_mipi(*sensor)) + macro("RED_COLUMN", column) +
            macro("RED_ROW", row);
  }
  if (!source.is_decoded()) return text;
  const auto starts_even = [](const plan::Geometry& g) { return g.source.origin[0] % 2 == 0; };
  return text +
         flag("ORIGIN_IS_EVEN", !pass.any_size && std::ranges::all_of(pass.geometry, starts_even));
}

bool taps_are_finite(const plan::Pass& pass) {
  const auto* gather = std::get_if<plan::Gather>(&pass.taps);
  const auto is_finite = [&](int index) {
    return std::ranges::all_of(pass.parameters[index].words, [](std::uint32_t word) {
      return std::isfinite(std::bit_cast<float>(word));
    });
  };
  const bool is_computed = pass.decode && !pass.decodes_format_only;
  const bool has_floats = is_float(pass.source.type) || (is_computed && is_float(pass.tap_type));
  return !has_floats && (gather == nullptr || std::ranges::all_of(gather->fill, is_finite));
}

std::string macros(const plan::Pass& pass, const KernelSpec& spec, const Arguments& arguments,
                   const DeviceLimits& limits) {
  const auto* gather = std::get_if<plan::Gather>(&pass.taps);
  std::string text =
      access_macros("SOURCE", pass.source, spec.memory.source) + frame_macros(pass) +
      access_macros("TARGET", pass.target, spec.memory.target) +
      flag("SOURCE_IS_NATIVE", spec.memory.natives[0].has_value()) +
      flag("TARGET_IS_NATIVE", spec.memory.natives[native_target].has_value()) +
      flag("SOURCE_MAY_BE_TARGET", pass.is_pointwise()) +
      macro("TAP_CHANNELS", pass.tap_channels()) + flag("TAPS_ARE_FINITE", taps_are_finite(pass)) +
      flag("COPIES_BITS", pass.copies_bits) + flag("HAS_CHANNEL_PLANES", pass.channel_planes > 1) +
      flag("LAYERED", gather != nullptr && gather->layered) +
      flag("HAS_PADDING", !pass.padding.empty()) +
      flag("GEOMETRY_BY_IMAGE", pass.geometry_by_image) +
      flag("WIDE_OFFSETS", spec.memory.wide_offsets) +
      macro("FRAMES_PER_LAUNCH", arguments.frames_per_launch()) +
      macro("PARAMETERS", std::max<std::size_t>(pass.parameters.size(), 1)) +
      macro("THREADS", spec.threads);
  const auto is_image = [](const plan::Operand& operand) { return operand.image.has_value(); };
  if (std::ranges::any_of(pass.operands, is_image)) text += macro("OPERANDS", pass.operands.size());
  if (pass.layer) text += macro("LAYER_PARAMETER", *pass.layer);
  for (std::size_t axis = 0; axis < 3; ++axis) {
    if (const std::optional<int>& parameter = pass.mirror[axis]) {
      text += macro(fmt::format("MIRROR_{}_PARAMETER", "XYZ"[axis]), *parameter);
    }
  }
  if (limits.language != Language::cuda) text += macro("NVIDIA", limits.architecture);
  for (const auto& [name, value] : spec.defines) text += macro(name, value);
  return text + "\n";
}

std::string pointer_to(const NamedBuffer& buffer) {
  if (buffer.role == Buffer::image) return "IMAGE " + buffer.name;
  const bool is_written = (buffer.role >= Buffer::target && buffer.role <= Buffer::target_v) ||
                          buffer.role == Buffer::scratch;
  return fmt::format("{}GLOBAL uchar* {}", is_written ? "" : "const ", buffer.name);
}

std::string declarations(const KernelSpec& spec, const Arguments& arguments) {
  std::string text = "typedef struct {\n";
  for (const Field& field : arguments.fields()) {
    text += fmt::format("  {} {}{};\n", field.type, field.name,
                        field.count > 0 ? fmt::format("[{}]", field.count) : "");
  }
  text += "} Arguments;\n\n// What one thread is given.\ntypedef struct {\n";
  text += "  UNIFORM Arguments* arguments;\n  const GLOBAL uchar* source[SOURCE_PLANES];\n";
  for (const NamedBuffer& buffer : arguments.buffers()) {
    if (buffer.role >= Buffer::target && buffer.role != Buffer::image &&
        buffer.role != Buffer::native)
      text += fmt::format("  {};\n", pointer_to(buffer));
  }
  if (spec.shared_bytes > 0) text += "  SHARED uint4* shared;\n";
  return text + "  int thread_index, tile[3], image, channel_plane;\n} Call;\n\n";
}

/// How a language spells an entry point.
struct Spelling {
  std::string head;
  std::string_view last_parameters;
  std::string_view shared;
  std::string_view thread_index;
  std::string_view workgroup;
};

Spelling spelling_of(Language language, const KernelSpec& spec) {
  if (language == Language::cuda) {
    return {fmt::format(
                "extern \"C\" __global__ __launch_bounds__(THREADS{})",
                spec.resident_workgroups > 0 ? fmt::format(", {}", spec.resident_workgroups) : ""),
            "BY_VALUE Arguments arguments", "__shared__", "threadIdx.x",
            "blockIdx.x, blockIdx.y, blockIdx.z"};
  }
  if (language == Language::opencl) {
    return {"__kernel __attribute__((reqd_work_group_size(THREADS, 1, 1)))",
            "const Arguments arguments", "__local", "get_local_id(0)",
            "get_group_id(0), get_group_id(1), get_group_id(2)"};
  }
  // Without the attribute, a kernel with many registers may get smaller workgroups than it needs.
  return {"[[max_total_threads_per_threadgroup(THREADS)]] kernel",
          "uint thread_index [[thread_index_in_threadgroup]],\n"
          "    uint3 workgroup [[threadgroup_position_in_grid]]",
          "threadgroup", "thread_index", "workgroup.x, workgroup.y, workgroup.z"};
}

std::string entry_point(const KernelSpec& spec, const Arguments& arguments, Language language,
                        std::string_view name) {
  const Spelling spelling = spelling_of(language, spec);
  const bool is_metal = language == Language::metal;
  // Metal reads the struct from a buffer, however it is given.
  const bool spills = arguments.spills() && !is_metal;
  std::string parameters;
  std::string body;
  std::string natives;
  int slot = 0;
  int texture_slot = 0;
  for (const NamedBuffer& buffer : arguments.buffers()) {
    if (buffer.role == Buffer::native) {
      parameters +=
          fmt::format("    {} {}{},\n", native_text(buffer, spec.memory, language).type(),
                      buffer.name, is_metal ? fmt::format(" [[texture({})]]", texture_slot++) : "");
      natives += buffer.name + ", ";
      continue;
    }
    parameters += fmt::format("    {}{},\n", pointer_to(buffer),
                              is_metal ? fmt::format(" [[buffer({})]]", slot++) : "");
    if (buffer.role == Buffer::image) continue;
    const std::string member = buffer.role < Buffer::target
                                   ? fmt::format("source[{}]", static_cast<int>(buffer.role))
                                   : buffer.name;
    body += fmt::format("  call.{} = {}{};\n", member, buffer.name,
                        buffer.role == Buffer::scratch ? " + arguments.scratch" : "");
  }
  if (is_metal) {
    parameters += fmt::format("    constant Arguments& arguments [[buffer({})]],\n", slot);
  }
  if (spec.shared_bytes > 0) {
    body += fmt::format("  {} uint4 shared[{}];\n  call.shared = shared;\n", spelling.shared,
                        ceil_div(spec.shared_bytes, 16));
  }
  return fmt::format(
      "{}\nvoid {}(\n{}    {}) {{\n{}  Call call;\n  call.arguments = &arguments;\n{}"
      "  call.thread_index = (int){};\n  locate_workgroup(&call, {});\n  run({}&call{});\n}}\n",
      spelling.head, name, parameters,
      spills ? "const GLOBAL Arguments* spilled" : spelling.last_parameters,
      spills ? "  const Arguments arguments = *spilled;\n" : "", body, spelling.thread_index,
      spelling.workgroup, natives.empty() ? "" : "&call, " + natives,
      arguments.takes(Buffer::image) ? ", unit" : "");
}

}  // namespace

std::string assemble_source(const plan::Pass& pass, const KernelSpec& spec,
                            const Arguments& arguments, const DeviceLimits& limits,
                            std::string_view entry) {
  constexpr std::array preludes = {"common/prelude_cuda.cl", "common/prelude_opencl.cl",
                                   "common/prelude_metal.cl"};
  // The header comes first, where no macro of ours can change it.
  std::string text = limits.language == Language::metal ? "#include <metal_stdlib>\n\n" : "";
  text += macros(pass, spec, arguments, limits);
  const auto include = [](std::string_view file) { return fmt::format("#include \"{}\"\n", file); };
  text += include(preludes[static_cast<std::size_t>(limits.language)]);
  text += include("common/samples.cl") + include("common/types.cl");
  if (std::holds_alternative<plan::Cast>(pass.taps)) text += include("common/casts.cl");
  if (!pass.operands.empty()) text += include("common/lists.cl");
  text += declarations(spec, arguments) +
          arguments.records().code(arguments.has_room_for_records()) + emit_functions(pass);
  text += native_code(arguments, spec.memory, limits.language);
  text += include("common/access.cl") + spec.code + include(spec.file);
  if (!spec.phase.empty()) text += include(spec.phase);
  return hand_on_natives(expand_includes(text), arguments, spec.memory, limits.language) +
         entry_point(spec, arguments, limits.language, entry);
}

}  // namespace texloom::gpu

// The function that gives one pixel of a pass, and the kernel that calls it for each.

#include "export/texture/kernel.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "core/samples.h"
#include "export/link.h"
#include "export/texture/taps.h"
#include "gpu/codegen/files.h"

namespace texloom::exports {
namespace {

using gpu::Language;

constexpr std::array target_lengths = {"target_width", "target_height", "target_depth"};

struct Dialect {
  std::string_view preamble;
  std::string_view kernel;
  /// With {0} for the letter of an axis and {1} for its number.
  std::string_view thread_position;
  gpu::Replacements words;
};

Dialect dialect_of(Language language) {
  if (language == Language::cuda) {
    return {"",
            "extern \"C\" __global__",
            "blockIdx.{0} * blockDim.{0} + threadIdx.{0}",
            {{"IS_CUDA", "1"},
             {"INLINE", "static __device__"},
             {"CONSTANT", "static __constant__"},
             {"AS_INT", "__float_as_int"},
             {"AS_FLOAT", "__int_as_float"},
             {"SINPI", "sinpif"},
             {"uint64", "unsigned long long"},
             {"NAN", "(0.0f / 0.0f)"},
             {"INFINITY", "(1.0f / 0.0f)"},
             {"PRIVATE", ""}}};
  }
  if (language == Language::opencl) {
    return {"#pragma OPENCL FP_CONTRACT OFF\n",
            "kernel",
            "get_global_id({1})",
            {{"IS_CUDA", "0"},
             {"IS_OPENCL", "1"},
             {"INLINE", "static"},
             {"CONSTANT", "constant"},
             {"AS_INT", "as_int"},
             {"AS_FLOAT", "as_float"},
             {"SINPI", "sinpi"},
             {"uint64", "ulong"},
             // NVIDIA's own are no constant expressions.
             {"NAN", "(0.0f / 0.0f)"},
             {"INFINITY", "(1.0f / 0.0f)"},
             {"PRIVATE", "private"}}};
  }
  return {
      "#include <metal_stdlib>\nusing namespace metal;\n// Even without fast math, Metal would "
      "fuse a product and a sum.\n"
      "#pragma STDC FP_CONTRACT OFF\n#pragma METAL fp contract(off)\n",
      "kernel",
      "id.{0}",
      {{"IS_CUDA", "0"},
       {"IS_OPENCL", "0"},
       {"INLINE", "static"},
       {"CONSTANT", "constant"},
       {"AS_INT", "as_type<int>"},
       {"AS_FLOAT", "as_type<float>"},
       {"SINPI", "sinpi"},
       {"uint64", "ulong"},
       {"PRIVATE", "thread"},
       {"round_to_half", "(float)half"}}};
}

class KernelWriter {
 public:
  KernelWriter(const TexturePass& each, Form form)
      : each_(each),
        dialect_(dialect_of(each.language)),
        macros_(dialect_.words),
        formulas_(each),
        taps_(each, formulas_, code_, macros_),
        target_(each.text(each.target, "target")),
        pixel_(unnamed_entry + std::string(form == Form::function ? "" : "_pixel")),
        has_kernel_(form != Form::function) {
    for (int axis = 0; axis < each.pass.target.texture.layout.spatial_rank(); ++axis) {
      position_.emplace_back(1, "xyz"[axis]);
    }
    textures_.push_back(each.text(each.source, "source"));
    if (each.chroma) textures_.push_back(each.text(*each.chroma, "chroma"));
    for (const gpu::TextureText& texture : textures_)
      code_.share({texture.type(), texture.name}, true);
    for (const char* name :
         {"layer", "image", target_lengths[0], target_lengths[1], target_lengths[2]}) {
      code_.share({"int", name}, false);
    }
    code_.share({"Parameters", "parameters"}, false);
    code_.share({"Lens", "lens"}, false);
    textures_.push_back(target_);
    if (each.points) textures_.push_back(each.text(*each.points, "points"));
    if (each.layers) textures_.push_back(each.text(*each.layers, "layers"));
  }

  TextureKernel write() && {
    const Signature signature = define_pixel();
    if (has_kernel_) add_kernel(false);
    if (has_kernel_ && !each_.lens.empty()) add_kernel(true);

    std::string text(dialect_.preamble);
    if (has_kernel_ && each_.language == Language::opencl && target_.kind == NativeKind::volume) {
      text += "#pragma OPENCL EXTENSION cl_khr_3d_image_writes : enable\n";
    }
    const std::string_view helpers = gpu::kernel_file("export/texture/helpers.cl");
    const std::size_t after_heading = helpers.find('\n');
    text += gpu::expand_includes(helpers.substr(after_heading)) + "\n";
    for (const gpu::TextureText& texture : textures_) text += texture.helpers();
    text += structs() + formulas_.tables() + code_.text();
    text = gpu::replace_names(gpu::resolve_conditionals(text, macros_), macros_);
    // The value of a macro may be NaN or infinite.
    return {gpu::replace_names(text, dialect_.words), signature};
  }

 private:
  std::string structs() const {
    std::string text;
    if (!each_.named.empty()) {
      Terms names;
      for (const int index : each_.named) names.push_back(each_.pass.parameters[index].name);
      text += fmt::format("// In turn: {}.\ntypedef struct {{\n  float at[{}];\n}} Parameters;\n\n",
                          joined(names), names.size());
    }
    if (each_.lens.empty()) return text;
    Terms members;
    std::string values;
    for (const auto& [name, word] : each_.lens) {
      members.push_back(name);
      values += fmt::format("    {},  // {}\n", float_literal(std::bit_cast<float>(word)), name);
    }
    return text +
           fmt::format(
               "typedef struct {{\n  float {};\n}} Lens;\n\nCONSTANT Lens {}_lens = {{\n{}}};\n\n",
               joined(members), unnamed_entry, values);
  }

  /// What a write takes for a component.
  std::string stored(const std::string& term) const {
    const Type type = each_.target.texel.type;
    const bool is_zero = term == formulas_.tap_literal(0);
    if (each_.is_direct || type == Type::float32) return term;
    if (is_zero) return target_.scalar() == "float" ? term : "0";
    if (type == Type::float16) {
      return each_.language == Language::cuda ? term : fmt::format("round_to_half({})", term);
    }
    // The write saturates it, and stores 0 for NaN.
    if (each_.target.is_unorm())
      return fmt::format("rint({}) / {}", term, float_literal(highest(type)));
    if (type == Type::int32) return fmt::format("to_int32({})", term);
    return fmt::format("({})to_integer({}, {}, {})", target_.scalar(), term,
                       float_literal(lowest(type)), float_literal(highest(type)));
  }

  /// The result that a target position takes, or the nearest there is.
  Terms result_position() const {
    if (!each_.is_placed()) return position_;
    const plan::Region& placement = each_.geometry.placement;
    Terms at;
    for (std::size_t axis = 0; axis < position_.size(); ++axis) {
      at.push_back(fmt::format("within({}, {})", plus(position_[axis], -placement.origin[axis]),
                               placement.size[axis]));
    }
    return at;
  }

  /// Appends the statements that lead to the taps' result, and gives a term for that.
  std::string result(std::string& body) {
    Terms at = result_position();
    Terms padded;
    for (std::size_t axis = 0; each_.is_placed() && axis < at.size(); ++axis) {
      body += fmt::format("const int at_{} = {};\n", position_[axis], at[axis]);
      at[axis] = "at_" + position_[axis];
      padded.push_back(fmt::format("{} != {}", at[axis],
                                   plus(position_[axis], -each_.geometry.placement.origin[axis])));
    }
    std::string term = taps_.result(at, body);
    if (each_.pass.padding.empty()) return term;
    return fmt::format("{} ? {} : {}", joined(padded, " || "), formulas_.padding(), term);
  }

  Signature define_pixel() {
    const bool is_point = std::holds_alternative<plan::Point>(each_.pass.taps);
    std::string body;
    const Terms taps = is_point ? taps_.read(position_, body) : components_of("taps");
    const std::string whole = is_point ? "stored" : result(body);
    std::string finish;
    Terms terms = formulas_.apply_ops(taps, position_, finish).value_or(taps);
    const auto components = static_cast<std::size_t>(each_.target.texel.components);
    terms.resize(components);
    terms.resize(4, formulas_.tap_literal(0));
    std::ranges::transform(terms, terms.begin(),
                           [&](const std::string& term) { return stored(term); });

    const Terms unchanged = components_of(is_point ? "stored" : "taps");
    if (std::equal(terms.begin(), terms.begin() + each_.target.texel.components,
                   unchanged.begin())) {
      body += fmt::format("return {};\n", whole);
    } else {
      if (!is_point) body += fmt::format("const {}4 taps = {};\n", each_.scalar(), whole);
      body += fmt::format("{}return {};\n", finish,
                          gpu::vector_of(each_.language, target_.scalar(), terms));
    }

    std::vector<Variable> own;
    const auto takes = [&](const std::string& name) { return mentions(body, name); };
    if (!each_.points || std::ranges::any_of(position_, takes)) {
      for (const std::string& name : position_) own.push_back({"int", name});
    }
    for (int axis = 0; each_.points && axis < each_.source_rank(); ++axis) {
      own.push_back({is_float(each_.points->texel.type) ? "float" : "int",
                     fmt::format("point_{}", "xyz"[axis])});
    }
    if (each_.layers) own.push_back({"int", "point_image"});
    for (const Variable& variable : own) pixel_arguments_.push_back(variable.name);
    const std::string type = fmt::format("{}4", target_.scalar());
    return {type, code_.define(type, pixel_, own, body)};
  }

  /// When a thread has nothing to do, whatever the sizes of the textures are.
  Terms outside_tests() const {
    constexpr std::array lengths = {"width", "height", "depth"};
    const bool covers_source = each_.repeats_each_texel();
    const bool is_point = std::holds_alternative<plan::Point>(each_.pass.taps);
    Terms tests;
    for (int axis = 0; axis < std::ssize(position_); ++axis) {
      const std::string target = target_.length(axis);
      tests.push_back(fmt::format("{} >= {}", position_[axis],
                                  covers_source ? lengths[axis]
                                  : is_point    ? fmt::format("min({}, {})", lengths[axis], target)
                                                : target));
    }
    for (int axis = 0; each_.is_cropped() && !is_point && axis < each_.source_rank(); ++axis) {
      tests.push_back(fmt::format("{} < 1", lengths[axis]));
    }
    const bool is_shared = each_.source.extent.batch < each_.target.extent.batch;
    const Terms at = result_position();
    for (const gpu::TextureText& texture : textures_) {
      const bool is_list = texture.name == "points" || texture.name == "layers";
      for (int axis = 0; is_list && axis < std::ssize(at); ++axis) {
        tests.push_back(fmt::format("{} >= {}", at[axis], texture.length(axis)));
      }
      const bool is_source = !is_list && !texture.is_written;
      if (texture.kind != NativeKind::array || (is_source && each_.is_layered())) continue;
      tests.push_back(fmt::format("{} >= {}",
                                  is_list                  ? each_.image_term()
                                  : is_source && is_shared ? each_.slice_term()
                                                           : "layer",
                                  texture.length(2)));
    }
    const auto by_image = [](const ir::Parameter& p) { return p.varies == ir::Varies::by_image; };
    if (std::ranges::any_of(each_.pass.parameters, by_image)) {
      tests.push_back(fmt::format("{} >= {}", each_.image_term(), each_.pass.images()));
    }
    return tests;
  }

  /// Where a texture is read or written for a position of the target.
  gpu::Coordinates place(const Terms& at, const std::string& layer) const {
    return {at[0], at.size() > 1 ? at[1] : "0", at.size() > 2 ? at[2] : layer};
  }

  std::string list_statements() const {
    std::string text;
    for (const gpu::TextureText& list : textures_) {
      if (list.name != "points" && list.name != "layers") continue;
      const std::string entry = list.name == "points" ? "point" : "listed";
      Terms named;
      for (int axis = 0; axis < (list.name == "points" ? each_.source_rank() : 1); ++axis) {
        const std::string term = components_of(entry)[axis];
        named.push_back(fmt::format(
            "point_{} = {}", list.name == "points" ? std::string(1, "xyz"[axis]) : "image",
            list.texel.type == Type::uint32 ? fmt::format("min({}, 0x7FFFFFFFu)", term) : term));
      }
      text += fmt::format("const {}4 {} = {};\nconst {} {};\n", list.scalar(), entry,
                          list.read(place(result_position(), each_.image_term())),
                          list.scalar() == "float" ? "float" : "int", joined(named));
    }
    return text;
  }

  std::string store_statements(bool takes_lens) const {
    const int factor = each_.repeats_each_texel() ? each_.separable->factor : 0;
    Terms arguments = pixel_arguments_;
    for (std::string& term : arguments) term += factor > 0 ? fmt::format(" * {}", factor) : "";
    gpu::Replacements given;
    for (int axis = 0; axis < 3; ++axis) given[target_lengths[axis]] = target_.length(axis);
    if (!takes_lens) given["lens"] = unnamed_entry + std::string("_lens");
    const std::string pixel = fmt::format("const {}4 pixel = {};\n", target_.scalar(),
                                          gpu::replace_names(code_.call(pixel_, arguments), given));
    if (factor == 0) return pixel + target_.write("pixel", place(position_, "layer")) + ";\n";

    const Terms repeats = {"i", "j", "k"};
    std::string loops =
        target_.write("pixel",
                      place({repeats.begin(), repeats.begin() + std::ssize(position_)}, "layer")) +
        ";\n";
    for (int axis = 0; axis < std::ssize(position_); ++axis) {
      loops = fmt::format("for (int {0} = {1}; {0} < min({1} + {2}, {3}); ++{0}) {{\n{4}}}\n",
                          repeats[axis], arguments[axis], factor, target_.length(axis),
                          indented(loops));
    }
    return pixel + loops;
  }

  void add_kernel(bool takes_lens) {
    const bool is_metal = each_.language == Language::metal;
    Terms parameters;
    for (const gpu::TextureText& texture : textures_) {
      parameters.push_back(texture.type() + " " + texture.name +
                           (is_metal ? fmt::format(" [[texture({})]]", parameters.size()) : ""));
    }
    int slot = 0;
    const auto take = [&](std::string_view type, std::string_view name) {
      parameters.push_back(is_metal
                               ? fmt::format("constant {}& {} [[buffer({})]]", type, name, slot++)
                               : fmt::format("{} {}", type, name));
    };
    if (!each_.named.empty()) take("Parameters", "parameters");
    if (takes_lens) take("Lens", "lens");
    if (is_metal) parameters.emplace_back("uint3 id [[thread_position_in_grid]]");

    Terms own;
    const auto locate = [&](std::string_view name, int axis) {
      own.push_back(fmt::format(
          "{} = {}", name, fmt::format(fmt::runtime(dialect_.thread_position), "xyz"[axis], axis)));
    };
    for (int axis = 0; axis < std::ssize(position_); ++axis) locate(position_[axis], axis);
    if (target_.kind == NativeKind::array) locate("layer", 2);
    const std::string body = code_.with_derived(fmt::format(
        "const int {};\nif ({}) return;\n{}{}", joined(own), joined(outside_tests(), " || "),
        list_statements(), store_statements(takes_lens)));
    code_.add(fmt::format("{} void {}{}({}) {{\n{}}}\n\n", dialect_.kernel, unnamed_entry,
                          takes_lens ? "_with_lens" : "", joined(parameters), indented(body)));
  }

  const TexturePass& each_;
  Dialect dialect_;
  gpu::Replacements macros_;
  Code code_;
  Formulas formulas_;
  Taps taps_;
  gpu::TextureText target_;
  /// In the order in which the kernel takes them.
  std::vector<gpu::TextureText> textures_;
  Terms position_;
  std::string pixel_;
  Terms pixel_arguments_;
  bool has_kernel_;
};

}  // namespace

TextureKernel texture_kernel(const TexturePass& each, Form form) {
  return KernelWriter(each, form).write();
}

}  // namespace texloom::exports

#include "export/texture/taps.h"

#include <fmt/format.h>

#include <bit>
#include <cmath>

#include "core/samples.h"
#include "gpu/codegen/emit.h"

namespace texloom::exports {
namespace {

constexpr std::array source_lengths = {"width", "height", "depth"};

std::string flag(bool value) { return value ? "1" : "0"; }

}  // namespace

Terms components_of(std::string_view texel) {
  Terms terms;
  for (const char component : {'x', 'y', 'z', 'w'})
    terms.push_back(fmt::format("{}.{}", texel, component));
  return terms;
}

Taps::Taps(const TexturePass& each, Formulas& formulas, Code& code, gpu::Replacements& macros)
    : each_(each),
      formulas_(formulas),
      code_(code),
      macros_(macros),
      vector_(fmt::format("{}4", each.scalar())) {
  const plan::Region& region = each.geometry.source;
  for (int axis = 0; axis < 3; ++axis) {
    const std::string length = each.text(each.source, "source").length(axis);
    code_.derive(source_lengths[axis], each.is_cropped()
                                           ? fmt::format("min({}, {})", region.size[axis],
                                                         plus(length, -region.origin[axis]))
                                           : length);
  }
  macros_["SCALAR"] = each.scalar();
  macros_["IS_RESIZE"] = flag(each.separable != nullptr);
  macros_["IS_GATHER"] = flag(each.gather != nullptr);
  macros_["IS_MEDIAN"] = flag(each.stencil != nullptr);
  macros_["BORDER_IS_PERIODIC"] = macros_["HAS_IGNORE"] = "0";
}

Terms Taps::on_axes(std::string_view form, std::string_view names, const Terms& terms) const {
  Terms each;
  for (int axis = 0; axis < each_.source_rank(); ++axis) {
    each.push_back(fmt::format(fmt::runtime(form), names[axis], source_lengths[axis],
                               terms.empty() ? "" : terms[axis]));
  }
  return each;
}

std::string Taps::on_components(std::string_view form) const {
  std::string text;
  for (int index = 0; index < formulas_.components(); ++index) {
    text += fmt::format(fmt::runtime(form), "xyzw"[index], index) + "\n";
  }
  return text;
}

std::string Taps::in_loops(const Terms& heads, std::string body) const {
  for (const std::string& head : heads)
    body = fmt::format("for ({}) {{\n{}}}\n", head, indented(body));
  return body;
}

std::vector<Variable> Taps::variables(const std::string& type, std::string_view names) const {
  std::vector<Variable> all;
  for (const std::string& name : on_axes("{0}", names)) all.push_back({type, name});
  return all;
}

gpu::Coordinates Taps::place(const Terms& at) const {
  gpu::Coordinates place = {"0", "0", "0"};
  for (int axis = 0; axis < each_.source_rank(); ++axis) {
    place[axis] = plus(at[axis], each_.geometry.source.origin[axis]);
  }
  if (each_.source.kind != NativeKind::array) return place;
  const bool is_shared = each_.source.extent.batch < each_.target.extent.batch;
  const std::int64_t slices = each_.source.slices();
  place[2] = !each_.is_layered() ? (is_shared ? each_.slice_term() : "layer")
             : slices == 1       ? "image"
                                 : fmt::format("image * {} + {}", slices, each_.slice_term());
  return place;
}

Terms Taps::read(const Terms& at, std::string& body) {
  const gpu::TextureText source = each_.text(each_.source, "source");
  body += fmt::format("const {}4 stored = {};\n", source.scalar(), source.read(place(at)));
  Terms texel = components_of("stored");
  for (std::string& term : texel) {
    // The steps' constants are folded for whole stored numbers, which makes them exact.
    if (!each_.is_direct && each_.source.is_unorm()) {
      term = fmt::format("rint({} * {})", term, float_literal(highest(each_.source.texel.type)));
    } else if (source.scalar() != each_.scalar()) {
      term.insert(0, "(float)");
    }
  }
  if (each_.chroma) {
    const Terms chroma = read_yuv(at, body);
    texel = {texel[0], chroma[0], chroma[1], "0.0f"};
  }
  return formulas_.decode(texel, at, body);
}

Terms Taps::read_yuv(const Terms& at, std::string& body) {
  const Yuv yuv = each_.pass.source.texture.format.yuv.value_or(Yuv());
  const gpu::TextureText chroma = each_.text(each_.chroma.value_or(each_.source), "chroma");
  const gpu::Coordinates pixel = place(at);
  const std::string code =
      each_.source.is_unorm()
          ? fmt::format("rint(pair.{{}} * {})", float_literal(highest(each_.source.texel.type)))
          : "(float)pair.{}";
  const bool starts_with_v = yuv.packing == Yuv::Packing::nv21;
  code_.define(
      "float4", "chroma_at", {{"int", "i"}, {"int", "j"}},
      fmt::format("i = within(i, {}), j = within(j, {});\nconst {}4 pair = {};\nreturn {};\n",
                  chroma.length(0), chroma.length(1), chroma.scalar(),
                  chroma.read({"i", "j", pixel[2]}),
                  formulas_.vector({fmt::format(fmt::runtime(code), starts_with_v ? 'y' : 'x'),
                                    fmt::format(fmt::runtime(code), starts_with_v ? 'x' : 'y')})));
  const auto pair_at = [&](const char* column, const char* row) {
    return code_.call("chroma_at", {column, row});
  };
  body += fmt::format("const int column = {}, row = {};\nconst float4 own = {};\n", pixel[0],
                      pixel[1], pair_at("column >> 1", "row >> 1"));
  if (yuv.chroma == Yuv::Chroma::nearest) return {"own.x", "own.y"};
  const char* const other_column = "(column >> 1) + 2 * (column & 1) - 1";
  const char* const other_row = "(row >> 1) + 2 * (row & 1) - 1";
  body += fmt::format(
      "const float4 beside = {};\nconst float4 above = {};\nconst float4 across = {};\nconst float "
      "side = {};\n",
      pair_at(other_column, "row >> 1"), pair_at("column >> 1", other_row),
      pair_at(other_column, other_row),
      yuv.chroma == Yuv::Chroma::center ? "0.25f" : "0.5f * (float)(column & 1)");
  return {"blend_chroma(side, own.x, beside.x, above.x, across.x)",
          "blend_chroma(side, own.y, beside.y, above.y, across.y)"};
}

void Taps::define_texel_at(Border border) {
  for (const auto& [name, value] : gpu::border_macros(border)) macros_[name] = flag(value != 0);
  std::string body =
      border == Border::constant
          ? fmt::format("if ({}) return {};\n", joined(on_axes("{0} < 0 || {0} >= {1}"), " || "),
                        formulas_.fill())
          : joined(on_axes(border == Border::clamp ? "{0} = within({0}, {1})"
                                                   : "{0} = border_index({0}, {1})")) +
                ";\n";
  std::string reading;
  const Terms texel = read(on_axes("{0}"), reading);
  body += texel == components_of("stored")
              ? fmt::format("return {};\n",
                            each_.text(each_.source, "source").read(place(on_axes("{0}"))))
              : fmt::format("{}return {};\n", reading, formulas_.vector(texel));
  code_.define(vector_, "texel_at", variables("int", "ijk"), body);
}

// An integer texel is never equal to a fraction.
bool Taps::set_ignored(std::optional<double> value) {
  const bool is_integer = each_.scalar() != "float";
  if (!value || (is_integer && stored_value(*value, each_.source.texel.type) != *value))
    return false;
  macros_["HAS_IGNORE"] = "1";
  macros_["IS_IGNORED"] =
      std::isnan(*value)
          ? "isnan(value)"
          : "value == " + (is_integer ? formulas_.tap_literal(*value) : float_literal(*value));
  return true;
}

std::string Taps::result(const Terms& at, std::string& body) {
  if (each_.separable != nullptr) return resize(at);
  return each_.gather != nullptr ? gather(at, body) : median(at);
}

std::string Taps::resize(const Terms& at) {
  const plan::Resampling& resampling = each_.resampling;
  macros_["IS_AREA"] = flag(resampling.filter == Filter::area);
  macros_["ALIGN_CENTER"] = flag(resampling.align == Align::center);
  macros_["ALIGN_ORIGIN"] = flag(resampling.align == Align::origin);
  macros_["RADIUS"] = resampling.filter == Filter::linear  ? "1"
                      : resampling.filter == Filter::cubic ? "2"
                                                           : "3";
  macros_["CUBIC_A"] = float_literal(resampling.cubic_a);
  define_texel_at(Border::clamp);

  Terms results;
  Terms picked;
  for (int axis = 0; axis < each_.source_rank(); ++axis) {
    results.push_back(each_.is_placed() ? std::to_string(each_.geometry.placement.size[axis])
                                        : fmt::format("target_{}", source_lengths[axis]));
    if (each_.repeats_each_texel()) {
      picked.push_back(fmt::format("{} / {}", at[axis], each_.separable->factor));
    } else if (each_.picks_nearest() && (resampling.like || resampling.filter != Filter::nearest)) {
      // No formula of the kernel gives these.
      Terms indices;
      for (const int index : each_.separable->axes[0][axis].first)
        indices.push_back(std::to_string(index));
      picked.push_back(fmt::format("{}[min({}, {})]", formulas_.table("int", indices), at[axis],
                                   indices.size() - 1));
    } else if (each_.picks_nearest()) {
      picked.push_back(
          fmt::format("nearest_texel({}, {}, {})", at[axis], source_lengths[axis], results[axis]));
    }
  }
  if (!picked.empty()) return code_.call("texel_at", picked);

  const Terms axes = on_axes("{0}, {1}, {2}", "xyz", results);
  const std::string loops =
      in_loops(on_axes("int {0} = first_tap({2}); {0} <= last_tap({2}); ++{0}", "ijk", axes),
               fmt::format("const float weight = {};\nif (weight == 0) continue;\nconst float4 "
                           "texel = {};\n{}total += weight;\n",
                           joined(on_axes("tap_weight({0}, {2})", "ijk", axes), " * "),
                           code_.call("texel_at", on_axes("{0}")),
                           on_components("sum.{0} += weight * texel.{0};")));
  code_.define("float4", "resized_at", variables("int", "xyz"),
               fmt::format("float4 sum = {};\nfloat total = 0;\n{}{}return sum;\n",
                           formulas_.vector({}), loops, on_components("sum.{0} /= total;")));
  return code_.call("resized_at", Terms(at.begin(), at.begin() + each_.source_rank()));
}

void Taps::define_sample_at() {
  const plan::Gather& gather = *each_.gather;
  const auto number = [&](int index) {
    return std::bit_cast<float>(each_.pass.parameters[index].words[0]);
  };
  const int last = plan::taps_of(gather.filter) / 2;
  const int first = std::min(0, 1 - last);
  const std::string fill = formulas_.fill();
  std::string body =
      fmt::format("if ({}) return {};\nconst int {};\nconst float {};\n",
                  joined(on_axes("!isfinite({0})", "uvw"), " || "), fill,
                  joined(on_axes("{0}0 = index_of(floor({2}), {1})", "ijk", on_axes("{0}", "uvw"))),
                  joined(on_axes("d{0} = {0} - floor({0})", "uvw")));
  const Terms fractions = on_axes("d{0}", "uvw");
  const std::string nearest = code_.call(
      "texel_at", gather.ties_to_even
                      ? on_axes("{0}0 + ({2} < rint({2}) ? 1 : 0)", "ijk", on_axes("{0}", "uvw"))
                      : on_axes("{0}0 + ({2} >= 0.5f ? 1 : 0)", "ijk", fractions));
  if (gather.filter == Filter::nearest) {
    code_.define(vector_, "sample_at", variables("float", "uvw"),
                 fmt::format("{}return {};\n", body, nearest));
    return;
  }

  if (gather.cubic_a) macros_["CUBIC_A"] = float_literal(number(*gather.cubic_a));
  const bool ignores = gather.ignore && set_ignored(number(*gather.ignore));
  if (gather.border == Border::constant) {
    const std::string beyond =
        fmt::format("{{0}}0 < -{} || {} >= {{1}}", last, plus("{0}0", first));
    body += fmt::format("if ({}) return {};\n", joined(on_axes(beyond), " || "), fill);
  }
  body += fmt::format("float4 sum = {}{};\n", formulas_.vector({}), ignores ? ", total = sum" : "");
  body += in_loops(
      on_axes(fmt::format("int {{0}} = {}; {{0}} <= {}; ++{{0}}", first, last)),
      fmt::format(
          "const float weight = {};\nif (weight == 0) continue;\nconst float4 texel = {};\n{}",
          joined(on_axes("tap_weight({0}, {2})", "ijk", fractions), " * "),
          code_.call("texel_at", on_axes("{0}0 + {0}")),
          on_components(ignores ? "if (!is_ignored(texel.{0})) sum.{0} += weight * texel.{0}, "
                                  "total.{0} += weight;"
                                : "sum.{0} += weight * texel.{0};")));
  if (ignores) {
    body += fmt::format(
        "const float4 nearest = {};\n{}", nearest,
        on_components("sum.{0} = is_ignored(nearest.{0}) ? nearest.{0} : sum.{0} / total.{0};"));
  }
  code_.define("float4", "sample_at", variables("float", "uvw"), body + "return sum;\n");
}

std::string Taps::gather(const Terms& at, std::string& body) {
  const plan::Gather& gather = *each_.gather;
  macros_["TAPS"] = std::to_string(plan::taps_of(gather.filter));
  define_texel_at(gather.border);
  if (!gather.integer) define_sample_at();

  Terms listed = each_.points ? on_axes("point_{0}", "xyz") : Terms();
  listed.emplace_back("point_image");
  Terms coordinates =
      formulas_.evaluate(gather.coordinates, gather.coordinates.outputs, listed, at, body);
  std::string absent;
  if (gather.layered) {
    const std::int64_t slices = each_.source.slices();
    const gpu::TextureText source = each_.text(each_.source, "source");
    body += fmt::format("const int image = {};\n", coordinates.back());
    coordinates.pop_back();
    absent = fmt::format("image < 0 || image >= {}{} ? {} : ",
                         source.kind == NativeKind::array ? source.length(2) : "1",
                         slices == 1 ? "" : fmt::format(" / {}", slices), formulas_.fill());
  }
  return absent + code_.call(gather.integer ? "texel_at" : "sample_at", coordinates);
}

std::string Taps::median(const Terms& at) {
  const plan::Stencil& stencil = *each_.stencil;
  const bool is_float = each_.scalar() == "float";
  const bool is_unsigned = each_.scalar() == "uint";
  const double threshold = stencil.threshold().value_or(0);
  set_ignored(stencil.ignore);
  macros_["TEXEL_IS_FLOAT"] = flag(is_float);
  macros_["KEY"] = is_unsigned ? "uint" : "int";
  macros_["LOWEST_KEY"] = is_unsigned ? "0u" : "-0x7FFFFFFF - 1";
  macros_["HIGHEST_KEY"] = is_unsigned ? "0xFFFFFFFFu" : "0x7FFFFFFF";
  macros_["HAS_THRESHOLD"] = flag(stencil.threshold().has_value());
  macros_["THRESHOLD"] = is_float
                             ? float_literal(threshold)
                             : fmt::format("{}u", stored_bits(std::floor(threshold), Type::uint32));
  define_texel_at(stencil.border);

  Terms places;
  std::int64_t samples = 1;
  std::int64_t centre = 0;
  for (int axis = 0; axis < each_.source_rank(); ++axis) {
    const std::int64_t side = stencil.window[axis];
    places.push_back(plus(fmt::format("{} + n{} % {}", "xyz"[axis],
                                      axis == 0 ? "" : fmt::format(" / {}", samples), side),
                          -side / 2));
    centre += side / 2 * samples;
    samples *= side;
  }
  macros_["SAMPLES"] = std::to_string(samples);
  macros_["CENTRE"] = std::to_string(centre);
  Terms medians;
  for (int index = 0; index < formulas_.components(); ++index) {
    medians.push_back(fmt::format("median_of(window[{}])", index));
  }
  code_.define(
      vector_, "median_at", variables("int", "xyz"),
      fmt::format(
          "{} window[{}][{}];\n{}return {};\n", each_.scalar(), medians.size(), samples,
          in_loops({fmt::format("int n = 0; n < {}; ++n", samples)},
                   fmt::format("const {} texel = {};\n{}", vector_, code_.call("texel_at", places),
                               on_components("window[{1}][n] = texel.{0};"))),
          formulas_.vector(medians)));
  return code_.call("median_at", Terms(at.begin(), at.begin() + each_.source_rank()));
}

}  // namespace texloom::exports

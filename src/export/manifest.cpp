#include "export/manifest.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "core/names.h"
#include "core/refuse.h"
#include "export/link.h"
#include "export/texture/code.h"
#include "gpu/codegen/c_text.h"
#include "texloom/version.h"

namespace texloom::exports {
namespace {

using Json = nlohmann::ordered_json;

constexpr std::size_t max_name_length = 200;

/// Words of the three languages that someone might choose for a kernel.
constexpr std::string_view reserved_words =
    "auto break case class complex const constant continue default delete device do else enum "
    "export extern false for fragment global goto if imaginary inline kernel local main metal "
    "namespace new operator private public register return sampler signed sizeof static struct "
    "switch template this thread threadgroup true typedef union unsigned using vertex virtual void "
    "volatile while abs clamp cross distance dot exp floor length log max min mix normalize pow "
    "rotate round saturate select shuffle sign smoothstep sqrt step";

/// Each is reserved alone, and as a vector such as `uint8` or `float16`.
constexpr std::string_view scalar_types =
    "bool char uchar short ushort int uint long ulong llong ullong half bfloat float double quad";

bool is_reserved(std::string_view name) {
  const auto has = [](std::string_view words, std::string_view word) {
    return std::ranges::count(gpu::tokens_of(words), word) > 0;
  };
  const std::size_t letters = name.find_last_not_of("0123456789") + 1;
  const bool is_type = has(scalar_types, name.substr(0, letters)) &&
                       (letters == name.size() || has("2 3 4 8 16", name.substr(letters)));
  return is_type || has(reserved_words, name);
}

std::vector<std::string> entry_names(const Manifest& manifest, const std::string& name) {
  if (manifest.kernels.size() == 1) return {name};
  std::vector<std::string> names;
  for (std::size_t i = 0; i < manifest.kernels.size(); ++i) {
    names.push_back(fmt::format("{}_{}", name, i));
  }
  return names;
}

std::vector<std::string> compiler_options(gpu::Language language) {
  if (language == gpu::Language::cuda) return {"--fmad=false"};
  return {language == gpu::Language::opencl ? "-cl-std=CL1.2" : "-fno-fast-math"};
}

/// Xcode turns fast math on by default. NVRTC always defines its macro, as 0 or 1.
std::string fast_math_guard(gpu::Language language) {
  constexpr std::array tests = {"__USE_FAST_MATH__ || defined(__FAST_MATH__)",
                                "defined(__FAST_RELAXED_MATH__)", "defined(__FAST_MATH__)"};
  constexpr std::array remedies = {"leave out --use_fast_math", "leave out -cl-fast-relaxed-math",
                                   "pass -fno-fast-math, or set MTL_FAST_MATH = NO"};
  const auto index = static_cast<std::size_t>(language);
  return fmt::format("#if {}\n#error \"Fast math gives wrong results here: {}\"\n#endif\n\n",
                     tests[index], remedies[index]);
}

std::string summary_of(const Resource& resource) {
  if (resource.texture) return resource.texture->to_string();
  if (resource.arrays.size() == 1) return resource.arrays[0].description.to_string() + ", dense";
  return fmt::format("{} bytes", resource.bytes);
}

std::string opening_comment(const Manifest& manifest, const std::vector<std::string>& entries) {
  std::string text = fmt::format(
      "Written by Texloom {}. Compile it without fast math, as with {}:\n"
      "NaN and the order of operations matter here. Its manifest says how to run it.\n\n{}\n",
      version, fmt::join(compiler_options(manifest.language), " "), manifest.passes);
  for (const Resource& resource : manifest.resources) {
    text += fmt::format("{:<11} {}\n", resource.name, summary_of(resource));
  }
  for (const Dispatch& dispatch : manifest.dispatches) {
    if (manifest.form == Form::function) break;
    if (&dispatch == manifest.dispatches.data()) text += '\n';
    text += fmt::format("{}({}{}): ", entries[dispatch.kernel], fmt::join(dispatch.bindings, ", "),
                        dispatch.arguments.empty() ? "" : ", arguments");
    text += dispatch.covers.empty()
                ? fmt::format("{} groups of {} threads\n", fmt::join(dispatch.workgroups, "x"),
                              dispatch.threads[0])
                : fmt::format("a thread for each texel of {}\n", dispatch.covers);
  }
  std::string comment;
  for (const std::string_view line : gpu::lines_of(text)) {
    (comment += line == "\n" ? "//" : "// ") += line;
  }
  return comment + '\n';
}

Json json_of(const PlacedArray& array) {
  const TextureDescription& description = array.description;
  return {{"offset", array.offset},
          {"format", description.format.name()},
          {"type", name_of(description.format.type)},
          {"layout", description.layout.name()},
          {"shape", description.shape()}};
}

Json json_of(const Resource& resource, gpu::Language language) {
  constexpr std::array roles = {"input", "output", "scratch", "constant"};
  Json json = {{"name", resource.name},
               {"role", roles[static_cast<std::size_t>(resource.role)]},
               {"bytes", resource.bytes}};
  for (const PlacedArray& array : resource.arrays) json["arrays"].push_back(json_of(array));
  if (const std::optional<TextureResource>& texture = resource.texture) {
    json["texture"] = {{"type", texture->type_name()},
                       {"pixel_format", texture->pixel_format()},
                       {"size", texture->size()},
                       {"channels", texture->extent.channels}};
    if (language == gpu::Language::opencl) {
      json["texture"]["channel_order"] = texture->channel_order();
      json["texture"]["channel_type"] = texture->channel_type();
    } else if (language == gpu::Language::cuda) {
      json["texture"]["array_format"] = texture->array_format();
      json["texture"]["components"] = texture->texel.components;
    }
  }
  if (resource.role == Resource::Role::constant) json["words"] = resource.words;
  return json;
}

void add_numbers(Json& json, const Dispatch& dispatch) {
  json["parameters"] = dispatch.parameters;
  json["arguments"] = dispatch.arguments;
  for (const auto& [member, word] : dispatch.lens) {
    json["lens"]["members"].push_back(member);
    json["lens"]["words"].push_back(word);
  }
}

Json function_json(const Manifest& manifest, const std::string& name) {
  Json json = {{"name", name}, {"returns", manifest.signature.result}};
  for (const auto& [type, variable] : manifest.signature.parameters) {
    const bool is_own = type == "Lens" || type == "Parameters";
    json["takes"].push_back(
        {{"name", variable}, {"type", is_own ? fmt::format("{}_{}", name, type) : type}});
  }
  add_numbers(json, manifest.dispatches[0]);
  return json;
}

Json json_of(const Dispatch& dispatch, const std::string& entry) {
  Json json = {{"entry", entry},
               {"bindings", dispatch.bindings},
               {"groups", dispatch.workgroups},
               {"threads", dispatch.threads}};
  if (!dispatch.covers.empty()) json["covers"] = dispatch.covers;
  add_numbers(json, dispatch);
  if (!dispatch.lens.empty()) json["lens"]["entry"] = entry + "_with_lens";
  return json;
}

}  // namespace

bool is_resource_name(std::string_view name) {
  const std::string_view stem = name.substr(0, name.find_last_not_of("0123456789") + 1);
  return stem == "table_" || stem == "scratch_" ||
         std::ranges::count(gpu::tokens_of("source target workspace points layers boxes"), name) >
             0;
}

void check_entry_name(const std::string& name) {
  if (!is_identifier(name) || name[0] == '_' || name.size() > max_name_length) {
    refuse("export",
           "name must be up to {} letters, digits and underscores that start with a letter, got "
           "'{:.40}'",
           max_name_length, name);
  }
  if (is_reserved(name)) {
    refuse("export", "name must not be a word of CUDA, OpenCL or Metal, got '{}'", name);
  }
}

std::string Manifest::source(const std::string& name) const {
  const std::vector<std::string> entries = entry_names(*this, name);
  const std::string code = link_kernels(kernels, entries, form == Form::function);
  return opening_comment(*this, entries) + fast_math_guard(language) +
         (form == Form::buffer ? code : with_short_lines(code));
}

// One line for each resource and launch: indenting would give each word of a table its own.
std::string Manifest::json(const std::string& name) const {
  const std::vector<std::string> entries = entry_names(*this, name);
  std::vector<std::string> resource_lines;
  for (const Resource& resource : resources)
    resource_lines.push_back(json_of(resource, language).dump());
  std::vector<std::string> launch_lines;
  for (const Dispatch& dispatch : dispatches) {
    launch_lines.push_back(json_of(dispatch, entries[dispatch.kernel]).dump());
  }
  return fmt::format(R"({{
  "texloom": "{}",
  "language": "{}",
  "form": "{}",
  "compiler_options": {},
  "resources": [
    {}
  ],
  {}
}}
)",
                     version, language_name(language), form_names[static_cast<std::size_t>(form)],
                     Json(compiler_options(language)).dump(), fmt::join(resource_lines, ",\n    "),
                     form == Form::function ? "\"function\": " + function_json(*this, name).dump()
                                            : fmt::format("\"launches\": [\n    {}\n  ]",
                                                          fmt::join(launch_lines, ",\n    ")));
}

}  // namespace texloom::exports

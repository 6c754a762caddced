#pragma once

// Kernels, and all that another program needs to run them. docs/export.md gives the JSON form.

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "export/texture_resource.h"
#include "gpu/drivers/driver.h"

namespace texloom::exports {

/// A dense array in a buffer.
struct PlacedArray {
  TextureDescription description;
  std::int64_t offset = 0;
};

/// A buffer, or with `texture` a native texture.
struct Resource {
  enum class Role : std::uint8_t { input, output, scratch, constant };

  std::string name;
  Role role = Role::input;
  std::int64_t bytes = 0;
  /// What an input or the output holds: one array, or the frames of a list.
  std::vector<PlacedArray> arrays;
  std::optional<TextureResource> texture;
  /// What a constant holds.
  std::vector<std::uint32_t> words;
};

struct Dispatch {
  /// An index into `Manifest::kernels`.
  std::size_t kernel = 0;
  /// Names of resources, in the order of the kernel's parameters.
  std::vector<std::string> bindings;
  std::vector<std::uint32_t> arguments;
  /// Which of `arguments` hold each named parameter.
  std::map<std::string, std::vector<std::size_t>> parameters;
  gpu::Size workgroups{1, 1, 1};
  gpu::Size threads{1, 1, 1};
  /// In the texture form, the texture that has a thread for each texel.
  std::string covers;
  /// In the texture form, the members of the struct `Lens` and the bits of each.
  std::map<std::string, std::uint32_t> lens;
};

enum class Form : std::uint8_t { buffer, texture, function };

struct Variable {
  std::string type;
  std::string name;
};

struct Signature {
  std::string result;
  std::vector<Variable> parameters;
};

struct Manifest {
  gpu::Language language = gpu::Language::cuda;
  Form form = Form::buffer;
  /// As `explain()` prints them.
  std::string passes;
  /// Whole sources, whose entry point is `unnamed_entry`.
  std::vector<std::string> kernels;
  std::vector<Resource> resources;
  /// The function form has one, for its numbers.
  std::vector<Dispatch> dispatches;
  /// Of the function form.
  Signature signature;

  /// One file. `name` is its entry point, or the stem of several.
  std::string source(const std::string& name) const;
  std::string json(const std::string& name) const;
};

/// In the order of their values.
inline constexpr std::array<std::string_view, 3> language_names = {"cuda", "opencl", "metal"};
inline constexpr std::array<std::string_view, 3> form_names = {"buffer", "texture", "function"};

inline std::string_view language_name(gpu::Language language) {
  return language_names[static_cast<std::size_t>(language)];
}

/// Whether an export may give a resource of its own that name.
bool is_resource_name(std::string_view name);

/// Refuses a name that cannot be an entry point's.
void check_entry_name(const std::string& name);

}  // namespace texloom::exports

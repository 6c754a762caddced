#include "resources.h"

#include <algorithm>

namespace standin {
namespace {

constexpr UInt shared = 0;
constexpr UInt type_3d = 7;

/// The number that follows `words` in a kernel's source, or else `otherwise`.
UInt number_after(const std::string& source, const std::string& words, UInt otherwise) {
  const std::size_t at = source.find(words);
  return at == std::string::npos ? otherwise : std::stoul(source.substr(at + words.size()));
}

}  // namespace

Resource::Resource(std::string name, std::size_t bytes, UInt storage_mode)
    : Object(std::move(name)),
      bytes(bytes),
      storage_mode(storage_mode),
      memory(guarded_memory(bytes)) {
  std::fill_n(memory.get(), std::min(bytes, std::size_t{1} << 24), 0xE7);
  on("device", the_device);
  has("storageMode", this->storage_mode);
}

Buffer::Buffer(UInt length, UInt options) : Resource("a buffer", length, options >> 4 & 15) {
  expect(length > 0, "a buffer cannot be empty");
  has("length", bytes);
  on("contents", [this] {
    expect(storage_mode == shared, "the host sees the contents only of a shared buffer");
    return memory.get();
  });
}

std::string TextureShape::format_name() const {
  static const std::map<UInt, std::string> names = {
      {10, "r8Unorm"},         {11, "r8Unorm_srgb"},    {12, "r8Snorm"},      {13, "r8Uint"},
      {14, "r8Sint"},          {20, "r16Unorm"},        {22, "r16Snorm"},     {23, "r16Uint"},
      {24, "r16Sint"},         {25, "r16Float"},        {30, "rg8Unorm"},     {31, "rg8Unorm_srgb"},
      {32, "rg8Snorm"},        {33, "rg8Uint"},         {34, "rg8Sint"},      {53, "r32Uint"},
      {54, "r32Sint"},         {55, "r32Float"},        {60, "rg16Unorm"},    {62, "rg16Snorm"},
      {63, "rg16Uint"},        {64, "rg16Sint"},        {65, "rg16Float"},    {70, "rgba8Unorm"},
      {71, "rgba8Unorm_srgb"}, {72, "rgba8Snorm"},      {73, "rgba8Uint"},    {74, "rgba8Sint"},
      {80, "bgra8Unorm"},      {81, "bgra8Unorm_srgb"}, {103, "rg32Uint"},    {104, "rg32Sint"},
      {105, "rg32Float"},      {110, "rgba16Unorm"},    {112, "rgba16Snorm"}, {113, "rgba16Uint"},
      {114, "rgba16Sint"},     {115, "rgba16Float"},    {123, "rgba32Uint"},  {124, "rgba32Sint"},
      {125, "rgba32Float"}};
  return names.contains(format) ? names.at(format) : "r32Packed";
}

std::size_t TextureShape::texel_bytes() const {
  const std::string name = format_name();
  const std::size_t components = name.find_first_of("0123456789");
  return components * std::stoul(name.substr(components)) / 8;
}

TextureDescriptor::TextureDescriptor() : Object("a texture descriptor") {
  using Property = std::pair<const char*, UInt*>;
  for (const auto& [name, member] : {Property("TextureType", &shape.type),
                                     {"PixelFormat", &shape.format},
                                     {"Width", &shape.width},
                                     {"Height", &shape.height},
                                     {"Depth", &shape.depth},
                                     {"ArrayLength", &shape.slices},
                                     {"Usage", &shape.usage},
                                     {"StorageMode", &shape.storage_mode}}) {
    on(std::string("set") + name + ":", [member = member](UInt value) { *member = value; });
  }
  on("setSwizzle:", [this](std::uint32_t swizzle) { shape.swizzle = swizzle; });
}

TextureObject::TextureObject(const TextureShape& given)
    : Resource("a texture",
               given.texel_bytes() * given.width * given.height * given.depth * given.slices,
               given.storage_mode),
      shape(given) {
  const UInt side = shape.type == type_3d ? 2048 : 16384;
  expect(bytes > 0 && std::max({shape.width, shape.height, shape.depth}) <= side &&
             shape.slices <= 2048,
         "a texture cannot have that size");
  expect((shape.depth == 1 || shape.type == type_3d) && (shape.slices == 1 || shape.type == 3),
         "that type of texture has no depth, or no slices");
  has("textureType", shape.type);
  has("pixelFormat", shape.format);
  has("width", shape.width);
  has("height", shape.height);
  has("depth", shape.depth);
  has("arrayLength", shape.slices);
  has("usage", shape.usage);
  has("swizzle", shape.swizzle);
  on("isFramebufferOnly", [this] { return shape.usage == 4; });
}

Texture TextureObject::for_kernel(bool is_written) const {
  expect(shape.usage == 0 || (shape.usage & (is_written ? 2 : 1)) != 0,
         "a texture's usage forbids that");
  const Size size{static_cast<unsigned>(shape.width), static_cast<unsigned>(shape.height),
                  static_cast<unsigned>(shape.depth * shape.slices)};
  return texture_of(shape.type == type_3d ? 2 : static_cast<int>(shape.type) - 2,
                    shape.format_name(), size, memory.get());
}

CompileOptions::CompileOptions() : Object("compile options") {
  on("setFastMathEnabled:", [this](bool is_on) { has_fast_math = has_fast_functions = is_on; });
  if (has_quirk("old")) return;
  on("setMathMode:", [this](UInt mode) { has_fast_math = mode != 0; });
  on("setMathFloatingPointFunctions:", [this](UInt kind) { has_fast_functions = kind != 1; });
}

Function::Function(Kernel compiled, const std::string& source)
    : Object("a function"),
      kernel(std::move(compiled)),
      max_threads(number_after(source, "#define THREADS ", 1024)),
      shared_bytes(16 * number_after(source, "threadgroup uint4 shared[", 0)) {}

Library::Library(const std::string& source, const CompileOptions& options) : Object("a library") {
  expect(!options.has_fast_math && !options.has_fast_functions, "fast math is on");
  on("newFunctionWithName:", [source, shaders = Shaders(source, {})](String* name) {
    const Kernel kernel = shaders.find(name->text);
    return kernel.thread != nullptr ? new Function(kernel, source) : nullptr;
  });
}

PipelineState::PipelineState(const Function& function)
    : Object("a pipeline state"), kernel(function.kernel), max_threads(function.max_threads) {
  expect(function.shared_bytes <= 32768 && max_threads <= 1024,
         "a threadgroup cannot have so much");
  has("maxTotalThreadsPerThreadgroup", max_threads);
}

}  // namespace standin

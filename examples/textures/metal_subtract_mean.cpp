// Subtracts a mean of 128 from a camera's bgra8Unorm texture, into one of halves.

#define NS_PRIVATE_IMPLEMENTATION
#define MTL_PRIVATE_IMPLEMENTATION
#include <texloom/texloom.h>

#include <Metal/Metal.hpp>
#include <array>
#include <cstdio>

namespace tx = texloom;

int main() {
  const auto pool = NS::TransferPtr(NS::AutoreleasePool::alloc()->init());
  MTL::Device* gpu = MTL::CreateSystemDefaultDevice();
  const tx::Device device = tx::Device::from_metal(gpu->newCommandQueue());
  const auto texture = [&](MTL::PixelFormat format, MTL::TextureUsage usage) {
    auto* shape = MTL::TextureDescriptor::texture2DDescriptor(format, 1, 1, false);
    shape->setUsage(usage);
    return tx::TextureView::metal_texture(gpu->newTexture(shape), device);
  };
  const tx::TextureView frame = texture(MTL::PixelFormatBGRA8Unorm, MTL::TextureUsageShaderRead);
  const tx::TextureView centred =
      texture(MTL::PixelFormatRGBA16Float, MTL::TextureUsageShaderWrite);
  const std::array<std::uint8_t, 4> blue_first = {100, 100, 200, 255};
  tx::copy({&blue_first, frame.description()}, frame);

  const auto centre = tx::Pipeline{}.normalize({.mean = 128, .scale = 255}).convert("rgba16float");
  centre.compile(frame.description(), device).run(frame, centred);

  std::array<float, 4> values{};
  const tx::Program widen =
      tx::Pipeline{}.convert("float32").compile(centred.description(), device);
  widen.run_from_host(centred, {&values, widen.output_description()});
  std::printf("%g %g %g %g\n", values[0], values[1], values[2], values[3]);
}

// Doubles the texture of an MPSImage with five feature channels, within the caller's command
// buffer.

#define NS_PRIVATE_IMPLEMENTATION
#define MTL_PRIVATE_IMPLEMENTATION
#include <texloom/texloom.h>

#include <Metal/Metal.hpp>
#include <cstdio>
#include <vector>

namespace tx = texloom;

int main() {
  const auto pool = NS::TransferPtr(NS::AutoreleasePool::alloc()->init());
  MTL::Device* gpu = MTL::CreateSystemDefaultDevice();
  MTL::CommandQueue* queue = gpu->newCommandQueue();
  const tx::Device device = tx::Device::from_metal(queue);
  // As `image.texture` and `image.featureChannels`: five channels take two slices of four.
  const auto mps_image = [&](int side) {
    auto* shape =
        MTL::TextureDescriptor::texture2DDescriptor(MTL::PixelFormatRGBA32Float, side, side, false);
    shape->setTextureType(MTL::TextureType2DArray);
    shape->setArrayLength(2);
    shape->setUsage(MTL::TextureUsageShaderRead | MTL::TextureUsageShaderWrite);
    return tx::TextureView::metal_texture(gpu->newTexture(shape), device, 5);
  };
  const tx::TextureView features = mps_image(2), doubled = mps_image(4);
  std::vector<float> slices(2 * 4 * 4 * 4);
  for (int texel = 0; texel < 4; ++texel) slices[16 + 4 * texel] = static_cast<float>(texel + 1);
  tx::copy({slices.data(), features.description()}, features);

  MTL::CommandBuffer* commands = queue->commandBuffer();
  tx::Pipeline{}
      .upsample()
      .compile(features.description(), device)
      .run(features, doubled, {.stream = commands});
  commands->commit();

  tx::copy(doubled, {slices.data(), doubled.description()});
  for (const float* row = &slices[64]; row < &slices[64] + 64; row += 16) {
    std::printf("%g %g %g %g\n", row[0], row[4], row[8], row[12]);
  }
}

// The Metal device as an application meets it, with objects that Apple's metal-cpp has made.

#define NS_PRIVATE_IMPLEMENTATION
#define MTL_PRIVATE_IMPLEMENTATION
#include <gmock/gmock.h>
#include <texloom/texloom.h>

#include <Metal/Metal.hpp>
#include <numeric>
#include <vector>

extern "C" long standin_live_objects();

namespace texloom {
namespace {

const TextureDescription grey{"r8unorm", "hwc", {.width = 7, .height = 3}};

auto is_refused_with(const std::string& words) {
  return testing::ThrowsMessage<std::invalid_argument>(testing::HasSubstr(words));
}

std::vector<std::uint8_t> counting_from(int first) {
  std::vector<std::uint8_t> values(21);
  std::iota(values.begin(), values.end(), first);
  return values;
}

/// Every test ends with no more objects than it started with.
class Caller : public testing::Test {
 protected:
  struct Count {
    ~Count() { EXPECT_EQ(standin_live_objects(), before); }
    long before = (MTL::CreateSystemDefaultDevice(), standin_live_objects());
  };

  ~Caller() override { device.wait(); }

  MTL::TextureDescriptor* descriptor() const {
    auto* shape = MTL::TextureDescriptor::texture2DDescriptor(MTL::PixelFormatR8Unorm, 7, 3, false);
    shape->setUsage(MTL::TextureUsageShaderRead | MTL::TextureUsageShaderWrite);
    return shape;
  }
  TextureView texture(MTL::TextureDescriptor* shape) const {
    return TextureView::metal_texture(gpu->newTexture(shape)->autorelease(), device);
  }
  TextureView counting(const TextureView& view) const {
    copy({counting_from(0).data(), grey}, view);
    return view;
  }
  std::vector<std::uint8_t> values_of(const TextureView& view, const Stream& stream = {}) const {
    std::vector<std::uint8_t> values(21);
    copy(view, {values.data(), grey}, stream);
    return values;
  }

  Count count;
  NS::SharedPtr<NS::AutoreleasePool> pool = NS::TransferPtr(NS::AutoreleasePool::alloc()->init());
  MTL::Device* gpu = MTL::CreateSystemDefaultDevice();
  MTL::CommandQueue* queue = gpu->newCommandQueue()->autorelease();
  Device device = Device::from_metal(queue);
  Program add_one = Pipeline().map("c + 1 / 255").convert("r8unorm").compile(grey, device);
};

TEST_F(Caller, CommitsItsOwnCommandBuffer) {
  const TextureView first = counting(texture(descriptor()));
  const TextureView second = texture(descriptor());
  MTL::CommandBuffer* commands = queue->commandBuffer();
  add_one.run(first, second, {.stream = commands});
  add_one.run(second, first, {.stream = commands});
  EXPECT_EQ(commands->status(), MTL::CommandBufferStatusNotEnqueued);
  EXPECT_EQ(values_of(first), counting_from(0));
  EXPECT_THAT([&] { device.wait(commands); }, is_refused_with("not committed"));
  EXPECT_THAT([&] { values_of(first, commands); }, is_refused_with("not committed"));
  EXPECT_THAT([&] { device.order(commands, queue); }, is_refused_with("not committed"));

  commands->commit();
  device.wait(commands);
  EXPECT_EQ(values_of(first), counting_from(2));
  EXPECT_THAT([&] { add_one.run(first, second, {.stream = commands}); },
              is_refused_with("is committed"));
}

TEST_F(Caller, HasItsScratchKeptUntilItCommits) {
  const TextureView image = counting(texture(descriptor()));
  MTL::CommandBuffer* commands = queue->commandBuffer();
  Pipeline()
      .upsample()
      .median({.size = 1})
      .resize({.width = 7, .height = 3, .filter = Filter::area})
      .compile(grey, device)
      .run(image, texture(descriptor()), {.stream = commands});
  add_one.run(image, image, {.stream = commands});
  add_one = Pipeline().compile(grey, device);
  commands->commit();
  EXPECT_EQ(values_of(image), counting_from(1));
}

TEST_F(Caller, OrdersTwoQueues) {
  MTL::CommandQueue* other = gpu->newCommandQueue()->autorelease();
  const TextureView first = counting(texture(descriptor()));
  const TextureView second = texture(descriptor());
  add_one.run(first, second);
  device.order(queue, other);
  add_one.run(second, first, {.stream = other});
  EXPECT_EQ(values_of(first, other), counting_from(2));
}

TEST_F(Caller, RunsMoreThanAQueueHasCommandBuffers) {
  const std::array images = {counting(texture(descriptor())), texture(descriptor())};
  for (int i = 0; i < 200; ++i) add_one.run(images[i % 2], images[1 - i % 2]);
  EXPECT_EQ(values_of(images[0]), counting_from(200));
}

TEST_F(Caller, GivesBuffersThatTheHostCannotSee) {
  MTL::Buffer* buffer = gpu->newBuffer(45, MTL::ResourceStorageModePrivate)->autorelease();
  const auto at = [&](std::int64_t offset) {
    return TextureView::image({.data = buffer,
                               .width = 7,
                               .height = 3,
                               .format = "r8unorm",
                               .device = device,
                               .offset = offset});
  };
  add_one.run(counting(at(1)), at(23));
  EXPECT_EQ(values_of(at(23)), counting_from(1));
  EXPECT_THAT([&] { add_one.run(at(0), at(25)); }, is_refused_with("has 45 bytes"));
}

TEST_F(Caller, GivesTexturesThatKernelsCannotUse) {
  MTL::TextureDescriptor* unread = descriptor();
  unread->setUsage(MTL::TextureUsageShaderWrite);
  MTL::TextureDescriptor* srgb = descriptor();
  srgb->setPixelFormat(MTL::PixelFormatR8Unorm_sRGB);
  srgb->setUsage(MTL::TextureUsageShaderRead);
  const TextureView target = texture(srgb);
  EXPECT_EQ(target.description().format.name(), "r8unorm-srgb");
  add_one.run(counting(texture(unread)), target.as("r8unorm"));
  EXPECT_EQ(values_of(target), counting_from(1));
}

TEST_F(Caller, IsRefusedByName) {
  const auto changed = [&](auto change, auto value) {
    return [=, this] {
      MTL::TextureDescriptor* shape = descriptor();
      (shape->*change)(value);
      add_one.run(texture(descriptor()), texture(shape));
    };
  };
  using Shape = MTL::TextureDescriptor;
  EXPECT_THAT(changed(&Shape::setUsage, MTL::TextureUsageShaderRead),
              is_refused_with("lacks shaderWrite"));
  EXPECT_THAT(changed(&Shape::setUsage, MTL::TextureUsageRenderTarget),
              is_refused_with("framebufferOnly"));
  EXPECT_THAT(changed(&Shape::setTextureType, MTL::TextureTypeCube), is_refused_with("cube"));
  EXPECT_THAT(changed(&Shape::setStorageMode, MTL::StorageModeMemoryless),
              is_refused_with("memoryless"));
  EXPECT_THAT(changed(&Shape::setPixelFormat, MTL::PixelFormatRGB10A2Unorm),
              is_refused_with("MTLPixelFormat 90"));
  EXPECT_THAT(changed(&Shape::setPixelFormat, MTL::PixelFormatR8Uint),
              is_refused_with("got r8 hwc"));
  const auto one = MTL::TextureSwizzleOne;
  EXPECT_THAT(changed(&Shape::setSwizzle, MTL::TextureSwizzleChannels(one, one, one, one)),
              is_refused_with("swizzle"));

  const TextureView image = texture(descriptor());
  const TextureView other = texture(descriptor());
  EXPECT_THAT([&] { TextureView::metal_texture(queue, device); }, is_refused_with("an MTLTexture"));
  EXPECT_THAT([&] { Device::from_metal(gpu); }, is_refused_with("an MTLCommandQueue"));
  EXPECT_THAT(
      [&] {
        add_one.run({image.planes()[0].data, grey, device}, other);
      },
      is_refused_with("an MTLBuffer"));
  EXPECT_THAT([&] { add_one.run(image, other, {.stream = gpu}); },
              is_refused_with("an MTLCommandQueue or"));
  EXPECT_THAT(
      [&] {
        add_one.run(image, other, {.stream = queue->commandBufferWithUnretainedReferences()});
      },
      is_refused_with("unretained references"));
}

}  // namespace
}  // namespace texloom

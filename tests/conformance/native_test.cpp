// Native textures. With TEXLOOM_TEST_NATIVE, every other case runs on them too.

#include <gmock/gmock.h>

#include "support/choices.h"
#include "support/families.h"
#include "support/natives.h"

namespace texloom::test {
namespace {

/// Noise on the host, and in a native texture.
struct Twins {
  Twins(const TextureDescription& array, const Device& device, std::uint64_t seed = 0)
      : random(seed), memory(array), native(filled(device)) {}

  NativeCopy filled(const Device& device) {
    memory.fill(noise, random);
    const std::optional<NativeCopy> made = NativeCopy::of(memory.host(), device, random);
    return made ? *made : throw std::runtime_error("the device has no such texture");
  }

  Random random;
  Memory memory;
  NativeCopy native;
};

/// Columns 3 to 11 of rows 2 to 6, from the last row up if `is_flipped`.
TextureView part_of(const TextureView& whole, bool is_flipped) {
  Plane plane = whole.planes()[0];
  plane.offset += 3 * plane.strides.x + (is_flipped ? 6 : 2) * plane.strides.y;
  if (is_flipped) plane.strides.y *= -1;
  TextureDescription part = whole.description();
  part.extent.width = 9;
  part.extent.height = 5;
  return {{&plane, 1}, part, whole.device()};
}

void takes_parts_of_textures(const Device& device) {
  const TextureDescription frame = describe("rgba8", "hwc", {.width = 16, .height = 9});
  const Pipeline median = Pipeline().median();
  for (const bool is_flipped : {false, true}) {
    const Twins source(frame, device);
    Twins target(frame, device, 1);
    const TextureView from = part_of(source.memory.host(), is_flipped);
    median.compile(from.description()).run(from, part_of(target.memory.host(), is_flipped));
    const std::vector<double> expected = target.memory.values();
    median.compile(from.description(), device)
        .run(part_of(source.native.view(), is_flipped), part_of(target.native.view(), is_flipped));
    target.native.download();
    EXPECT_EQ(target.memory.values(), expected);
  }
}

void works_in_place(const Device& device) {
  const Twins image(describe("r32float", "nhw", {.width = 21, .height = 5, .batch = 3}), device);
  std::vector<double> expected = image.memory.values();
  for (double& value : expected) value *= 2;
  const TextureView& view = image.native.view();
  const TextureDescription& array = image.memory.host().description();
  Pipeline().map("c * 2").compile(array, device).run(view, view);
  image.native.download();
  EXPECT_EQ(image.memory.values(), expected);
  EXPECT_THAT([&] { Pipeline().median().compile(array, device).run(view, view); },
              testing::ThrowsMessage<std::invalid_argument>(testing::HasSubstr("overlaps")));
}

void copies_to_and_from_anything(const Device& device) {
  const TextureDescription volume =
      describe("rgb16", "dhwc", {.width = 7, .height = 5, .depth = 3});
  Memory original(volume, Placement::reversed);
  original.fill(noise);
  const Twins first(volume, device, 1);
  const Twins second(volume, device, 2);
  const Texture buffer(volume, device);
  copy(original.host(), first.native.view());
  copy(first.native.view(), second.native.view());
  copy(second.native.view(), buffer);
  copy(buffer.prepare(device), first.native.view());
  const Memory back(volume, Placement::pitched);
  copy(first.native.view().prepare(device), back.host());
  EXPECT_EQ(back.values(), original.values());
  second.native.download();
  EXPECT_EQ(second.memory.values(), original.values());
}

void reads_yuv_from_one_texture(const Device& device) {
  const Twins array(describe(Type::uint8, "hw", {.width = 12, .height = 9}), device);
  for (const char* packing : {"nv12", "i420"}) {
    const Yuv yuv = Yuv::parse(packing, "bt601", "full", "center");
    const TextureView frame = TextureView::yuv(yuv, {&array.memory.host(), 1});
    const Program program = Pipeline().convert("rgb8").compile(frame.description(), device);
    const Memory output(program.output_description());
    program.run_from_host(TextureView::yuv(yuv, {&array.native.view(), 1}), output.host());
    EXPECT_EQ(faults(Pipeline().convert("rgb8"), frame, output), "");
  }
}

[[maybe_unused]] const bool native_tests_added = for_each_device([](const Device& device) {
  if (device.kind() == Device::Kind::cpu) return;
  for (auto& [name, method, c] : kernel_families()) {
    c.fast_paths = c.fast_paths.value_or(true);
    c.natives = Natives::both;
    add_test(device, "NativeFamilies", name, [c = c, device] { check(c, device); });
  }
  add_test(device, "Native", "TakesPartsOfTextures", [=] { takes_parts_of_textures(device); });
  add_test(device, "Native", "WorksInPlace", [=] { works_in_place(device); });
  add_test(device, "Native", "CopiesToAndFromAnything",
           [=] { copies_to_and_from_anything(device); });
  add_test(device, "Native", "ReadsYuvFromOneTexture", [=] { reads_yuv_from_one_texture(device); });
});

}  // namespace
}  // namespace texloom::test

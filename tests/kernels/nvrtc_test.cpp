// The CUDA form of every kernel family, as far as it can be checked without a GPU.

#include "gpu/drivers/cuda/nvrtc.h"

#include <gmock/gmock.h>

#include <set>

#include "api/inputs.h"
#include "api/lowering.h"
#include "gpu/codegen/source.h"
#include "gpu/methods.h"
#include "plan/sizing.h"
#include "steps/steps.h"
#include "support/families.h"

namespace texloom::test {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

/// The oldest that NVRTC 13 knows, which takes the portable spellings, and Hopper.
constexpr int oldest = 75;
constexpr int hopper = 90;

std::string cuda_source(const Case& c, const std::string& form = "buffer") {
  CompileOptions options{.fast_paths = c.fast_paths.value_or(true)};
  if (c.points) options.points = c.points->description;
  if (c.layers) options.layers = c.layers->description;
  return c.pipeline.compile(c.source.description, Device(), options)
      .export_kernels({"cuda", form})
      .source;
}

gpu::DeviceLimits limits_of(int architecture) {
  return {.architecture = architecture,
          .max_threads = 1024,
          .shared_bytes = 48 << 10,
          .multiprocessors = architecture == hopper ? 132 : 40,
          .argument_bytes = 32764,
          .samples_pitched_images = true};
}

plan::Pass only_pass_of(const Case& c) {
  detail::Inputs inputs{.sources = {c.source.description}};
  if (c.points) inputs.arguments.push_back({"points", c.points->description});
  for (const auto& [name, options] : c.pipeline.steps()) {
    inputs.steps.push_back(steps::make_step(name, options));
  }
  const plan::Plan plan = detail::make_plan(inputs.run(), {c.any_size, true});
  EXPECT_EQ(plan.passes.size(), 1);
  const plan::PassSizes sizes = plan.bind(inputs.run()).value_or(plan::Values()).passes.at(0);
  return sized(plan.passes[0].pass, sizes, {0, sizes.target.batch});
}

gpu::MemoryTraits traits_of(const Case& c, const plan::Pass& pass) {
  const gpu::DenseBinding dense(pass);
  const plan::Binding lists = dense.get();
  std::optional<Memory> source;
  if (c.source.placement != Placement::dense)
    source.emplace(c.source.description, c.source.placement);
  std::optional<Memory> target;
  if (c.output != Placement::dense) target.emplace(pass.target.texture, c.output);
  gpu::MemoryTraits memory =
      gpu::Classifier(pass)({source ? std::span(&source->host(), 1) : lists.sources,
                             target ? target->host() : lists.target,
                             lists.operands,
                             {},
                             0,
                             lists.parameters});
  memory.has_cells = memory.has_image = c.prepared;
  return memory;
}

/// The sources that a run on such a card would compile.
std::set<std::string> sources_of(const Family& family, int architecture) {
  const plan::Pass pass = only_pass_of(family.c);
  const gpu::DeviceLimits limits = limits_of(architecture);
  std::set<std::string> sources;
  for (const gpu::KernelSpec& spec : gpu::choose_method({pass, limits, traits_of(family.c, pass)},
                                                        family.c.fast_paths.value_or(true))) {
    EXPECT_EQ(spec.file, family.method + ".cl") << "on sm_" << architecture;
    sources.insert(gpu::assemble_source(pass, spec, {pass, spec, limits}, limits, "texloom"));
  }
  return sources;
}

class Nvrtc : public testing::TestWithParam<Family> {};

TEST_P(Nvrtc, CompilesWithNoWarningOrSpill) {
  for (const std::string& source : sources_of(GetParam(), oldest)) {
    EXPECT_THAT(gpu::compile_to_ptx(source, oldest), HasSubstr(".entry"));
  }
  for (const std::string& source : sources_of(GetParam(), hopper)) {
    const gpu::CudaBinary binary = gpu::compile_cuda(source, hopper);
    EXPECT_FALSE(binary.cubin.empty());
    EXPECT_THAT(binary.log, Not(HasSubstr("warning")));
    EXPECT_THAT(binary.log, Not(ContainsRegex("[1-9][0-9]* bytes spill")));
  }
}

// As a surface, and as an array that can only be read texel by texel.
TEST_P(Nvrtc, CompilesForArrays) {
  const Case& c = GetParam().c;
  const plan::Pass pass = only_pass_of(c);
  const gpu::DeviceLimits limits = limits_of(hopper);
  const auto view_of = [](const TextureDescription& array, bool is_surface) {
    detail::Native native{.object = &is_surface,
                          .shape = NativeShape::holding(array).value_or(NativeShape())};
    native.shape.texel.encoding = Encoding::plain;
    native.format = array.format.type;
    if (is_surface) native.surface_object = Device().backend().allocate(1, detail::Use::caller);
    return whole_view(native, array.extent.channels, Device());
  };
  for (const bool is_surface : {true, false}) {
    const gpu::DenseBinding dense(pass);
    const plan::Binding lists = dense.get();
    const TextureView source =
        pass.source.texture.format.yuv
            ? lists.sources[0]
            : view_of(pass.source.texture.array(), is_surface).as(pass.source.texture.format);
    const gpu::MemoryTraits memory = gpu::Classifier(pass)(
        {{&source, 1},
         pass.target.texture.format.yuv ? lists.target : view_of(pass.target.texture, true),
         lists.operands,
         {},
         0,
         lists.parameters});
    for (const gpu::KernelSpec& spec :
         gpu::choose_method({pass, limits, memory}, c.fast_paths.value_or(true))) {
      const std::string text =
          gpu::assemble_source(pass, spec, {pass, spec, limits}, limits, "texloom");
      EXPECT_THAT(gpu::compile_to_ptx(text, hopper), HasSubstr(".entry"));
    }
  }
}

TEST_P(Nvrtc, CompilesTheTextureForm) try {
  EXPECT_THAT(gpu::compile_cuda(cuda_source(GetParam().c, "texture"), hopper).log,
              Not(HasSubstr("warning")));
} catch (const std::invalid_argument& refusal) {
  EXPECT_THAT(refusal.what(), HasSubstr("use the buffer form"));
}

INSTANTIATE_TEST_SUITE_P(Families, Nvrtc, testing::ValuesIn(kernel_families()),
                         [](const auto& each) { return each.param.name; });

TEST(Families, ReachEveryMethod) {
  std::set<std::string> reached;
  for (const Family& family : kernel_families()) reached.insert(family.method + ".cl");
  for (const gpu::Method& method : gpu::all_methods()) {
    EXPECT_THAT(reached, testing::Contains(method.file));
  }
}

TEST(Export, JoinsKernelsOfEveryShapeInOneFile) {
  const Pipeline steps = Pipeline()
                             .median()
                             .warp({{1, 0, 0.5}, {0, 1, 0}})
                             .resize({.width = 20, .antialias = true})
                             .convert("float16")
                             .upsample();
  const std::string source = cuda_source({{describe("rgb8", "hwc", {64, 48})}, steps});
  EXPECT_THAT(gpu::compile_to_ptx(source, oldest),
              testing::AllOf(HasSubstr(".entry texloom_0"), HasSubstr(".entry texloom_3")));
  EXPECT_THAT(gpu::compile_cuda(source, hopper).log, Not(HasSubstr("warning")));
}

std::string lookup_ptx(const Format& format, const Pipeline& pipeline, Type coordinates) {
  const Case c{.source = {describe(format, "dhwc", {.width = 9, .height = 5, .depth = 4})},
               .pipeline = pipeline,
               .points = Input{describe(coordinates, "wc", {.width = 500, .channels = 3})}};
  return gpu::compile_to_ptx(cuda_source(c), hopper);
}

const char* const float_instruction = R"(\.b?f(16|32|64))";

TEST(Fetch, HoldsNoFloatingPointWork) {
  for (const char* format : {"r32float", "rgba8", "rg16float"}) {
    for (const Type coordinates : {Type::int32, Type::int64}) {
      for (const Border border : {Border::constant, Border::mirror}) {
        EXPECT_THAT(lookup_ptx(format, Pipeline().fetch({.border = border}), coordinates),
                    Not(ContainsRegex(float_instruction)));
      }
    }
  }
  EXPECT_THAT(lookup_ptx("r32float", Pipeline().sample(), Type::float32),
              ContainsRegex(float_instruction));
}

}  // namespace
}  // namespace texloom::test

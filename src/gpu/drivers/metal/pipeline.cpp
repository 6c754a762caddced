#include "gpu/drivers/metal/pipeline.h"

namespace texloom::gpu::metal {
namespace {

constexpr std::size_t max_inline_bytes = 4096;

Owned exact_math() {
  const Api& mtl = api();
  Owned options = make_object("MTLCompileOptions");
  if (mtl.knows(options.get(), mtl.set_math_mode)) {
    mtl.set_math_mode(options.get(), math_mode_safe);
    mtl.set_math_functions(options.get(), math_functions_precise);
  } else {
    mtl.set_fast_math(options.get(), false);
  }
  return options;
}

class PipelineState final : public Function {
 public:
  PipelineState(std::shared_ptr<Commands> commands, const std::string& source,
                const std::string& entry)
      : commands_(std::move(commands)) {
    const Api& mtl = api();
    const Pool pool;
    Id error = nullptr;
    const Owned library(
        mtl.new_library(commands_->device(), string_of(source), exact_math().get(), &error));
    if (!library) fail("metal", "a kernel does not compile:\n{}", words_of(error));
    const Owned function(mtl.new_function(library.get(), string_of(entry)));
    if (function) state_.reset(mtl.new_pipeline(commands_->device(), function.get(), &error));
    if (!state_) fail("metal", "cannot load the kernel {}: {}", entry, words_of(error));
    unread_ = buffer_of(std::array<std::byte, 16>{});
  }

  int max_threads() const override { return static_cast<int>(api().max_threads(state_.get())); }

  void launch(const Launch& launch) const override {
    const Api& mtl = api();
    const Pool pool;
    const Owned spilled =
        launch.values.size() > max_inline_bytes ? buffer_of(launch.values) : nullptr;
    const std::size_t buffers = launch.buffers.size() - launch.textures;
    const auto triple = [](const Size& size) { return Triple{size[0], size[1], size[2]}; };
    commands_->add(launch.stream, [&](Id commands) {
      Id encoder = mtl.compute_encoder(commands);
      mtl.set_pipeline(encoder, state_.get());
      for (std::size_t i = 0; i < buffers; ++i) {
        mtl.set_buffer(encoder, launch.buffers[i] != nullptr ? launch.buffers[i] : unread_.get(), 0,
                       i);
      }
      for (std::size_t i = 0; i < launch.textures; ++i)
        mtl.set_texture(encoder, launch.buffers[buffers + i], i);
      if (spilled) {
        mtl.set_buffer(encoder, spilled.get(), 0, buffers);
      } else {
        mtl.set_bytes(encoder, launch.values.data(), launch.values.size(), buffers);
      }
      mtl.dispatch(encoder, triple(launch.workgroups), triple(launch.threads));
      mtl.end_encoding(encoder);
    });
  }

 private:
  Owned buffer_of(std::span<const std::byte> bytes) const {
    Owned buffer(
        api().new_buffer_with(commands_->device(), bytes.data(), bytes.size(), resource_shared));
    if (!buffer) fail("metal", "cannot pass a kernel's values: out of memory");
    return buffer;
  }

  std::shared_ptr<Commands> commands_;
  Owned state_;
  /// Metal wants a buffer for every parameter.
  Owned unread_;
};

}  // namespace

FunctionCache::Built build_pipeline(std::shared_ptr<Commands> commands, const std::string& source,
                                    const std::string& entry) {
  return {std::make_shared<PipelineState>(std::move(commands), source, entry), source.size()};
}

}  // namespace texloom::gpu::metal

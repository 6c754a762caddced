#include "api/executable.h"
#include "core/refuse.h"
#include "steps/step.h"
#include "texloom/pipeline.h"

namespace texloom {
namespace {

using detail::Executable;

/// A whole frame has stood in for each box so far.
void require_one_size_for_any_box(const Executable& executable) {
  detail::Inputs inputs = executable.inputs();
  plan::Argument* boxes = inputs.find("boxes");
  if (boxes == nullptr) return;
  const auto side = [&](char axis) { return static_cast<double>(inputs.sources[0].extent[axis]); };
  boxes->numbers = Array({1, 4}, {0, 0, 2 * side('w') + 3, 3 * side('h') + 5});
  boxes->is_probe = true;
  const std::optional<plan::Values> values = executable.plan().bind(inputs.run());
  if (values && executable.plan().output(values->passes) == executable.output()) return;
  refuse("boxes",
         "the steps must end with one size whatever the box, got one that depends on it; add a "
         "resize, letterbox or crop with a width and a height");
}

std::shared_ptr<const Executable> make_executable(const std::vector<detail::SharedStep>& steps,
                                                  std::span<const TextureDescription> sources,
                                                  bool is_list, const Device& device,
                                                  const CompileOptions& options) {
  detail::Inputs inputs{
      steps, {sources.begin(), sources.end()}, is_list, detail::arguments_of(options)};
  inputs.validate();
  auto executable =
      std::make_shared<const Executable>(std::make_shared<detail::Compiled>(detail::Target{
                                             device, options.any_size, options.fast_paths}),
                                         std::move(inputs));
  require_one_size_for_any_box(*executable);
  return executable;
}

}  // namespace

Program Pipeline::compile(const TextureDescription& source, const Device& device,
                          const CompileOptions& options) const {
  return Program(make_executable(steps_, {&source, 1}, false, device, options));
}

Program Pipeline::compile(std::span<const TextureDescription> frames, const Device& device,
                          const CompileOptions& options) const {
  return Program(make_executable(steps_, frames, true, device, options));
}

Program Pipeline::bind(const Program& program, std::span<const TextureDescription> frames,
                       const RunOptions& options) const {
  const Executable& other = *program.executable_;
  if (!other.compiled()->target().any_size) {
    refuse("bind", "other steps need a program that was compiled with any_size, got one without");
  }
  if (!detail::have_one_structure(steps_, other.inputs().steps)) {
    refuse("bind",
           "the steps may differ from the program's in matrices, cameras, sizes and the numbers of "
           "a map, got {}",
           to_string());
  }
  return Program(std::make_shared<const Executable>(other.compiled(),
                                                    other.inputs_for(steps_, frames, options)));
}

}  // namespace texloom

#include <algorithm>

#include "../metal/shaders.h"
#include "runner.h"

namespace runner {

void run_metal(Job& job) {
  const standin::Shaders shaders(job.source, job.compiler_options);
  std::map<std::string, std::shared_ptr<unsigned char>> memory;
  for (const auto& [name, resource] : job.resources) {
    memory[name] = standin::guarded_memory(resource.bytes.size());
    std::ranges::copy(resource.bytes, memory[name].get());
  }
  const std::map<std::string, int> kinds = {
      {"texture2d", 0}, {"texture2d_array", 1}, {"texture3d", 2}};
  for (Launch& launch : job.launches) {
    require(launch.arguments.size() <= 1024, "setBytes takes up to 4096 bytes");
    std::vector<void*> buffers;
    std::vector<standin::Texture> textures;
    for (const std::string& name : launch.bindings) {
      const Resource& resource = job.resources.at(name);
      if (resource.texture_type.empty()) {
        buffers.push_back(memory[name].get());
      } else {
        textures.push_back(standin::texture_of(kinds.at(resource.texture_type),
                                               resource.pixel_format, resource.size,
                                               memory[name].get()));
      }
    }
    buffers.push_back(launch.arguments.data());
    const standin::Kernel kernel = shaders.find(launch.entry);
    require(kernel.thread != nullptr, "the source has no entry point " + launch.entry);
    kernel.dispatch(launch.groups, launch.threads, buffers.data(), textures.data());
  }
  for (auto& [name, resource] : job.resources) {
    std::copy_n(memory[name].get(), resource.bytes.size(), resource.bytes.begin());
  }
}

}  // namespace runner

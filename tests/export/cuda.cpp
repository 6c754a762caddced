// NVRTC and the driver are loaded here, so that the runner builds without a CUDA toolkit.

#include <dlfcn.h>

#include <filesystem>

#include "runner.h"

namespace runner {
namespace {

class Library {
 public:
  explicit Library(const std::string& name) : handle_(dlopen(name.c_str(), RTLD_NOW)) {
    require(handle_ != nullptr, "cannot load " + name);
  }

  /// The arguments must have the function's own types.
  template <class... Arguments>
  int status(const char* name, Arguments... arguments) const {
    return reinterpret_cast<int (*)(Arguments...)>(symbol(name))(arguments...);
  }

  template <class... Arguments>
  void operator()(const char* name, Arguments... arguments) const {
    const int result = status(name, arguments...);
    require(result == 0, name + (" failed with " + std::to_string(result)));
  }

  std::filesystem::path folder_of(const char* name) const {
    Dl_info info{};
    dladdr(symbol(name), &info);
    return std::filesystem::path(info.dli_fname).parent_path();
  }

 private:
  void* symbol(const char* name) const {
    void* address = dlsym(handle_, name);
    require(address != nullptr, std::string("cannot find ") + name);
    return address;
  }

  void* handle_;
};

std::string compile_cubin(const Job& job, int architecture) {
  void* const newest = dlopen("libnvrtc.so.13", RTLD_NOW);
  const Library nvrtc(newest != nullptr ? "libnvrtc.so.13" : "libnvrtc.so.12");
  // NVRTC from a wheel does not find its other half unless that is loaded already.
  int major = 0;
  int minor = 0;
  nvrtc("nvrtcVersion", &major, &minor);
  const Library builtins(
      nvrtc.folder_of("nvrtcVersion") /
      ("libnvrtc-builtins.so." + std::to_string(major) + "." + std::to_string(minor)));

  void* program = nullptr;
  nvrtc("nvrtcCreateProgram", &program, job.source.c_str(), "export.cu", 0, nullptr, nullptr);
  const std::string target = "--gpu-architecture=sm_" + std::to_string(architecture);
  std::vector<const char*> options = {target.c_str()};
  for (const std::string& option : job.compiler_options) options.push_back(option.c_str());
  const auto output = [&](const char* get_size, const char* get) {
    std::size_t size = 0;
    nvrtc(get_size, program, &size);
    std::string bytes(size, '\0');
    nvrtc(get, program, bytes.data());
    return bytes;
  };
  const int status = nvrtc.status("nvrtcCompileProgram", program, static_cast<int>(options.size()),
                                  options.data());
  require(status == 0, output("nvrtcGetProgramLogSize", "nvrtcGetProgramLog"));
  return output("nvrtcGetCUBINSize", "nvrtcGetCUBIN");
}

/// A CUDA array, with an object to read it and one to write it.
struct Array {
  Array(const Library& cuda, Resource& resource) : cuda(cuda), resource(resource) {
    const std::map<std::string, unsigned> formats = {
        {"UNSIGNED_INT8", 1}, {"UNSIGNED_INT16", 2}, {"UNSIGNED_INT32", 3}, {"SIGNED_INT8", 8},
        {"SIGNED_INT16", 9},  {"SIGNED_INT32", 10},  {"HALF", 16},          {"FLOAT", 32}};
    constexpr unsigned layered = 1;
    constexpr unsigned has_surface = 2;
    const struct {
      std::size_t width, height, depth;
      unsigned format, channels, flags;
    } shape{resource.size[0],
            resource.size[1],
            resource.texture_type == "texture2d" ? 0 : resource.size[2],
            formats.at(resource.numbers.substr(std::string_view("CU_AD_FORMAT_").size())),
            static_cast<unsigned>(resource.components()),
            has_surface | (resource.texture_type == "texture2d_array" ? layered : 0)};
    cuda("cuArray3DCreate_v2", &array, &shape);
    const std::array<void*, 18> over_array = {nullptr, array};
    const std::array<int, 26> single_texels_as_they_are = {1, 1, 1, 0, 1};
    cuda("cuTexObjectCreate", &texture, over_array.data(), single_texels_as_they_are.data(),
         nullptr);
    cuda("cuSurfObjectCreate", &surface, over_array.data());
  }

  void copy(bool to_host) const {
    struct Side {
      std::array<std::size_t, 4> origin;
      std::size_t memory;
      void *host, *device, *array, *reserved;
      std::size_t pitch, height;
    };
    const std::size_t row = resource.size[0] * resource.texel_bytes();
    const Side host{
        .memory = 1, .host = resource.bytes.data(), .pitch = row, .height = resource.size[1]};
    const Side device{.memory = 3, .array = array};
    const struct {
      Side from, to;
      std::size_t row, height, depth;
    } whole{to_host ? device : host, to_host ? host : device, row, resource.size[1],
            resource.size[2]};
    cuda("cuMemcpy3D_v2", &whole);
  }

  const Library& cuda;
  Resource& resource;
  void* array = nullptr;
  std::uint64_t texture = 0;
  std::uint64_t surface = 0;
};

}  // namespace

void run_cuda(Job& job) {
  constexpr int major_attribute = 75;
  constexpr int minor_attribute = 76;
  const Library cuda("libcuda.so.1");
  void* context = nullptr;
  int major = 0;
  int minor = 0;
  cuda("cuInit", 0U);
  cuda("cuDevicePrimaryCtxRetain", &context, 0);
  cuda("cuCtxSetCurrent", context);
  cuda("cuDeviceGetAttribute", &major, major_attribute, 0);
  cuda("cuDeviceGetAttribute", &minor, minor_attribute, 0);
  void* module = nullptr;
  cuda("cuModuleLoadData", &module, compile_cubin(job, 10 * major + minor).c_str());

  std::map<std::string, std::uint64_t> buffers;
  std::map<std::string, Array> arrays;
  for (auto& [name, resource] : job.resources) {
    if (!resource.texture_type.empty()) {
      arrays.try_emplace(name, cuda, resource).first->second.copy(false);
      continue;
    }
    cuda("cuMemAlloc_v2", &buffers[name], resource.bytes.size());
    cuda("cuMemcpyHtoD_v2", buffers[name], resource.bytes.data(), resource.bytes.size());
  }
  for (Launch& launch : job.launches) {
    void* function = nullptr;
    cuda("cuModuleGetFunction", &function, module, launch.entry.c_str());
    std::vector<void*> parameters;
    for (const std::string& name : launch.bindings) {
      parameters.push_back(arrays.empty()           ? &buffers.at(name)
                           : name == launch.written ? &arrays.at(name).surface
                                                    : &arrays.at(name).texture);
    }
    parameters.push_back(launch.arguments.data());
    const Size& groups = launch.groups;
    const Size& threads = launch.threads;
    cuda("cuLaunchKernel", function, groups[0], groups[1], groups[2], threads[0], threads[1],
         threads[2], 0U, nullptr, parameters.data(), nullptr);
  }
  for (const auto& [name, array] : arrays) array.copy(true);
  for (const auto& [name, buffer] : buffers) {
    std::string& bytes = job.resources.at(name).bytes;
    cuda("cuMemcpyDtoH_v2", bytes.data(), buffer, bytes.size());
  }
}

}  // namespace runner

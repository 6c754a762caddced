#include "gpu/drivers/opencl/api.h"

#include <algorithm>

#include "os/library.h"
#include "os/system.h"

namespace texloom::gpu::opencl {
namespace {

#ifdef __APPLE__
constexpr const char* library_name = "/System/Library/Frameworks/OpenCL.framework/OpenCL";
#else
constexpr const char* library_name = os::is_windows ? "OpenCL.dll" : "libOpenCL.so.1";
#endif

bool is_usable(const Api& cl, cl_device_id device) {
  const std::string language = info_text(cl.clGetDeviceInfo, device, CL_DEVICE_OPENCL_C_VERSION);
  return info<cl_bool>(cl.clGetDeviceInfo, device, CL_DEVICE_AVAILABLE) &&
         info<cl_bool>(cl.clGetDeviceInfo, device, CL_DEVICE_COMPILER_AVAILABLE) &&
         !language.starts_with("OpenCL C 1.0") && !language.starts_with("OpenCL C 1.1");
}

void find_devices(Api& cl) {
  cl_uint count = 0;
  if (cl.clGetPlatformIDs(0, nullptr, &count) != CL_SUCCESS || count == 0) return;
  std::vector<cl_platform_id> platforms(count);
  cl.clGetPlatformIDs(count, platforms.data(), nullptr);
  for (cl_platform_id platform : platforms) {
    if (cl.clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 0, nullptr, &count) != CL_SUCCESS) continue;
    std::vector<cl_device_id> devices(count);
    cl.clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, count, devices.data(), nullptr);
    for (cl_device_id device : devices) {
      if (is_usable(cl, device)) cl.devices.push_back(device);
    }
  }
  const auto others = std::ranges::stable_partition(cl.devices, [&](cl_device_id device) {
    const auto type = info<cl_device_type>(cl.clGetDeviceInfo, device, CL_DEVICE_TYPE);
    return (type & CL_DEVICE_TYPE_GPU) != 0;
  });
  cl.gpus = static_cast<int>(others.begin() - cl.devices.begin());
}

/// Returns why there are no devices.
std::string start(Api& cl) {
  // An OpenCL that the process already has goes first: it made the caller's queues, or it is a
  // preloaded tool such as Oclgrind.
  os::Library library = os::Library::of_process();
  if (library.find("clGetPlatformIDs") == nullptr) library = os::Library(library_name);
  if (!library.absence().empty())
    return fmt::format("OpenCL is not installed ({})", library.absence());

  const char* missing = nullptr;
  const auto resolve = [&](auto& function, const char* name) {
    if (!library.resolve(function, name)) missing = name;
  };
#define TEXLOOM_RESOLVE(name) resolve(cl.name, #name);
  TEXLOOM_OPENCL_FUNCTIONS(TEXLOOM_RESOLVE)
#undef TEXLOOM_RESOLVE
  if (missing != nullptr) return fmt::format("OpenCL is older than 1.2: it has no {}", missing);

  cl.loaded = true;
  find_devices(cl);
  os::Lifetime<Api>::begin();
  return cl.devices.empty() ? "no installed OpenCL driver has a device with OpenCL C 1.2" : "";
}

std::string describe(cl_int status) {
  switch (status) {
    case CL_MEM_OBJECT_ALLOCATION_FAILURE:
      return "out of memory (CL_MEM_OBJECT_ALLOCATION_FAILURE)";
    case CL_INVALID_BUFFER_SIZE:
      return "out of memory, or more than one buffer may hold (CL_INVALID_BUFFER_SIZE)";
#define TEXLOOM_NAME(name) \
  case name:               \
    return #name;
      TEXLOOM_NAME(CL_DEVICE_NOT_AVAILABLE)
      TEXLOOM_NAME(CL_OUT_OF_RESOURCES)
      TEXLOOM_NAME(CL_OUT_OF_HOST_MEMORY)
      TEXLOOM_NAME(CL_INVALID_VALUE)
      TEXLOOM_NAME(CL_INVALID_CONTEXT)
      TEXLOOM_NAME(CL_INVALID_COMMAND_QUEUE)
      TEXLOOM_NAME(CL_INVALID_MEM_OBJECT)
      TEXLOOM_NAME(CL_INVALID_KERNEL_NAME)
      TEXLOOM_NAME(CL_INVALID_ARG_SIZE)
      TEXLOOM_NAME(CL_INVALID_KERNEL_ARGS)
      TEXLOOM_NAME(CL_INVALID_WORK_GROUP_SIZE)
      TEXLOOM_NAME(CL_INVALID_OPERATION)
#undef TEXLOOM_NAME
    default:
      return fmt::format("error {}", status);
  }
}

}  // namespace

const Api& api() {
  // It is never destroyed, because the destructors of other statics use it.
  static const Api* const loaded = [] {
    auto* cl = new Api;
    cl->absence = start(*cl);
    return cl;
  }();
  return *loaded;
}

void raise(cl_int status, std::string_view action) {
  fail("opencl", "cannot {}: {}", action, describe(status));
}

}  // namespace texloom::gpu::opencl

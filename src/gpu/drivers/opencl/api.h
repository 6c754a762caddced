#pragma once

// OpenCL 1.2, loaded at run time.

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include <memory>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "os/lifetime.h"

namespace texloom::gpu::opencl {

// clang-format off
#define TEXLOOM_OPENCL_FUNCTIONS(F) \
  F(clBuildProgram) F(clCreateBuffer) F(clCreateCommandQueue) F(clCreateContext) F(clCreateImage) \
  F(clCreateKernel) F(clCreateProgramWithBinary) F(clCreateProgramWithSource) \
  F(clEnqueueBarrierWithWaitList) F(clEnqueueCopyBufferToImage) F(clEnqueueCopyImageToBuffer) \
  F(clEnqueueMarkerWithWaitList) F(clEnqueueNDRangeKernel) F(clEnqueueReadBuffer) \
  F(clEnqueueWriteBuffer) F(clFinish) F(clFlush) F(clGetCommandQueueInfo) F(clGetDeviceIDs) \
  F(clGetDeviceInfo) F(clGetImageInfo) F(clGetKernelWorkGroupInfo) F(clGetMemObjectInfo) \
  F(clGetPlatformIDs) F(clGetPlatformInfo) F(clGetProgramBuildInfo) F(clGetProgramInfo) \
  F(clReleaseCommandQueue) F(clReleaseContext) F(clReleaseEvent) F(clReleaseKernel) \
  F(clReleaseMemObject) F(clReleaseProgram) F(clRetainCommandQueue) F(clRetainContext) \
  F(clSetKernelArg)
// clang-format on

struct Api {
#define TEXLOOM_DECLARE(name) decltype(&::name) name = nullptr;
  TEXLOOM_OPENCL_FUNCTIONS(TEXLOOM_DECLARE)
#undef TEXLOOM_DECLARE

  /// Those of all platforms that can compile OpenCL C 1.2, GPUs first.
  std::vector<cl_device_id> devices;
  int gpus = 0;
  /// Whether the functions may be called.
  bool loaded = false;
  /// Why there are no devices.
  std::string absence;
};

/// Loads OpenCL on first use.
const Api& api();

/// Raises `Error`, as "cannot `action`" and the status's name.
[[noreturn]] void raise(cl_int status, std::string_view action);

inline void check(cl_int status, std::string_view action) {
  if (status != CL_SUCCESS) raise(status, action);
}

/// OpenCL keeps a released object until the queued work that uses it is done.
struct Release {
  template <class Handle>
  void operator()(Handle handle) const {
    if (os::Lifetime<Api>::may_release()) release(handle);
  }

 private:
  static void release(cl_command_queue queue) { api().clReleaseCommandQueue(queue); }
  static void release(cl_context context) { api().clReleaseContext(context); }
  static void release(cl_event event) { api().clReleaseEvent(event); }
  static void release(cl_kernel kernel) { api().clReleaseKernel(kernel); }
  static void release(cl_mem memory) { api().clReleaseMemObject(memory); }
  static void release(cl_program program) { api().clReleaseProgram(program); }
};

template <class Handle>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Release>;

/// What a `clGet...Info` function gives, or zero if it gives nothing.
template <class T, class Query, class... Keys>
T info(Query query, Keys... keys) {
  T value{};
  return query(keys..., sizeof(T), &value, nullptr) == CL_SUCCESS ? value : T{};
}

template <class T, class Query, class... Keys>
std::vector<T> info_list(Query query, Keys... keys) {
  std::size_t bytes = 0;
  if (query(keys..., 0, nullptr, &bytes) != CL_SUCCESS) return {};
  std::vector<T> values(bytes / sizeof(T));
  if (query(keys..., bytes, values.data(), nullptr) != CL_SUCCESS) return {};
  return values;
}

template <class Query, class... Keys>
std::string info_text(Query query, Keys... keys) {
  std::vector<char> text = info_list<char>(query, keys...);
  text.push_back('\0');
  return text.data();
}

template <class T>
T device_info(cl_device_id device, cl_device_info key) {
  return info<T>(api().clGetDeviceInfo, device, key);
}

inline std::string device_text(cl_device_id device, cl_device_info key) {
  return info_text(api().clGetDeviceInfo, device, key);
}

inline std::string platform_name(cl_device_id device) {
  return info_text(api().clGetPlatformInfo, device_info<cl_platform_id>(device, CL_DEVICE_PLATFORM),
                   CL_PLATFORM_NAME);
}

inline constexpr std::string_view pocl = "Portable Computing Language";

inline bool has_extension(cl_device_id device, std::string_view name) {
  return device_text(device, CL_DEVICE_EXTENSIONS).find(name) != std::string::npos;
}

}  // namespace texloom::gpu::opencl

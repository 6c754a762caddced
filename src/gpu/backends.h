#pragma once

// The GPU devices. Their APIs are loaded on first use, so none of this needs a GPU or a toolkit.

#include <memory>
#include <set>
#include <string>
#include <vector>

#include "plan/backend.h"

namespace texloom::gpu {

/// 0 without a driver.
int cuda_device_count();
/// The same object for the same index. Raises `Error`, naming what is absent.
std::shared_ptr<detail::Backend> cuda_backend(int index);
/// Waits for a borrowed stream, or for the default one of each open device if it is null.
void wait_for_cuda_stream(void* stream);
void add_nvrtc_folder(const std::string& folder);

/// The devices of all platforms, GPUs first.
int opencl_device_count();
int opencl_gpu_count();
std::shared_ptr<detail::Backend> opencl_backend(int index);
/// Works in the context of a caller's `cl_command_queue`, which it retains.
std::shared_ptr<detail::Backend> opencl_backend_of(void* queue);

int metal_device_count();
std::shared_ptr<detail::Backend> metal_backend(int index);
/// Works on the device of a caller's `MTLCommandQueue`, which it retains.
std::shared_ptr<detail::Backend> metal_backend_of(void* queue);

/// While it lives, it notes the method of each pass that this thread runs on a GPU. Unlike
/// `explain()`, it sees what the memory of a run chooses.
class MethodLog {
 public:
  MethodLog();
  ~MethodLog();
  MethodLog(const MethodLog&) = delete;
  MethodLog& operator=(const MethodLog&) = delete;

  std::vector<std::string> methods;
  /// Tells apart the compiled kernels that they have launched.
  std::set<std::shared_ptr<const void>> kernels;
};

}  // namespace texloom::gpu

#pragma once

// The part of CUDA's driver API that Texloom calls, as CUDA 12.0 defines it. It is declared here so
// that the library builds without a toolkit. Handles and device pointers are `void*`.

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "os/lifetime.h"

namespace texloom::gpu::cuda {

using Result = int;
constexpr Result success = 0;
constexpr Result out_of_memory = 2;
constexpr Result not_initialized = 3;

enum class Attribute : int {
  max_threads = 1,
  shared_bytes = 8,
  texture_alignment = 14,
  multiprocessors = 16,
  texture_pitch_alignment = 51,
  major = 75,
  minor = 76,
  memory_pools = 115,
};

enum class Capture : int { none, active, invalidated };
enum class CaptureMode : int { global, thread_local_only, relaxed };
enum class PoolAttribute : int { internal_dependencies = 3, release_threshold = 4 };

constexpr unsigned stream_non_blocking = 1;
constexpr unsigned event_without_timing = 2;
constexpr unsigned host_portable = 1;
constexpr unsigned user_object_no_sync = 1;
constexpr unsigned user_object_move = 1;

/// `CUmemPoolProps` for plain memory on one device.
struct PoolProperties {
  int allocation_type = 1;
  int handle_types = 0;
  int location_type = 1;
  int device = 0;
  void* security = nullptr;
  unsigned char reserved[64] = {};
};

/// `CUDA_ARRAY3D_DESCRIPTOR`.
struct ArrayShape {
  static constexpr unsigned layered = 1, surface = 2, cube_map = 4;
  std::int64_t width = 0, height = 0, depth = 0;
  int format = 0, channels = 0;
  unsigned flags = 0;
};

enum class Memory : int { device = 2, array = 3 };

/// `CUDA_MEMCPY3D`.
struct Copy3d {
  struct Side {
    std::int64_t origin_and_level[4] = {};
    Memory memory = Memory::device;
    void *host = nullptr, *device = nullptr, *array = nullptr, *reserved = nullptr;
    std::int64_t pitch = 0, height = 0;
  };
  Side from, to;
  std::int64_t row_bytes = 0, height = 0, depth = 0;
};

/// `CUDA_RESOURCE_DESC`. An array needs only `data`.
struct Resource {
  static constexpr int array = 0, pitched = 3;
  int kind = array;
  void* data = nullptr;
  int format = 0, channels = 0;
  std::int64_t width = 0, height = 0, pitch = 0;
  int reserved[24] = {};
};

/// `CUDA_TEXTURE_DESC`, in texel units that clamp. By default it filters linearly, and reads
/// integers as 0 to 1.
struct Sampling {
  int borders[3] = {1, 1, 1};
  int is_linear = 1;
  int keeps_integers = 0;
  int others[21] = {};
};

static_assert(sizeof(Copy3d) == 200 && sizeof(Resource) == 144 && sizeof(Sampling) == 104);

// clang-format off
#define TEXLOOM_CUDA_FUNCTIONS(F) \
  F(cuArray3DCreate, void** array, const ArrayShape*) \
  F(cuArray3DGetDescriptor, ArrayShape*, void* array) \
  F(cuArrayDestroy, void* array) \
  F(cuCtxGetCurrent, void** context) \
  F(cuCtxPopCurrent, void** context) \
  F(cuCtxPushCurrent, void* context) \
  F(cuDeviceGet, int* device, int index) \
  F(cuDeviceGetAttribute, int* value, Attribute, int device) \
  F(cuDeviceGetCount, int* count) \
  F(cuDeviceGetName, char* name, int length, int device) \
  F(cuDevicePrimaryCtxRetain, void** context, int device) \
  F(cuDriverGetVersion, int* version) \
  F(cuEventCreate, void** event, unsigned flags) \
  F(cuEventDestroy, void* event) \
  F(cuEventQuery, void* event) \
  F(cuEventRecord, void* event, void* stream) \
  F(cuEventSynchronize, void* event) \
  F(cuGetErrorName, Result, const char** name) \
  F(cuGetErrorString, Result, const char** text) \
  F(cuGraphRetainUserObject, void* graph, void* object, unsigned count, unsigned flags) \
  F(cuInit, unsigned flags) \
  F(cuLaunchKernel, void* function, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, \
    unsigned shared_bytes, void* stream, void** arguments, void** extra) \
  F(cuMemAlloc, void** data, std::size_t bytes) \
  F(cuMemAllocFromPoolAsync, void** data, std::size_t bytes, void* pool, void* stream) \
  F(cuMemFree, void* data) \
  F(cuMemFreeAsync, void* data, void* stream) \
  F(cuMemFreeHost, void* data) \
  F(cuMemHostAlloc, void** data, std::size_t bytes, unsigned flags) \
  F(cuMemPoolCreate, void** pool, const PoolProperties*) \
  F(cuMemPoolSetAttribute, void* pool, PoolAttribute, void* value) \
  F(cuMemPoolTrimTo, void* pool, std::size_t bytes) \
  F(cuMemcpy3DAsync, const Copy3d*, void* stream) \
  F(cuMemcpyDtoHAsync, void* host, const void* device, std::size_t bytes, void* stream) \
  F(cuMemcpyHtoDAsync, void* device, const void* host, std::size_t bytes, void* stream) \
  F(cuModuleGetFunction, void** function, void* module, const char* name) \
  F(cuModuleLoadData, void** module, const void* image) \
  F(cuModuleUnload, void* module) \
  F(cuStreamCreate, void** stream, unsigned flags) \
  F(cuStreamDestroy, void* stream) \
  F(cuStreamGetCaptureInfo, void* stream, Capture*, std::uint64_t* id, void** graph, \
    const void** dependencies, std::size_t* count) \
  F(cuStreamGetCtx, void* stream, void** context) \
  F(cuStreamGetId, void* stream, unsigned long long* id) \
  F(cuStreamIsCapturing, void* stream, Capture*) \
  F(cuStreamSynchronize, void* stream) \
  F(cuStreamWaitEvent, void* stream, void* event, unsigned flags) \
  F(cuSurfObjectCreate, void** surface, const Resource*) \
  F(cuSurfObjectDestroy, void* surface) \
  F(cuTexObjectCreate, void** texture, const Resource*, const Sampling*, const void* view) \
  F(cuTexObjectDestroy, void* texture) \
  F(cuThreadExchangeStreamCaptureMode, CaptureMode*) \
  F(cuUserObjectCreate, void** object, void* data, void (*destroy)(void*), unsigned count, \
    unsigned flags) \
  F(cuUserObjectRelease, void* object, unsigned count)
// clang-format on

struct Api {
#define TEXLOOM_DECLARE(name, ...) Result (*name)(__VA_ARGS__) = nullptr;
  TEXLOOM_CUDA_FUNCTIONS(TEXLOOM_DECLARE)
#undef TEXLOOM_DECLARE

  /// Any function of the driver, by its name without a version. Null if there is none.
  void* find(const char* name) const;

  Result (*get_address)(const char*, void**, int version, std::uint64_t flags, int*) = nullptr;
  /// 13000 for CUDA 13.0.
  int version = 0;
  /// The library's own name, which ends in the driver's version.
  std::string file;
  int devices = 0;
  /// Why there are no devices.
  std::string absence;
};

/// Loads and starts the driver on first use. Its functions may be called if it has devices.
const Api& api();

/// Raises `Error`, as "cannot `action`" and the driver's words.
[[noreturn]] void raise(Result result, std::string_view action);

inline void check(Result result, std::string_view action) {
  if (result != success) raise(result, action);
}

/// Null, or `CU_STREAM_LEGACY`. This stream is never captured and never destroyed.
inline bool is_default(void* stream) { return reinterpret_cast<std::uintptr_t>(stream) <= 1; }

/// Makes a context current on this thread for a scope. If it cannot, the calls in the scope fail.
class Current {
 public:
  /// Raises `Error` in a forked child.
  explicit Current(void* context);
  ~Current();
  Current(const Current&) = delete;
  Current& operator=(const Current&) = delete;

 private:
  bool pushed_ = false;
};

/// A scope that allocates, loads or waits, and touches no stream that is being captured. Outside
/// one, CUDA refuses such calls during any capture, and invalidates the capture.
class OutsideCapture {
 public:
  explicit OutsideCapture(void* context);
  ~OutsideCapture();

 private:
  Current current_;
  CaptureMode mode_ = CaptureMode::relaxed;
};

}  // namespace texloom::gpu::cuda

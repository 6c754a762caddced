#include "gpu/drivers/driver.h"

#include <array>
#include <atomic>
#include <mutex>

#include "gpu/backends.h"
#include "gpu/drivers/cache.h"
#include "gpu/drivers/cuda/api.h"
#include "gpu/drivers/cuda/arrays.h"
#include "gpu/drivers/cuda/graphs.h"
#include "gpu/drivers/cuda/memory.h"
#include "gpu/drivers/cuda/nvrtc.h"
#include "gpu/drivers/cuda/textures.h"
#include "gpu/drivers/open_devices.h"

namespace texloom::gpu {
namespace cuda {
namespace {

/// What every GPU and every CUDA 12 takes.
constexpr int max_argument_bytes = 4096;
/// From CUDA 12.1 on. One launch then takes a list of 360 frames.
constexpr int large_argument_bytes = 32764;

class Module final : public Function, public std::enable_shared_from_this<Module> {
 public:
  Module(void* context, const std::string& binary, const std::string& entry) : context_(context) {
    const OutsideCapture scope(context_);
    check(api().cuModuleLoadData(&module_, binary.c_str()), "load a kernel");
    const Result result = api().cuModuleGetFunction(&function_, module_, entry.c_str());
    if (result == success) return;
    api().cuModuleUnload(module_);
    raise(result, "load the kernel " + entry);
  }

  ~Module() override {
    if (!os::Lifetime<Api>::may_release()) return;
    // CUDA lets queued launches finish before it unloads their code.
    const OutsideCapture scope(context_);
    api().cuModuleUnload(module_);
  }

  void launch(const Launch& launch) const override {
    std::array<void*, max_argument_bytes / sizeof(void*)> arguments;
    if (launch.buffers.size() >= arguments.size()) {
      fail("cuda", "a kernel cannot take {} buffers", launch.buffers.size());
    }
    std::size_t count = 0;
    for (void* const& buffer : launch.buffers) arguments[count++] = const_cast<void**>(&buffer);
    arguments[count] = const_cast<std::byte*>(launch.values.data());

    const Current current(context_);
    const Size& workgroups = launch.workgroups;
    const Size& threads = launch.threads;
    check(api().cuLaunchKernel(function_, workgroups[0], workgroups[1], workgroups[2], threads[0],
                               threads[1], threads[2], 0, launch.stream, arguments.data(), nullptr),
          "launch a kernel");
    if (is_capturing(launch.stream)) give_to_graph(launch.stream, shared_from_this());
  }

 private:
  void* context_;
  void* module_ = nullptr;
  void* function_ = nullptr;
};

int device_at(int index) {
  int device = 0;
  check(api().cuDeviceGet(&device, index), "open the device");
  return device;
}

int attribute(Attribute which, int device) {
  int value = 0;
  check(api().cuDeviceGetAttribute(&value, which, device), "describe the device");
  return value;
}

/// It stays retained for the life of the process.
void* primary_context(int device) {
  void* context = nullptr;
  check(api().cuDevicePrimaryCtxRetain(&context, device), "open the device");
  return context;
}

/// Waiting inside a capture would invalidate it, so that is refused beforehand.
void refuse_capture(void* stream, std::string_view action) {
  if (is_capturing(stream)) {
    refuse("cuda", "cannot {} while the stream is being captured into a graph", action);
  }
}

void synchronize(void* context, void* stream) {
  const OutsideCapture scope(context);
  refuse_capture(stream, "wait");
  check(api().cuStreamSynchronize(stream), "finish the queued work");
}

class CudaDriver final : public Driver {
 public:
  explicit CudaDriver(int index)
      : Driver({.kind = Device::Kind::cuda, .api = "cuda", .captures = true}),
        index_(index),
        device_(device_at(index)),
        context_(primary_context(device_)),
        heap_(context_, device_, attribute(Attribute::memory_pools, device_) != 0),
        objects_(context_) {
    limits_ = {
        .language = Language::cuda,
        .architecture =
            10 * attribute(Attribute::major, device_) + attribute(Attribute::minor, device_),
        .max_threads = attribute(Attribute::max_threads, device_),
        .shared_bytes = attribute(Attribute::shared_bytes, device_),
        .multiprocessors = attribute(Attribute::multiprocessors, device_),
        .argument_bytes = max_argument_bytes,
        .samples_pitched_images =
            attribute(Attribute::texture_alignment, device_) <= PitchedImage::address_alignment &&
            attribute(Attribute::texture_pitch_alignment, device_) <= PitchedImage::pitch_alignment,
    };
    if (api().version >= 12010 && compiles_large_arguments(target())) {
      limits_.argument_bytes = large_argument_bytes;
    }
    std::array<char, 256> name{};
    check(api().cuDeviceGetName(name.data(), name.size() - 1, device_), "describe the device");
    hardware_ = name.data();
    const OutsideCapture scope(context_);
    check(api().cuEventCreate(&order_event_, event_without_timing), "create an event");
  }

  int index() const override { return index_; }
  std::string hardware() const override { return hardware_; }
  const DeviceLimits& limits() const override { return limits_; }

  Software software() const override {
    const std::lock_guard lock(software_mutex_);
    // A folder with NVRTC may still be added, so only success is kept.
    if (!software_) {
      software_ = {fmt::format("CUDA {}.{}, {}", api().version / 1000, api().version % 1000 / 10,
                               api().file),
                   cuda_compiler_identity(target()), Standing::tested};
    }
    return *software_;
  }

  std::shared_ptr<const Function> build(const std::string& source,
                                        const std::string& entry) override {
    os::Lifetime<Api>::check("cuda");
    release_from_graphs();
    return functions_.find(cache_key({source, entry}), [&] { return load(source, entry); });
  }

  std::shared_ptr<detail::Allocation> allocate(std::int64_t bytes, detail::Use use) override {
    return heap_.allocate(static_cast<std::size_t>(bytes), use);
  }
  std::shared_ptr<detail::Allocation> allocate_pinned(std::int64_t bytes) override {
    return heap_.allocate_pinned(static_cast<std::size_t>(bytes));
  }
  std::shared_ptr<detail::Allocation> make_table(std::span<const std::byte> bytes) override {
    return heap_.make_table(bytes);
  }

  detail::Native describe_native(void* object) override {
    return describe_array(context_, object, objects_);
  }
  std::shared_ptr<detail::Allocation> make_native(const NativeShape& shape) override {
    return make_array(context_, shape);
  }
  void copy_native(void* object, const NativeShape& shape, detail::Address texels,
                   detail::Towards direction, void* stream) override {
    const Current current(context_);
    copy_array(object, shape, texels, direction, stream);
  }
  std::shared_ptr<detail::Allocation> for_texture_unit(
      std::shared_ptr<detail::Allocation> native) override {
    return make_filtering_object(context_, std::move(native));
  }
  std::shared_ptr<detail::Allocation> view_image(const PitchedImage& image) override {
    return objects_.over_memory(image);
  }

  std::shared_ptr<void> make_stream() override {
    const OutsideCapture scope(context_);
    void* stream = nullptr;
    check(api().cuStreamCreate(&stream, stream_non_blocking), "create a stream");
    return {stream, [context = context_](void* made) {
              if (!os::Lifetime<Api>::may_release()) return;
              const OutsideCapture destroying(context);
              api().cuStreamDestroy(made);
            }};
  }

  void wait(void* stream) override { synchronize(context_, stream); }

  detail::QueueId queue_id(void* stream) override {
    constexpr std::uintptr_t per_thread_stream = 2;
    // Unlike a thread's id, its number is never used again.
    static std::atomic<std::uint64_t> threads = 0;
    thread_local const std::uint64_t thread = ++threads;
    return {stream, reinterpret_cast<std::uintptr_t>(stream) == per_thread_stream ? thread : 0};
  }

  bool is_capturing(void* stream) override {
    if (is_default(stream)) return false;
    const Current current(context_);
    return cuda::is_capturing(stream);
  }

  void order(void* first, void* then) override {
    if (first == then || (is_default(first) && is_default(then))) return;
    const Current current(context_);
    // A graph cannot depend on work outside it.
    if (cuda::is_capturing(then) && !cuda::is_capturing(first)) return;
    const std::lock_guard lock(order_mutex_);
    check(api().cuEventRecord(order_event_, first), "order two streams");
    check(api().cuStreamWaitEvent(then, order_event_, 0), "order two streams");
  }

  void upload(const detail::Transfer& transfer, void* stream) override {
    copy(api().cuMemcpyHtoDAsync, on_device(transfer), transfer.host, transfer.bytes, stream,
         "copy from the host");
  }
  void download(const detail::Transfer& transfer, void* stream) override {
    copy(api().cuMemcpyDtoHAsync, transfer.host, on_device(transfer), transfer.bytes, stream,
         "copy to the host");
  }

 private:
  CudaTarget target() const { return {limits_.architecture, api().version / 1000}; }

  static void* on_device(const detail::Transfer& transfer) {
    return static_cast<char*>(transfer.device) + transfer.device_offset;
  }

  void copy(decltype(Api::cuMemcpyHtoDAsync) start, void* to, const void* from, std::int64_t bytes,
            void* stream, std::string_view action) const {
    if (bytes == 0) return;
    const OutsideCapture scope(context_);
    refuse_capture(stream, action);
    check(start(to, from, static_cast<std::size_t>(bytes), stream), action);
    check(api().cuStreamSynchronize(stream), action);
  }

  FunctionCache::Built load(const std::string& source, const std::string& entry) const {
    const DiskCache disk = DiskCache::from_environment();
    const std::string key = cache_key({cuda_compiler_identity(target()), source});
    std::optional<std::string> binary = disk.load(key);
    if (!binary) {
      binary = compile_cuda(source, target()).cubin;
      disk.store(key, *binary);
    }
    return {std::make_shared<Module>(context_, *binary, entry), binary->size()};
  }

  int index_;
  int device_;
  void* context_;
  Heap heap_;
  TextureObjects objects_;
  DeviceLimits limits_;
  std::string hardware_;
  mutable std::mutex software_mutex_;
  mutable std::optional<Software> software_;
  FunctionCache functions_;
  std::mutex order_mutex_;
  void* order_event_ = nullptr;
};

void require_driver() {
  os::Lifetime<Api>::check("cuda");
  if (api().devices == 0) fail("cuda", "{}", api().absence);
}

}  // namespace
}  // namespace cuda

int cuda_device_count() { return os::Lifetime<cuda::Api>::is_forked() ? 0 : cuda::api().devices; }

std::shared_ptr<detail::Backend> cuda_backend(int index) {
  cuda::require_driver();
  return OpenDevices<cuda::CudaDriver>::get().at("cuda", index, cuda::api().devices, [&] {
    return std::make_shared<cuda::CudaDriver>(index);
  });
}

void wait_for_cuda_stream(void* stream) {
  // Handles up to `CU_STREAM_PER_THREAD` name a default stream in whichever context is current.
  if (reinterpret_cast<std::uintptr_t>(stream) > 2) {
    cuda::require_driver();
    void* context = nullptr;
    cuda::check(cuda::api().cuStreamGetCtx(stream, &context), "use the stream");
    cuda::synchronize(context, stream);
    return;
  }
  // A forked child has queued nothing.
  if (os::Lifetime<cuda::Api>::is_forked()) return;
  for (const auto& [index, driver] : OpenDevices<cuda::CudaDriver>::get().by_index())
    driver->wait(stream);
}

}  // namespace texloom::gpu

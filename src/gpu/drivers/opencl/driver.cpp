#include "gpu/drivers/driver.h"

#include <algorithm>

#include "gpu/backends.h"
#include "gpu/drivers/cache.h"
#include "gpu/drivers/open_devices.h"
#include "gpu/drivers/opencl/api.h"
#include "gpu/drivers/opencl/images.h"
#include "gpu/drivers/opencl/program.h"

namespace texloom::gpu {
namespace opencl {
namespace {

class Buffer final : public detail::Allocation {
 public:
  explicit Buffer(Owned<cl_mem> memory) : memory_(std::move(memory)) {}
  void* data() const override { return memory_.get(); }

 private:
  Owned<cl_mem> memory_;
};

/// All but the byte order are optional in the embedded profile alone.
void require_features(cl_device_id device) {
  const bool is_embedded = device_text(device, CL_DEVICE_PROFILE) == "EMBEDDED_PROFILE";
  const auto floats = device_info<cl_device_fp_config>(device, CL_DEVICE_SINGLE_FP_CONFIG);
  std::string lacks;
  const auto need = [&](bool has, std::string_view feature) {
    if (!has) (lacks += lacks.empty() ? "" : ", ") += feature;
  };
  need(!is_embedded || has_extension(device, "cles_khr_int64"), "64-bit integers (cles_khr_int64)");
  need((floats & CL_FP_ROUND_TO_NEAREST) != 0, "rounding to nearest (CL_FP_ROUND_TO_NEAREST)");
  need((floats & CL_FP_INF_NAN) != 0, "infinities and NaNs (CL_FP_INF_NAN)");
  need(device_info<cl_bool>(device, CL_DEVICE_ENDIAN_LITTLE) != 0, "little-endian memory");
  if (lacks.empty()) return;
  fail("opencl", "the kernels need what {}{} lacks: {}", device_text(device, CL_DEVICE_NAME),
       is_embedded ? ", an embedded profile," : "", lacks);
}

DeviceLimits limits_of(cl_device_id device) {
  const auto sides =
      info_list<std::size_t>(api().clGetDeviceInfo, device, CL_DEVICE_MAX_WORK_ITEM_SIZES);
  const std::size_t widest = sides.empty() ? 1024 : std::min<std::size_t>(sides[0], 1024);
  const auto at_most = [](std::uint64_t value, std::uint64_t limit) {
    return static_cast<int>(std::min(value, limit));
  };
  DeviceLimits limits{
      .language = Language::opencl,
      .max_threads =
          at_most(device_info<std::size_t>(device, CL_DEVICE_MAX_WORK_GROUP_SIZE), widest),
      // NVIDIA's compiler takes a few bytes of its 48 KB for itself.
      .shared_bytes = at_most(device_info<cl_ulong>(device, CL_DEVICE_LOCAL_MEM_SIZE), 47 << 10),
      .multiprocessors =
          static_cast<int>(device_info<cl_uint>(device, CL_DEVICE_MAX_COMPUTE_UNITS)),
      .argument_bytes =
          at_most(device_info<std::size_t>(device, CL_DEVICE_MAX_PARAMETER_SIZE), 4096),
      .spills_arguments = true,
  };
  if (has_extension(device, "cl_nv_device_attribute_query")) {
    constexpr cl_device_info major = 0x4000;
    constexpr cl_device_info minor = 0x4001;
    limits.architecture = static_cast<int>(10 * device_info<cl_uint>(device, major) +
                                           device_info<cl_uint>(device, minor));
  }
  return limits;
}

Standing standing_of(std::string_view platform, cl_device_id device) {
  if (platform == "rusticl") return Standing::faulty;
  const auto type = device_info<cl_device_type>(device, CL_DEVICE_TYPE);
  const bool is_tested = platform == "NVIDIA CUDA" || platform == "Oclgrind" ||
                         (platform == pocl && (type & CL_DEVICE_TYPE_CPU) != 0);
  return is_tested ? Standing::tested : Standing::untested;
}

Software software_of(cl_device_id device) {
  auto* platform = device_info<cl_platform_id>(device, CL_DEVICE_PLATFORM);
  const std::string name = platform_name(device);
  return {fmt::format("{} {}; {}", name, device_text(device, CL_DRIVER_VERSION),
                      info_text(api().clGetPlatformInfo, platform, CL_PLATFORM_VERSION)),
          device_text(device, CL_DEVICE_OPENCL_C_VERSION), standing_of(name, device)};
}

Owned<cl_command_queue> make_queue(cl_context context, cl_device_id device) {
  cl_int status = CL_SUCCESS;
  Owned<cl_command_queue> queue(api().clCreateCommandQueue(context, device, 0, &status));
  check(status, "create a queue");
  return queue;
}

class OpenclDriver final : public Driver {
 public:
  /// It retains `queue` and its context.
  explicit OpenclDriver(cl_command_queue queue)
      : Driver({.kind = Device::Kind::opencl, .api = "opencl", .has_handles = true}),
        device_(info<cl_device_id>(api().clGetCommandQueueInfo, queue, CL_QUEUE_DEVICE)),
        limits_(limits_of(device_)),
        software_(software_of(device_)),
        hardware_(device_text(device_, CL_DEVICE_NAME)) {
    require_features(device_);
    auto* context = info<cl_context>(api().clGetCommandQueueInfo, queue, CL_QUEUE_CONTEXT);
    check(api().clRetainContext(context), "use the queue's context");
    context_.reset(context);
    check(api().clRetainCommandQueue(queue), "use the queue");
    queue_.reset(queue);
  }

  /// 0 for a caller's sub-device.
  int index() const override {
    const auto found = std::ranges::find(api().devices, device_);
    return found == api().devices.end() ? 0 : static_cast<int>(found - api().devices.begin());
  }
  std::string hardware() const override { return hardware_; }
  const DeviceLimits& limits() const override { return limits_; }
  Software software() const override { return software_; }

  std::shared_ptr<const Function> build(const std::string& source,
                                        const std::string& entry) override {
    os::Lifetime<Api>::check("opencl");
    return functions_.find(cache_key({source, entry}),
                           [&] { return build_function(queue_.get(), source, entry); });
  }

  std::shared_ptr<detail::Allocation> allocate(std::int64_t bytes, detail::Use /*use*/) override {
    return make_buffer(CL_MEM_READ_WRITE, static_cast<std::size_t>(bytes), nullptr);
  }

  std::shared_ptr<detail::Allocation> make_table(std::span<const std::byte> bytes) override {
    if (bytes.empty()) return make_buffer(CL_MEM_READ_ONLY, 0, nullptr);
    return make_buffer(CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, bytes.size(),
                       const_cast<std::byte*>(bytes.data()));
  }

  detail::Native describe_native(void* object) override {
    return describe_image(own_memory(object), device_);
  }

  std::shared_ptr<detail::Allocation> make_native(const NativeShape& shape) override {
    os::Lifetime<Api>::check("opencl");
    Owned<cl_mem> image = make_image(context_.get(), device_, shape);
    return image ? std::make_shared<Buffer>(std::move(image)) : nullptr;
  }

  void copy_native(void* object, const NativeShape& shape, detail::Address texels,
                   detail::Towards direction, void* stream) override {
    copy_image(queue_of(stream), static_cast<cl_mem>(object), shape, texels, direction);
  }

  std::shared_ptr<void> make_stream() override {
    os::Lifetime<Api>::check("opencl");
    return make_queue(context_.get(), device_);
  }

  void* default_stream() override { return queue_.get(); }

  void wait(void* stream) override {
    check(api().clFinish(queue_of(stream)), "finish the queued work");
  }

  void order(void* first, void* then) override {
    if (queue_of(first) == queue_of(then)) return;
    cl_event reached = nullptr;
    check(api().clEnqueueMarkerWithWaitList(queue_of(first), 0, nullptr, &reached),
          "order two queues");
    const Owned<cl_event> owner(reached);
    check(api().clFlush(queue_of(first)), "order two queues");
    check(api().clEnqueueBarrierWithWaitList(queue_of(then), 1, &reached, nullptr),
          "order two queues");
  }

  void check_range(void* data, std::int64_t begin, std::int64_t end) override {
    cl_mem memory = own_memory(data);
    const auto type = info<cl_mem_object_type>(api().clGetMemObjectInfo, memory, CL_MEM_TYPE);
    if (type != CL_MEM_OBJECT_BUFFER) {
      refuse("opencl",
             "expected a cl_mem that is a buffer, got an image; use TextureView::opencl_image");
    }
    const auto size = info<std::size_t>(api().clGetMemObjectInfo, memory, CL_MEM_SIZE);
    if (begin < 0 || static_cast<std::size_t>(end) > size) {
      refuse("opencl", "the buffer has {} bytes, but the texture lies from byte {} to byte {}",
             size, begin, end);
    }
  }

  void upload(const detail::Transfer& transfer, void* stream) override {
    // A blocking write need only have taken the bytes, and another queue may read them next.
    copy(api().clEnqueueWriteBuffer, transfer, stream, "copy from the host");
    wait(stream);
  }
  void download(const detail::Transfer& transfer, void* stream) override {
    copy(api().clEnqueueReadBuffer, transfer, stream, "copy to the host");
  }

 private:
  cl_mem own_memory(void* handle) const {
    os::Lifetime<Api>::check("opencl");
    auto* memory = static_cast<cl_mem>(handle);
    if (info<cl_context>(api().clGetMemObjectInfo, memory, CL_MEM_CONTEXT) != context_.get()) {
      refuse("opencl",
             "expected a cl_mem of this device's context; use Device::from_opencl to "
             "work in another");
    }
    return memory;
  }

  cl_command_queue queue_of(void* stream) const {
    os::Lifetime<Api>::check("opencl");
    return stream != nullptr ? static_cast<cl_command_queue>(stream) : queue_.get();
  }

  std::shared_ptr<Buffer> make_buffer(cl_mem_flags flags, std::size_t bytes, void* host) const {
    os::Lifetime<Api>::check("opencl");
    // Some drivers allocate on first use, and would report an impossible size only then.
    const bool fits = bytes <= device_info<cl_ulong>(device_, CL_DEVICE_GLOBAL_MEM_SIZE);
    cl_int status = CL_MEM_OBJECT_ALLOCATION_FAILURE;
    Owned<cl_mem> memory;
    if (fits) {
      memory.reset(api().clCreateBuffer(context_.get(), flags, std::max<std::size_t>(bytes, 1),
                                        host, &status));
    }
    if (status != CL_SUCCESS) raise(status, fmt::format("allocate {} bytes", bytes));
    return std::make_shared<Buffer>(std::move(memory));
  }

  template <class Enqueue>
  void copy(Enqueue enqueue, const detail::Transfer& transfer, void* stream,
            std::string_view action) const {
    if (transfer.bytes == 0) return;
    check(enqueue(queue_of(stream), static_cast<cl_mem>(transfer.device), CL_TRUE,
                  static_cast<std::size_t>(transfer.device_offset),
                  static_cast<std::size_t>(transfer.bytes), transfer.host, 0, nullptr, nullptr),
          action);
  }

  cl_device_id device_;
  DeviceLimits limits_;
  Software software_;
  std::string hardware_;
  Owned<cl_context> context_;
  Owned<cl_command_queue> queue_;
  FunctionCache functions_;
};

std::shared_ptr<OpenclDriver> open_device(cl_device_id device) {
  const cl_context_properties properties[] = {
      CL_CONTEXT_PLATFORM,
      reinterpret_cast<cl_context_properties>(
          device_info<cl_platform_id>(device, CL_DEVICE_PLATFORM)),
      0};
  cl_int status = CL_SUCCESS;
  const Owned<cl_context> context(
      api().clCreateContext(properties, 1, &device, nullptr, nullptr, &status));
  check(status, "open the device");
  return std::make_shared<OpenclDriver>(make_queue(context.get(), device).get());
}

}  // namespace
}  // namespace opencl

int opencl_device_count() {
  if (os::Lifetime<opencl::Api>::is_forked()) return 0;
  return static_cast<int>(opencl::api().devices.size());
}

int opencl_gpu_count() { return opencl_device_count() > 0 ? opencl::api().gpus : 0; }

std::shared_ptr<detail::Backend> opencl_backend(int index) {
  os::Lifetime<opencl::Api>::check("opencl");
  const int count = opencl_device_count();
  if (count == 0) fail("opencl", "{}", opencl::api().absence);
  return OpenDevices<opencl::OpenclDriver>::get().at("opencl", index, count, [&] {
    return opencl::open_device(opencl::api().devices[static_cast<std::size_t>(index)]);
  });
}

std::shared_ptr<detail::Backend> opencl_backend_of(void* queue) {
  os::Lifetime<opencl::Api>::check("opencl");
  if (queue == nullptr) refuse("opencl", "expected a cl_command_queue, got null");
  const opencl::Api& cl = opencl::api();
  if (!cl.loaded) fail("opencl", "{}", cl.absence);
  auto* handle = static_cast<cl_command_queue>(queue);
  cl_command_queue_properties properties = 0;
  opencl::check(cl.clGetCommandQueueInfo(handle, CL_QUEUE_PROPERTIES, sizeof properties,
                                         &properties, nullptr),
                "use the queue");
  if ((properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) != 0) {
    refuse("opencl", "expected an in-order queue, got one that runs commands out of order");
  }
  return OpenDevices<opencl::OpenclDriver>::get().of_queue(
      queue, [&] { return std::make_shared<opencl::OpenclDriver>(handle); });
}

}  // namespace texloom::gpu

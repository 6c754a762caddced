#include "gpu/drivers/opencl/program.h"

#include <algorithm>
#include <array>
#include <mutex>

namespace texloom::gpu::opencl {
namespace {

class Kernel final : public Function {
 public:
  Kernel(cl_command_queue queue, Owned<cl_program> program, const std::string& entry)
      : program_(std::move(program)) {
    check(api().clRetainCommandQueue(queue), "use the queue");
    queue_.reset(queue);
    cl_int status = CL_SUCCESS;
    kernel_.reset(api().clCreateKernel(program_.get(), entry.c_str(), &status));
    check(status, "load the kernel " + entry);
  }

  int max_threads() const override {
    const auto most = own_info<std::size_t>(CL_KERNEL_WORK_GROUP_SIZE);
    return most == 0 ? Function::max_threads() : static_cast<int>(most);
  }

  int excess_shared_bytes() const override {
    const auto room = device_info<cl_ulong>(device(), CL_DEVICE_LOCAL_MEM_SIZE);
    return static_cast<int>(std::max(own_info<cl_ulong>(CL_KERNEL_LOCAL_MEM_SIZE), room) - room);
  }

  void launch(const Launch& launch) const override {
    os::Lifetime<Api>::check("opencl");
    const Api& cl = api();
    std::array<std::size_t, 3> all{};
    std::array<std::size_t, 3> workgroup{};
    for (std::size_t axis = 0; axis < 3; ++axis) {
      workgroup[axis] = launch.threads[axis];
      all[axis] = workgroup[axis] * launch.workgroups[axis];
    }
    auto* queue = launch.stream ? static_cast<cl_command_queue>(launch.stream) : queue_.get();
    const Owned<cl_mem> spilled = launch.spills_values ? buffer_of(launch.values) : nullptr;

    // A kernel object holds its arguments until it is queued.
    std::unique_lock lock(mutex_);
    cl_uint index = 0;
    for (void* const& buffer : launch.buffers) {
      check(cl.clSetKernelArg(kernel_.get(), index++, sizeof(cl_mem), &buffer), "pass a buffer");
    }
    if (cl_mem values = spilled.get()) {
      check(cl.clSetKernelArg(kernel_.get(), index, sizeof(cl_mem), &values), "pass a buffer");
    } else if (!launch.values.empty()) {
      check(cl.clSetKernelArg(kernel_.get(), index, launch.values.size(), launch.values.data()),
            "pass a kernel's values");
    }
    check(cl.clEnqueueNDRangeKernel(queue, kernel_.get(), 3, nullptr, all.data(), workgroup.data(),
                                    0, nullptr, nullptr),
          "launch a kernel");
    lock.unlock();
    check(cl.clFlush(queue), "launch a kernel");
  }

 private:
  cl_device_id device() const {
    return info<cl_device_id>(api().clGetCommandQueueInfo, queue_.get(), CL_QUEUE_DEVICE);
  }

  template <class T>
  T own_info(cl_kernel_work_group_info key) const {
    return info<T>(api().clGetKernelWorkGroupInfo, kernel_.get(), device(), key);
  }

  Owned<cl_mem> buffer_of(std::span<const std::byte> values) const {
    auto* context = info<cl_context>(api().clGetCommandQueueInfo, queue_.get(), CL_QUEUE_CONTEXT);
    cl_int status = CL_SUCCESS;
    Owned<cl_mem> buffer(api().clCreateBuffer(context, CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR,
                                              values.size(), const_cast<std::byte*>(values.data()),
                                              &status));
    check(status, "pass a kernel's values");
    return buffer;
  }

  Owned<cl_command_queue> queue_;
  Owned<cl_program> program_;
  Owned<cl_kernel> kernel_;
  mutable std::mutex mutex_;
};

class Compiler {
 public:
  explicit Compiler(cl_command_queue queue)
      : context_(info<cl_context>(api().clGetCommandQueueInfo, queue, CL_QUEUE_CONTEXT)),
        device_(info<cl_device_id>(api().clGetCommandQueueInfo, queue, CL_QUEUE_DEVICE)) {
    const auto floats = device_info<cl_device_fp_config>(device_, CL_DEVICE_SINGLE_FP_CONFIG);
    if ((floats & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT) != 0) {
      options_ += " -cl-fp32-correctly-rounded-divide-sqrt";
    }
  }

  std::string key_of(const std::string& source) const {
    auto* platform = device_info<cl_platform_id>(device_, CL_DEVICE_PLATFORM);
    return cache_key({info_text(api().clGetPlatformInfo, platform, CL_PLATFORM_VERSION),
                      device_text(device_, CL_DEVICE_NAME), device_text(device_, CL_DEVICE_VERSION),
                      device_text(device_, CL_DRIVER_VERSION), options_, source});
  }

  Owned<cl_program> from_source(const std::string& source) const {
    const char* text = source.c_str();
    cl_int status = CL_SUCCESS;
    Owned<cl_program> program(
        api().clCreateProgramWithSource(context_, 1, &text, nullptr, &status));
    check(status, "create a program");
    status = build(program.get());
    if (status == CL_BUILD_PROGRAM_FAILURE) {
      fail("opencl", "a kernel does not compile:\n{}",
           info_text(api().clGetProgramBuildInfo, program.get(), device_, CL_PROGRAM_BUILD_LOG));
    }
    check(status, "compile a kernel");
    return program;
  }

  /// Null if the driver does not take it.
  Owned<cl_program> from_binary(const std::string& binary) const {
    const auto* bytes = reinterpret_cast<const unsigned char*>(binary.data());
    const std::size_t size = binary.size();
    Owned<cl_program> program(
        api().clCreateProgramWithBinary(context_, 1, &device_, &size, &bytes, nullptr, nullptr));
    if (program && build(program.get()) != CL_SUCCESS) program.reset();
    return program;
  }

  /// Empty if the driver gives none.
  std::string binary_of(cl_program program) const {
    // A caller's context may have several devices, and the program then has a binary for each.
    const auto query = api().clGetProgramInfo;
    const auto devices = info_list<cl_device_id>(query, program, CL_PROGRAM_DEVICES);
    const auto sizes = info_list<std::size_t>(query, program, CL_PROGRAM_BINARY_SIZES);
    const auto ours =
        static_cast<std::size_t>(std::ranges::find(devices, device_) - devices.begin());
    if (sizes.size() != devices.size() || ours == devices.size()) return {};

    std::vector<std::string> binaries(sizes.size());
    std::vector<char*> places;
    for (std::size_t i = 0; i < sizes.size(); ++i) {
      binaries[i].resize(sizes[i]);
      places.push_back(binaries[i].data());
    }
    const cl_int status =
        query(program, CL_PROGRAM_BINARIES, places.size() * sizeof(char*), places.data(), nullptr);
    return status == CL_SUCCESS ? std::move(binaries[ours]) : std::string();
  }

 private:
  cl_int build(cl_program program) const {
    return api().clBuildProgram(program, 1, &device_, options_.c_str(), nullptr, nullptr);
  }

  cl_context context_;
  cl_device_id device_;
  // Some compilers print their warnings on the application's stderr.
  std::string options_ = "-cl-std=CL1.2 -w";
};

}  // namespace

FunctionCache::Built build_function(cl_command_queue queue, const std::string& source,
                                    const std::string& entry) {
  const Compiler compiler(queue);
  const DiskCache disk = DiskCache::from_environment();
  const std::string key = compiler.key_of(source);
  std::string binary = disk.load(key).value_or("");
  Owned<cl_program> program = binary.empty() ? nullptr : compiler.from_binary(binary);
  if (!program) {
    program = compiler.from_source(source);
    if (!disk.folder().empty()) binary = compiler.binary_of(program.get());
    if (!binary.empty()) disk.store(key, binary);
  }
  return {std::make_shared<Kernel>(queue, std::move(program), entry),
          source.size() + binary.size()};
}

}  // namespace texloom::gpu::opencl

#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace texloom {

namespace detail {
class Backend;
}

/// A queue of work on a device. The default one is CUDA's default stream, or the device's own
/// queue. Work on the CPU blocks, so its streams are always idle.
class Stream {
 public:
  Stream() = default;
  /// Borrows a `cudaStream_t`, a `cl_command_queue`, an `MTLCommandQueue`, or an
  /// `MTLCommandBuffer`, into which runs encode their work and which the caller commits.
  Stream(void* cuda_stream) : handle_(cuda_stream) {}

  /// Blocks until the work queued so far is done. Unless it is CUDA's, a borrowed stream needs
  /// `Device::wait`.
  void wait() const;
  void* handle() const { return handle_; }

 private:
  friend class Device;
  void* handle_ = nullptr;
  std::shared_ptr<detail::Backend> backend_;
  std::shared_ptr<void> owner_;
};

/// Where textures live and Programs run. Copies are cheap and refer to the same device.
class Device {
 public:
  enum class Kind : std::uint8_t { cpu, cuda, opencl, metal };

  /// The CPU.
  Device();

  /// `"cpu"`, `"cuda"`, `"cuda:1"`, `"metal"`, `"opencl"`, `"opencl:1"`, or `"auto"`, which picks
  /// CUDA, then Metal, then an OpenCL GPU, then the CPU, and says on stderr why it passes one over.
  /// Raises `Error` if the device is absent or fails its check (see check.h), which a prefix of
  /// `"unchecked:"` skips.
  static Device open(std::string_view name = "auto");
  /// Works in the context of the caller's in-order `cl_command_queue`, its default stream.
  static Device from_opencl(void* queue);
  /// Works on the device of the caller's `MTLCommandQueue`, its default stream.
  static Device from_metal(void* queue);
  /// Every device that can be used, the CPU first.
  static std::vector<Device> all();

  Kind kind() const;
  /// The number after the colon in `name()`.
  int index() const;
  /// What `open` takes: `"cpu"`, `"cuda:0"`.
  std::string name() const;
  /// The hardware, in its maker's words.
  std::string hardware() const;

  Stream make_stream() const;
  Stream default_stream() const;
  /// Blocks until the work queued on `stream` is done.
  void wait(const Stream& stream = {}) const;

  /// Makes the work queued on `then` from now on wait for that queued so far on `first`, without
  /// blocking the host.
  void order(const Stream& first, const Stream& then) const;

  bool operator==(const Device&) const = default;

  detail::Backend& backend() const { return *backend_; }

 private:
  explicit Device(std::shared_ptr<detail::Backend> backend) : backend_(std::move(backend)) {}
  std::shared_ptr<detail::Backend> backend_;
};

/// Caps the threads that one CPU run uses. 0 restores the default: one per core this process has.
void set_threads(int count);
int threads();

/// Looks in `folder` for NVRTC before the system's library folders.
void add_nvrtc_folder(const std::string& folder);

}  // namespace texloom

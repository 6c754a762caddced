#include "texloom/device.h"

#include <algorithm>
#include <charconv>
#include <cstdio>
#include <map>
#include <mutex>
#include <optional>

#include "check/trust.h"
#include "core/names.h"
#include "core/refuse.h"
#include "cpu/backend.h"
#include "gpu/backends.h"
#include "texloom/check.h"

namespace texloom {
namespace {

constexpr std::string_view unchecked = "unchecked:";

struct GpuApi {
  std::string_view name;
  int (*devices)();
  /// How many of the first of them are GPUs.
  int (*gpus)();
  std::shared_ptr<detail::Backend> (*backend)(int index);

  std::vector<std::string> names(int count) const {
    std::vector<std::string> all;
    for (int i = 0; i < count; ++i) all.push_back(fmt::format("{}:{}", name, i));
    return all;
  }
};

/// In the order in which `auto` tries them.
constexpr std::array<GpuApi, 3> gpu_apis = {{
    {"cuda", gpu::cuda_device_count, gpu::cuda_device_count, gpu::cuda_backend},
    {"metal", gpu::metal_device_count, gpu::metal_device_count, gpu::metal_backend},
    {"opencl", gpu::opencl_device_count, gpu::opencl_gpu_count, gpu::opencl_backend},
}};

/// Why `auto` has passed over devices, by name. It is never destroyed, so a static object may open
/// a device.
class PassedOver {
 public:
  static PassedOver& get() {
    static auto* const passed_over = new PassedOver;
    return *passed_over;
  }

  std::string reason(std::string_view name) {
    const std::lock_guard lock(mutex_);
    const auto found = reasons_.find(name);
    return found == reasons_.end() ? "" : found->second;
  }

  /// Says so the first time.
  void add(const std::string& name, const std::string& reason) {
    const std::lock_guard lock(mutex_);
    if (!reasons_.emplace(name, reason).second) return;
    const std::string line = fmt::format("texloom: auto passes over {}: {}\n", name,
                                         reason.substr(0, reason.find('\n')));
    std::fputs(line.c_str(), stderr);
  }

  void clear() {
    const std::lock_guard lock(mutex_);
    reasons_.clear();
  }

 private:
  std::mutex mutex_;
  std::map<std::string, std::string, std::less<>> reasons_;
};

/// Without the subject in brackets.
std::string reason_of(const Error& error) {
  const std::string text = error.what();
  return text.starts_with('[') ? text.substr(text.find("] ") + 2) : text;
}

std::optional<Device> first_sound(const std::vector<std::string>& names, bool checks) {
  for (const std::string& name : names) {
    if (!PassedOver::get().reason(name).empty()) continue;
    try {
      const Device device = Device::open(std::string(unchecked) + name);
      software_of(device);
      if (checks) check::require_trust(device, check::Doubt::all);
      return device;
    } catch (const Error& error) {
      PassedOver::get().add(name, reason_of(error));
    }
  }
  return std::nullopt;
}

/// An API is not started where an earlier one serves.
Device best_device(bool checks) {
  for (const GpuApi& api : gpu_apis) {
    if (const std::optional<Device> found = first_sound(api.names(api.gpus()), checks))
      return *found;
  }
  return {};
}

/// NVRTC may come later, by `add_nvrtc_folder`. Until then its device runs nothing, right or wrong.
Device unless_distrusted(const Device& device) {
  try {
    software_of(device);
  } catch (const Error&) {
    return device;
  }
  check::require_trust(device, check::Doubt::untested_drivers);
  return device;
}

/// What follows the colon, or 0 without one. Below 0 if it is not a number.
int index_in(std::string_view name) {
  const std::size_t colon = name.find(':');
  if (colon == std::string_view::npos) return 0;
  const char* end = name.data() + name.size();
  int index = -1;
  return std::from_chars(name.data() + colon + 1, end, index).ptr == end ? index : -1;
}

}  // namespace

void Stream::wait() const {
  if (backend_) {
    backend_->wait(handle_);
  } else {
    gpu::wait_for_cuda_stream(handle_);
  }
}

Device::Device() : backend_(cpu::backend()) {}

Device Device::open(std::string_view name) {
  std::string lower = lower_case(name);
  const bool checks = !lower.starts_with(unchecked);
  if (!checks) {
    lower.erase(0, unchecked.size());
    name.remove_prefix(unchecked.size());
  }
  if (lower == "auto") return best_device(checks);
  const std::string api = lower.substr(0, lower.find(':'));
  const int index = index_in(lower);
  if (api == "cpu" && index == 0) return {};
  const auto* found = std::ranges::find(gpu_apis, api, &GpuApi::name);
  if (found == gpu_apis.end() || index < 0) {
    refuse("device",
           "expected auto, cpu, cuda, cuda:N, metal, metal:N, opencl or opencl:N, got '{}'", name);
  }
  const Device device(found->backend(index));
  return checks ? unless_distrusted(device) : device;
}

Device Device::from_opencl(void* queue) {
  if (queue == nullptr) refuse("device", "expected a cl_command_queue, got a null pointer");
  return unless_distrusted(Device(gpu::opencl_backend_of(queue)));
}

Device Device::from_metal(void* queue) {
  if (queue == nullptr) refuse("device", "expected an MTLCommandQueue, got a null pointer");
  return unless_distrusted(Device(gpu::metal_backend_of(queue)));
}

std::vector<Device> Device::all() {
  std::vector<Device> devices;
  for (const std::string& name : device_names()) {
    if (why_unusable(name).empty()) devices.push_back(open(name));
  }
  return devices;
}

std::vector<std::string> device_names() {
  std::vector<std::string> names = {"cpu"};
  for (const GpuApi& api : gpu_apis)
    std::ranges::copy(api.names(api.devices()), std::back_inserter(names));
  return names;
}

std::string why_unusable(std::string_view device) {
  if (std::string reason = PassedOver::get().reason(device); !reason.empty()) return reason;
  try {
    software_of(Device::open(device));
    return {};
  } catch (const Error& error) {
    return reason_of(error);
  }
}

Device::Kind Device::kind() const { return backend_->capabilities().kind; }
int Device::index() const { return backend_->index(); }
std::string Device::hardware() const { return backend_->hardware(); }

std::string Device::name() const {
  const detail::Capabilities& capabilities = backend_->capabilities();
  return capabilities.is_host ? std::string(capabilities.api)
                              : fmt::format("{}:{}", capabilities.api, index());
}

Stream Device::make_stream() const {
  Stream stream;
  stream.backend_ = backend_;
  stream.owner_ = backend_->make_stream();
  stream.handle_ = stream.owner_.get();
  return stream;
}

Stream Device::default_stream() const {
  Stream stream;
  stream.backend_ = backend_;
  stream.handle_ = backend_->default_stream();
  return stream;
}

void Device::wait(const Stream& stream) const {
  order(stream, stream);
  backend_->wait(stream.handle_);
}

void Device::order(const Stream& first, const Stream& then) const {
  for (const Stream* stream : {&first, &then}) {
    if (stream->backend_ && stream->backend_ != backend_) {
      refuse("stream", "expected a stream of {}, got one of another device, {}", name(),
             Device(stream->backend_).name());
    }
  }
  if (first.handle_ != then.handle_) backend_->order(first.handle_, then.handle_);
}

void set_threads(int count) {
  if (count < 0) refuse("threads", "expected a count of 0 or more, got {}", count);
  cpu::set_threads(count);
}

int threads() { return cpu::threads(); }

void add_nvrtc_folder(const std::string& folder) {
  gpu::add_nvrtc_folder(folder);
  PassedOver::get().clear();
}

}  // namespace texloom

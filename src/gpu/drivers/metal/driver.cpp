#include "gpu/drivers/driver.h"

#include <algorithm>
#include <cstring>

#include "gpu/backends.h"
#include "gpu/drivers/metal/pipeline.h"
#include "gpu/drivers/metal/textures.h"
#include "gpu/drivers/open_devices.h"

namespace texloom::gpu {
namespace metal {
namespace {

class Resource final : public detail::Allocation {
 public:
  explicit Resource(Owned object) : object_(std::move(object)) {}
  void* data() const override { return object_.get(); }

 private:
  Owned object_;
};

Owned make_queue(Id device) {
  const Pool pool;
  Owned queue(api().new_queue(device));
  if (!queue) fail("metal", "cannot create a queue");
  return queue;
}

class MetalDriver final : public Driver {
 public:
  /// It retains `queue`.
  explicit MetalDriver(Id queue)
      : Driver({.kind = Device::Kind::metal, .api = "metal", .has_handles = true}),
        commands_(std::make_shared<Commands>(queue)),
        device_(commands_->device()),
        // Metal does not say how many cores a GPU has.
        limits_{.language = Language::metal,
                .max_threads = 512,
                .shared_bytes = static_cast<int>(api().max_shared_bytes(device_)),
                .multiprocessors = 16,
                .argument_bytes = 4096,
                .spills_arguments = true} {}

  int index() const override {
    const auto found = std::ranges::find(api().devices, device_);
    return found == api().devices.end() ? 0 : static_cast<int>(found - api().devices.begin());
  }
  std::string hardware() const override {
    const Pool pool;
    return text_of(api().name(device_));
  }
  const DeviceLimits& limits() const override { return limits_; }
  Software software() const override {
    const Pool pool;
    const std::string system =
        text_of(api().system_version(api().process_info(api().class_named("NSProcessInfo"))));
    return {"Metal, " + system, "the system's", Standing::untested};
  }

  std::shared_ptr<const Function> build(const std::string& source,
                                        const std::string& entry) override {
    return functions_.find(cache_key({source, entry}),
                           [&] { return build_pipeline(commands_, source, entry); });
  }

  std::shared_ptr<detail::Allocation> allocate(std::int64_t bytes, detail::Use /*use*/) override {
    const Pool pool;
    const auto length = static_cast<UInt>(std::max<std::int64_t>(bytes, 1));
    Owned buffer(length <= api().max_buffer_length(device_)
                     ? api().new_buffer(device_, length, resource_shared)
                     : nullptr);
    if (!buffer)
      fail("metal", "cannot allocate {} bytes: out of memory, or more than one buffer may hold",
           bytes);
    return std::make_shared<Resource>(std::move(buffer));
  }

  std::shared_ptr<detail::Allocation> make_table(std::span<const std::byte> bytes) override {
    auto table = allocate(std::ssize(bytes), detail::Use::library);
    std::ranges::copy(bytes, static_cast<std::byte*>(api().contents(table->data())));
    return table;
  }

  detail::Native describe_native(void* object) override {
    const Pool pool;
    detail::Native native = describe_texture(object);
    require_own(object);
    return native;
  }

  std::shared_ptr<detail::Allocation> make_native(const NativeShape& shape) override {
    const Pool pool;
    Owned texture = make_texture(device_, shape);
    return texture ? std::make_shared<Resource>(std::move(texture)) : nullptr;
  }

  void copy_native(void* object, const NativeShape& shape, detail::Address texels,
                   detail::Towards direction, void* stream) override {
    const Pool pool;
    commands_->add(stream,
                   [&](Id commands) { encode_copy(commands, object, shape, texels, direction); });
  }

  std::shared_ptr<void> make_stream() override { return make_queue(device_); }
  void* default_stream() override { return commands_->queue_of(nullptr); }

  detail::QueueId queue_id(void* stream) override {
    const Pool pool;
    return {commands_->queue_of(stream)};
  }

  void wait(void* stream) override {
    const Pool pool;
    commands_->wait(stream);
  }

  void order(void* first, void* then) override {
    const Pool pool;
    commands_->order(first, then);
  }

  void check_range(void* data, std::int64_t begin, std::int64_t end) override {
    const Pool pool;
    if (api().knows(data, api().texture_type) || !api().knows(data, api().contents)) {
      refuse(
          "metal",
          "expected an MTLBuffer, got something else; a texture needs TextureView::metal_texture");
    }
    require_own(data);
    if (const UInt size = api().length(data); begin < 0 || static_cast<UInt>(end) > size) {
      refuse("metal", "the buffer has {} bytes, but the texture lies from byte {} to byte {}", size,
             begin, end);
    }
  }

  bool takes_transfers(void* data) override { return api().storage_mode(data) == storage_shared; }
  void upload(const detail::Transfer& transfer, void* stream) override {
    wait(stream);
    std::memcpy(on_device(transfer), transfer.host, static_cast<std::size_t>(transfer.bytes));
  }
  void download(const detail::Transfer& transfer, void* stream) override {
    wait(stream);
    std::memcpy(transfer.host, on_device(transfer), static_cast<std::size_t>(transfer.bytes));
  }

 private:
  static void* on_device(const detail::Transfer& transfer) {
    return static_cast<char*>(api().contents(transfer.device)) + transfer.device_offset;
  }

  void require_own(Id resource) const {
    if (api().device(resource) == device_) return;
    refuse("metal",
           "expected a resource of this MTLDevice; use Device::from_metal to work on another");
  }

  std::shared_ptr<Commands> commands_;
  Id device_;
  DeviceLimits limits_;
  FunctionCache functions_;
};

void require_metal() {
  os::Lifetime<Api>::check("metal");
  if (api().devices.empty()) fail("metal", "{}", api().absence);
}

}  // namespace
}  // namespace metal

int metal_device_count() {
  return os::Lifetime<metal::Api>::is_forked() ? 0 : static_cast<int>(metal::api().devices.size());
}

std::shared_ptr<detail::Backend> metal_backend(int index) {
  metal::require_metal();
  return OpenDevices<metal::MetalDriver>::get().at("metal", index, metal_device_count(), [&] {
    const metal::Pool pool;
    return std::make_shared<metal::MetalDriver>(
        metal::make_queue(metal::api().devices[static_cast<std::size_t>(index)]).get());
  });
}

std::shared_ptr<detail::Backend> metal_backend_of(void* queue) {
  metal::require_metal();
  const metal::Pool pool;
  if (!metal::api().knows(queue, metal::api().command_buffer)) {
    refuse("metal", "expected an MTLCommandQueue, got something else");
  }
  return OpenDevices<metal::MetalDriver>::get().of_queue(
      queue, [&] { return std::make_shared<metal::MetalDriver>(queue); });
}

}  // namespace texloom::gpu

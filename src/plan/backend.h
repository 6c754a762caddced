#pragma once

// What a back end provides. Every method may be called from many threads at once.

#include <cstdint>
#include <memory>
#include <string>

#include "core/native.h"
#include "plan/binding.h"
#include "plan/pass.h"
#include "texloom/device.h"

namespace texloom::detail {

/// Device memory, aligned to 64 bytes or more.
class Allocation {
 public:
  virtual ~Allocation() = default;
  /// A host pointer, a CUDA pointer, or a handle.
  virtual void* data() const = 0;
  /// Says that work queued on `stream` uses the memory, so that freeing it waits its turn.
  virtual void used_on(void* /*stream*/) {}
};

/// One pass, ready to run.
class Kernel {
 public:
  virtual ~Kernel() = default;
  /// The binding is already checked against the pass, and the target is not empty.
  virtual void run(const plan::Binding& binding) const = 0;
  /// For the same structure at other sizes, if the pass has `any_size`. It shares compiled code.
  virtual std::unique_ptr<Kernel> resized(std::shared_ptr<const plan::Pass> pass) const = 0;

  /// A few words for `explain()` on how dense textures are processed.
  virtual std::string method() const = 0;
  /// What a run needs in `Binding::scratch`.
  virtual std::int64_t scratch_bytes() const { return 0; }
  /// The size of the tables that it holds.
  virtual std::int64_t held_bytes() const { return 0; }
};

/// Bytes that travel between the host and a device.
struct Transfer {
  void* host = nullptr;
  void* device = nullptr;
  std::int64_t device_offset = 0;
  std::int64_t bytes = 0;
};

/// A place in device memory.
struct Address {
  void* data = nullptr;
  std::int64_t offset = 0;
};

enum class Towards : std::uint8_t { buffer, texture };

/// Who uses an allocation.
enum class Use : std::uint8_t {
  caller,   ///< Any of the caller's work may, so freeing it waits for the whole device.
  library,  ///< Only the streams named to `Allocation::used_on`.
};

/// What the rest of the library needs to know of a back end.
struct Capabilities {
  Device::Kind kind = Device::Kind::cpu;
  /// As in the names of its devices.
  std::string_view api;
  /// Whether its memory is the host's, and its work is done when a call returns.
  bool is_host = false;
  /// Whether memory is named by a handle and an offset, and not by an address.
  bool has_handles = false;
  /// Whether its streams can be captured into graphs.
  bool captures = false;
};

/// Work with equal ids runs in order.
struct QueueId {
  void* stream = nullptr;
  /// Tells apart the streams that share one handle, a stream for each thread.
  std::uint64_t thread = 0;

  bool operator==(const QueueId&) const = default;
};

/// What a prepared texture keeps beside its dense texels. Either may be null.
struct Prepared {
  /// A copy that holds the taps of a linear sample side by side.
  std::shared_ptr<Allocation> cells;
  /// A copy in the layout of the device's texture unit.
  std::shared_ptr<Allocation> image;
};

class Backend {
 public:
  explicit Backend(const Capabilities& capabilities) : capabilities_(capabilities) {}
  virtual ~Backend() = default;

  const Capabilities& capabilities() const { return capabilities_; }
  virtual int index() const = 0;
  virtual std::string hardware() const = 0;

  virtual std::shared_ptr<Allocation> allocate(std::int64_t bytes, Use use) = 0;
  /// A read-only copy of host bytes, for `Use::library`, that any stream may read at once. It
  /// waits for none of the caller's streams.
  virtual std::shared_ptr<Allocation> make_table(std::span<const std::byte> bytes) = 0;

  /// The kernel keeps `pass`. Without `fast_paths` it uses only the general method for its shape.
  virtual std::unique_ptr<Kernel> prepare(std::shared_ptr<const plan::Pass> pass,
                                          bool fast_paths) = 0;

  // The rest is for devices with their own memory and queues. A null stream is the default one.

  virtual std::shared_ptr<void> make_stream() { return nullptr; }
  /// The handle that a null stream stands for.
  virtual void* default_stream() { return nullptr; }
  virtual QueueId queue_id(void* stream) { return {capabilities_.is_host ? nullptr : stream}; }
  /// Whether work queued on `stream` now goes into a graph.
  virtual bool is_capturing(void* /*stream*/) { return false; }
  virtual void wait(void* /*stream*/) {}
  virtual void order(void* /*first*/, void* /*then*/) {}
  /// Refuses bytes that lie outside the buffer `data`, where the device knows its size.
  virtual void check_range(void* /*data*/, std::int64_t /*begin*/, std::int64_t /*end*/) {}
  /// Host memory for transfers; null if ordinary memory is as good.
  virtual std::shared_ptr<Allocation> allocate_pinned(std::int64_t /*bytes*/) { return nullptr; }
  /// Whether `upload` and `download` reach the buffer `data`. They reach all that is allocated
  /// here.
  virtual bool takes_transfers(void* /*data*/) { return true; }
  /// Both are ordered on `stream`, and have finished with the host memory when they return.
  virtual void upload(const Transfer& /*transfer*/, void* /*stream*/) {}
  virtual void download(const Transfer& /*transfer*/, void* /*stream*/) {}

  /// What a caller's texture says of itself. Refuses one that Texloom cannot use.
  virtual Native describe_native(void* /*object*/) { return {}; }
  /// A texture that kernels may read and write. Null if the device has none such, or no room.
  virtual std::shared_ptr<Allocation> make_native(const NativeShape& /*shape*/) { return nullptr; }
  /// Queues a copy between all of a texture and its dense texels.
  virtual void copy_native(void* /*object*/, const NativeShape& /*shape*/, Address /*texels*/,
                           Towards /*direction*/, void* /*stream*/) {}

  /// The further copies of a dense texture that make sampling it fast, finished when it returns.
  virtual Prepared prepare_copies(const TextureView& /*dense*/, const Stream& /*stream*/) {
    return {};
  }

 private:
  Capabilities capabilities_;
};

}  // namespace texloom::detail

#pragma once

// What a GPU API provides. A driver builds, allocates, copies, launches and waits; it knows nothing
// of passes.

#include <array>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <memory>
#include <span>
#include <string>

#include "gpu/gather/prepared_copies.h"
#include "plan/backend.h"

namespace texloom::gpu {

enum class Language : std::uint8_t { cuda, opencl, metal };

/// What a kernel's source and shape may depend on. The defaults hold on every device.
struct DeviceLimits {
  Language language = Language::cuda;
  /// NVIDIA's compute capability, such as 90, also under OpenCL. 0 for other hardware.
  int architecture = 0;
  int max_threads = 256;
  /// The shared memory that a kernel may declare.
  int shared_bytes = 32 * 1024;
  int multiprocessors = 1;
  /// The size that a kernel's arguments may have.
  int argument_bytes = 1024;
  /// Whether a launch can pass larger ones in a buffer.
  bool spills_arguments = false;
  /// Whether `Driver::view_image` works.
  bool samples_pitched_images = false;

  /// Whether kernels may filter on it. The accuracy of Apple's has not been measured.
  bool has_texture_unit() const { return language != Language::metal; }
};

/// What is known of a kind of driver.
enum class Standing : std::uint8_t {
  tested,  ///< Texloom's whole test suite runs on it.
  untested,
  faulty,  ///< Some of its versions crash or give wrong results.
};

/// What lies between a kernel's source and the hardware, with versions.
struct Software {
  std::string driver;
  std::string compiler;
  Standing standing = Standing::untested;
};

using Size = std::array<std::uint32_t, 3>;

/// A kernel takes its buffers, then one struct by value.
struct Launch {
  /// How many workgroups there are, at most 65535 on y and z, and how many threads each has.
  Size workgroups{1, 1, 1};
  Size threads{1, 1, 1};
  /// Pointers or handles. One that the kernel does not read may be null.
  std::span<void* const> buffers;
  /// How many of the last of them are native textures.
  std::size_t textures = 0;
  std::span<const std::byte> values;
  void* stream = nullptr;
  /// Whether the kernel takes a pointer to the struct instead.
  bool spills_values = false;
};

/// A compiled kernel. It may be launched from many threads at once, and destroyed while its
/// launches are still queued.
class Function {
 public:
  virtual ~Function() = default;
  /// It waits for nothing, and allocates only for values that spill.
  virtual void launch(const Launch& launch) const = 0;
  /// The threads that a workgroup may have, which may be fewer than the device allows others.
  virtual int max_threads() const { return std::numeric_limits<int>::max(); }
  /// The shared memory that it needs beyond all that the device has. A compiler may add its own.
  virtual int excess_shared_bytes() const { return 0; }
};

class Arguments;

class Driver : public detail::Backend, public std::enable_shared_from_this<Driver> {
 public:
  using Backend::Backend;

  detail::Prepared prepare_copies(const TextureView& dense, const Stream& stream) final;
  std::unique_ptr<detail::Kernel> prepare(std::shared_ptr<const plan::Pass> pass,
                                          bool fast_paths) final;

  virtual const DeviceLimits& limits() const = 0;
  /// Raises `Error` if there is no compiler for the device.
  virtual Software software() const { return {}; }
  /// Compiles whole source, or finds it in memory or in the disk cache. It is safe while a stream
  /// is being captured. Raises `Error` with the compiler's log.
  virtual std::shared_ptr<const Function> build(const std::string& source,
                                                const std::string& entry) = 0;
  /// Is told what each function that it has built takes.
  virtual void note_arguments(const Function& /*function*/, const Arguments& /*arguments*/) {}

  /// What a kernel takes to filter a texture of `make_native`, which it keeps.
  virtual std::shared_ptr<detail::Allocation> for_texture_unit(
      std::shared_ptr<detail::Allocation> native) {
    return native;
  }
  /// The texture unit's view of memory, for `Use::library`. It waits for nothing.
  virtual std::shared_ptr<detail::Allocation> view_image(const PitchedImage& /*image*/) {
    return nullptr;
  }
};

}  // namespace texloom::gpu

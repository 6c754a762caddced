#pragma once

// How one kernel is made and launched. It is plain data, so it can be exported as well as run.

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "gpu/drivers/driver.h"
#include "gpu/launch/memory_traits.h"

namespace texloom::gpu {

/// What a method is chosen for.
struct Task {
  const plan::Pass& pass;
  const DeviceLimits& limits;
  MemoryTraits memory;
};

/// A kernel reads it as `call->arguments->name`, an `int` or, if it is wide, an `int64`.
struct Number {
  std::string name;
  std::int64_t value = 0;
  bool is_wide = false;
};

/// What a kernel reads of the source besides its planes: `call->cells`, or an `IMAGE` that `run`
/// takes as a second parameter. See `gather/prepared_copies.h`.
enum class Reads : std::uint8_t { planes, cells, prepared_image, pitched_image };

struct KernelSpec {
  /// A few words for `explain()`.
  std::string method;
  /// What the kernel may assume: the task's traits, or less.
  MemoryTraits memory;

  // The source is the prelude, the common files and the pass's functions, then `code`, then `file`
  // and what it includes. That defines `INLINE void run(const PRIVATE Call* call)`.

  /// Macros. Each new value is a new kernel, so sizes belong in `numbers`.
  std::vector<std::pair<std::string, std::int64_t>> defines;
  std::string code;
  /// `choose_method` sets it, from its list.
  std::string_view file;
  /// Where a method has several kernels, the file that follows `file` and defines `run`.
  std::string_view phase;
  Reads reads = Reads::planes;

  /// The threads of a workgroup, as `THREADS`. Each has its `call->thread_index`.
  int threads = 256;
  /// The workgroups that a multiprocessor should hold at once, which caps registers. 0 for no cap.
  int resident_workgroups = 0;
  /// The size of `call->shared`, which is aligned to 16 bytes.
  int shared_bytes = 0;

  // One workgroup runs for each `call->tile`, for each `images_per_tile` images from
  // `call->image`, and for each `channel_planes_per_tile` channel planes from
  // `call->channel_plane`.

  plan::Int3 tiles{1, 1, 1};
  /// 1 if the pass has separate sources.
  std::int64_t images_per_tile = 1;
  std::int64_t channel_planes_per_tile = 1;

  std::vector<Number> numbers;
  /// Kept on the device, as `call->table`.
  std::vector<std::byte> table;
  /// The size of `call->scratch`. It must not depend on the memory traits.
  std::int64_t scratch_bytes = 0;
  /// How often all the launches of the pass repeat, each time with the next `arguments->round`.
  int rounds = 1;

  void define(std::string name, std::int64_t value) {
    defines.emplace_back(std::move(name), value);
  }
  void number(std::string name, std::int64_t value) { numbers.push_back({std::move(name), value}); }
  template <class T>
  void set_table(const std::vector<T>& entries) {
    const auto bytes = std::as_bytes(std::span(entries));
    table.assign(bytes.begin(), bytes.end());
  }
};

/// The launches of one pass, in order. A method that does not serve a task gives none.
using KernelSpecs = std::vector<KernelSpec>;

}  // namespace texloom::gpu

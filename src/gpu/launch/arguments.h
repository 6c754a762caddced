#pragma once

// What a kernel is called with: its buffers, and the struct `Arguments`.

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "gpu/kernel_spec.h"
#include "gpu/launch/image_arguments.h"

namespace texloom::gpu {

/// In the order of a kernel's parameters. Those for U and V are the other planes of YUV.
enum class Buffer : std::uint8_t {
  source,
  chroma_u,
  chroma_v,
  target,
  target_u,
  target_v,
  operand,
  records,
  table,
  cells,
  image,
  scratch,
  native
};

struct NamedBuffer {
  Buffer role;
  std::string name;
  /// Which of the pass's operands it is, or of `MemoryTraits::natives`.
  std::size_t index = 0;
};

/// A member of `Arguments`.
struct Field {
  std::string type;
  std::string name;
  /// 0 unless it is an array.
  std::size_t count = 0;
  std::size_t offset = 0;
};

/// The buffers that the library keeps for a kernel.
struct HeldBuffers {
  void* records = nullptr;
  void* table = nullptr;
  /// What `KernelSpec::reads` names.
  void* copy = nullptr;
};

/// For each named parameter, the indices of the 32-bit words of `Arguments` that hold it.
using NamedWords = std::map<std::string, std::vector<std::size_t>>;

/// What a kernel takes for plane `index` of `MemoryTraits::natives`. Null where it is `object`.
detail::Allocation* kernel_object(const detail::Native& native, std::size_t index);

class Arguments {
 public:
  Arguments(const plan::Pass& pass, const KernelSpec& spec, const DeviceLimits& limits);

  const std::vector<NamedBuffer>& buffers() const { return buffers_; }
  bool takes(Buffer role) const;
  const std::vector<Field>& fields() const { return fields_; }
  NamedWords named_words() const;
  const ImageArguments& records() const { return records_; }
  /// Whether the struct ends with room for records, which spares a run their upload.
  bool has_room_for_records() const { return records_at_ > 0; }
  /// Whether these fit there. They then need no `HeldBuffers::records`.
  bool holds_records() const;
  /// How many separate sources one launch takes.
  std::int64_t frames_per_launch() const { return frames_; }
  /// Whether the struct is too large to pass by value, and lies in a buffer.
  bool spills() const { return spills_; }

  /// Calls `launch` once, or more often if the grid or the list of frames is too long for that. It
  /// allocates nothing.
  void for_each_launch(const plan::Binding& binding, const HeldBuffers& held,
                       const std::function<void(const Launch&)>& launch, int round = 0) const;

 private:
  struct Filling;

  std::size_t add(std::string type, std::string name, std::size_t count, std::size_t size);
  std::size_t add(const Number& number);
  void add_buffers(const KernelSpec& spec);
  void fit(const DeviceLimits& limits);
  void bind_sources(Filling& filling, std::span<const TextureView> frames) const;
  void bind_native(Filling& filling, std::size_t index, const Plane& plane) const;
  void bind_others(Filling& filling, const plan::Binding& binding, const HeldBuffers& held) const;

  const plan::Pass& pass_;
  ImageArguments records_;
  bool has_handles_;
  bool spills_ = false;
  std::int64_t frames_ = 1;
  int planes_;
  std::uint32_t threads_;
  plan::Int3 tiles_;
  std::int64_t images_per_tile_;
  std::int64_t slices_per_image_;

  std::vector<NamedBuffer> buffers_;
  std::vector<Field> fields_;
  /// The struct, with all that no run changes.
  std::vector<std::byte> values_;
  /// The parameters that a run may change, and where each lies.
  std::vector<std::pair<int, std::size_t>> changing_;
  std::size_t target_at_ = 0;
  std::size_t natives_at_ = 0;
  std::size_t textures_ = 0;
  std::size_t scratch_at_ = 0;
  std::size_t firsts_at_ = 0;
  std::size_t round_at_ = 0;
  std::size_t records_at_ = 0;
};

}  // namespace texloom::gpu

// Host views on their way to and from a GPU. Where it can, the device's copy mirrors the host's
// strides, so that the bytes travel in one piece and the host touches none of them.

#include "api/staging.h"

#include <algorithm>
#include <array>

#include "api/checks.h"
#include "core/arithmetic.h"
#include "core/footprint.h"

namespace texloom::detail {
namespace {

constexpr std::int64_t alignment = 512;

/// Host bytes that travel together, and where they lie in the staging memory.
struct Piece {
  /// Null for `packed`.
  char* host = nullptr;
  std::int64_t bytes = 0;
  std::int64_t offset = 0;
  /// A view whose samples travel without the gaps between them.
  std::optional<TextureView> packed;
};

/// The device's stand-in for a view, before the staging memory has an address.
struct StandIn {
  const TextureView* view = nullptr;
  std::array<Plane, 3> planes;

  TextureView in(void* memory, const Device& device) const {
    if (!is_host(*view)) return *view;
    std::array placed = planes;
    for (Plane& plane : placed) plane.data = memory;
    return {std::span(placed).first(view->planes().size()), view->description(), device};
  }
};

/// Shares out the staging memory.
class Placement {
 public:
  /// Gaps that a source's rows leave travel with them, unless they are most of the bytes.
  StandIn source(const TextureView& view) {
    StandIn stand_in{&view};
    if (!is_host(view) || view.description().extent.samples() == 0) return stand_in;
    const std::size_t first_piece = uploads.size();
    for (int index = 0; index < std::ssize(view.planes()); ++index) {
      const TextureView plane = plane_view(view, index);
      const Footprint footprint(plane, 0);
      // Interleaved YUV planes fill each other's gaps.
      const std::int64_t limit =
          plane.description().dense_bytes() * (view.description().format.yuv ? 8 : 2);
      const bool mirrors =
          footprint.has_aligned_strides() && footprint.end() - footprint.begin() <= limit;
      stand_in.planes[index] = mirrors ? mirror(plane, uploads, first_piece) : pack(plane, uploads);
    }
    return stand_in;
  }

  /// The gaps in a target may be somebody's data.
  StandIn target(const TextureView& view) {
    StandIn stand_in{&view};
    if (!is_host(view)) return stand_in;
    if (const std::optional<std::int64_t> start = dense_yuv_start(view)) {
      const std::int64_t count = view.description().dense_bytes();
      downloads.push_back(
          {static_cast<char*>(view.planes()[0].data) + *start, count, reserve(count)});
      std::ranges::copy(view.planes(), stand_in.planes.begin());
      for (Plane& plane : stand_in.planes) plane.offset += downloads.back().offset - *start;
      return stand_in;
    }
    for (int index = 0; index < std::ssize(view.planes()); ++index) {
      const TextureView plane = plane_view(view, index);
      stand_in.planes[index] = Footprint(plane, 0).is_compact()
                                   ? mirror(plane, downloads, downloads.size())
                                   : pack(plane, downloads);
    }
    return stand_in;
  }

  std::int64_t reserve(std::int64_t count) {
    const std::int64_t offset = round_up(bytes, alignment);
    bytes = offset + count;
    return offset;
  }

  std::vector<Piece> uploads;
  std::vector<Piece> downloads;
  std::int64_t bytes = 0;

 private:
  /// A plane that interleaves with the one before, from `first_piece` on, joins its piece.
  Plane mirror(const TextureView& view, std::vector<Piece>& pieces, std::size_t first_piece) {
    const Plane& plane = view.planes()[0];
    const Footprint footprint(view, 0);
    char* const begin = static_cast<char*>(plane.data) + footprint.begin();
    const std::int64_t count = footprint.end() - footprint.begin();
    std::int64_t skip = -1;
    if (pieces.size() > first_piece && !pieces.back().packed) {
      skip = reinterpret_cast<std::intptr_t>(begin) -
             reinterpret_cast<std::intptr_t>(pieces.back().host);
    }
    if (skip >= 0 && skip < pieces.back().bytes &&
        skip % size_of(view.description().format.type) == 0) {
      Piece& piece = pieces.back();
      piece.bytes = std::max(piece.bytes, skip + count);
      bytes = piece.offset + piece.bytes;
    } else {
      skip = 0;
      pieces.push_back({begin, count, reserve(count)});
    }
    return {nullptr, pieces.back().offset + skip + plane.offset - footprint.begin(), plane.strides};
  }

  Plane pack(const TextureView& view, std::vector<Piece>& pieces) {
    const std::int64_t count = view.description().dense_bytes();
    pieces.push_back({nullptr, count, reserve(count), view});
    return {nullptr, pieces.back().offset, view.description().dense_strides()};
  }
};

enum class Direction : std::uint8_t { up, down };

void transfer(const Executable& executable, const Piece& piece, Direction direction, void* memory,
              void* stream) {
  Backend& backend = executable.device().backend();
  const auto send = [&](void* host) {
    const Transfer bytes{host, memory, piece.offset, piece.bytes};
    direction == Direction::up ? backend.upload(bytes, stream) : backend.download(bytes, stream);
  };
  if (!piece.packed) {
    send(piece.host);
    return;
  }
  const MemoryPool::Lease lease = executable.compiled()->host_staging.lend(piece.bytes);
  const TextureView dense(lease.memory().data(), piece.packed->description());
  if (direction == Direction::up) copy(*piece.packed, dense);
  send(dense.data());
  if (direction == Direction::down) copy(dense, *piece.packed);
}

}  // namespace

void run_staged(const Executable& executable, const Call& call) {
  const Device& device = executable.device();
  if (is_host(device) || executable.output().extent.samples() == 0) {
    executable.run(call);
    return;
  }

  Placement placement;
  std::vector<StandIn> inputs;
  for (const TextureView& source : call.sources) inputs.push_back(placement.source(source));
  for (const TextureView* list : call.arguments) {
    if (list != nullptr) inputs.push_back(placement.source(*list));
  }
  const StandIn output = placement.target(call.target);
  const std::int64_t workspace_bytes = executable.schedule().workspace_bytes();
  const bool has_workspace = call.workspace && call.workspace->bytes() >= workspace_bytes;
  const std::int64_t workspace_offset = placement.reserve(has_workspace ? 0 : workspace_bytes);

  const MemoryPool::Lease lease =
      executable.compiled()->staging.lend(std::max<std::int64_t>(placement.bytes, 1));
  void* const memory = lease.memory().data();
  std::vector<TextureView> views;
  views.reserve(inputs.size());
  for (const StandIn& input : inputs) views.push_back(input.in(memory, device));
  const TextureView target = output.in(memory, device);
  Call staged{std::span(views).first(call.sources.size()),
              target,
              call.arguments,
              call.parameters,
              call.stream,
              call.workspace};
  std::size_t next = call.sources.size();
  for (const TextureView*& list : staged.arguments) {
    if (list != nullptr) list = &views[next++];
  }

  void* const stream = call.stream.handle();
  try {
    for (const Piece& piece : placement.uploads) {
      transfer(executable, piece, Direction::up, memory, stream);
    }
    executable.run(staged,
                   has_workspace ? std::nullopt : std::optional(Address{memory, workspace_offset}));
    for (const Piece& piece : placement.downloads) {
      transfer(executable, piece, Direction::down, memory, stream);
    }
  } catch (...) {
    // The next caller may use the memory on another stream.
    device.backend().wait(stream);
    throw;
  }
  if (placement.downloads.empty()) device.backend().wait(stream);
}

}  // namespace texloom::detail

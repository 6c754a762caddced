#include "gpu/drivers/cuda/memory.h"

#include <algorithm>
#include <atomic>

#include "gpu/drivers/cuda/graphs.h"
#include "gpu/drivers/cuda/uses.h"

namespace texloom::gpu::cuda {
namespace {

/// The freed memory that a pool keeps for its next allocations.
constexpr std::uint64_t pool_reserve = std::uint64_t{64} << 20;

/// Memory whose `free` waits for the whole device.
class Plain final : public detail::Allocation, public std::enable_shared_from_this<Plain> {
 public:
  Plain(void* context, void* data, Result (*free)(void*))
      : context_(context), data_(data), free_(free) {}
  ~Plain() override {
    if (!os::Lifetime<Api>::may_release()) return;
    const OutsideCapture scope(context_);
    free_(data_);
  }

  void* data() const override { return data_; }
  void used_on(void* stream) override {
    if (is_default(stream)) return;
    const Current current(context_);
    if (is_capturing(stream)) give_to_graph(stream, shared_from_this());
  }

 private:
  void* context_;
  void* data_;
  Result (*free_)(void*);
};

}  // namespace

/// Memory from the pool. The default stream is always there, so its uses need no record.
class Heap::Block final : public detail::Allocation, public std::enable_shared_from_this<Block> {
 public:
  Block(Heap& heap, void* data) : heap_(heap), data_(data), uses_(heap.context_) {}

  ~Block() override {
    if (!os::Lifetime<Api>::may_release()) return;
    const OutsideCapture scope(heap_.context_);
    uses_.precede(heap_.free_stream_);
    if (!used_on_default_) {
      api().cuMemFreeAsync(data_, heap_.free_stream_);
      return;
    }
    const std::lock_guard lock(heap_.mutex_);
    heap_.blocks_awaiting_default_.push_back(data_);
    heap_.free_after_default_stream();
  }

  void* data() const override { return data_; }

  void used_on(void* stream) override {
    if (is_default(stream)) {
      used_on_default_.store(true, std::memory_order_relaxed);
      return;
    }
    const Current current(heap_.context_);
    if (is_capturing(stream)) {
      give_to_graph(stream, shared_from_this());
      return;
    }
    uses_.record(stream);
  }

 private:
  Heap& heap_;
  void* data_;
  std::atomic<bool> used_on_default_ = false;
  LastUses uses_;
};

Heap::Heap(void* context, int device, bool pools) : context_(context) {
  const Api& cu = api();
  const OutsideCapture scope(context_);
  check(cu.cuStreamCreate(&setup_stream_, stream_non_blocking), "create a stream");
  check(cu.cuStreamCreate(&free_stream_, stream_non_blocking), "create a stream");
  check(cu.cuEventCreate(&default_done_, event_without_timing), "create an event");
  if (!pools) return;

  // A pool of its own leaves the settings of the application's pool alone.
  const PoolProperties properties{.device = device};
  check(cu.cuMemPoolCreate(&pool_, &properties), "create a memory pool");
  std::uint64_t reserve = pool_reserve;
  int may_wait_for_frees = 0;
  check(cu.cuMemPoolSetAttribute(pool_, PoolAttribute::release_threshold, &reserve),
        "set up a memory pool");
  check(cu.cuMemPoolSetAttribute(pool_, PoolAttribute::internal_dependencies, &may_wait_for_frees),
        "set up a memory pool");
}

void Heap::free_after_default_stream() {
  const Api& cu = api();
  // While a blocking stream is being captured the default one may not be used, and this query
  // fails. The blocks then stay for the next call.
  Capture status = Capture::none;
  if (blocks_awaiting_default_.empty() || cu.cuStreamIsCapturing(nullptr, &status) != success)
    return;
  cu.cuEventRecord(default_done_, nullptr);
  cu.cuStreamWaitEvent(free_stream_, default_done_, 0);
  for (void* data : blocks_awaiting_default_) cu.cuMemFreeAsync(data, free_stream_);
  blocks_awaiting_default_.clear();
}

Result Heap::try_allocate(void** data, std::size_t bytes, bool pooled) {
  if (!pooled) return api().cuMemAlloc(data, bytes);
  const Result result = api().cuMemAllocFromPoolAsync(data, bytes, pool_, setup_stream_);
  return result == success ? api().cuStreamSynchronize(setup_stream_) : result;
}

std::shared_ptr<detail::Allocation> Heap::allocate(std::size_t bytes, detail::Use use) {
  const OutsideCapture scope(context_);
  release_from_graphs();
  {
    const std::lock_guard lock(mutex_);
    free_after_default_stream();
  }
  bytes = std::max<std::size_t>(bytes, 1);
  const bool pooled = pool_ != nullptr && use == detail::Use::library;
  void* data = nullptr;
  Result result = try_allocate(&data, bytes, pooled);
  if (result == out_of_memory && pool_ != nullptr) {
    api().cuStreamSynchronize(free_stream_);
    api().cuMemPoolTrimTo(pool_, 0);
    result = try_allocate(&data, bytes, pooled);
  }
  if (result != success) raise(result, fmt::format("allocate {} bytes", bytes));
  if (pooled) return std::make_shared<Block>(*this, data);
  return std::make_shared<Plain>(context_, data, api().cuMemFree);
}

std::shared_ptr<detail::Allocation> Heap::allocate_pinned(std::size_t bytes) {
  const OutsideCapture scope(context_);
  void* data = nullptr;
  const Result result = api().cuMemHostAlloc(&data, std::max<std::size_t>(bytes, 1), host_portable);
  if (result != success) raise(result, fmt::format("pin {} bytes of host memory", bytes));
  return std::make_shared<Plain>(context_, data, api().cuMemFreeHost);
}

std::shared_ptr<detail::Allocation> Heap::make_table(std::span<const std::byte> bytes) {
  auto table = allocate(bytes.size(), detail::Use::library);
  if (bytes.empty()) return table;
  const OutsideCapture scope(context_);
  check(api().cuMemcpyHtoDAsync(table->data(), bytes.data(), bytes.size(), setup_stream_),
        "upload a table");
  check(api().cuStreamSynchronize(setup_stream_), "upload a table");
  return table;
}

}  // namespace texloom::gpu::cuda

#include "gpu/drivers/cuda/uses.h"

#include <algorithm>

#include "gpu/drivers/cuda/api.h"

namespace texloom::gpu::cuda {

LastUses::~LastUses() {
  if (uses_.empty() || !os::Lifetime<Api>::may_release()) return;
  const OutsideCapture scope(context_);
  for (const Use& use : uses_) api().cuEventDestroy(use.event);
}

void LastUses::record(void* stream) {
  // Handles are reused, and one stands for the default stream of every thread; ids are unique.
  unsigned long long id = 0;
  check(api().cuStreamGetId(stream, &id), "use the stream");
  const std::lock_guard lock(mutex_);
  check(api().cuEventRecord(event_for(id), stream), "record an event");
}

bool LastUses::are_done() const {
  const std::lock_guard lock(mutex_);
  return std::ranges::all_of(
      uses_, [](const Use& use) { return api().cuEventQuery(use.event) == success; });
}

void LastUses::wait() const {
  const std::lock_guard lock(mutex_);
  for (const Use& use : uses_) api().cuEventSynchronize(use.event);
}

void LastUses::precede(void* stream) const {
  const std::lock_guard lock(mutex_);
  for (const Use& use : uses_) api().cuStreamWaitEvent(stream, use.event, 0);
}

void* LastUses::event_for(unsigned long long stream) {
  auto use = std::ranges::find(uses_, stream, &Use::stream);
  if (use != uses_.end()) return use->event;

  const OutsideCapture scope(context_);
  use = std::ranges::find_if(
      uses_, [](const Use& old) { return api().cuEventQuery(old.event) == success; });
  if (use != uses_.end()) {
    use->stream = stream;
    return use->event;
  }
  void* event = nullptr;
  check(api().cuEventCreate(&event, event_without_timing), "create an event");
  uses_.push_back({stream, event});
  return event;
}

}  // namespace texloom::gpu::cuda

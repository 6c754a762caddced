#include "gpu/drivers/metal/commands.h"

#include <algorithm>

namespace texloom::gpu::metal {
namespace {

bool is_command_buffer(void* stream) {
  return stream != nullptr && api().knows(stream, api().commit);
}

bool is_open(void* stream) {
  return is_command_buffer(stream) && api().status(stream) < status_committed;
}

void finish(Id buffer) {
  api().wait(buffer);
  if (api().status(buffer) == status_error) {
    fail("metal", "cannot finish the queued work: {}", words_of(api().error(buffer)));
  }
}

}  // namespace

Id Commands::queue_of(void* stream) const {
  if (stream == nullptr) return queue_.get();
  Id queue = is_command_buffer(stream) ? api().queue(stream) : stream;
  if (!api().knows(queue, api().command_buffer) || api().device(queue) != device_) {
    refuse("stream",
           "expected an MTLCommandQueue or an MTLCommandBuffer of this device, got something else");
  }
  return queue;
}

Id Commands::open(void* stream) const {
  Id queue = queue_of(stream);
  if (!is_command_buffer(stream)) {
    Id buffer = api().command_buffer(queue);
    if (buffer == nullptr) fail("metal", "cannot make a command buffer");
    return buffer;
  }
  if (!is_open(stream)) {
    refuse("stream",
           "expected a command buffer that can take more work, got one that is committed");
  }
  if (!api().retains(stream)) {
    refuse(
        "stream",
        "expected a command buffer that retains what it uses, got one with unretained references");
  }
  return stream;
}

void Commands::commit(Id buffer) {
  api().commit(buffer);
  const std::lock_guard lock(mutex_);
  committed_.remove_if(
      [](const Owned& each) { return api().status(each.get()) == status_completed; });
  committed_.push_back(retained(buffer));
}

void Commands::order(void* first, void* then) {
  if (is_open(first)) {
    refuse("stream", "cannot order work after a command buffer that is not committed");
  }
  if (queue_of(first) == queue_of(then)) return;
  const Owned event(api().new_event(device_));
  if (!event) fail("metal", "cannot order two streams: there are no events");
  add(queue_of(first), [&](Id commands) { api().signal_event(commands, event.get(), 1); });
  add(then, [&](Id commands) { api().wait_for_event(commands, event.get(), 1); });
}

void Commands::wait(void* stream) {
  Id queue = queue_of(stream);
  if (is_command_buffer(stream)) {
    if (is_open(stream)) {
      refuse("stream",
             "cannot wait for a command buffer that is not committed, nor copy to or from the host "
             "within it; commit it, or give its queue as the stream");
    }
    finish(stream);
    return;
  }
  // The caller's own work is in the queue too, and an empty command buffer ends after it.
  Id last = open(queue);
  api().commit(last);
  std::vector<Owned> earlier;
  {
    const std::lock_guard lock(mutex_);
    for (const Owned& each : committed_) {
      if (api().queue(each.get()) == queue) earlier.push_back(retained(each.get()));
    }
  }
  for (const Owned& each : earlier) api().wait(each.get());
  finish(last);
  {
    const std::lock_guard lock(mutex_);
    committed_.remove_if([&](const Owned& each) { return std::ranges::count(earlier, each) > 0; });
  }
  for (const Owned& each : earlier) finish(each.get());
}

}  // namespace texloom::gpu::metal

#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string_view>

#include "core/refuse.h"

namespace texloom::gpu {

/// One driver for each device that has been opened, and for each queue of a caller. Those of
/// devices are never destroyed, so a static object may hold a Program or a Texture.
template <class Driver>
class OpenDevices {
 public:
  using Shared = std::shared_ptr<Driver>;

  static OpenDevices& get() {
    static auto* const open = new OpenDevices;
    return *open;
  }

  template <class Open>
  Shared at(std::string_view api, int index, int count, const Open& open) {
    if (index < 0 || index >= count) {
      fail(api, "there is no {0}:{1}; the last device is {0}:{2}", api, index, count - 1);
    }
    const std::lock_guard lock(mutex_);
    if (!by_index_.contains(index)) by_index_.emplace(index, open());
    return by_index_.at(index);
  }

  template <class Open>
  Shared of_queue(void* queue, const Open& open) {
    const std::lock_guard lock(mutex_);
    for (const auto& [index, driver] : by_index_) {
      if (driver->default_stream() == queue) return driver;
    }
    std::erase_if(by_queue_, [](const auto& entry) { return entry.second.expired(); });
    Shared driver = by_queue_[queue].lock();
    if (!driver) by_queue_[queue] = driver = open();
    return driver;
  }

  std::map<int, Shared> by_index() {
    const std::lock_guard lock(mutex_);
    return by_index_;
  }

 private:
  std::mutex mutex_;
  std::map<int, Shared> by_index_;
  std::map<void*, std::weak_ptr<Driver>> by_queue_;
};

}  // namespace texloom::gpu

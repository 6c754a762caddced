#pragma once

// The first CUDA device and the first OpenCL one, and a small kernel that runs on both.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <array>
#include <memory>
#include <string>
#include <vector>

#include "gpu/backends.h"
#include "gpu/drivers/driver.h"

namespace texloom::gpu {

class WithDriver : public testing::Test {
 protected:
  static constexpr std::uint32_t words = 256;
  using Memory = std::shared_ptr<detail::Allocation>;

  void open(Language language) {
    const bool cuda = language == Language::cuda;
    if ((cuda ? cuda_device_count() : opencl_device_count()) == 0) GTEST_SKIP() << "no device";
    driver = std::static_pointer_cast<Driver>(cuda ? cuda_backend(0) : opencl_backend(0));
    add = driver->build(add_source(), "add");
  }

  /// `to[i] = from[i] + amount`, after `delay` steps of idle work. A null `from` reads as zeros.
  std::string add_source() const {
    const bool cuda = driver->limits().language == Language::cuda;
    return std::string(cuda ? "#define KERNEL extern \"C\" __global__\n#define GLOBAL\n"
                              "#define INDEX (blockIdx.x * blockDim.x + threadIdx.x)\n"
                            : "#define KERNEL __kernel\n#define GLOBAL __global\n"
                              "#define INDEX get_global_id(0)\n") +
           R"(typedef struct { unsigned amount, delay; } Values;
              KERNEL void add(GLOBAL unsigned* to, GLOBAL const volatile unsigned* from, Values v) {
                unsigned noise = 1;
                for (unsigned i = 0; i < v.delay; ++i) noise = noise * noise + i;
                to[INDEX] = (from && noise != 0x1234567 ? from[INDEX] : 0) + v.amount;
              })";
  }

  void launch_add(const Memory& to, const Memory& from, std::uint32_t amount,
                  void* stream = nullptr, std::uint32_t delay = 0) const {
    const std::array<void*, 2> buffers{to->data(), from ? from->data() : nullptr};
    const std::array values{amount, delay};
    add->launch(
        {{words / 64, 1, 1}, {64, 1, 1}, buffers, 0, std::as_bytes(std::span(values)), stream});
    to->used_on(stream);
    if (from) from->used_on(stream);
  }

  Memory make_words(detail::Use use = detail::Use::library) const {
    return driver->allocate(4 * words, use);
  }
  Memory table_of(std::uint32_t value) const {
    const std::vector<std::uint32_t> values(words, value);
    return driver->make_table(std::as_bytes(std::span(values)));
  }
  std::vector<std::uint32_t> read(const Memory& memory, void* stream = nullptr) const {
    std::vector<std::uint32_t> values(words);
    driver->download({values.data(), memory->data(), 0, 4 * words}, stream);
    return values;
  }

  /// Enough for the host to run well ahead of the device.
  std::uint32_t long_delay() const {
    return driver->limits().architecture > 0 ? 20'000'000 : 20'000;
  }

  std::shared_ptr<Driver> driver;
  std::shared_ptr<const Function> add;
};

}  // namespace texloom::gpu

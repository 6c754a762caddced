#include "cpu/backend.h"

#include <fmt/format.h>

#include "cpu/methods.h"
#include "cpu/simd/targets.h"
#include "os/pages.h"

namespace texloom::cpu {
namespace {

class HostAllocation final : public detail::Allocation {
 public:
  explicit HostAllocation(std::int64_t bytes) : data_(os::make_pages<std::byte>(bytes)) {}

  void* data() const override { return data_.get(); }

 private:
  os::Pages<std::byte> data_;
};

const char* vector_unit() {
  const std::int64_t targets = (hwy::SupportedTargets() & HWY_TARGETS) | HWY_STATIC_TARGET;
  if ((targets & HWY_AVX3) != 0) return "AVX-512";
  if ((targets & HWY_AVX2) != 0) return "AVX2";
  return (targets & ~HWY_SCALAR) != 0 ? "NEON" : "no vector unit";
}

class CpuBackend final : public detail::Backend {
 public:
  CpuBackend() : Backend({.api = "cpu", .is_host = true}) {}

  int index() const override { return 0; }

  std::string hardware() const override {
    return fmt::format("{}, {} thread{}", vector_unit(), threads(), threads() == 1 ? "" : "s");
  }

  std::shared_ptr<detail::Allocation> allocate(std::int64_t bytes, detail::Use /*use*/) override {
    return std::make_shared<HostAllocation>(bytes);
  }

  std::shared_ptr<detail::Allocation> make_table(std::span<const std::byte> bytes) override {
    auto table = std::make_shared<HostAllocation>(std::ssize(bytes));
    std::ranges::copy(bytes, static_cast<std::byte*>(table->data()));
    return table;
  }

  std::unique_ptr<detail::Kernel> prepare(std::shared_ptr<const plan::Pass> pass,
                                          bool fast_paths) override {
    return choose_method(std::move(pass), fast_paths);
  }
};

}  // namespace

const std::shared_ptr<detail::Backend>& backend() {
  static const std::shared_ptr<detail::Backend> instance = std::make_shared<CpuBackend>();
  return instance;
}

}  // namespace texloom::cpu

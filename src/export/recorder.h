#pragma once

// The buffer form: what a run would launch.

#include <deque>
#include <map>

#include "export/manifest.h"
#include "gpu/launch/arguments.h"

namespace texloom::exports {

/// A driver that writes down what it is asked to do, so that an export is exactly a run. Its
/// pointers only name buffers. Unlike other drivers, it serves one thread.
class Recorder final : public gpu::Driver {
 public:
  explicit Recorder(gpu::Language language);

  /// Declares a buffer that the caller of the kernels provides.
  void* add(Resource resource);

  /// What has been declared and launched so far.
  Manifest manifest() const;

  int index() const override { return 0; }
  std::string hardware() const override { return "none"; }
  const gpu::DeviceLimits& limits() const override { return limits_; }
  std::shared_ptr<detail::Allocation> allocate(std::int64_t bytes, detail::Use use) override;
  std::shared_ptr<detail::Allocation> make_table(std::span<const std::byte> bytes) override;
  std::shared_ptr<const gpu::Function> build(const std::string& source,
                                             const std::string& entry) override;
  void note_arguments(const gpu::Function& function, const gpu::Arguments& arguments) override;

 private:
  class RecordedFunction;
  struct alignas(256) Slot {
    Resource resource;
  };

  std::string next_name(std::string_view stem) const;
  void note(const RecordedFunction& function, const gpu::Launch& launch);

  gpu::DeviceLimits limits_;
  std::deque<Slot> slots_;
  std::map<const gpu::Function*, gpu::NamedWords> named_words_;
  Manifest manifest_;
};

}  // namespace texloom::exports

// Runs a pass through a driver, with kernels for each class of memory that it meets.

#include <algorithm>
#include <array>
#include <list>
#include <mutex>

#include "core/arithmetic.h"
#include "core/refuse.h"
#include "gpu/backends.h"
#include "gpu/codegen/source.h"
#include "gpu/methods.h"
#include "plan/resampling.h"

namespace texloom::gpu {
namespace {

thread_local MethodLog* method_log = nullptr;

void* data_of(const std::shared_ptr<detail::Allocation>& memory) {
  return memory ? memory->data() : nullptr;
}

std::int64_t scratch_bytes_of(const KernelSpecs& specs) {
  return std::ranges::max_element(specs, {}, &KernelSpec::scratch_bytes)->scratch_bytes;
}

/// With the tables that kernels cannot do without.
std::shared_ptr<const plan::Pass> with_needed_tables(std::shared_ptr<const plan::Pass> pass) {
  const auto* separable = std::get_if<plan::Separable>(&pass->taps);
  if (separable == nullptr || !separable->axes.empty() || !needs_tables(separable->resampling)) {
    return pass;
  }
  auto tabled = std::make_shared<plan::Pass>(with_tables(*pass));
  // Only some sizes have one, and they would need kernels of their own.
  std::get<plan::Separable>(tabled->taps).factor = 0;
  return tabled;
}

/// All of a spec that goes into its kernel's source.
auto source_of(const KernelSpec& spec) {
  return std::tie(spec.file, spec.phase, spec.threads, spec.resident_workgroups, spec.shared_bytes,
                  spec.reads, spec.memory, spec.defines, spec.code);
}

/// The functions of one structure. Finding one here spares other sizes the making of its source.
class Functions {
 public:
  std::shared_ptr<const Function> find(const KernelSpec& spec) const {
    const std::lock_guard lock(mutex_);
    for (const auto& [known, function] : entries_) {
      if (source_of(known) == source_of(spec)) return function;
    }
    return nullptr;
  }

  void add(KernelSpec spec, std::shared_ptr<const Function> function) {
    spec.table = {};
    const std::lock_guard lock(mutex_);
    entries_.emplace_back(std::move(spec), std::move(function));
  }

 private:
  mutable std::mutex mutex_;
  std::vector<std::pair<KernelSpec, std::shared_ptr<const Function>>> entries_;
};

class PassKernel final : public detail::Kernel {
 public:
  PassKernel(std::shared_ptr<Driver> driver, std::shared_ptr<const plan::Pass> pass,
             bool fast_paths, std::shared_ptr<Functions> functions)
      : driver_(std::move(driver)),
        pass_(with_needed_tables(std::move(pass))),
        fast_paths_(fast_paths),
        classify_(*pass_),
        functions_(std::move(functions)) {}

  /// Asks for the scratch memory that dense textures need.
  void expect_dense_textures() {
    const MemoryTraits dense = classify_(DenseBinding(*pass_).get());
    KernelSpecs specs = specs_for(dense, driver_->limits());
    scratch_bytes_ = scratch_bytes_of(specs);
    // A first run can then be captured at no extra cost. Where arrays will lie is not yet known.
    const auto is_array = [](const plan::Operand& operand) { return operand.slot.has_value(); };
    if (driver_->capabilities().captures && std::ranges::none_of(pass_->operands, is_array)) {
      add_variant(dense, std::move(specs));
    }
  }

  void run(const plan::Binding& binding) const override {
    const Variant& variant = variant_for(classify_(binding));
    if (method_log != nullptr) {
      method_log->methods.push_back(variant.method);
      for (const BuiltKernel& kernel : variant.kernels) method_log->kernels.insert(kernel.function);
    }
    if (variant.scratch_bytes <= scratch_bytes_) {
      launch(variant, binding);
      return;
    }
    // The workspace was sized without this method.
    const auto scratch = driver_->allocate(variant.scratch_bytes, detail::Use::library);
    plan::Binding with_scratch = binding;
    with_scratch.scratch = scratch->data();
    with_scratch.scratch_offset = 0;
    launch(variant, with_scratch);
    scratch->used_on(binding.stream);
  }

  std::unique_ptr<Kernel> resized(std::shared_ptr<const plan::Pass> pass) const override {
    return std::make_unique<PassKernel>(driver_, std::move(pass), fast_paths_, functions_);
  }

  std::string method() const override {
    MemoryTraits dense = classify_(DenseBinding(*pass_).get());
    const std::lock_guard lock(mutex_);
    if (!variants_.empty()) dense.arrays = variants_.back().memory.arrays;
    const auto built = std::ranges::find(variants_, dense, &Variant::memory);
    return built != variants_.end() ? built->method
                                    : specs_for(dense, driver_->limits()).back().method;
  }

  std::int64_t scratch_bytes() const override { return scratch_bytes_; }

  std::int64_t held_bytes() const override {
    const std::lock_guard lock(mutex_);
    return held_bytes_;
  }

 private:
  struct BuiltKernel {
    Arguments arguments;
    std::shared_ptr<const Function> function;
    std::shared_ptr<detail::Allocation> table;
    Reads reads;
  };

  struct Variant {
    MemoryTraits memory;
    std::string method;
    int rounds;
    std::int64_t scratch_bytes;
    std::vector<BuiltKernel> kernels;
    /// Unless each run has its own.
    std::shared_ptr<detail::Allocation> records;
  };

  static std::vector<std::byte> records_of(const Arguments& arguments,
                                           const plan::Binding& binding) {
    std::vector<std::byte> bytes(static_cast<std::size_t>(4 * arguments.records().size()));
    arguments.records().write(binding, bytes.data());
    return bytes;
  }

  void launch(const Variant& variant, const plan::Binding& binding) const {
    const Arguments& first = variant.kernels[0].arguments;
    const bool uploads =
        first.records().vary() && first.records().size() > 0 && !first.holds_records();
    const auto records =
        uploads ? driver_->make_table(records_of(first, binding)) : variant.records;
    for (int round = 0; round < variant.rounds; ++round) {
      for (const BuiltKernel& kernel : variant.kernels) {
        const auto copy = copy_of(binding.sources[0], kernel.reads);
        kernel.arguments.for_each_launch(
            binding, {data_of(records), data_of(kernel.table), data_of(copy)},
            [&kernel](const Launch& launch) { kernel.function->launch(launch); }, round);
        if (copy) copy->used_on(binding.stream);
      }
    }
    for (const BuiltKernel& kernel : variant.kernels) {
      if (kernel.table) kernel.table->used_on(binding.stream);
    }
    if (records) records->used_on(binding.stream);
    for (std::size_t index = 0; index <= native_target; ++index) {
      if (!variant.memory.natives[index]) continue;
      const Plane& plane =
          index == native_target ? binding.target.planes()[0] : binding.sources[0].planes()[index];
      if (auto* object = kernel_object(*plane.native, index)) object->used_on(binding.stream);
    }
  }

  KernelSpecs specs_for(const MemoryTraits& memory, const DeviceLimits& limits) const {
    const auto is_too_large = [&](const KernelSpec& spec) {
      return spec.threads > limits.max_threads || spec.shared_bytes > limits.shared_bytes;
    };
    KernelSpecs specs = choose_method({*pass_, limits, memory}, fast_paths_);
    if (std::ranges::any_of(specs, is_too_large)) {
      specs = choose_method({*pass_, limits, memory}, false);
    }
    if (const auto spec = std::ranges::find_if(specs, is_too_large); spec != specs.end()) {
      fail(driver_->hardware(),
           "{} need {} threads and {} bytes of local memory in a workgroup, which may have {} and "
           "{}",
           spec->method, spec->threads, spec->shared_bytes, limits.max_threads,
           limits.shared_bytes);
    }
    return specs;
  }

  std::shared_ptr<detail::Allocation> copy_of(const TextureView& source, Reads reads) const {
    if (reads == Reads::cells) return source.prepared()->cells;
    if (reads == Reads::prepared_image) return source.prepared()->image;
    const auto image = reads == Reads::pitched_image ? pitched_image(source) : std::nullopt;
    return image ? driver_->view_image(*image) : nullptr;
  }

  std::shared_ptr<detail::Allocation> keep(std::span<const std::byte> bytes) const {
    held_bytes_ += std::ssize(bytes);
    return bytes.empty() ? nullptr : driver_->make_table(bytes);
  }

  const Variant& variant_for(const MemoryTraits& memory) const {
    const std::lock_guard lock(mutex_);
    for (const Variant& variant : variants_) {
      if (variant.memory == memory) return variant;
    }
    return add_variant(memory, specs_for(memory, driver_->limits()));
  }

  /// Only a built kernel knows its own limits. Where they are lower, they choose the method anew.
  const Variant& add_variant(const MemoryTraits& memory, KernelSpecs specs) const {
    DeviceLimits limits = driver_->limits();
    std::vector<BuiltKernel> kernels;
    while (kernels.size() < specs.size()) {
      const KernelSpec& spec = specs[kernels.size()];
      const Function& function = *kernels.emplace_back(build(spec, limits)).function;
      const int excess = function.excess_shared_bytes();
      if (excess > 0) {
        // Kernels declare it in units of 16 bytes.
        limits.shared_bytes =
            16 * static_cast<int>(ceil_div(spec.shared_bytes, 16) - ceil_div(excess, 16));
      } else if (function.max_threads() < spec.threads) {
        limits.max_threads = function.max_threads();
      } else {
        continue;
      }
      kernels.clear();
      specs = specs_for(memory, limits);
    }
    const Arguments& first = kernels[0].arguments;
    auto records = first.records().vary() || first.records().size() == 0
                       ? nullptr
                       : keep(records_of(first, DenseBinding(*pass_).get()));
    for (std::size_t i = 0; i < specs.size(); ++i) kernels[i].table = keep(specs[i].table);
    return variants_.emplace_back(Variant{memory, specs.back().method, specs[0].rounds,
                                          scratch_bytes_of(specs), std::move(kernels),
                                          std::move(records)});
  }

  BuiltKernel build(const KernelSpec& spec, const DeviceLimits& limits) const {
    Arguments arguments(*pass_, spec, limits);
    std::shared_ptr<const Function> function = functions_->find(spec);
    if (!function) {
      const std::string entry(family_of(*pass_).entry);
      function = driver_->build(assemble_source(*pass_, spec, arguments, limits, entry), entry);
      driver_->note_arguments(*function, arguments);
      functions_->add(spec, function);
    }
    return {std::move(arguments), std::move(function), nullptr, spec.reads};
  }

  std::shared_ptr<Driver> driver_;
  std::shared_ptr<const plan::Pass> pass_;
  bool fast_paths_;
  Classifier classify_;
  std::shared_ptr<Functions> functions_;
  std::int64_t scratch_bytes_ = 0;

  mutable std::mutex mutex_;
  mutable std::list<Variant> variants_;
  mutable std::int64_t held_bytes_ = 0;
};

}  // namespace

MethodLog::MethodLog() { method_log = this; }
MethodLog::~MethodLog() { method_log = nullptr; }

std::unique_ptr<detail::Kernel> Driver::prepare(std::shared_ptr<const plan::Pass> pass,
                                                bool fast_paths) {
  auto kernel = std::make_unique<PassKernel>(shared_from_this(), std::move(pass), fast_paths,
                                             std::make_shared<Functions>());
  kernel->expect_dense_textures();
  return kernel;
}

}  // namespace texloom::gpu

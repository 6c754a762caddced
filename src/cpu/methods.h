#pragma once

// The ways to run a pass. `methods.cpp` lists them in the order in which they are tried.

#include <cstdint>
#include <memory>
#include <string>

#include "cpu/pixels/row_io.h"
#include "median/method.h"
#include "plan/backend.h"

namespace texloom::cpu {

/// Runs the pass by the first method that takes it. Without `fast_paths`, that is the general one.
std::unique_ptr<detail::Kernel> choose_method(std::shared_ptr<const plan::Pass> pass,
                                              bool fast_paths);

/// A method, made ready for one pass.
class Runner {
 public:
  virtual ~Runner() = default;
  /// Returns false, and does nothing, if the strides of this run do not suit it.
  virtual bool run(const plan::Binding& binding) const = 0;
  /// Builds what only repays the method that takes most runs.
  virtual void tabulate() {}
  /// What `explain()` adds to the method's name.
  virtual std::string remarks() const { return ""; }
  /// As in `detail::Kernel`.
  virtual std::int64_t scratch_bytes() const { return 0; }
  virtual std::int64_t held_bytes() const { return 0; }
};

// Each is named after its file, and gives null for a pass that it does not take. The pass has the
// shape of that folder, and outlives the result.

std::unique_ptr<Runner> point_reordering(const plan::Pass& pass);
std::unique_ptr<Runner> point_cast(const plan::Pass& pass);
std::unique_ptr<Runner> point_copy_sweep(const plan::Pass& pass);
std::unique_ptr<Runner> point_affine_sweep(const plan::Pass& pass);
std::unique_ptr<Runner> point_weighted_sum(const plan::Pass& pass);
std::unique_ptr<Runner> point_decode_sweep(const plan::Pass& pass);
std::unique_ptr<Runner> point_general(const plan::Pass& pass, Shortcut shortcut);

std::unique_ptr<Runner> blocks_encode_sweep(const plan::Pass& pass);
std::unique_ptr<Runner> blocks_general(const plan::Pass& pass);

std::unique_ptr<Runner> resize_means(const plan::Pass& pass);
std::unique_ptr<Runner> resize_nearest(const plan::Pass& pass);
std::unique_ptr<Runner> resize_packed_rows(const plan::Pass& pass);
std::unique_ptr<Runner> resize_bands(const plan::Pass& pass);
std::unique_ptr<Runner> resize_general(const plan::Pass& pass, Shortcut shortcut);

std::unique_ptr<Runner> gather_bytes_tabled(const plan::Pass& pass);
std::unique_ptr<Runner> gather_bytes(const plan::Pass& pass);
std::unique_ptr<Runner> gather_bytes_nearest(const plan::Pass& pass);
std::unique_ptr<Runner> gather_straight_rows(const plan::Pass& pass);
std::unique_ptr<Runner> gather_decoded_first(const plan::Pass& pass);
std::unique_ptr<Runner> gather_general(const plan::Pass& pass, Shortcut shortcut);

std::unique_ptr<Runner> stencil_byte_sums(const plan::Pass& pass);
std::unique_ptr<Runner> stencil_box_sums(const plan::Pass& pass);
std::unique_ptr<Runner> stencil_sums(const plan::Pass& pass);
std::unique_ptr<Runner> stencil_blocks(const plan::Pass& pass);

std::unique_ptr<Runner> median_general(const plan::Pass& pass, median::Method selection);

}  // namespace texloom::cpu

#pragma once

// The launches of a plan at one set of sizes, and the workspace between them.

#include <array>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "api/inputs.h"
#include "plan/backend.h"
#include "plan/plan.h"
#include "plan/sizing.h"

namespace texloom::detail {

/// The memory of one run.
struct Call {
  std::span<const TextureView> sources;
  const TextureView& target;
  /// One for each of `Inputs::arguments`. Null for one that the host has read.
  std::array<const TextureView*, max_arguments> arguments{};
  const Parameters& parameters;
  const Stream& stream;
  const std::optional<Workspace>& workspace;
};

/// Where an operand of a pass comes from.
struct OperandSource {
  /// An index into `Call::arguments`, unless the pipeline holds or makes it.
  std::size_t argument = 0;
  std::shared_ptr<Allocation> memory;
  std::optional<TextureView> held;
};

/// The sources of each pass's operands.
using OperandSources = std::vector<std::vector<OperandSource>>;

class Schedule {
 public:
  /// Gives the kernel for a sized form of pass `index`. The slice padding follows the last pass.
  using Prepare =
      std::function<std::shared_ptr<const Kernel>(std::size_t, std::shared_ptr<const plan::Pass>)>;

  Schedule(const plan::Plan& plan, std::vector<plan::PassSizes> sizes, const Prepare& prepare);

  const std::vector<plan::PassSizes>& sizes() const { return sizes_; }
  const TextureDescription& output() const { return output_; }
  std::int64_t workspace_bytes() const { return workspace_bytes_; }
  /// Whether each output pixel depends on the source pixel at its position alone.
  bool works_in_place() const;
  /// Whether its passes read the source, or write the target, other than by whole pixels.
  bool takes_source_apart() const;
  bool takes_target_apart() const;
  /// Whether a copy of all of the source is a small part of the work.
  bool reads_most_texels() const;
  /// Whether the source is read once, by a pass that takes each texel as it is stored.
  bool starts_with_plain_point() const;
  /// Whether it starts with a gather that blends, and has about as many results as texels.
  bool gathers_every_texel() const;
  std::int64_t held_bytes() const;
  std::string explain(std::string_view device) const;

  /// The call is checked, and its views are on `device`.
  void run(const Call& call, const OperandSources& operands, std::span<const plan::Slot> slots,
           Address workspace, const Device& device) const;

 private:
  /// One pass over some images.
  struct Stage {
    std::size_t index = 0;
    plan::Images images;
    std::shared_ptr<const plan::Pass> pass;
    /// Null if the stage has nothing to write.
    std::shared_ptr<const Kernel> kernel;
    /// The stage whose target it reads, or else it reads the run's source.
    std::optional<std::size_t> source;
    /// Where its target lies in the workspace, unless it writes the output.
    Plane target;
    std::int64_t bytes = 0;
    /// The last stage that reads its target.
    std::size_t last_use = 0;
    /// As in `PlannedPass`.
    bool writes_output = true;
    std::vector<int> source_planes;
    std::vector<int> target_planes;
  };

  void add_chain(const plan::Plan& plan, std::size_t first, std::size_t end);
  void add_stage(const plan::Plan& plan, std::size_t index, plan::Images images);
  std::size_t latest_stage(std::size_t index) const;
  void lay_out_workspace();
  TextureView target_of(const Stage& stage, const Call& call, Address workspace,
                        const Device& device) const;

  /// What the stage reads. It may be kept in `views`.
  std::span<const TextureView> sources_of(const Stage& stage, const Call& call, Address workspace,
                                          const Device& device,
                                          std::vector<TextureView>& views) const;

  std::vector<plan::PassSizes> sizes_;
  TextureDescription output_;
  std::vector<Stage> stages_;
  /// Where the kernels' own scratch memory starts in the workspace.
  std::int64_t scratch_offset_ = 0;
  std::int64_t workspace_bytes_ = 0;
};

}  // namespace texloom::detail

#pragma once

// The ways to run a pass. Each shape has general ones, and fast ones that may decline.

#include "gpu/kernel_spec.h"

namespace texloom::gpu {

struct Method {
  /// Its kernel. The function lies in the same folder.
  std::string_view file;
  KernelSpecs (*specs)(const Task&);
  /// Between them, the general methods of a shape serve every task.
  bool is_general = false;
};

/// The methods of one shape, in the order in which they are asked.
struct Family {
  /// What profilers call its kernels.
  std::string_view entry;
  std::span<const Method> methods;
};

Family family_of(const plan::Pass& pass);
std::vector<Method> all_methods();

/// The first method that serves the task.
KernelSpecs choose_method(const Task& task, bool fast_paths);

KernelSpecs point_general(const Task& task);
KernelSpecs point_transposing(const Task& task);
KernelSpecs point_runs(const Task& task);

KernelSpecs blocks_general(const Task& task);
KernelSpecs blocks_runs(const Task& task);

KernelSpecs resize_general(const Task& task);
KernelSpecs resize_byte_blocks(const Task& task);
KernelSpecs resize_computed(const Task& task);
KernelSpecs upsample_channels(const Task& task);
KernelSpecs upsample_pieces(const Task& task);
KernelSpecs upsample_runs(const Task& task);
KernelSpecs resize_strips(const Task& task);
KernelSpecs resize_vertical_first(const Task& task);
KernelSpecs resize_horizontal_first(const Task& task);

KernelSpecs gather_general(const Task& task);
KernelSpecs gather_supersampled(const Task& task);
KernelSpecs gather_bytes(const Task& task);
KernelSpecs gather_bytes_shared_block(const Task& task);
KernelSpecs gather_decoded_tile(const Task& task);
KernelSpecs gather_sensor_block(const Task& task);
KernelSpecs gather_interior_first(const Task& task);
KernelSpecs gather_cells(const Task& task);
KernelSpecs gather_texture_unit(const Task& task);
/// Why the texture unit cannot serve a gather; empty if it can.
std::string_view texture_unit_obstacle(const Task& task);

KernelSpecs stencil_general(const Task& task);
KernelSpecs stencil_separable(const Task& task);
KernelSpecs stencil_lines(const Task& task);
KernelSpecs stencil_dense(const Task& task);
KernelSpecs stencil_blocks(const Task& task);

KernelSpecs median_ranks(const Task& task);
KernelSpecs median_network(const Task& task);
KernelSpecs median_histogram(const Task& task);
KernelSpecs median_bit_planes(const Task& task);

}  // namespace texloom::gpu

#pragma once

// What the runner gives one thread of a Metal kernel. It includes nothing, so kernels build fast.

namespace standin {

enum class Numbers { unorm, floats, sint, uint };

/// Dense texels.
struct Texture {
  /// 0, 1 or 2 for `texture2d`, `texture2d_array` or `texture3d`.
  int kind;
  Numbers numbers;
  int sample_bytes;
  int components;
  bool is_bgra;
  unsigned size[3];
  unsigned char* data;
};

struct Thread {
  void* const* buffers;
  const Texture* textures;
  unsigned thread_position_in_grid[3];
  unsigned threadgroup_position_in_grid[3];
  unsigned thread_index_in_threadgroup;
  /// Returns when every thread of the group has called it.
  void (*barrier)();
  /// Ends the process.
  void (*fail)(const char* why);
};

}  // namespace standin

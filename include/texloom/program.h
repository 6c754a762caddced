#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "texloom/options.h"
#include "texloom/texture.h"

namespace texloom {

namespace detail {
class Executable;
}

/// Scratch memory for the images between passes. One Workspace serves one run at a time.
class Workspace {
 public:
  Workspace(std::int64_t bytes, const Device& device);
  /// Borrows a host pointer, a CUDA pointer, a `cl_mem` or an `MTLBuffer`, aligned to 16 bytes.
  Workspace(void* data, std::int64_t bytes, Device device);

  void* data() const { return data_; }
  std::int64_t bytes() const { return bytes_; }
  const Device& device() const { return device_; }

 private:
  std::shared_ptr<detail::Allocation> memory_;
  void* data_;
  std::int64_t bytes_;
  Device device_;
};

struct RunOptions {
  Stream stream;
  /// Without one, the Program keeps its own for each stream or concurrent caller.
  std::optional<Workspace> workspace;
  /// As described in `CompileOptions`.
  std::optional<TextureView> points;
  std::optional<TextureView> layers;
  /// As described in `CompileOptions`, on the host or on the Program's device. They lie on pixel
  /// edges and are rounded to whole pixels, at least one. Outside the frame its edge is repeated.
  std::optional<TextureView> boxes;
  /// Single numbers: new values for parameters of `map` steps, and the value of a `Parameter`.
  Parameters parameters;
  /// As described in `CompileOptions`, on the host or on the Program's device.
  std::map<std::string, TextureView, std::less<>> arrays;
};

/// Where positions are carried back to, or forwards from: the raw frame, or the output of
/// `undistort`.
enum class Frame : std::uint8_t { source, undistorted };

struct ToSourceOptions {
  /// Which image of the batch the positions belong to.
  std::int64_t image = 0;
  Frame to = Frame::source;
  /// For a Program with boxes, in place of `image`: the box that the image was cut from.
  std::optional<std::array<double, 4>> box;
  /// In place of `image`: one for each position.
  std::span<const std::int64_t> images;
};

struct ExportOptions {
  /// `"cuda"`, `"opencl"` or `"metal"`.
  std::string language;
  /// `"buffer"`, `"texture"` or `"function"`.
  std::string form = "buffer";
  /// The entry point. With several passes, `name_0`, `name_1` and so on.
  std::string name = "texloom";
};

/// Kernels that run without Texloom.
struct Export {
  std::string source;
  /// JSON: the entry points, what to bind to them, and their dispatch sizes.
  std::string manifest;
};

/// A Pipeline prepared for one source description and one device. It is immutable, cheap to copy,
/// and may be run from many threads at once.
class Program {
 public:
  /// Runs on views that live on `device()`; their pointers and strides may change from run to run.
  /// It is asynchronous on a GPU and blocks on the CPU.
  void run(const TextureView& source, const TextureView& target,
           const RunOptions& options = {}) const;
  /// For a Program compiled for a list of frames.
  void run(std::span<const TextureView> frames, const TextureView& target,
           const RunOptions& options = {}) const;
  /// As `run`, but views on the host are copied to and from the device, and the call blocks.
  void run_from_host(const TextureView& source, const TextureView& target,
                     const RunOptions& options = {}) const;
  void run_from_host(std::span<const TextureView> frames, const TextureView& target,
                     const RunOptions& options = {}) const;

  /// The Program for these sizes and values, made without planning. Its descriptions and positions
  /// are theirs, and a run that brings no others uses them. It copies `parameters`, and the numbers
  /// that lie on the host. It borrows lists of points, and whatever lies on the device.
  Program bind(const TextureDescription& source, const RunOptions& options = {}) const;
  Program bind(std::span<const TextureDescription> frames, const RunOptions& options = {}) const;

  const Device& device() const;
  const TextureDescription& output_description() const;
  Texture make_output() const;
  std::int64_t workspace_bytes() const;
  Workspace make_workspace() const;
  /// Bytes of tables and scratch that the Program holds now, for caches that bound their size.
  std::int64_t held_bytes() const;

  /// Carries output positions `(x, y)`, in index units, back through the steps. A position with no
  /// source becomes NaN.
  std::vector<std::array<double, 2>> to_source_points(std::span<const std::array<double, 2>> points,
                                                      const ToSourceOptions& options = {}) const;
  /// Carries boxes `(x0, y0, x1, y1)`, on pixel edges, back to the bounds of their outlines.
  std::vector<std::array<double, 4>> to_source_boxes(std::span<const std::array<double, 4>> boxes,
                                                     const ToSourceOptions& options = {}) const;
  /// These two carry labels the other way. A position that has no image becomes NaN.
  std::vector<std::array<double, 2>> from_source_points(
      std::span<const std::array<double, 2>> points, const ToSourceOptions& options = {}) const;
  std::vector<std::array<double, 4>> from_source_boxes(std::span<const std::array<double, 4>> boxes,
                                                       const ToSourceOptions& options = {}) const;
  /// The pinhole camera of the output, if `undistort` is followed only by crops and resizes.
  std::optional<Camera> camera(std::int64_t image = 0) const;
  /// A host texture of `bool`, in layout `hw`, that marks the pixels that came from the source.
  Texture valid_mask(std::int64_t image = 0) const;

  /// The passes that a run makes, and the method of each on dense textures.
  std::string explain() const;
  /// The kernels for dense textures, in `"cuda"`, `"opencl"` or `"metal"`.
  std::string source(std::string_view language) const;
  /// The same, with all that another program needs to run them.
  Export export_kernels(const ExportOptions& options) const;

 private:
  friend class Pipeline;
  explicit Program(std::shared_ptr<const detail::Executable> executable)
      : executable_(std::move(executable)) {}
  std::shared_ptr<const detail::Executable> executable_;
};

}  // namespace texloom

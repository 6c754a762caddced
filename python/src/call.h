#pragma once

#include <optional>
#include <vector>

#include "arrays.h"
#include "texloom/pipeline.h"

namespace texloom::python {

/// What a call was given. Those that were omitted are None.
struct Arguments {
  nb::handle source;
  nb::handle points;
  nb::handle layer;
  nb::handle boxes;
  nb::handle parameters = nb::none();
  nb::handle out = nb::none();
};

/// Everything but the Pipeline that decides which Program a call needs.
struct Signature {
  Device device;
  std::vector<TextureDescription> frames;
  /// Whether the frames came as a list, whose results form a batch even if it has only one.
  bool is_list = false;
  std::optional<TextureDescription> points;
  std::optional<TextureDescription> layers;
  std::optional<TextureDescription> boxes;
  std::map<std::string, TextureDescription, std::less<>> arrays;
  /// The axes of a point list that has too few or too many for a texture, and runs as one row.
  std::optional<std::vector<std::int64_t>> folded;

  bool operator==(const Signature&) const = default;
  /// Whether a Program of any size for one serves the other.
  bool differs_only_in_sizes(const Signature& other) const;
  std::size_t hash() const;
};

/// The arrays of one call, borrowed for its length.
struct Call {
  /// A source that is not a `Texture` means `bare`. `has_layer` is whether a step holds the layer
  /// of the points. `compiled` is that of the Program, if the call has one.
  Call(const Arguments& arguments, const Meaning& bare, bool has_layer,
       const Signature* compiled = nullptr);

  /// For `device`, or if that is None, for the device that the arrays live on.
  Signature signature(nb::handle device) const;
  /// The first array that is not on the host, `out` before the others.
  const Borrowed* first_on_device() const;
  /// The array whose kind and device a new result has.
  const Borrowed& model() const;
  /// Whether the frames and the points are all on `device`.
  bool lies_on(const Device& device) const;

  template <class Visit>
  void for_each_array(const Visit& visit) const {
    for (const Borrowed& input : inputs) visit(input);
    for (const Borrowed& array : numbers) visit(array);
    for (const Borrowed& array : outs) visit(array);
  }

  /// What the first frame means.
  Meaning meaning;
  bool is_list = false;
  std::vector<TextureView> frames;
  std::optional<std::vector<std::int64_t>> folded;
  RunOptions options;
  /// The arrays of the frames, then those of the points.
  std::vector<Borrowed> inputs;
  /// Boxes, their layers and parameters. They may stay on the host without making the call block.
  std::vector<Borrowed> numbers;
  /// `out`, less any `Texture` around it; and its one array, or its planes.
  nb::object out;
  std::vector<Borrowed> outs;
  Meaning out_meaning;

 private:
  void add_frames(nb::handle source, const Meaning& bare);
  void add_points(nb::handle points, nb::handle layer, bool has_layer);
  void add_boxes(nb::handle given);
  void add_layers(nb::handle given);
  void add_parameters(nb::handle mapping, const Signature* compiled);
};

/// Whether a step of `pipeline` holds the layer of its points.
bool has_layer(const Pipeline& pipeline);

}  // namespace texloom::python

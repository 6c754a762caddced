// An Array from a texture, which takes a Pipeline to read.

#include "texloom/pipeline.h"

namespace texloom {
namespace {

Array values_of(const TextureView& image) {
  Pipeline reader = Pipeline().convert("float32");
  if (image.description().layout.is_slices4()) reader = reader.layout("nhwc");
  const Program program = reader.compile(image.description(), image.device());
  const TextureDescription& dense = program.output_description();
  const Texture host(dense);
  program.run_from_host(image, host);
  const auto* first = static_cast<const float*>(host.data());
  const Array values(dense.shape(), {first, first + dense.extent.samples()});
  return values.as_image(dense.layout.name(), dense.format.order);
}

}  // namespace

Array::Array(const TextureView& image) : Array(values_of(image)) {}

}  // namespace texloom

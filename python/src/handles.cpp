#include "handles.h"

#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include "arrays.h"

namespace texloom::python {
namespace {

void* pointer_of(std::uintptr_t number) { return reinterpret_cast<void*>(number); }

Device device_of_queue(std::uintptr_t queue) {
  return without_gil([&] { return Device::from_opencl(pointer_of(queue)); });
}

}  // namespace

Handle Handle::of_native(void* object, const Device& device, std::int64_t channels) {
  const TextureView whole = device.kind() == Device::Kind::cuda
                                ? TextureView::cuda_array(object, device, channels)
                                : TextureView::opencl_image(object, device, channels);
  TextureDescription description = whole.description();
  std::string_view axes = whole.description().layout.axes();
  if (description.extent.channels == 1) {
    axes.remove_suffix(1);
    description.layout = axes;
  }
  const Type type = description.format.type;
  Handle handle{device, whole.planes()[0],
                type,   description.shape(),
                {},     {{whole.planes(), description, device}}};
  for (const char axis : axes) {
    const bool counts_slices = axis == 'n' && description.layout.is_slices4();
    handle.strides.push_back((counts_slices ? whole.strides().slice : whole.strides()[axis]) /
                             size_of(type));
  }
  return handle;
}

void bind_handles(nb::module_& module) {
  const nb::class_<Device> device(module, "Device");
  const nb::class_<Handle> handle(module, "Handle");
  module.def("opencl_device", device_of_queue, Guarded());
  module.def("opencl_buffer", [](const Device& where, std::uintptr_t memory, std::int64_t offset,
                                 std::string_view dtype, std::vector<std::int64_t> shape,
                                 std::vector<std::int64_t> strides) {
    return Handle{where,
                  {pointer_of(memory), offset},
                  type_named(dtype),
                  std::move(shape),
                  std::move(strides)};
  });
  module.def("opencl_image", [](const Device& where, std::uintptr_t image) {
    return Handle::of_native(pointer_of(image), where, 0);
  });
  module.def("cuda_array", [](int index, std::uintptr_t array) {
    return Handle::of_native(pointer_of(array), cuda_device(index), 0);
  });
}

}  // namespace texloom::python

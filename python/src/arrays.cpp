#include "arrays.h"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <array>
#include <map>

namespace texloom::python {
namespace {

using Code = nb::dlpack::dtype_code;

constexpr std::size_t max_rank = 5;

/// DLPack's type codes, in the order of `Type`.
constexpr std::array codes = {Code::UInt,  Code::Int,    Code::UInt,  Code::Int,  Code::Int,
                              Code::Float, Code::Bfloat, Code::Float, Code::UInt, Code::Int,
                              Code::UInt,  Code::Float,  Code::Bool};

nb::dlpack::dtype dlpack_type(Type type) {
  return {static_cast<std::uint8_t>(codes[static_cast<std::size_t>(type)]),
          static_cast<std::uint8_t>(8 * size_of(type)), 1};
}

std::optional<Type> find_type(nb::dlpack::dtype dtype) {
  for (std::size_t i = 0; i < codes.size(); ++i) {
    if (dlpack_type(static_cast<Type>(i)) == dtype) return static_cast<Type>(i);
  }
  return std::nullopt;
}

/// What the module remembers. The GIL guards it, and it outlives the interpreter.
struct Known {
  nb::object texture_type;
  nb::object find_framework;
  nb::object array_name = nb::steal(PyUnicode_InternFromString("array"));
  nb::object meaning_name = nb::steal(PyUnicode_InternFromString("_meaning"));
  /// By adapter, and by the types of array that always have one.
  std::map<PyObject*, Framework> frameworks;
  std::map<int, Device> cuda_devices;
};

Known& known() {
  static auto* const instance = new Known;
  return *instance;
}

Device device_of(const nb::ndarray<nb::ro>& memory, std::string_view role) {
  switch (memory.device_type()) {
    case nb::device::cpu::value:
    case nb::device::cuda_host::value:
      return {};
    case nb::device::cuda::value:
    case nb::device::cuda_managed::value:
      return cuda_device(memory.device_id());
    default:
      refuse(role, "expected an array on the host or on CUDA, got DLPack device type {}",
             memory.device_type());
  }
}

[[noreturn]] void refuse_dtype(nb::handle array, std::string_view role) {
  const nb::object dtype = nb::getattr(array, "dtype", nb::inst_name(array));
  throw nb::type_error(fmt::format("[{}] expected aligned integers, floats or booleans of 1 to 8 "
                                   "bytes, got {}",
                                   role, nb::str(dtype).c_str())
                           .c_str());
}

/// The length, and the stride in samples, of several axes taken as one.
std::pair<std::int64_t, std::int64_t> merge_axes(const Borrowed& array, std::size_t first,
                                                 std::size_t count) {
  std::int64_t length = 1;
  std::int64_t stride = 1;
  for (std::size_t axis = first + count; axis-- > first;) {
    if (length == 1) {
      stride = array.stride(axis);
    } else if (array.shape()[axis] > 1 && length > 0 && array.stride(axis) != length * stride) {
      refuse("points",
             "a list with more than 3 axes of points, and its result, must be contiguous");
    }
    length *= array.shape()[axis];
  }
  return {length, stride};
}

Layout layout_by_rank(std::span<const std::int64_t> shape) {
  static const std::array<Layout, 4> layouts = {"w", "hw", "hwc", "nhwc"};
  const std::size_t rank = shape.size();
  if (rank < 1 || rank > max_rank) {
    refuse("texture", "expected an array of 1 to 5 axes, got the shape {}", to_string(shape));
  }
  if (rank == max_rank || (rank > 2 && shape.back() > 4)) {
    constexpr std::array examples = {R"("chw"), or "dhw" or "nhw")", R"("nchw"), or "dhwc")",
                                     R"("ncdhw"), or "ndhwc")"};
    refuse("texture",
           "expected at most 4 axes that end in at most 4 channels, got the shape {}; name its "
           "axes with tx.Texture(array, layout={}",
           to_string(shape), examples[rank - 3]);
  }
  return layouts[rank - 1];
}

Format format_of(const Borrowed& array, const Meaning& meaning) {
  if (!meaning.format)
    return array.is_native() ? array.handle->native->description().format : array.format();
  const Type type = meaning.format->type;
  if (array.big_endian && meaning.format->is_decoded()) {
    refuse("texture", "format {} needs the host's byte order, got {}", meaning.format->name(),
           dtype_name(array.format()));
  }
  if (!holds(array.type, type)) {
    refuse("texture", "format {} needs an array of {}, got {}", meaning.format->name(),
           dtype_name(type), dtype_name(array.type));
  }
  Format format = *meaning.format;
  format.big_endian |= array.big_endian;
  return format;
}

TextureView view_sensor(const Borrowed& array, const Meaning& meaning) {
  static const std::array<Layout, 2> layouts = {"hw", "nhw"};
  const Format& format = *meaning.format;
  const std::span<const std::int64_t> shape = array.shape();
  const bool has_channel = shape.size() > 2 && shape.back() == 1;
  const std::size_t rank = shape.size() - (has_channel ? 1 : 0);
  if (rank < 2 || rank > 3 || (rank == 3 && !has_channel && shape.back() == 3)) {
    refuse("texture", "a raw frame of {} has the shape (h, w) or (n, h, w), got {}", format.name(),
           to_string(shape));
  }
  const Layout layout =
      has_channel ? Layout(fmt::format("{}c", layouts[rank - 2].name())) : layouts[rank - 2];
  return TextureView::sensor(format, array.view(array.format(), layout), meaning.width);
}

Meaning make_meaning(const Text& format, const Text& layout, std::optional<std::int64_t> channels,
                     const Text& matrix, const Text& range, const Text& chroma,
                     std::optional<std::int64_t> height, const Text& packing, const Text& demosaic,
                     std::optional<std::int64_t> width) {
  Meaning meaning{
      .channels = channels.value_or(0), .height = height.value_or(0), .width = width.value_or(0)};
  if (format && matrix && Yuv::is_packing(*format)) {
    meaning.format = Yuv::parse(*format, *matrix, range.value_or(""), chroma.value_or("nearest"));
  } else if (format) {
    meaning.format = *format;
  }
  if (packing || demosaic) {
    if (!format || meaning.is_yuv())
      refuse("texture",
             "packing and demosaic need a sensor's format, such as rggb16 or r16, got {}",
             format.value_or("none"));
    meaning.format = Format::of_sensor(*format, packing.value_or(""), demosaic.value_or(""));
  }
  if (width && !meaning.is_sensor()) {
    refuse("texture", "width needs a Bayer format or a packing, got {}", format.value_or("none"));
  }
  if (width && *width < 1) refuse("texture", "width must be positive, got {}", *width);
  if (layout) meaning.layout = *layout;
  if (!meaning.is_yuv() && (matrix || range || chroma || height)) {
    refuse("texture", "matrix, range, chroma and height need a YUV format, got {}",
           format.value_or("none"));
  }
  if (meaning.format && meaning.format->is_decoded() && layout) {
    refuse("texture", "a {} format fixes its own layout, got layout {}",
           meaning.is_yuv() ? "YUV" : "sensor's", *layout);
  }
  if (height && *height < 1) refuse("texture", "height must be positive, got {}", *height);
  if (channels && !(layout && meaning.layout->is_slices4())) {
    refuse("texture", "channels needs layout slices4, got {}", layout.value_or("none"));
  }
  return meaning;
}

TextureDescription describe(nb::handle texture) {
  std::vector<Borrowed> borrowed;
  return view_of(texture, {}, borrowed).description();
}

Meaning prepare(nb::handle texture, nb::handle name) {
  std::vector<Borrowed> borrowed;
  const TextureView view = view_of(texture, {}, borrowed);
  const Device device = name.is_none() ? view.device() : open_device(name);
  require_reachable(borrowed.front(), device, "prepare");
  const Stream stream =
      is_host(borrowed.front().device) ? nullptr : current_stream(borrowed.front());
  if (borrowed.front().device.kind() == Device::Kind::opencl && stream.handle() == nullptr) {
    refuse("prepare", "expected an array that names its queue, got an OpenCL image or one without");
  }
  Meaning meaning = meaning_of(texture, {});
  meaning.prepared =
      std::make_shared<Texture>(without_gil([&] { return view.prepare(device, stream); }));
  return meaning;
}

/// A DLPack array of memory on CUDA device `index`, or else on the host. Strides count samples.
nb::ndarray<nb::array_api> wrap_memory(std::uintptr_t address,
                                       const std::vector<std::size_t>& shape,
                                       const std::optional<std::vector<std::int64_t>>& strides,
                                       std::string_view dtype, std::optional<int> index,
                                       nb::handle owner) {
  return {reinterpret_cast<void*>(address),
          shape.size(),
          shape.data(),
          owner,
          strides ? strides->data() : nullptr,
          dlpack_type(type_named(dtype)),
          index ? nb::device::cuda::value : nb::device::cpu::value,
          index.value_or(0)};
}

/// Memory for the result of a library that offers no allocator, and its address.
nb::tuple make_array(const std::vector<std::size_t>& shape, std::string_view dtype,
                     std::optional<int> index) {
  const Type type = type_named(dtype);
  auto bytes = static_cast<std::size_t>(size_of(type));
  for (const std::size_t length : shape) bytes *= length;
  constexpr std::int64_t row = 256;
  const Extent extent{.width = row, .height = static_cast<std::int64_t>(bytes) / row + 1};
  auto* texture = new Texture({Type::uint8, "hw", extent}, index ? cuda_device(*index) : Device());
  const auto address = reinterpret_cast<std::uintptr_t>(texture->data());
  return nb::make_tuple(wrap_memory(address, shape, {}, dtype, index, owner_of(texture)), address);
}

bool has_watcher(const Framework& framework) {
  for (const nb::handle watcher : framework.watchers) {
    if (nb::bool_(watcher())) return true;
  }
  return false;
}

}  // namespace

const Framework& framework_of(nb::handle array, std::string_view role) {
  auto& frameworks = known().frameworks;
  const nb::handle type = array.type();
  if (const auto found = frameworks.find(type.ptr()); found != frameworks.end()) {
    return found->second;
  }
  const nb::object found = known().find_framework(array);
  if (found.is_none()) refuse_type(role, "expected an array", array);
  const Framework framework{nb::tuple(found.attr("watchers")),
                            found.attr("require_eager"),
                            found.attr("share"),
                            found.attr("before_write"),
                            found.attr("current_stream"),
                            found.attr("own_stream"),
                            found.attr("stream_handle"),
                            found.attr("allocator"),
                            found.attr("allocate_on"),
                            found.attr("allocate_like"),
                            found.attr("address"),
                            found.attr("scratch"),
                            found.attr("adopt"),
                            nb::cast<bool>(found.attr("waits"))};
  const nb::handle key = nb::cast<bool>(found.attr("serves_type")) ? type : nb::handle(found);
  const auto [entry, is_new] = frameworks.emplace(key.ptr(), framework);
  if (is_new) key.inc_ref();
  return entry->second;
}

Borrowed borrow(nb::handle array, std::string_view role, std::span<const Borrowed> earlier,
                Access access) {
  const Framework& framework = framework_of(array, role);
  const bool is_watched = !earlier.empty() && earlier.back().framework == &framework
                              ? earlier.back().is_watched
                              : has_watcher(framework);
  if (is_watched) framework.require_eager(array);
  nb::object shared = framework.share(array);
  if (!PyCapsule_CheckExact(shared.ptr()) && nb::isinstance<Handle>(shared)) {
    auto handle = std::make_shared<const Handle>(std::move(nb::cast<Handle&>(shared)));
    return {nb::borrow(array), &framework, {}, handle->type, handle->device, is_watched, handle};
  }
  std::optional<Format> stated;
  if (nb::isinstance<nb::tuple>(shared)) {
    stated = nb::cast<std::string_view>(shared[1]);
    shared = shared[0];
  }

  nb::ndarray<nb::ro> memory;
  nb::ndarray<> writable;
  if (access == Access::write && nb::try_cast(shared, writable, false)) {
    memory = nb::ndarray<nb::ro>(writable);
  } else if (shared.is_none() || !nb::try_cast(shared, memory, false)) {
    refuse_dtype(array, role);
  } else if (access == Access::write) {
    refuse(role, "expected a writable array, got a read-only one");
  }
  const std::optional<Type> type = stated ? stated->type : find_type(memory.dtype());
  if (!type) refuse_dtype(array, role);
  Device device = device_of(memory, role);
  return {nb::borrow(array), &framework, std::move(memory), *type,
          std::move(device), is_watched, nullptr,           stated && stated->big_endian};
}

void* address_of(const Framework& framework, nb::handle array) {
  if (framework.address.is_none()) return const_cast<void*>(borrow(array, "out").memory.data());
  return reinterpret_cast<void*>(nb::cast<std::uintptr_t>(framework.address(array)));
}

TextureView Borrowed::view(const Format& format, const Layout& layout, std::int64_t channels,
                           Fold fold) const {
  const std::size_t rank = layout.axes().size();
  if (shape().size() + 1 != rank + fold.count) {
    refuse("texture", "layout {} needs {} axes, got the shape {}", layout.name(), rank,
           to_string(shape()));
  }
  std::array<std::int64_t, max_rank> lengths{};
  std::array<std::int64_t, max_rank> strides{};
  std::size_t first = 0;
  for (std::size_t i = 0; i < rank; ++i) {
    const std::size_t count = i == fold.first ? fold.count : 1;
    std::tie(lengths[i], strides[i]) = merge_axes(*this, first, count);
    strides[i] *= size_of(type);
    first += count;
  }
  const ArrayMemory array{.data = handle ? handle->start.data : memory.data(),
                          .format = format,
                          .layout = layout,
                          .shape = std::span(lengths).first(rank),
                          .strides = std::span(strides).first(rank),
                          .device = device,
                          .offset = handle ? handle->start.offset : 0,
                          .channels = channels};
  if (!is_native()) return TextureView::array(array);
  const TextureView dense = TextureView::array(array);
  Plane plane = handle->start;
  for (const char axis : layout.axes()) plane.strides[axis] = dense.strides()[axis];
  return {{&plane, 1}, dense.description(), device};
}

void* current_stream(const Borrowed& array) {
  const Framework& framework = *array.framework;
  return to_handle(nb::cast<std::uintptr_t>(framework.own_stream.is_none()
                                                ? framework.current_stream(array.device.index())
                                                : framework.own_stream(array.array)));
}

void require_reachable(const Borrowed& array, const Device& device, std::string_view role) {
  if (is_host(array.device) || array.device == device) return;
  if (array.device.name() == device.name()) {
    refuse(role,
           "expected OpenCL arrays of one context and no device=, got one of another context");
  }
  refuse(role, "a run on {0} needs arrays on the host{1}, got one on {2}", device.name(),
         device.kind() == Device::Kind::cuda ? " or on " + device.name() : "", array.device.name());
}

bool is_texture(nb::handle value) {
  return PyObject_TypeCheck(value.ptr(),
                            reinterpret_cast<PyTypeObject*>(known().texture_type.ptr())) != 0;
}

nb::object unwrap(nb::handle value) {
  return is_texture(value) ? nb::getattr(value, known().array_name) : nb::borrow(value);
}

nb::tuple planes_of(nb::handle value) {
  const nb::object arrays = unwrap(value);
  return is_sequence(arrays) ? nb::tuple(arrays) : nb::make_tuple(arrays);
}

const Meaning& meaning_of(nb::handle value, const Meaning& bare) {
  if (!is_texture(value)) return bare;
  return nb::cast<const Meaning&>(nb::getattr(value, known().meaning_name));
}

// The first array's rank tells whether the planes are those of a batch.
TextureView view_yuv(std::span<const Borrowed> arrays, const Meaning& meaning,
                     std::string_view role) {
  static const std::array<std::array<Layout, 2>, 2> layouts = {{{"hw", "hwc"}, {"nhw", "nhwc"}}};
  const Yuv& yuv = *meaning.format->yuv;
  const bool is_interleaved =
      yuv.packing == Yuv::Packing::yuyv || yuv.packing == Yuv::Packing::uyvy;
  std::vector<TextureView> planes;
  std::size_t batch_axes = 0;
  for (const Borrowed& plane : arrays) {
    const std::size_t rank = plane.shape().size();
    if (planes.empty() && rank > (is_interleaved ? 3 : 2)) batch_axes = 1;
    if (rank < batch_axes + 2 || rank > batch_axes + 3) {
      refuse(role, "a plane of {} has {} or {} axes, got the shape {}", meaning.format->name(),
             batch_axes + 2, batch_axes + 3, to_string(plane.shape()));
    }
    if (arrays.size() == 1 && !yuv.halves_columns() && rank == 3 && meaning.height == 0 &&
        (plane.shape()[0] == 3 || plane.shape()[2] == 3)) {
      refuse(role,
             "the shape {} may be one frame of {} or a batch; give a frame as the tuple of its "
             "planes, or a batch with height=",
             to_string(plane.shape()), meaning.format->name());
    }
    const Layout& layout = layouts[batch_axes][rank - batch_axes - 2];
    planes.push_back(plane.view(format_of(plane, meaning).type, layout));
  }
  return TextureView::yuv(yuv, planes, meaning.height);
}

TextureView view_as(Borrowed& array, const Meaning& meaning) {
  if (meaning.is_sensor()) return view_sensor(array, meaning);
  if (array.is_native() && (meaning.channels > 0 || meaning.format)) {
    const std::int64_t channels =
        meaning.channels > 0 ? meaning.channels : channels_of(meaning.format->order);
    const TextureView& whole = *array.handle->native;
    if (channels > 0 && channels != whole.description().extent.channels) {
      array.handle = std::make_shared<const Handle>(
          Handle::of_native(whole.planes()[0].data, array.device, channels));
    }
  }
  if (array.is_native() && (!meaning.layout || meaning.layout->is_slices4())) {
    return array.handle->native->as(format_of(array, meaning));
  }
  return array.view(format_of(array, meaning),
                    meaning.layout ? *meaning.layout : layout_by_rank(array.shape()),
                    meaning.channels);
}

TextureView view_of(nb::handle source, const Meaning& bare, std::vector<Borrowed>& borrowed) {
  const Meaning& meaning = meaning_of(source, bare);
  if (meaning.prepared) {
    const nb::object arrays = unwrap(source);
    borrowed.push_back(borrow(is_sequence(arrays) ? nb::object(arrays[0]) : arrays, "texture"));
    return *meaning.prepared;
  }
  if (meaning.is_yuv()) {
    const nb::tuple planes = planes_of(source);
    for (const nb::handle plane : planes) borrowed.push_back(borrow(plane, "texture", borrowed));
    return view_yuv(std::span(borrowed).last(planes.size()), meaning, "texture");
  }
  return view_as(borrowed.emplace_back(borrow(unwrap(source), "texture", borrowed)), meaning);
}

const Device& cuda_device(int index) {
  auto& devices = known().cuda_devices;
  if (const auto found = devices.find(index); found != devices.end()) return found->second;
  return devices.emplace(index, Device::open(fmt::format("cuda:{}", index))).first->second;
}

Device open_device(nb::handle name) {
  if (nb::isinstance<nb::str>(name)) return Device::open(nb::cast<std::string_view>(name));
  if (nb::hasattr(name, "type") && nb::hasattr(name, "index")) {
    return Device::open(nb::str(name).c_str());
  }
  if (nb::hasattr(name, "compute_capability")) return cuda_device(nb::cast<int>(name.attr("id")));
  refuse_type("device", R"(expected a name such as "cpu", "cuda:1", "metal" or "opencl")", name);
}

nb::tuple to_tuple(std::span<const std::int64_t> shape) {
  nb::list lengths;
  for (const std::int64_t length : shape) lengths.append(length);
  return nb::tuple(lengths);
}

std::string to_string(std::span<const std::int64_t> shape) {
  return nb::repr(to_tuple(shape)).c_str();
}

std::string dtype_name(const Format& format) {
  return fmt::format("{}{}", name_of(format.type), format.big_endian ? "be" : "");
}

Type type_named(std::string_view dtype) { return Format(dtype).type; }

void bind_arrays(nb::module_& module) {
  using Description = TextureDescription;
  nb::class_<Description>(module, "Description")
      .def_prop_ro("shape", [](const Description& self) { return to_tuple(self.shape()); })
      .def_prop_ro("dtype", [](const Description& self) { return dtype_name(self.format); })
      .def_prop_ro("format", [](const Description& self) { return self.format.name(); })
      .def_prop_ro("layout", [](const Description& self) { return self.layout.name(); })
      .def_prop_ro("is_decoded", [](const Description& self) { return self.format.is_decoded(); })
      .def("__str__", &Description::to_string);
  const nb::class_<Meaning> meaning(module, "Meaning");
  const auto optional = nb::arg().none();
  module.def("make_meaning", make_meaning, optional, optional, optional, optional, optional,
             optional, optional, optional, optional, optional);
  module.def("describe", describe, Guarded());
  module.def("prepare", prepare, nb::arg(), optional, Guarded());
  module.def("wrap_memory", wrap_memory, nb::arg(), nb::arg(), optional, nb::arg(), optional,
             nb::arg());
  module.def("make_array", make_array, nb::arg(), nb::arg(), optional);
  module.def("connect", [](nb::type_object texture_type, nb::callable find_framework) {
    known().texture_type = std::move(texture_type);
    known().find_framework = std::move(find_framework);
  });
}

}  // namespace texloom::python

#pragma once

// Python arrays as TextureViews.

#include <nanobind/ndarray.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "handles.h"

namespace texloom::python {

/// The methods of a `Framework` of _frameworks.py, looked up once. It is never destroyed.
struct Framework {
  nb::tuple watchers;
  nb::object require_eager;
  nb::object share;
  nb::object before_write;
  nb::object current_stream;
  nb::object own_stream;
  nb::object stream_handle;
  nb::object allocator;
  nb::object allocate_on;
  nb::object allocate_like;
  nb::object address;
  nb::object scratch;
  nb::object adopt;
  bool waits;
};

/// `role` names the argument in errors, here and below.
const Framework& framework_of(nb::handle array, std::string_view role);

/// `count` axes, from `first` on, seen as one. No axes at all are seen as one of length 1.
struct Fold {
  std::size_t first = 0;
  std::size_t count = 1;
};

/// An array's memory, which stays valid as long as this object.
struct Borrowed {
  nb::object array;
  const Framework* framework;
  nb::ndarray<nb::ro> memory;
  Type type;
  Device device;
  /// Whether one of the framework's `watchers` was true.
  bool is_watched;
  /// Stands in for `memory`.
  std::shared_ptr<const Handle> handle;
  bool big_endian = false;

  std::span<const std::int64_t> shape() const {
    return handle ? std::span(handle->shape) : std::span(memory.shape_ptr(), memory.ndim());
  }
  /// In samples.
  std::int64_t stride(std::size_t axis) const {
    return handle ? handle->strides[axis] : memory.stride(axis);
  }
  /// Its bare type.
  Format format() const {
    Format bare(type);
    bare.big_endian = big_endian;
    return bare;
  }
  bool is_native() const { return handle && handle->native; }
  TextureView view(const Format& format, const Layout& layout, std::int64_t channels = 0,
                   Fold fold = {}) const;
};

/// Raises unless work on `device` may use the array.
void require_reachable(const Borrowed& array, const Device& device, std::string_view role);
/// The stream on which an array on a GPU is ready. An OpenCL image has none.
void* current_stream(const Borrowed& array);
/// CUDA has two handles for its default stream, 0 and 1.
inline void* to_handle(std::uintptr_t stream) {
  return stream == 1 ? nullptr : reinterpret_cast<void*>(stream);
}

enum class Access : std::uint8_t { read, write };

/// `earlier` are arrays of the same call.
Borrowed borrow(nb::handle array, std::string_view role, std::span<const Borrowed> earlier = {},
                Access access = Access::read);

/// Where a dense array that `framework` has just allocated starts.
void* address_of(const Framework& framework, nb::handle array);

/// What a `Texture` says about its array. Whatever is unset follows from the array.
struct Meaning {
  std::optional<Format> format;
  std::optional<Layout> layout;
  std::int64_t channels = 0;
  std::int64_t height = 0;
  std::int64_t width = 0;
  /// The copy that is read in place of the array.
  std::shared_ptr<const Texture> prepared;

  bool is_yuv() const { return format && format->yuv; }
  bool is_sensor() const { return format && format->sensor; }
};

inline bool is_sequence(nb::handle value) {
  return nb::isinstance<nb::list>(value) || nb::isinstance<nb::tuple>(value);
}

bool is_texture(nb::handle value);
/// The array of a `Texture`, or else `value` itself.
nb::object unwrap(nb::handle value);
/// The same as a tuple, of a YUV frame's planes or of the one array.
nb::tuple planes_of(nb::handle value);
/// The meaning of a `Texture`, or else `bare`.
const Meaning& meaning_of(nb::handle value, const Meaning& bare);
/// A native texture's channels, format and layout are its own unless `meaning` has others.
TextureView view_as(Borrowed& array, const Meaning& meaning);
TextureView view_yuv(std::span<const Borrowed> arrays, const Meaning& meaning,
                     std::string_view role);
/// Views a `Texture`, or an array that means `bare`, and adds its arrays to `borrowed`.
TextureView view_of(nb::handle source, const Meaning& bare, std::vector<Borrowed>& borrowed);

/// NumPy has no bfloat16 of its own, so an array of uint16 may hold its bits.
inline bool holds(Type array, Type samples) {
  return array == samples || (array == Type::uint16 && samples == Type::bfloat16);
}

inline bool is_host(const Device& device) { return device.kind() == Device::Kind::cpu; }
const Device& cuda_device(int index);
/// From a name, or from a device object of torch or CuPy.
Device open_device(nb::handle name);

nb::tuple to_tuple(std::span<const std::int64_t> shape);
/// As Python prints a tuple.
std::string to_string(std::span<const std::int64_t> shape);
/// NumPy's name for the type.
std::string dtype_name(const Format& format);
Type type_named(std::string_view dtype);

}  // namespace texloom::python

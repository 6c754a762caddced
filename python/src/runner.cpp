#include "runner.h"

#include <numeric>

#include <nanobind/stl/string_view.h>

#include <algorithm>

namespace texloom::python {
namespace {

void* given_stream(nb::handle stream, const Device& device, const Borrowed* leader) {
  if (leader != nullptr && !leader->framework->stream_handle.is_none()) {
    return to_handle(
        nb::cast<std::uintptr_t>(leader->framework->stream_handle(stream, leader->array)));
  }
  if (device.kind() != Device::Kind::cuda) {
    refuse("stream", "a stream needs a CUDA device or arrays of pyopencl, got {}", device.name());
  }
  nb::object number = nb::borrow(stream);
  if (nb::isinstance<nb::int_>(stream)) {
    if (nb::isinstance<nb::bool_>(stream)) number = nb::none();
  } else if (nb::object of_torch = nb::getattr(stream, "cuda_stream", nb::none());
             !of_torch.is_none()) {
    number = std::move(of_torch);
  } else if (nb::hasattr(stream, "__cuda_stream__")) {
    number = stream.attr("__cuda_stream__")()[1];
  } else {
    number = nb::getattr(stream, "ptr", nb::none());
  }
  std::uintptr_t handle = 0;
  if (!nb::try_cast(number, handle, false)) {
    refuse_type("stream", "expected a CUDA stream or its handle", stream);
  }
  return to_handle(handle);
}

/// The stream of a run, made to wait for whatever the frameworks have queued for its arrays.
class Ordering {
 public:
  Ordering(const Device& device, const Borrowed* leader, nb::handle stream) : device_(device) {
    if (leader != nullptr) {
      if (leader->framework->own_stream.is_none()) framework_ = leader->framework;
      current_ = current_stream(*leader);
    }
    stream_ = stream.is_none() ? current_ : given_stream(stream, device, leader);
    if (leader != nullptr) follow(current_);
  }

  void follow(const Borrowed& array) const {
    if (!is_host(array.device) && array.framework != framework_) follow(current_stream(array));
  }

  /// Makes a stream that the array itself names wait for the run, as its protocol asks.
  void hand_back(const Borrowed& array) const {
    if (array.framework->own_stream.is_none()) return;
    const auto own = nb::cast<std::uintptr_t>(array.framework->own_stream(array.array));
    if (own != 0) device_.order(stream_, to_handle(own));
  }

  void* stream() const { return stream_; }
  /// Whether memory that `array`'s framework allocates now belongs to the run's stream.
  bool is_current(const Borrowed& array) const {
    return stream_ == (array.framework == framework_ ? current_ : current_stream(array));
  }

  /// Calls `make` so that the new array, which is like `model`, belongs to the run's stream.
  nb::object allocate(const Borrowed& model, const nb::object& make) const {
    if (is_host(model.device) || is_current(model)) return make();
    return model.framework->allocate_on(reinterpret_cast<std::uintptr_t>(stream_), device_.index(),
                                        make);
  }

 private:
  void follow(void* producer) const {
    const bool has_none = producer == nullptr && device_.kind() == Device::Kind::opencl;
    if (producer != stream_ && !has_none) device_.order(producer, stream_);
  }

  const Device& device_;
  /// The one whose arrays are all ready on `current_`.
  const Framework* framework_ = nullptr;
  void* current_ = nullptr;
  void* stream_ = nullptr;
};

/// The library would take a bare array of many axes for an image.
void require_numbers(const Pipeline& pipeline, const Signature& signature) {
  const auto require = [&]<class Value>(const Value& value) {
    if constexpr (std::is_same_v<Value, Parameters> || std::is_same_v<Value, Arrays>) {
      for (const auto& [name, own] : value) {
        const std::string parameter = Array(own).parameter();
        const auto given = signature.arrays.find(parameter.empty() ? name : parameter);
        if (given == signature.arrays.end()) continue;
        const TextureDescription& array = given->second;
        if (!array.layout.has('h') || array.layout.has('n')) continue;
        refuse("map",
               "{} must be a number, or have the shape (images) or (images, channels), got {}; an "
               "image must be a Texture",
               name, to_string(array.shape()));
      }
    }
  };
  for (const StepValues& step : pipeline.steps()) {
    for (const auto& [name, value] : step.options) std::visit(require, value);
  }
}

Program compile(const Pipeline& pipeline, const Signature& signature, bool any_size) {
  if (!signature.arrays.empty()) require_numbers(pipeline, signature);
  const CompileOptions options{.points = signature.points,
                               .layers = signature.layers,
                               .boxes = signature.boxes,
                               .arrays = signature.arrays,
                               .any_size = any_size};
  return without_gil([&] {
    return signature.is_list
               ? pipeline.compile(signature.frames, signature.device, options)
               : pipeline.compile(signature.frames.front(), signature.device, options);
  });
}

constexpr std::size_t max_allocators = 256;

}  // namespace

Runner::Result::Result(Program bound, const std::optional<std::vector<std::int64_t>>& folded)
    : program(std::move(bound)), shape(program.output_description().array().shape()) {
  const TextureDescription& output = program.output_description();
  if (!folded || output.extent.width != std::reduce(folded->begin(), folded->end(), std::int64_t{1},
                                                    std::multiplies())) {
    return;
  }
  fold = {output.layout.axes().find('w'), folded->size()};
  const auto row = shape.erase(shape.begin() + static_cast<std::ptrdiff_t>(fold.first));
  shape.insert(row, folded->begin(), folded->end());
}

TextureView Runner::Result::target_in(Call& call) const {
  const TextureDescription& output = program.output_description();
  Borrowed& out = call.outs.front();
  if (!output.format.yuv) {
    if (is_sequence(call.out)) refuse_type("out", "expected an array", call.out);
    // A native texture states its own format, where an array takes the result's.
    if (out.is_native()) return view_as(out, call.out_meaning);
  } else if (call.out_meaning.is_yuv()) {
    return view_yuv(call.outs, call.out_meaning, "out");
  } else if (is_sequence(call.out)) {
    return view_yuv(call.outs, {output.format}, "out");
  }
  if (!holds(out.type, output.format.type) || out.big_endian != output.format.big_endian ||
      !std::ranges::equal(out.shape(), shape)) {
    refuse("out", "expected {} of shape {}, got {} of shape {}", dtype_name(output.format),
           to_string(shape), dtype_name(out.format()), to_string(out.shape()));
  }
  if (output.format.yuv)
    return view_yuv(call.outs, {.format = output.format, .height = output.extent.height}, "out");
  return out.view(output.format, output.layout, output.extent.channels, fold);
}

Runner::Runner(const Pipeline& pipeline, Signature signature, const Meaning& meaning, bool any_size)
    : signature_(std::move(signature)),
      any_size_(any_size),
      result_(compile(pipeline, signature_, any_size), signature_.folded),
      meaning_(meaning),
      has_layer_(signature_.points && has_layer(pipeline)) {
  meaning_.prepared.reset();
}

Runner::Result Runner::bound_to(const Call& call, const Pipeline* steps) const {
  std::vector<TextureDescription> frames;
  frames.reserve(call.frames.size());
  for (const TextureView& frame : call.frames) frames.push_back(frame.description());
  return {without_gil([&] {
            return steps != nullptr ? steps->bind(program(), frames, call.options)
                                    : program().bind(frames, call.options);
          }),
          call.options.points ? call.folded : signature_.folded};
}

Runner Runner::bind(Call& call) const {
  const Device& device = program().device();
  call.for_each_array([&](const Borrowed& array) { require_reachable(array, device, "bind"); });
  const Ordering ordering(device, call.first_on_device(), nb::none());
  call.for_each_array([&](const Borrowed& array) { ordering.follow(array); });
  call.options.stream = ordering.stream();

  Runner bound = *this;
  bound.result_ = bound_to(call, nullptr);
  bound.bound_.insert(bound.bound_.end(), call.numbers.begin(), call.numbers.end());
  if (!call.options.points) return bound;
  bound.signature_.folded = call.folded;
  const std::span lists = std::span(call.inputs).last(call.options.layers ? 2 : 1);
  bound.bound_.insert(bound.bound_.end(), lists.begin(), lists.end());
  bound.stages_ = lists.front().device != device || lists.back().device != device;
  return bound;
}

nb::object Runner::allocator_for(const Borrowed& array, const std::vector<std::int64_t>& shape) {
  for (const Allocator& known : allocators_) {
    if (known.shape == shape && known.framework == array.framework &&
        known.device == array.device) {
      return known.allocate;
    }
  }
  nb::object allocate = array.framework->allocator(
      to_tuple(shape), dtype_name(program().output_description().format),
      is_host(array.device) ? nb::none() : nb::cast(array.device.index()));
  allocators_.push_front({array.framework, array.device, shape, allocate});
  if (allocators_.size() > max_allocators) allocators_.pop_back();
  return allocate;
}

nb::object Runner::run(Call& call, nb::handle stream, const Pipeline* steps) {
  const Device& device = program().device();
  for (const Borrowed& input : call.inputs) require_reachable(input, device, "texture");
  for (const Borrowed& array : call.numbers) {
    require_reachable(array, device, call.options.boxes ? "boxes" : "parameters");
  }
  for (const Borrowed& array : call.outs) require_reachable(array, device, "out");
  RunOptions& options = call.options;

  const Borrowed* leader = call.first_on_device();
  const Ordering ordering(device, leader, stream);
  if (leader != nullptr && device.kind() == Device::Kind::opencl && ordering.stream() == nullptr) {
    refuse("stream", "an OpenCL image, or an array without a queue, needs its queue as stream=");
  }
  bool waits = false;
  call.for_each_array([&](const Borrowed& array) {
    ordering.follow(array);
    waits |= array.framework->waits && !is_host(array.device) && stream.is_none();
  });
  for (const Borrowed& array : bound_) ordering.follow(array);
  options.stream = ordering.stream();

  const Borrowed& model = call.model();
  const bool lies_on_device = !stages_ && call.lies_on(device);
  std::optional<Result> other;
  if (any_size_) {
    other = bound_to(call, steps);
    options = {.stream = ordering.stream()};
  }
  const Result& used = other ? *other : result_;
  const Program& program = used.program;

  if (!call.out && model.is_native()) {
    refuse("out", "a native texture as the source needs out=, for a result of {}",
           program.output_description().to_string());
  }
  if (!call.out && program.output_description().format.big_endian &&
      !nb::hasattr(model.array, "byteswap")) {
    refuse("out", "only NumPy has arrays of {}; pass one as out=",
           dtype_name(program.output_description().format));
  }
  // An array of pyopencl is made for a queue, where others are made for a device.
  const nb::object result =
      call.out ? call.out
      : model.handle
          ? model.framework->allocate_like(model.array, to_tuple(used.shape),
                                           dtype_name(program.output_description().format))
          : ordering.allocate(model, allocator_for(model, used.shape));
  const TextureView target = call.out ? used.target_in(call)
                                      : TextureView(address_of(*model.framework, result),
                                                    program.output_description(), model.device);
  nb::object scratch;
  const std::int64_t bytes = program.workspace_bytes();
  if (bytes > 0 && leader != nullptr && ordering.is_current(*leader)) {
    scratch = leader->framework->scratch(bytes, device.index());
    if (!scratch.is_none()) {
      options.workspace.emplace(address_of(*leader->framework, scratch), bytes, device);
    }
  }

  const bool adopts = !call.out && !model.framework->adopt.is_none();
  const bool stages = target.device() != device || !lies_on_device;
  for (const Borrowed& array : call.outs) {
    if (!array.framework->before_write.is_none()) array.framework->before_write(array.array);
  }
  without_gil([&] {
    stages ? program.run_from_host(call.frames, target, options)
           : program.run(call.frames, target, options);
    if (adopts || waits) device.wait(options.stream);
  });
  call.for_each_array([&](const Borrowed& array) { ordering.hand_back(array); });
  return adopts ? model.framework->adopt(result, model.array) : result;
}

}  // namespace texloom::python

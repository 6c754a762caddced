#include "texloom/c.h"

#include <algorithm>
#include <mutex>

#include "core/refuse.h"
#include "texloom/texloom.h"

namespace {

using namespace texloom;

/// A description, with the names that C is shown.
struct Described {
  explicit Described(const TextureDescription& description)
      : format(description.format.name()),
        layout(description.layout.name()),
        extent(description.extent) {}

  TexloomDescription for_c() const {
    return {format.c_str(), layout.c_str(),  extent.width, extent.height,
            extent.depth,   extent.channels, extent.batch};
  }

  std::string format;
  std::string layout;
  Extent extent;
};

}  // namespace

struct TexloomDevice {
  Device device;
  std::string name = device.name();
};

struct TexloomTexture {
  TextureView view;
  /// The memory that it, or a texture that it was made from, has allocated.
  std::vector<Texture> owned;
  Described described{view.description()};
};

struct TexloomPipeline {
  Pipeline pipeline;
};

struct TexloomProgram {
  Program program;
  Described output{program.output_description()};
  mutable std::once_flag is_explained;
  mutable std::string explanation;
};

namespace {

thread_local std::string last_message;

template <class Work>
TexloomStatus status_of(const Work& work) noexcept {
  try {
    work();
    return TEXLOOM_OK;
  } catch (const std::invalid_argument& error) {
    last_message = error.what();
    return TEXLOOM_INVALID_ARGUMENT;
  } catch (const std::exception& error) {
    last_message = error.what();
    return TEXLOOM_ERROR;
  }
}

template <class T>
T* given(T* pointer, std::string_view name) {
  if (pointer == nullptr) refuse("c", "expected {}, got a null pointer", name);
  return pointer;
}

template <class T>
std::span<T> given(T* first, std::size_t count, std::string_view name) {
  return {count > 0 ? given(first, name) : first, count};
}

/// `make` gives the new object itself.
template <class Object, class Make>
TexloomStatus made(Object** result, const Make& make) noexcept {
  return status_of([&] {
    given(result, "a place for the result");
    *result = new Object(make());
  });
}

Device device_of(const TexloomDevice* device) {
  return device != nullptr ? device->device : Device();
}

TextureDescription description_of(const TexloomDescription* stated) {
  given(stated, "a description");
  TextureDescription description{
      given(stated->format, "a format"),
      given(stated->layout, "a layout"),
      {stated->width, stated->height, stated->depth, stated->channels, stated->batch}};
  for (const char axis : {'h', 'd', 'c', 'n'}) {
    if (!description.layout.has(axis) && description.extent[axis] == 0)
      description.extent[axis] = 1;
  }
  return description;
}

struct Inputs {
  Inputs(const TexloomInputs* inputs, void* stream) : options{.stream = stream} {
    given(inputs, "inputs");
    for (const TexloomTexture* source : given(inputs->sources, inputs->source_count, "sources")) {
      sources.push_back(given(source, "a source")->view);
    }
    for (const TexloomArgument& argument :
         given(inputs->arguments, inputs->argument_count, "arguments"))
      add(argument);
  }

  void add(const TexloomArgument& argument) {
    const std::string name = given(argument.name, "the name of an argument");
    if (!name.starts_with('@')) {
      std::optional<TextureView>* list = name == "points"   ? &options.points
                                         : name == "layers" ? &options.layers
                                         : name == "boxes"  ? &options.boxes
                                                            : nullptr;
      if (list == nullptr)
        refuse("c", "expected points, layers, boxes, or @ and a parameter, got '{:.60}'", name);
      *list = given(argument.array, name)->view;
    } else if (argument.array != nullptr) {
      options.arrays.insert_or_assign(name.substr(1), argument.array->view);
    } else {
      options.parameters[name.substr(1)] = argument.number;
    }
  }

  std::vector<TextureDescription> descriptions() const {
    std::vector<TextureDescription> all;
    for (const TextureView& source : sources) all.push_back(source.description());
    return all;
  }

  std::vector<TextureView> sources;
  RunOptions options;
};

template <std::size_t Length, class Carry>
TexloomStatus carry(const TexloomProgram* program, Carry carried, std::int64_t image,
                    double* numbers, std::size_t count) {
  return status_of([&] {
    const std::span<double> all = given(numbers, Length * count, "positions");
    std::vector<std::array<double, Length>> rows(count);
    for (std::size_t i = 0; i < all.size(); ++i) rows[i / Length][i % Length] = all[i];
    rows = (given(program, "a program")->program.*carried)(rows, {.image = image});
    for (std::size_t i = 0; i < all.size(); ++i) all[i] = rows[i / Length][i % Length];
  });
}

}  // namespace

const char* texloom_version(void) { return std::string_view(version).data(); }
const char* texloom_message(void) { return last_message.c_str(); }

void texloom_device_release(TexloomDevice* device) { delete device; }
void texloom_texture_release(TexloomTexture* texture) { delete texture; }
void texloom_pipeline_release(TexloomPipeline* pipeline) { delete pipeline; }
void texloom_program_release(TexloomProgram* program) { delete program; }

TexloomStatus texloom_device_open(const char* name, TexloomDevice** device) {
  return made(device, [&] { return TexloomDevice{Device::open(given(name, "a name"))}; });
}

TexloomStatus texloom_device_from_opencl(void* queue, TexloomDevice** device) {
  return made(device, [&] { return TexloomDevice{Device::from_opencl(queue)}; });
}

TexloomStatus texloom_device_from_metal(void* queue, TexloomDevice** device) {
  return made(device, [&] { return TexloomDevice{Device::from_metal(queue)}; });
}

const char* texloom_device_name(const TexloomDevice* device) {
  return device != nullptr ? device->name.c_str() : "cpu";
}

TexloomStatus texloom_device_wait(const TexloomDevice* device, void* stream) {
  return status_of([&] { device_of(device).wait(stream); });
}

TexloomStatus texloom_texture_borrow(const TexloomDevice* device,
                                     const TexloomDescription* description, const void* data,
                                     int64_t offset, const int64_t* strides,
                                     TexloomTexture** texture) {
  return made(texture, [&] {
    const TextureDescription array = description_of(description);
    array.validate();
    const std::vector<std::int64_t> shape = array.shape();
    return TexloomTexture{TextureView::array({data,
                                              array.format,
                                              array.layout,
                                              shape,
                                              {strides, strides != nullptr ? shape.size() : 0},
                                              device_of(device),
                                              offset,
                                              array.extent.channels})};
  });
}

TexloomStatus texloom_texture_borrow_native(const TexloomDevice* device, void* object,
                                            int64_t channels, TexloomTexture** texture) {
  return made(texture, [&] {
    const Device owner = device_of(device);
    if (owner.kind() == Device::Kind::cpu)
      refuse("texture", "a native texture needs its GPU, got cpu");
    const auto view_of = owner.kind() == Device::Kind::cuda    ? TextureView::cuda_array
                         : owner.kind() == Device::Kind::metal ? TextureView::metal_texture
                                                               : TextureView::opencl_image;
    return TexloomTexture{view_of(object, owner, channels)};
  });
}

TexloomStatus texloom_texture_allocate(const TexloomDevice* device,
                                       const TexloomDescription* description,
                                       TexloomTexture** texture) {
  return made(texture, [&] {
    const Texture memory(description_of(description), device_of(device));
    return TexloomTexture{memory, {memory}};
  });
}

TexloomStatus texloom_texture_as(const TexloomTexture* texture, const char* format,
                                 TexloomTexture** result) {
  return made(result, [&] {
    return TexloomTexture{given(texture, "a texture")->view.as(given(format, "a format")),
                          texture->owned};
  });
}

TexloomStatus texloom_texture_yuv(const char* format, const char* matrix, const char* range,
                                  const char* chroma, const TexloomTexture* const* planes,
                                  size_t count, TexloomTexture** texture) {
  return made(texture, [&] {
    const Yuv yuv =
        Yuv::parse(given(format, "a format"), given(matrix, "a matrix"),
                   range != nullptr ? range : "", chroma != nullptr ? chroma : "nearest");
    std::vector<TextureView> views;
    std::vector<Texture> owned;
    for (const TexloomTexture* plane : given(planes, count, "planes")) {
      views.push_back(given(plane, "a plane")->view);
      std::ranges::copy(plane->owned, std::back_inserter(owned));
    }
    return TexloomTexture{TextureView::yuv(yuv, views), owned};
  });
}

TexloomStatus texloom_texture_sensor(const char* format, const char* packing, const char* demosaic,
                                     const TexloomTexture* rows, int64_t width,
                                     TexloomTexture** texture) {
  return made(texture, [&] {
    const Format sensor =
        Format::of_sensor(given(format, "a format"), packing != nullptr ? packing : "",
                          demosaic != nullptr ? demosaic : "");
    return TexloomTexture{TextureView::sensor(sensor, given(rows, "an array")->view, width),
                          rows->owned};
  });
}

TexloomDescription texloom_texture_description(const TexloomTexture* texture) {
  return texture != nullptr ? texture->described.for_c() : TexloomDescription{};
}

void* texloom_texture_data(const TexloomTexture* texture) {
  return texture != nullptr ? texture->view.planes()[0].data : nullptr;
}

TexloomStatus texloom_copy(const TexloomTexture* from, const TexloomTexture* to, void* stream) {
  return status_of(
      [&] { copy(given(from, "a source")->view, given(to, "a target")->view, stream); });
}

TexloomStatus texloom_pipeline_from_json(const char* json, TexloomPipeline** pipeline) {
  return made(pipeline, [&] { return TexloomPipeline{Pipeline::from_json(given(json, "JSON"))}; });
}

TexloomStatus texloom_compile(const TexloomPipeline* pipeline, const TexloomDevice* device,
                              const TexloomInputs* inputs, unsigned flags,
                              TexloomProgram** program) {
  return made(program, [&] {
    if (flags > (TEXLOOM_ANY_SIZE | TEXLOOM_LIST))
      refuse("c", "expected TEXLOOM_ANY_SIZE and TEXLOOM_LIST, got the flags {}", flags);
    const Pipeline& steps = given(pipeline, "a pipeline")->pipeline;
    const Inputs example(inputs, nullptr);
    const RunOptions& run = example.options;
    CompileOptions options{.any_size = (flags & TEXLOOM_ANY_SIZE) != 0};
    if (run.points) options.points = run.points->description();
    if (run.layers) options.layers = run.layers->description();
    if (run.boxes) options.boxes = run.boxes->description();
    for (const auto& [name, array] : run.arrays) options.arrays.emplace(name, array.description());
    const std::vector<TextureDescription> sources = example.descriptions();
    const bool is_list = (flags & TEXLOOM_LIST) != 0 || sources.size() != 1;
    return TexloomProgram{is_list ? steps.compile(sources, device_of(device), options)
                                  : steps.compile(sources[0], device_of(device), options)};
  });
}

TexloomStatus texloom_program_bind(const TexloomProgram* program, const TexloomInputs* inputs,
                                   TexloomProgram** bound) {
  return made(bound, [&] {
    const Inputs values(inputs, nullptr);
    return TexloomProgram{
        given(program, "a program")->program.bind(values.descriptions(), values.options)};
  });
}

TexloomDescription texloom_program_output(const TexloomProgram* program) {
  return program != nullptr ? program->output.for_c() : TexloomDescription{};
}

const char* texloom_program_explain(const TexloomProgram* program) {
  const TexloomStatus status = status_of([&] {
    std::call_once(given(program, "a program")->is_explained,
                   [&] { program->explanation = program->program.explain(); });
  });
  return status == TEXLOOM_OK ? program->explanation.c_str() : "";
}

TexloomStatus texloom_program_run(const TexloomProgram* program, const TexloomInputs* inputs,
                                  const TexloomTexture* target, void* stream) {
  return status_of([&] {
    const Inputs run(inputs, stream);
    given(program, "a program")
        ->program.run(run.sources, given(target, "a target")->view, run.options);
  });
}

TexloomStatus texloom_program_run_from_host(const TexloomProgram* program,
                                            const TexloomInputs* inputs,
                                            const TexloomTexture* target, void* stream) {
  return status_of([&] {
    const Inputs run(inputs, stream);
    given(program, "a program")
        ->program.run_from_host(run.sources, given(target, "a target")->view, run.options);
  });
}

TexloomStatus texloom_program_to_source_points(const TexloomProgram* program, int64_t image,
                                               double* points, size_t count) {
  return carry<2>(program, &Program::to_source_points, image, points, count);
}

TexloomStatus texloom_program_from_source_points(const TexloomProgram* program, int64_t image,
                                                 double* points, size_t count) {
  return carry<2>(program, &Program::from_source_points, image, points, count);
}

TexloomStatus texloom_program_to_source_boxes(const TexloomProgram* program, int64_t image,
                                              double* boxes, size_t count) {
  return carry<4>(program, &Program::to_source_boxes, image, boxes, count);
}

TexloomStatus texloom_program_from_source_boxes(const TexloomProgram* program, int64_t image,
                                                double* boxes, size_t count) {
  return carry<4>(program, &Program::from_source_boxes, image, boxes, count);
}

#include "job.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <fstream>

#include "file_list.h"
#include "messages.h"
#include "values.h"

namespace texloom::cli {
namespace {

/// Bounds the memory that a folder of many sizes takes.
constexpr std::size_t max_programs = 8;

Pipeline load_pipeline(const std::string& path) {
  // This raises for a missing file, and for a folder.
  std::string text(std::filesystem::file_size(path), '\0');
  if (!std::ifstream(std::filesystem::path(path), std::ios::binary)
           .read(text.data(), std::ssize(text))) {
    throw Error(fmt::format("[{}] cannot read: {}", path, std::generic_category().message(errno)));
  }
  try {
    return Pipeline::from_json(text);
  } catch (const std::invalid_argument& error) {
    throw Error(fmt::format("[{}] {}", path, explanation(error)));
  }
}

/// The usual type of the points that the first step reads, if it reads any.
std::optional<Type> point_type(const Pipeline& pipeline) {
  const std::vector<StepValues> steps = pipeline.steps();
  if (!steps.empty() && steps[0].name == "sample") return Type::float32;
  if (!steps.empty() && steps[0].name == "fetch") return Type::int32;
  return std::nullopt;
}

TextureDescription point_for_each_texel(const TextureDescription& input, Type type) {
  constexpr std::array layouts = {"wc", "hwc", "dhwc"};
  const int rank = input.layout.spatial_rank();
  const Extent& size = input.extent;
  return {type,
          layouts.at(static_cast<std::size_t>(rank - 1)),
          {size.width, size.height, size.depth, rank}};
}

template <class Sample>
Texture texture_of(std::string_view subject, const Array& array) {
  constexpr std::array layouts = {"w", "wc", "hwc", "dhwc"};
  if (array.shape().size() > layouts.size()) wrong_call("{} may have up to 4 axes", subject);
  Texture texture(
      TextureDescription::from_shape(std::is_integral_v<Sample> ? Type::int32 : Type::float32,
                                     layouts.at(array.shape().size() - 1), array.shape()));
  std::ranges::transform(array.values(), static_cast<Sample*>(texture.data()),
                         [](double value) { return static_cast<Sample>(value); });
  return texture;
}

Texture box_list(const Array& boxes) {
  if (boxes.shape().empty() || boxes.shape().size() > 2 || boxes.shape().back() != 4) {
    wrong_call("--boxes must have rows of x0, y0, x1, y1, got the shape ({})",
               fmt::join(boxes.shape(), ", "));
  }
  return texture_of<float>("--boxes", {{std::ssize(boxes.values()) / 4, 4}, boxes.values()});
}

Texture layer_list(const Array& layers) {
  const auto is_index = [](double layer) {
    return layer == std::floor(layer) && std::abs(layer) < 1e9;
  };
  if (layers.shape().size() > 1 || !std::ranges::all_of(layers.values(), is_index)) {
    wrong_call("--layer must be a list of whole numbers");
  }
  return texture_of<std::int32_t>("--layer", {{std::ssize(layers.values())}, layers.values()});
}

/// Whether a step has the name as a Parameter or in a `map`.
bool has_parameter(const Pipeline& pipeline, const std::string& name) {
  const auto is_it = [&]<class T>(const T& value) {
    if constexpr (std::is_same_v<T, Array>) return value.parameter() == name;
    if constexpr (std::is_same_v<T, Parameters> || std::is_same_v<T, Arrays>) {
      return std::ranges::any_of(value, [&](const auto& entry) {
        return entry.first == name || Array(entry.second).parameter() == name;
      });
    }
    return false;
  };
  return std::ranges::any_of(pipeline.steps(), [&](const StepValues& step) {
    return std::ranges::any_of(
        step.options, [&](const auto& option) { return std::visit(is_it, option.second); });
  });
}

/// A frame that is no scaled copy of the one that a camera was calibrated for.
struct WrongShape : std::invalid_argument {
  using std::invalid_argument::invalid_argument;
};

Camera scaled_to(const Camera& camera, const Extent& frame) {
  try {
    return camera.scaled({frame.width, frame.height});
  } catch (const std::invalid_argument& error) {
    throw WrongShape(error.what());
  }
}

[[noreturn]] void blame_orientation(std::string_view cause) {
  wrong_call(
      "{}; the file's EXIF orientation turned it, so if the calibration is for the stored pixels, "
      "add --keep-orientation",
      cause);
}

}  // namespace

Job::Job(const Request& request) : source_(request.source), scale_camera_(request.scale_camera) {
  if (request.pipeline) pipeline_ = load_pipeline(files_.emplace_back(*request.pipeline));
  for (const StepCall& call : request.steps) {
    pipeline_ = pipeline_.append(call.info->name, step_values(call, files_));
  }
  const bool reads_points = point_type(pipeline_).has_value();
  if (request.points ? !reads_points : reads_points && request.command == Command::run) {
    wrong_call("--points FILE.npy and a first step of sample or fetch go together");
  }
  if (request.points) points_ = read_image(files_.emplace_back(*request.points)).texture;
  if (request.boxes) boxes_ = box_list(parse_array("--boxes", *request.boxes, files_));
  if (request.layer) layers_ = layer_list(parse_array("--layer", *request.layer, files_));
  for (const std::string& assignment : request.values) set(assignment);
  device_ = Device::open(request.device);
}

void Job::set(const std::string& assignment) {
  const std::size_t equals = assignment.find('=');
  if (equals == std::string::npos) wrong_call("--set must be NAME=VALUE, got '{}'", assignment);
  const std::string name = assignment.substr(0, equals);
  const std::string subject = "--set " + name;
  if (!has_parameter(pipeline_, name)) wrong_call("{} names no parameter of the steps", subject);
  if (numbers_.contains(name) || arrays_.contains(name)) wrong_call("{} is given twice", subject);
  const std::string given = assignment.substr(equals + 1);
  if (names_picture(given)) {
    arrays_.emplace(name, read_image(files_.emplace_back(given)).texture);
    return;
  }
  const Array value = parse_array(subject, given, files_);
  if (value.shape().empty()) {
    numbers_.emplace(name, value.values()[0]);
  } else {
    arrays_.emplace(name, texture_of<float>(subject, value));
  }
}

/// The last axis holds the coordinates, and for a batch the first is the image.
std::optional<TextureView> Job::points_for(const TextureDescription& input) const {
  if (!points_) return std::nullopt;
  const std::vector<std::int64_t> shape = points_->description().shape();
  constexpr std::array single = {"w", "wc", "hwc", "dhwc", "ndhwc"};
  constexpr std::array batched = {"w", "wc", "nwc", "nhwc", "ndhwc"};
  const char* const layout = (input.layout.has('n') ? batched : single).at(shape.size() - 1);
  return TextureView(points_->data(), TextureDescription::from_shape(
                                          points_->description().format.type, layout, shape));
}

CompileOptions Job::compile_options(const TextureDescription& input) const {
  CompileOptions options;
  if (const auto points = points_for(input)) {
    options.points = points->description();
  } else if (const auto type = point_type(pipeline_)) {
    options.points = point_for_each_texel(input, *type);
  }
  if (boxes_) options.boxes = boxes_->description();
  if (layers_) options.layers = layers_->description();
  for (const auto& [name, array] : arrays_) options.arrays.emplace(name, array.description());
  return options;
}

RunOptions Job::run_options(const TextureDescription& input, const Stream& stream) const {
  return {.stream = stream,
          .points = points_for(input),
          .layers = layers_,
          .boxes = boxes_,
          .arrays = {arrays_.begin(), arrays_.end()}};
}

/// Of the frames that the first steps make. Boxes are cut later.
Extent Job::extent_after(const Pipeline& first_steps, const TextureDescription& input) const {
  CompileOptions options = compile_options(input);
  if (std::exchange(options.boxes, std::nullopt)) options.layers.reset();
  std::erase_if(options.arrays,
                [&](const auto& array) { return !has_parameter(first_steps, array.first); });
  return first_steps.compile(input, {}, options).output_description().extent;
}

Pipeline Job::with_scaled_cameras(const TextureDescription& input) const {
  Pipeline scaled;
  for (StepValues step : pipeline_.steps()) {
    const auto& declared = std::ranges::find(known_steps(), step.name, &StepInfo::name)->options;
    for (std::size_t i = 0; i < declared.size(); ++i) {
      auto* const cameras = std::get_if<std::vector<Camera>>(&step.options[i].second);
      if (declared[i].kind != OptionKind::cameras || cameras == nullptr) continue;
      const Extent frame = scaled == Pipeline{} ? input.extent : extent_after(scaled, input);
      for (Camera& camera : *cameras) camera = scaled_to(camera, frame);
    }
    scaled = scaled.append(step.name, step.options);
  }
  return scaled;
}

std::shared_ptr<Job::Compiled> Job::entry_for(const TextureDescription& input) const {
  const std::lock_guard lock(mutex_);
  const auto found = std::ranges::find(compiled_, input, &Compiled::input);
  if (found != compiled_.end()) {
    compiled_.splice(compiled_.begin(), compiled_, found);
  } else {
    compiled_.emplace_front(std::make_shared<Compiled>())->input = input;
    if (compiled_.size() > max_programs) compiled_.pop_back();
  }
  return compiled_.front();
}

Program Job::program_for(const TextureDescription& input) const {
  const std::shared_ptr<Compiled> entry = entry_for(input);
  const std::lock_guard lock(entry->mutex);
  if (!entry->program) {
    const Pipeline pipeline = scale_camera_ ? with_scaled_cameras(input) : pipeline_;
    entry->program = pipeline.compile(input, device_, compile_options(input))
                         .bind(input, {.parameters = numbers_});
  }
  return *entry->program;
}

Program Job::program_for(const Image& image) const {
  try {
    return program_for(source_.view(image).description());
  } catch (const Refusal& refusal) {
    if (!image.transposed || refusal.remedy() != Remedy::scale_camera) throw;
    blame_orientation(refusal.cause());
  } catch (const WrongShape& error) {
    if (!image.transposed) throw;
    blame_orientation(error.what());
  }
}

Program Job::program_for(const Request& request) const {
  if (source_.stated().has_value() == !request.inputs.empty()) {
    wrong_call("give one of -i, --shape and --raw");
  }
  if (source_.stated()) return program_for(*source_.stated());
  return program_for(source_.read(first_input(request), request.read));
}

}  // namespace texloom::cli

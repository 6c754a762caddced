#include <algorithm>
#include <memory>
#include <mutex>

#include "camera/calibration.h"
#include "camera/recording.h"
#include "os/fork.h"
#include "steps/sampler.h"
#include "steps/steps.h"
#include "steps/supplied.h"

namespace texloom::steps {
namespace {

/// One for all images, or one for each.
using Undistortions = std::vector<camera::Undistortion>;

/// Returns whether it has a leading axis.
bool check_rotation_shape(const Shape& shape) {
  if ((shape.size() != 2 && shape.size() != 3) || shape.back() != 3 || shape.end()[-2] != 3) {
    refuse("undistort", "rotation must have the shape (3, 3), or one such for each image, got {}",
           shape_text(shape));
  }
  return shape.size() == 3;
}

std::vector<camera::Matrix> checked_rotations(const std::vector<double>& rows) {
  std::vector<camera::Matrix> all(rows.size() / 9);
  for (std::size_t i = 0; i < all.size(); ++i) {
    std::copy_n(&rows[9 * i], 9, all[i].begin());
    if (camera::is_rotation(all[i])) continue;
    refuse("undistort", "rotation must be orthonormal with determinant 1, got {}one that is not",
           all.size() > 1 ? fmt::format("at index {} ", i) : "");
  }
  return all;
}

plan::Entries rotation_entries(const Undistort& step, const plan::Binder& binder) {
  return step.rotation ? binder.entries(*step.rotation) : plan::Entries{{3, 3}};
}

std::vector<double> rotation_rows(const Undistort& step, const plan::Binder& binder) {
  std::vector<double> rows = rows_of(rotation_entries(step, binder));
  checked_rotations(rows);
  return rows;
}

Undistortions turned(const Undistortions& images, const std::vector<double>& rows) {
  const std::vector<camera::Matrix> rotations = checked_rotations(rows);
  if (rotations.empty()) return images;
  Undistortions all;
  for (std::int64_t i = 0; i < std::max(std::ssize(images), std::ssize(rotations)); ++i) {
    all.push_back(plan::of_image(images, i).turned(plan::of_image(rotations, i)));
  }
  return all;
}

/// Finds the undistortions of a run, with the step's own rotations. Several rules need them, and
/// most runs have those of the run before, so it keeps the last.
class Lenses {
 public:
  std::shared_ptr<const Undistortions> operator()(const plan::Binder& binder) const {
    std::vector<plan::Int3> sizes = binder.filtered_sizes();
    std::unique_lock lock(os::fork_safe_mutex(last_.get()));
    if (last_->step == binder.step() && last_->sizes == sizes) return last_->images;
    lock.unlock();
    auto images =
        std::make_shared<const Undistortions>(find(settings_of<Undistort>(binder), sizes));
    lock.lock();
    *last_ = {binder.step(), std::move(sizes), images};
    return images;
  }

 private:
  struct Found {
    detail::SharedStep step;
    std::vector<plan::Int3> sizes;
    std::shared_ptr<const Undistortions> images;
  };

  static Undistortions find(const Undistort& step, const std::vector<plan::Int3>& sizes) {
    Undistortions images;
    for (std::int64_t i = 0; i < std::max(std::ssize(step.cameras), std::ssize(sizes)); ++i) {
      const plan::Int3& size = plan::of_image(sizes, i);
      images.push_back(camera::undistortion(plan::of_image(step.cameras, i), {size[0], size[1]},
                                            step.target, step.alpha));
    }
    return step.rotation ? turned(images, step.rotation->values()) : images;
  }

  std::shared_ptr<Found> last_ = std::make_shared<Found>();
};

bool takes_rotation(const Undistort& step) {
  return step.rotation && !step.rotation->parameter().empty();
}

plan::TraceStep lens_step(const Lenses& lenses, const plan::Binder& binder) {
  const auto& step = settings_of<Undistort>(binder);
  std::shared_ptr<const Undistortions> images = lenses(binder);
  plan::TraceStep traced;
  if (takes_rotation(step)) {
    const plan::Entries entries = rotation_entries(step, binder);
    images = std::make_shared<const Undistortions>(turned(*images, rows_of(entries)));
    if (!entries.known) traced.unknown = step.rotation.value_or(Array()).parameter();
  }
  traced.curve = [images](std::int64_t image, plan::Position at) {
    return plan::of_image(*images, image).source_position(at[0], at[1]);
  };
  traced.inverse = [images](std::int64_t image, plan::Position at) {
    return plan::of_image(*images, image).target_position(at[0], at[1]);
  };
  for (const camera::Undistortion& image : *images) traced.cameras.push_back(image.target);
  return traced;
}

std::vector<plan::Int3> target_sizes(const Undistortions& images) {
  std::vector<plan::Int3> sizes;
  for (const camera::Undistortion& image : images) {
    const Calibration& output = image.target.calibration();
    sizes.push_back({output.width.value_or(0), output.height.value_or(0), 1});
  }
  return plan::collapsed(std::move(sizes));
}

bool all_wrap(const Undistortions& images) {
  const auto count = std::ranges::count_if(images, [](const camera::Undistortion& image) {
    return camera::wraps(image.source.calibration());
  });
  if (count != 0 && count != std::ssize(images)) {
    refuse("undistort", "all cameras of a batch must be panoramas that wrap, or none, got {} of {}",
           count, images.size());
  }
  return count != 0;
}

/// Whether there is a camera for each image, and whether there is a rotation for each.
std::pair<bool, bool> axes_of(const Undistort& step, const plan::Binder& binder) {
  if (step.cameras.size() != 1 && std::ssize(step.cameras) != binder.batch()) {
    refuse("undistort", "expected one camera, or one for each of the {} images, got {}",
           binder.batch(), step.cameras.size());
  }
  const Shape shape = rotation_entries(step, binder).shape;
  const bool has_axis = check_rotation_shape(shape);
  if (has_axis && binder.batch() != 1) binder.require_count("rotation", shape[0]);
  return {step.cameras.size() != 1, has_axis};
}

std::int64_t rotation_count(const Undistort& step, const plan::Binder& binder) {
  return entry_count(rotation_entries(step, binder).shape, 2);
}

/// For `explain()`: the lens models in use.
std::string label_of(const std::vector<Camera>& cameras) {
  std::string label;
  for (const Camera& camera : cameras) {
    const std::string& model = camera.calibration().model;
    if (label.find(model) == std::string::npos) label += (label.empty() ? "" : " or ") + model;
  }
  return label;
}

void add_lens(const Undistort& step, const Sampler& sampler, plan::Planner& planner) {
  const std::optional<Array>& rotation = step.rotation;
  plan::Lookup lookup = sampler.lookup(planner);
  const auto [has_cameras, has_rotations] = planner.classify(rule(axes_of));
  const Lenses lenses;
  const auto traced = [lenses](const plan::Binder& binder) { return lens_step(lenses, binder); };
  const auto is_identity = [lenses](const plan::Binder& binder) {
    return std::ranges::all_of(*lenses(binder), &camera::Undistortion::is_identity);
  };
  if (!has_rotations && !takes_rotation(step) && planner.classify(is_identity)) {
    planner.skip_look_up(traced);
    return;
  }

  lookup = planner.enter_look_up(std::move(lookup));
  if (has_rotations) planner.spread("rotation", rule(rotation_count), false);
  if (has_cameras) planner.let_sizes_vary();
  const camera::Form form = planner.classify(
      [lenses](const plan::Binder& binder) { return camera::form_of(*lenses(binder)); });
  camera::RecordedNumbers numbers;
  numbers.source = planner.numbers(
      {.columns = camera::number_count,
       .by_image = planner.sizes_vary() || (has_rotations && !takes_rotation(step))},
      [lenses](const plan::Binder& binder) { return camera::numbers_of(*lenses(binder)); });
  if (planner.options().names_lenses && !has_cameras && !has_rotations) {
    numbers.source = camera::named_numbers(form, numbers.source, plan::lens_prefix);
  }
  if (form.target) {
    numbers.target =
        planner.numbers({.columns = camera::number_count}, [lenses](const plan::Binder& binder) {
          return camera::target_numbers_of(lenses(binder)->front());
        });
  }
  if (rotation && takes_rotation(step)) {
    const Shape shape = planner.example(rule(rotation_entries)).shape;
    numbers.rotation =
        planner.numbers(series_of(*rotation, shape, 2, planner), rule(rotation_rows));
  }

  lookup.composes = true;
  lookup.gather.wraps =
      planner.classify([lenses](const plan::Binder& binder) { return all_wrap(*lenses(binder)); });
  lookup.coordinates = [form, numbers](const plan::Channels& at) {
    const auto [x, y] = camera::record_source_position(form, numbers, at[0], at[1]);
    return plan::Channels{x, y};
  };
  planner.look_up(
      std::move(lookup),
      [lenses](const plan::Binder& binder) { return target_sizes(*lenses(binder)); }, traced,
      label_of(step.cameras));
}

}  // namespace

Declaration Undistort::declare() {
  return Declaration{"undistort",
                     "Remove a lens's distortion, or show the frame as another camera would",
                     {changing({"camera", &cameras, "the calibration", finite, Need::positional}),
                      changing({"target", &target, "the camera of the output, of any model"}),
                      changing({"alpha",
                                &alpha,
                                "frame the output, from 0 (valid pixels only) to 1 (all pixels)",
                                {0, 1}})},
                     Place::precedes_boxes}
      .plus(sampler_options(*this))
      .plus({changing(or_parameter({"rotation", &rotation, "a 3x3 matrix that turns the view"})),
             premultiply_option(premultiply)});
}

void Undistort::check() const {
  if (target && alpha) refuse("undistort", "give target or alpha, got both");
  if (rotation && !takes_rotation(*this)) {
    check_rotation_shape(rotation->shape());
    checked_rotations(rotation->values());
  }
  Sampler::of("undistort", *this).check();
}

void Undistort::lower(plan::Planner& planner) const {
  planner.require_rank(2);
  if (rotation) require_array("undistort", *rotation, planner);
  Sampler::of("undistort", *this).lower(planner, [&](const Sampler& sampler) {
    add_lens(*this, sampler, planner);
  });
}

}  // namespace texloom::steps

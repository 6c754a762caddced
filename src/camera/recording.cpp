#include "camera/recording.h"

#include <fmt/format.h>

#include <algorithm>

#include "camera/recorded_rays.h"

namespace texloom::camera {
namespace {

using ir::Value;

/// What a kernel reads of an undistortion.
template <class T>
struct Numbers {
  std::array<T, 9> to_ray, to_view, to_lens;
  Lens<T> lens;
  T model;

  /// In the order of a row.
  template <class Visit>
  void for_each(const Visit& visit) {
    for (std::array<T, 9>* matrix : {&to_ray, &to_view, &to_lens, &lens.tilt}) {
      for (T& entry : *matrix) visit(entry);
    }
    for (const auto member : lens_numbers<T>) visit(lens.*member);
    for (Dipole<T>& dipole : lens.dipoles) {
      for (const auto member : dipole_numbers<T>) visit(dipole.*member);
    }
    visit(model);
  }
};

Numbers<Value> numbers_in(std::span<const Value> row) {
  Numbers<Value> own;
  auto next = row.begin();
  own.for_each([&](Value& number) { number = *next++; });
  return own;
}

/// `to_lens rotation^T to_view`, which is the same for all pixels. `to_view` is upper triangular,
/// and ends in 1.
std::array<Value, 9> turned_rays(const Form& form, const Numbers<Value>& numbers,
                                 std::span<const Value> rotation) {
  const std::array<Value, 9>& k = numbers.to_view;
  std::array<Value, 9> turned;
  for (std::size_t i = 0; i < 3; ++i) {
    turned[3 * i] = rotation[i] * k[0];
    turned[3 * i + 1] = fma(rotation[i], k[1], rotation[3 + i] * k[4]);
    turned[3 * i + 2] = fma(rotation[i], k[2], fma(rotation[3 + i], k[5], rotation[6 + i]));
  }
  if (!form.is_rectified) return turned;
  std::array<Value, 9> rays;
  for (std::size_t i = 0; i < rays.size(); ++i) {
    const Value* row = &numbers.to_lens[i / 3 * 3];
    rays[i] =
        fma(row[0], turned[i % 3], fma(row[1], turned[3 + i % 3], row[2] * turned[6 + i % 3]));
  }
  return rays;
}

/// Spends only as much arithmetic as the matrices of the batch need.
Direction<Value> record_ray(Form::Rays rays, const std::array<Value, 9>& m, const Value& x,
                            const Value& y) {
  if (rays == Form::Rays::upright) return {{scaled(x, m[0], m[2]), scaled(y, m[4], m[5])}, 1, true};
  const Direction<Value> ray = transformed(m, {x, y});
  return rays == Form::Rays::on_plane ? Direction<Value>{ray.xy, 1, true} : ray;
}

Direction<Value> turned_by(std::span<const Value> m, const Direction<Value>& ray, bool transposes) {
  const auto row = [&](std::size_t i) {
    const auto entry = [&](std::size_t k) { return m[transposes ? 3 * k + i : 3 * i + k]; };
    return fma(entry(0), ray.xy.x, fma(entry(1), ray.xy.y, entry(2) * ray.z));
  };
  return {{row(0), row(1)}, row(2)};
}

Direction<Value> ray_to_lens(const Form& form, const RecordedNumbers& numbers, const Value& x,
                             const Value& y) {
  const Numbers<Value> own = numbers_in(numbers.source);
  const std::vector<Value>& rotation = numbers.rotation;
  if (!form.target) {
    return rotation.empty() ? record_ray(form.rays, own.to_ray, x, y)
                            : record_ray(Form::Rays::any, turned_rays(form, own, rotation), x, y);
  }
  Lens<Value> lens = numbers_in(numbers.target).lens;
  std::tie(lens.model, lens.terms) = *form.target;
  const Direction<Value> ray = record_unproject(lens, {x, y});
  if (rotation.empty()) return turned_by(own.to_ray, ray, false);
  return turned_by(own.to_lens, turned_by(rotation, turned_by(own.to_view, ray, false), true),
                   false);
}

}  // namespace

Form form_of(std::span<const Undistortion> images) {
  Form form;
  for (const Undistortion& image : images) {
    const Matrix& m = image.to_ray;
    if (const auto& lens = image.target_lens) form.target = {lens->model, lens->terms};
    const bool on_plane = !image.target_lens && m[6] == 0 && m[7] == 0 && m[8] == 1;
    form.rays = std::max(form.rays, !on_plane                ? Form::Rays::any
                                    : m[1] == 0 && m[3] == 0 ? Form::Rays::upright
                                                             : Form::Rays::on_plane);
    form.is_rectified |= image.to_lens != identity;

    // In a fixed order, so that the code does not depend on the order of the batch.
    const Model model = image.lens.model;
    auto lens = std::ranges::lower_bound(form.lenses, model, {}, &std::pair<Model, Terms>::first);
    if (lens == form.lenses.end() || lens->first != model)
      lens = form.lenses.insert(lens, {model, {}});
    Terms& terms = lens->second;
    terms.rational |= image.lens.terms.rational;
    terms.prism |= image.lens.terms.prism;
    terms.tilt |= image.lens.terms.tilt;
    terms.skew |= image.lens.terms.skew;
    terms.dipoles = std::max(terms.dipoles, image.lens.terms.dipoles);
  }
  return form;
}

std::vector<double> numbers_of(std::span<const Undistortion> images) {
  std::vector<double> rows;
  rows.reserve(images.size() * number_count);
  for (const Undistortion& image : images) {
    Numbers<double>{image.to_ray, image.to_view, image.to_lens, image.lens,
                    static_cast<double>(image.lens.model)}
        .for_each([&](double number) { rows.push_back(number); });
  }
  return rows;
}

std::vector<double> target_numbers_of(const Undistortion& image) {
  std::vector<double> row;
  Numbers<double>{.lens = image.target_lens.value_or(Lens<double>())}.for_each(
      [&](double number) { row.push_back(number); });
  return row;
}

std::vector<Value> named_numbers(const Form& form, std::span<const Value> numbers,
                                 std::string_view prefix) {
  Numbers<Value> own = numbers_in(numbers);
  const auto name = [&](Value& number, std::string_view word) {
    number = ir::named_parameter(fmt::format("{}{}", prefix, word), number);
  };
  Lens<Value>& lens = own.lens;
  for (std::size_t i = 0; i < lens_names.size(); ++i)
    name(lens.*lens_numbers<Value>[i], lens_names[i]);
  lens.twice_p1 = 2 * lens.p1;
  lens.twice_p2 = 2 * lens.p2;
  lens.one_minus_alpha = 1 - lens.alpha;
  for (std::size_t i = 0; i < lens.dipoles.size(); ++i) {
    for (std::size_t k = 0; k < dipole_names.size(); ++k) {
      name(lens.dipoles[i].*dipole_numbers<Value>[k],
           fmt::format("dipole{}_{}", i, dipole_names[k]));
    }
  }
  std::array<Value, 9>& ray = own.to_ray;
  for (std::size_t i = 0; i < ray.size(); ++i) {
    name(lens.tilt[i], fmt::format("tilt{}", i));
    if (form.rays != Form::Rays::upright) name(ray[i], fmt::format("ray{}", i));
  }
  for (std::size_t axis = 0; form.rays == Form::Rays::upright && axis < 2; ++axis) {
    Value& scale = ray[4 * axis];
    Value& offset = ray[3 * axis + 2];
    Value focal = ir::parameter(1 / scale->number[0]);
    Value centre = ir::parameter(-offset->number[0] / scale->number[0]);
    name(focal, axis == 0 ? "view_fx" : "view_fy");
    name(centre, axis == 0 ? "view_cx" : "view_cy");
    scale = 1 / focal;
    offset = -centre / focal;
  }
  std::vector<Value> named;
  own.for_each([&](const Value& number) { named.push_back(number); });
  return named;
}

// One lens serves all images of a model. What it computes for the other images is not used.
std::array<Value, 2> record_source_position(const Form& form, const RecordedNumbers& numbers,
                                            const Value& x, const Value& y) {
  Numbers<Value> own = numbers_in(numbers.source);
  const Direction<Value> ray = ray_to_lens(form, numbers, x, y);
  Point<Value> position;
  for (const auto& [model, terms] : form.lenses) {
    own.lens.model = model;
    own.lens.terms = terms;
    const Point<Value> other = to_pixel(own.lens, ray);
    const Value chosen = equal(own.model, static_cast<double>(model));
    position = model == form.lenses.front().first
                   ? other
                   : Point<Value>{select(chosen, other.x, position.x),
                                  select(chosen, other.y, position.y)};
  }
  return {position.x, position.y};
}

}  // namespace texloom::camera

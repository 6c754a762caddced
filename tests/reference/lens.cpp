#include "reference/lens.h"

#include <numbers>

#include "reference/filter.h"

namespace texloom::reference {
namespace {

constexpr Matrix identity_matrix = {1, 0, 0, 0, 1, 0, 0, 0, 1};

Point times(const Matrix& m, const Point& p) {
  Point result{};
  for (int i = 0; i < 9; ++i) result[i / 3] += m[i] * p[i % 3];
  return result;
}

Matrix times(const Matrix& a, const Matrix& b) {
  Matrix result{};
  for (int i = 0; i < 9; ++i) {
    for (int k = 0; k < 3; ++k) result[i] += a[i / 3 * 3 + k] * b[k * 3 + i % 3];
  }
  return result;
}

Matrix inverse(const Matrix& m) {
  const auto at = [&m](int row, int column) { return m[row % 3 * 3 + column % 3]; };
  Matrix result{};
  for (int i = 0; i < 9; ++i) {
    const int row = i % 3;
    const int column = i / 3;
    result[i] = at(row + 1, column + 1) * at(row + 2, column + 2) -
                at(row + 1, column + 2) * at(row + 2, column + 1);
  }
  const double determinant = m[0] * result[0] + m[1] * result[3] + m[2] * result[6];
  for (double& entry : result) entry /= determinant;
  return result;
}

Matrix camera_matrix(const Calibration& c) { return {c.fx, c.skew, c.cx, 0, c.fy, c.cy, 0, 0, 1}; }

double over(double numerator, double denominator) {
  return denominator > 0 ? numerator / denominator : std::nan("");
}

/// OpenCV's tilted sensor: a turn about x, a turn about y, and a projection along the turned axis.
Point tilt(const Point& point, double tx, double ty) {
  const Matrix about_x = {1, 0, 0, 0, std::cos(tx), std::sin(tx), 0, -std::sin(tx), std::cos(tx)};
  const Matrix about_y = {std::cos(ty), 0, -std::sin(ty), 0, 1, 0, std::sin(ty), 0, std::cos(ty)};
  const Matrix r = times(about_y, about_x);
  const Point p = times(Matrix{r[8], 0, -r[2], 0, r[8], -r[5], 0, 0, 1}, times(r, point));
  return {over(p[0], p[2]), over(p[1], p[2]), 1};
}

/// The roots of 1 + a q + b q^2 + c q^3, by the Durand-Kerner iteration.
std::vector<std::complex<double>> roots(double a, double b, double c) {
  const double leading = c != 0 ? c : b != 0 ? b : a;
  std::vector<std::complex<double>> found = {{0.4, 0.9}, {-0.65, 0.72}, {-0.9, -0.3}};
  found.resize(c != 0 ? 3 : b != 0 ? 2 : a != 0 ? 1 : 0);
  for (int pass = 0; pass < 500; ++pass) {
    for (auto& q : found) {
      std::complex<double> slope = leading;
      for (const auto& other : found) slope *= &other == &q ? 1.0 : q - other;
      q -= (1.0 + q * (a + q * (b + q * c))) / slope;
    }
  }
  for (auto& q : found) {
    if (std::abs(q.imag()) < 1e-9 * std::abs(q)) q = q.real();
  }
  return found;
}

}  // namespace

RadialFactor::RadialFactor(const double* k)
    : zeros_(roots(k[0], k[1], k[4])), k_{k[0], k[1], k[4], k[5], k[6], k[7]} {
  for (const Complex pole : roots(k[5], k[6], k[7])) {
    auto nearest = zeros_.end();
    double gap = 0.001;
    for (auto zero = zeros_.begin(); zero != zeros_.end(); ++zero) {
      const double distance = std::abs(std::sqrt(*zero) - std::sqrt(pole));
      if (distance > gap || (zero->imag() == 0) != (pole.imag() == 0)) continue;
      nearest = zero;
      gap = distance;
    }
    if (nearest == zeros_.end() || pole.real() <= std::abs(pole.imag())) {
      poles_.push_back(pole);
      continue;
    }
    if (pole.imag() >= 0) cancelled_.push_back({pole, *nearest});
    zeros_.erase(nearest);
  }
}

double RadialFactor::reduced(double q) const {
  if (cancelled_.empty()) {
    return over(1 + q * (k_[0] + q * (k_[1] + q * k_[2])),
                1 + q * (k_[3] + q * (k_[4] + q * k_[5])));
  }
  Complex numerator = 1;
  Complex denominator = 1;
  for (const Complex zero : zeros_) numerator *= 1.0 - q / zero;
  for (const Complex pole : poles_) denominator *= 1.0 - q / pole;
  return over(numerator.real(), denominator.real());
}

double RadialFactor::whole(double q) const {
  double factor = reduced(q);
  for (const auto& [pole, zero] : cancelled_) {
    // The pair's ratio is n / d, with the real form brought to a divisor that is a square too.
    const bool real = pole.imag() == 0;
    const auto n = [&, z = zero, p = pole](double at) {
      return real ? ((1.0 - at / z) * (1.0 - at / p)).real() : std::norm(1.0 - at / z);
    };
    const auto d = [p = pole](double at) { return std::norm(1.0 - at / p); };
    // n - d is s (a + b u).
    const double size = std::abs(pole);
    const double a = (n(pole.real()) - d(pole.real())) * size / pole.real();
    const double b = std::pow(size / std::abs(zero), real ? 1 : 2) - 1;
    const double least = std::max({16 * std::abs(b), std::cbrt(1024 * a * a), 1e-300});
    factor *= 1 + (n(q) - d(q)) / std::max(d(q), least);
  }
  return factor;
}

Lens::Lens(const Calibration& calibration, const Index& frame, const Options& options)
    : calibration_(calibration),
      k_(calibration.coefficients),
      frame_(frame),
      output_size_(frame),
      rectification_(calibration.rectification.value_or(identity_matrix)) {
  k_.resize(15);
  radial_ = RadialFactor(&k_[calibration.model == "omni" ? 1 : 0]);
  valid_angle_ = is_panorama() ? HUGE_VAL : find_valid_angle();
  target_ = camera_matrix(calibration);
  if (const auto target = options.find<std::vector<Camera>>("target")) {
    const Calibration& view = target->at(0).calibration();
    target_ = camera_matrix(view);
    output_size_ = {view.width.value_or(frame[0]), view.height.value_or(frame[1]), 1};
    if (view.model != "radtan" ||
        view.coefficients != std::vector<double>(view.coefficients.size())) {
      view_ = std::make_shared<Lens>(view, output_size_, Options(StepValues{}));
      target_ = inverse(view.rectification.value_or(identity_matrix));
    }
  } else if (const auto alpha = options.find<double>("alpha")) {
    target_ = camera_for_alpha(*alpha);
  } else if (calibration.projection) {
    for (int i = 0; i < 9; ++i) target_[i] = (*calibration.projection)[i / 3 * 4 + i % 3];
  }
  if (const auto rotation = options.find<Array>("rotation")) {
    Matrix turn;
    std::ranges::copy(rotation->values(), turn.begin());
    rectification_ = times(turn, rectification_);
  }
  to_ray_ = inverse(times(target_, rectification_));
}

bool Lens::is_panorama() const {
  return calibration_.model == "equirectangular" || calibration_.model == "cylindrical";
}

bool Lens::is_identity() const {
  return !view_ && calibration_.model == "radtan" && k_ == std::vector<double>(k_.size()) &&
         rectification_ == identity_matrix && target_ == camera_matrix(calibration_) &&
         output_size_ == frame_;
}

Point Lens::distort(double x, double y, std::size_t first, bool radial_only) const {
  const double* k = &k_[first];
  const double q = x * x + y * y;
  const double c = radial_only ? radial_.reduced(q) : radial_.whole(q);
  if (radial_only) return {x * c, y * c, 1};
  const double p1 = k[2];
  const double p2 = k[3];
  const Point p = {x * c + 2 * p1 * x * y + p2 * (q + 2 * x * x) + k[8] * q + k[9] * q * q,
                   y * c + p1 * (q + 2 * y * y) + 2 * p2 * x * y + k[10] * q + k[11] * q * q, 1};
  return k[12] == 0 && k[13] == 0 ? p : tilt(p, k[12], k[13]);
}

Point Lens::project(const Point& ray, bool radial_only) const {
  const auto [x, y, z] = ray;
  const std::string& model = calibration_.model;
  if (model == "radtan") return distort(over(x, z), over(y, z), 0, radial_only);
  const double off_axis = std::hypot(x, y);
  const double length = std::hypot(off_axis, z);
  if (model == "omni") {
    const double depth = z + k_[0] * length;
    return distort(over(x, depth), over(y, depth), 1, radial_only);
  }
  if (is_panorama()) {
    const double middle = ((frame_[0] - 1) / 2.0 - calibration_.cx) / calibration_.fx;
    const double level = std::hypot(x, z);
    return {middle + std::remainder(std::atan2(x, z) - middle, 2 * std::numbers::pi),
            model == "cylindrical" ? y / level : std::atan2(y, level), 1};
  }
  if (model == "thin_prism_fisheye") {
    const double t = std::atan2(off_axis, z);
    const double u = off_axis == 0 ? 0 : t * x / off_axis;
    const double v = off_axis == 0 ? 0 : t * y / off_axis;
    const double s = t * t;
    const double c = 1 + s * (k_[0] + s * (k_[1] + s * (k_[4] + s * k_[5])));
    if (radial_only) return {u * c, v * c, 1};
    return {u * c + 2 * k_[2] * u * v + k_[3] * (s + 2 * u * u) + k_[6] * s,
            v * c + 2 * k_[3] * u * v + k_[2] * (s + 2 * v * v) + k_[7] * s, 1};
  }
  double scale = 0;
  if (model == "equidistant") {
    const double t = std::atan2(off_axis, z);
    const double s = t * t;
    const double radius = t * (1 + s * (k_[0] + s * (k_[1] + s * (k_[2] + s * k_[3]))));
    scale = off_axis == 0 ? 0 : radius / off_axis;
  } else if (model == "fov") {
    const double r = over(off_axis, z);
    const double w = k_[0];
    scale = over(r == 0 || w == 0 ? 1 : std::atan(2 * r * std::tan(w / 2)) / (w * r), z);
  } else if (model == "eucm") {
    const double alpha = k_[0];
    scale = over(1, alpha * std::sqrt(k_[1] * off_axis * off_axis + z * z) + (1 - alpha) * z);
  } else if (model == "double_sphere") {
    const double shifted = k_[0] * length + z;
    scale = over(1, k_[1] * std::hypot(off_axis, shifted) + (1 - k_[1]) * shifted);
  } else {
    throw std::logic_error("the reference has no lens model " + model);
  }
  return {x * scale, y * scale, 1};
}

double Lens::find_valid_angle() const {
  const auto radius = [this](double angle) {
    return project({std::sin(angle), 0, std::cos(angle)}, true)[0];
  };
  const auto grows = [&](double angle) { return radius(angle) > radius(angle - 1e-8); };
  constexpr double stride = std::numbers::pi / 2048;
  double good = 0;
  while (good < std::numbers::pi && grows(good + stride)) good += stride;
  for (double rest = stride / 2; rest > 1e-10; rest /= 2) {
    if (grows(good + rest)) good += rest;
  }
  return good;
}

Point Lens::ray_of(double u, double v) const {
  const Point goal = times(inverse(camera_matrix(calibration_)), Point{u, v, 1});
  const Point none = {NAN, NAN, NAN};
  if (calibration_.model == "cylindrical") return {std::sin(goal[0]), goal[1], std::cos(goal[0])};
  if (is_panorama()) {
    if (std::abs(goal[1]) > std::numbers::pi / 2) return none;
    return {std::sin(goal[0]), std::tan(goal[1]), std::cos(goal[0])};
  }
  // A point of this plane is a ray whose angle from the axis is the point's length.
  const auto ray_at = [](const Point& p) {
    const double t = std::hypot(p[0], p[1]) + 1e-300;
    return Point{p[0] / t * std::sin(t), p[1] / t * std::sin(t), std::cos(t)};
  };
  const auto miss_at = [&](const Point& p) {
    const Point at = project(ray_at(p));
    return std::hypot(p[0], p[1]) < valid_angle_ ? Point{goal[0] - at[0], goal[1] - at[1], 0}
                                                 : none;
  };
  const auto size_of = [](const Point& p) { return std::hypot(p[0], p[1]); };
  // Newton steps from the axis, each halved until it comes closer, stay on the valid branch.
  Point p{};
  for (int i = 0; i < 60; ++i) {
    const Point miss = miss_at(p);
    if (size_of(miss) < 1e-11) return ray_at(p);
    const double h = std::copysign(1e-8, -p[0]);
    const double k = std::copysign(1e-8, -p[1]);
    const Point right = miss_at({p[0] + h, p[1]});
    const Point down = miss_at({p[0], p[1] + k});
    const Matrix slope = {(miss[0] - right[0]) / h,
                          (miss[0] - down[0]) / k,
                          0,
                          (miss[1] - right[1]) / h,
                          (miss[1] - down[1]) / k,
                          0,
                          0,
                          0,
                          1};
    const Point step = times(inverse(slope), miss);
    double share = std::min(1.0, 0.3 / size_of(step));
    const auto next = [&] { return Point{p[0] + share * step[0], p[1] + share * step[1]}; };
    while (!(size_of(miss_at(next())) < size_of(miss))) {
      if ((share /= 2) < 1e-7) return none;
    }
    p = next();
  }
  return none;
}

Point Lens::undistort(double u, double v) const {
  const Point ray = times(rectification_, ray_of(u, v));
  return {ray[0] / ray[2], ray[1] / ray[2], 1};
}

Matrix Lens::camera_for_alpha(double alpha) const {
  constexpr int intervals = 8;
  Matrix camera = identity_matrix;
  for (int axis = 0; axis < 2; ++axis) {
    std::array inner = {-HUGE_VAL, HUGE_VAL};
    std::array outer = {HUGE_VAL, -HUGE_VAL};
    for (int row = 0; row <= intervals; ++row) {
      for (int column = 0; column <= intervals; ++column) {
        const double p = undistort(column * (frame_[0] - 1.0) / intervals,
                                   row * (frame_[1] - 1.0) / intervals)[axis];
        const int along = axis == 0 ? column : row;
        if (along == 0) inner[0] = std::max(inner[0], p);
        if (along == intervals) inner[1] = std::min(inner[1], p);
        outer = {std::min(outer[0], p), std::max(outer[1], p)};
      }
    }
    const double inner_focal = (frame_[axis] - 1.0) / (inner[1] - inner[0]);
    const double outer_focal = (frame_[axis] - 1.0) / (outer[1] - outer[0]);
    camera[4 * axis] = std::lerp(inner_focal, outer_focal, alpha);
    camera[3 * axis + 2] = std::lerp(-inner_focal * inner[0], -outer_focal * outer[0], alpha);
  }
  return camera;
}

// A target's lens is undone to within the slack in the output, and a panorama stretches at its
// poles.
Lookup Lens::source(double u, double v) const {
  Lookup lookup = exact_source(u, v);
  lookup.wraps =
      is_panorama() && std::abs(2 * std::numbers::pi * calibration_.fx - frame_[0]) <= 0.5;
  if (!view_ && !is_panorama()) return lookup;
  for (const auto [du, dv] : {std::array{1, 0}, {-1, 0}, {0, 1}, {0, -1}}) {
    const Lookup near = exact_source(u + du * 0.0005, v + dv * 0.0005);
    for (int axis = 0; axis < 2; ++axis) {
      double moved = near.position[axis] - lookup.position[axis];
      if (axis == 0 && lookup.wraps && std::abs(moved) > frame_[0] / 2.0) moved = 1;
      lookup.slack[axis] = std::max(lookup.slack[axis], std::abs(moved));
    }
    // Within a pixel of the end of the target's field, a ray may or may not be found.
    if (view_ && !view_->is_panorama() &&
        std::isnan(view_->ray_of(u + du, v + dv)[0]) != std::isnan(view_->ray_of(u, v)[0])) {
      return {.valid = Match::maybe, .slack = {1, 1}};
    }
  }
  return lookup;
}

Lookup Lens::exact_source(double u, double v) const {
  const Point ray = times(to_ray_, view_ ? view_->ray_of(u, v) : Point{u, v, 1});
  const Point pixel = times(camera_matrix(calibration_), project(ray));
  const double beyond = std::atan2(std::hypot(ray[0], ray[1]), ray[2]) - valid_angle_;
  const double slack =
      coordinate_slack(static_cast<double>(std::max(frame_[0], frame_[1]))) /
      (view_ ? view_->calibration_.fx : std::min(std::abs(target_[0]), std::abs(target_[4])));
  Match valid = beyond < 0 ? Match::yes : Match::no;
  if (std::abs(beyond) < slack) valid = Match::maybe;
  return {{pixel[0], pixel[1], 0}, valid};
}

}  // namespace texloom::reference

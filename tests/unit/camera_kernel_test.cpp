// The code that kernels get, run in float32, against the float64 points.

#include <bit>
#include <random>

#include "camera/recording.h"
#include "camera_lenses.h"
#include "ir/compile.h"
#include "texloom/error.h"

namespace texloom::camera_tests {
namespace {

using camera::Undistortion;

std::array<ir::Value, 2> source_position(const std::vector<Undistortion>& images) {
  const std::vector<double> rows = camera::numbers_of(images);
  std::vector<ir::Value> numbers;
  for (std::size_t column = 0; column < camera::number_count; ++column) {
    std::vector<double> by_image;
    for (std::size_t at = column; at < rows.size(); at += camera::number_count) {
      by_image.push_back(rows[at]);
    }
    numbers.push_back(ir::parameter({ir::Varies::by_image, by_image}));
  }
  return camera::record_source_position(camera::form_of(images), {numbers}, ir::input(0),
                                        ir::input(1));
}

class Recorded {
 public:
  explicit Recorded(const std::vector<Undistortion>& images)
      : function_(ir::compile(source_position(images), parameters_)) {}

  std::string code() const { return ir::to_string(function_); }
  std::ptrdiff_t operations() const {
    return std::count_if(function_.code.begin(), function_.code.end(),
                         [](const ir::Instruction& step) { return step.op > ir::Op::parameter; });
  }

  Pixel at(float x, float y, std::int64_t image = 0) const {
    std::vector<float> v(function_.code.size());
    for (std::size_t i = 0; i < v.size(); ++i) {
      const ir::Instruction& step = function_.code[i];
      if (step.op == ir::Op::input) {
        v[i] = step.immediate == 0 ? x : y;
      } else if (step.op == ir::Op::constant) {
        v[i] = std::bit_cast<float>(step.immediate);
      } else if (step.op == ir::Op::parameter) {
        v[i] = std::bit_cast<float>(parameters_[step.immediate].word(image, 0));
      } else {
        v[i] = apply(step.op, v[step.a], v[step.b], v[step.c]);
      }
    }
    return {v[function_.outputs[0]], v[function_.outputs[1]]};
  }

 private:
  static float apply(ir::Op op, float a, float b, float c) {
    switch (op) {
      case ir::Op::add:
        return a + b;
      case ir::Op::sub:
        return a - b;
      case ir::Op::max:
        return std::fmax(a, b);
      case ir::Op::mul:
        return a * b;
      case ir::Op::div:
        return a / b;
      case ir::Op::fma:
        return std::fma(a, b, c);
      case ir::Op::sqrt:
        return std::sqrt(a);
      case ir::Op::atan2:
        return std::atan2(a, b);
      case ir::Op::less:
        return a < b ? 1 : 0;
      case ir::Op::equal:
        return a == b ? 1 : 0;
      case ir::Op::select:
        return a != 0 ? b : c;
      default:
        throw std::logic_error(std::string(ir::name_of(op)));
    }
  }

  std::vector<ir::Parameter> parameters_;
  ir::Function function_;
};

Undistortion plain(const Calibration& c, const std::optional<Camera>& target = {}) {
  return camera::undistortion(Camera(c), {c.width.value(), c.height.value()}, target, {});
}

TEST(CameraKernel, StopsAtTheFold) {
  const Undistortion barrel = plain(square("radtan", {-0.25}));
  const Recorded kernel({barrel});
  EXPECT_THAT(barrel.source_position(300, 200).value(), is_near(275, 200));
  EXPECT_THAT(kernel.at(300, 200), is_near(275, 200, 1e-4));
  for (int x = 300; x <= 400; ++x) {
    EXPECT_EQ(barrel.source_position(x, 200).has_value(), x <= 315);
    EXPECT_EQ(std::isnan(kernel.at(static_cast<float>(x), 200)[0]), x > 315);
  }
}

/// The largest error over the target pixels that read the frame.
double worst_error(const Undistortion& map, int side) {
  const Recorded kernel({map});
  std::mt19937 random(4);
  double worst = 0;
  int disagreements = 0;
  for (int i = 0; i < 3000; ++i) {
    const auto x = static_cast<float>(random() % side);
    const auto y = static_cast<float>(random() % side);
    const std::optional<Pixel> exact = map.source_position(x, y);
    const Pixel got = kernel.at(x, y);
    disagreements += exact.has_value() == std::isnan(got[0]) ? 1 : 0;
    if (!exact || std::min((*exact)[0], (*exact)[1]) < -1) continue;
    if (std::max((*exact)[0], (*exact)[1]) > side) continue;
    worst = std::max({worst, std::abs(got[0] - (*exact)[0]), std::abs(got[1] - (*exact)[1])});
  }
  EXPECT_EQ(disagreements, 0);
  return worst;
}

TEST(CameraKernel, StaysWithinTwoThousandthsOfAPixelIn4096) {
  for (Calibration lens : lenses()) {
    lens.width = lens.height = 4096;
    lens.cx = 2071.3;
    lens.cy = 2010.9;
    for (const double focal : {1100.7, 2603.1, 9000.3}) {
      for (const double turn : {0.0, 0.03, 0.7}) {
        lens.fx = focal;
        lens.fy = focal * 1.003;
        lens.skew = turn;
        lens.rectification = turned(turn * 2000 / focal, turn);
        EXPECT_LT(worst_error(plain(lens), 4096), 0.002) << Camera(lens).to_string();
      }
    }
  }
}

TEST(CameraKernel, LooksBeyondNinetyDegrees) {
  for (Calibration lens : lenses()) {
    for (const double turn : {100 * degree, 180 * degree}) {
      lens.rectification = turned(turn, 0);
      EXPECT_LT(worst_error(plain(lens), 401), 0.002) << Camera(lens).to_string();
    }
  }
}

TEST(CameraKernel, ServesABatchOfDifferentModels) {
  std::vector<Undistortion> images;
  for (const Calibration& lens : lenses()) images.push_back(plain(lens));
  Calibration skewed = square("radtan", {-0.1});
  skewed.skew = 3;
  skewed.rectification = turned(0.1, 0.2);
  images.push_back(plain(skewed));
  const Recorded kernel(images);
  for (std::size_t i = 0; i < images.size(); ++i) {
    const Pixel exact = images[i].source_position(150, 260).value();
    EXPECT_THAT(kernel.at(150, 260, static_cast<std::int64_t>(i)),
                is_near(exact[0], exact[1], 1e-3));
  }
}

TEST(CameraKernel, IsShortAndSharedByCalibrationsOfOneKind) {
  const Recorded small({plain(square("radtan", {-0.25}))});
  const Recorded large(
      {plain({1200, 1190, 959.5, 539.5, {-0.28, 0.07, 2e-4, 2e-5, 0.01}, "radtan", 1920, 1080})});
  EXPECT_EQ(small.code(), large.code());
  EXPECT_LE(large.operations(), 17);
  EXPECT_EQ(large.code().find("div"), std::string::npos);
}

TEST(CameraKernel, KnowsTheIdentity) {
  EXPECT_TRUE(plain(square("radtan", {0, 0, 0, 0})).is_identity());
  EXPECT_TRUE(plain(square("fov", {0})).is_identity());
  EXPECT_TRUE(camera::undistortion(Camera({90, 91, 30, 20}), {64, 48}, {}, 0.5).is_identity());
  EXPECT_FALSE(plain(square("radtan", {1e-9})).is_identity());
  EXPECT_FALSE(plain(square("equidistant", {})).is_identity());
  EXPECT_FALSE(plain(square("radtan", {}), Camera({100, 100, 200.001, 200})).is_identity());
  EXPECT_FALSE(
      plain(square("radtan", {}), Camera({100, 100, 200, 200, {}, "radtan", 9, 9})).is_identity());
}

TEST(CameraKernel, RefusesAFrameOfAnotherSize) {
  const auto call = [] { camera::undistortion(Camera(square("radtan", {})), {200, 200}, {}, {}); };
  EXPECT_THAT(call, raises<Refusal>("camera.scaled(width=200, height=200)"));
  const auto cropped = [] { camera::undistortion(vga(), {640, 360}, {}, {}); };
  EXPECT_THAT(cropped, raises("640x360; a cropped or stretched frame"));
  const auto upright = [] { camera::undistortion(vga(), {480, 640}, {}, {}); };
  EXPECT_THAT(upright, raises("turn it back"));
}

}  // namespace
}  // namespace texloom::camera_tests

#include <complex>
#include <limits>
#include <random>

#include "camera_lenses.h"
#include "texloom/error.h"

namespace texloom::camera_tests {
namespace {

using testing::DoubleNear;
using testing::Each;
using testing::ElementsAre;
using testing::IsNan;

constexpr double infinity = std::numeric_limits<double>::infinity();

TEST(Camera, UndistortsPointsOrSaysThatItCannot) {
  const std::vector<Pixel> pixels{{350, 200}, {800, 200}, {200, 200}, {290, 200}, {NAN, 0}};
  const Mapped<Pixel> pincushion = Camera(square("radtan", {0.5})).undistort_points(pixels);
  EXPECT_THAT(pincushion.values[0], is_near(300, 200));
  EXPECT_THAT(pincushion.values[1], is_near(400, 200));
  EXPECT_THAT(pincushion.values[2], is_near(200, 200));
  const Mapped<Pixel> barrel = Camera(square("radtan", {-0.25})).undistort_points(pixels);
  EXPECT_THAT(barrel.valid, ElementsAre(0, 0, 1, 0, 0));
  EXPECT_THAT(barrel.values[3], Each(IsNan()));
}

TEST(Camera, ProjectsThroughWideLenses) {
  const Camera fisheye(square("equidistant", {}));
  EXPECT_THAT(project(fisheye, {1, 0, 1}), is_near(278.5398, 200, 1e-4));
  EXPECT_THAT(project(fisheye, {0, 1, -1}), is_near(200, 200 + 100 * 135 * degree));
  const Camera omni({200, 200, 320, 240, {1}, "omni"});
  EXPECT_THAT(project(omni, {0.6, 0, 0.8}), is_near(386.6667, 240, 1e-4));
  EXPECT_THAT(project(omni, {0.6, 0, -0.8}), is_near(920, 240));
}

TEST(Camera, IgnoresTheLengthOfARayAndRefusesDegenerateOnes) {
  for (const Calibration& lens : lenses()) {
    const Camera camera(lens);
    const Pixel pixel = project(camera, {0.3, -0.2, 1});
    EXPECT_THAT(project(camera, {3e-201, -2e-201, 1e-200}), is_near(pixel[0], pixel[1]));
    EXPECT_THAT(project(camera, {3e199, -2e199, 1e200}), is_near(pixel[0], pixel[1]));
    EXPECT_THAT(project(camera, {0, 0, 5}), is_near(200, 200, 0));
    const std::vector<Ray> rays{{0, 0, 0}, {0, 0, -1}, {NAN, 0, 1}, {0, infinity, 1}};
    EXPECT_THAT(camera.project(rays).valid, Each(0)) << camera.to_string();
  }
}

TEST(Camera, KnowsWhereEachFieldEnds) {
  const auto field = [](const char* model, const std::vector<double>& coefficients) {
    const ValidField valid = Camera(square(model, coefficients)).valid_field();
    return Pixel{valid.angle * degree, valid.radius};
  };
  const double pi = std::numbers::pi;
  const double fold = std::sqrt(4 / 3.0);
  EXPECT_THAT(field("radtan", {-0.25}), is_near(std::atan(fold), 100 * fold * 2 / 3));
  EXPECT_THAT(field("radtan", {0.5}), is_near(pi / 2, infinity));
  EXPECT_THAT(field("radtan", {0, 0, 0, 0, 0, -0.25}), is_near(std::atan(2), infinity));
  EXPECT_THAT(field("equidistant", {}), is_near(pi, 100 * pi, 1e-4));
  EXPECT_THAT(field("equidistant", {-1 / 12.0}), is_near(2, 400 / 3.0));
  EXPECT_THAT(field("fov", {1}), is_near(pi / 2, 50 * pi));
  EXPECT_THAT(field("omni", {0.5}), is_near(120 * degree, infinity));
  EXPECT_THAT(field("omni", {2}), is_near(120 * degree, 100 / std::sqrt(3)));
  EXPECT_THAT(field("eucm", {2 / 3.0, 1}), is_near(120 * degree, 100 * std::sqrt(3)));
  EXPECT_THAT(field("double_sphere", {0, 1 / 3.0}), is_near(120 * degree, infinity));
}

TEST(Camera, FindsAFoldThatIsTooNarrowToSample) {
  // The slope of the radius is (1 - q)^2 - 1e-8 q^2.
  const Camera camera(square("radtan", {-2 / 3.0, (1 - 1e-8) / 5}));
  EXPECT_NEAR(camera.valid_field().angle, 45, 0.01);
}

TEST(Camera, CancelsAPoleOnlyWithAZeroNearby) {
  // The pole is at r = 0.5.
  const auto with_zero_at = [](double r) {
    return Camera(square("radtan", {-1 / (r * r), 0, 0, 0, 0, -4}));
  };
  for (const double r : {0.4991, 0.5, 0.5009}) {
    EXPECT_NEAR(with_zero_at(r).valid_field().angle, 90, 1e-6);
    EXPECT_THAT(project(with_zero_at(r), {0.5, 0, 1}), is_near(250, 200));
    EXPECT_THAT(project(with_zero_at(r), {1, 0, 1}), is_near(200 + 100 * (1 / r / r - 1) / 3, 200));
  }
  for (const double r : {0.4989, 0.5011}) EXPECT_LT(with_zero_at(r).valid_field().angle, 26.6);
}

TEST(Camera, GrowsAcrossCancelledPolesAndKeepsTheFormulaElsewhere) {
  std::mt19937 random(5);
  const auto any = [&](double low, double high) {
    return std::uniform_real_distribution(low, high)(random);
  };
  const auto times = [](const std::array<double, 2>& pair, double t) {
    return std::array{pair[0] - t, pair[1] - t * pair[0], -t * pair[1]};
  };
  for (int i = 0; i < 200; ++i) {
    const double pole = any(0.3, 0.7);
    const double zero = pole + any(-1, 1) * std::pow(10, any(-8, -3.1));
    // A real root beside a plain factor, or a conjugate pair.
    const double side = i % 2 == 0 ? 0 : std::pow(10, any(-4, -1));
    const auto cubic = [&](double r, double plain) {
      const std::complex<double> t = std::pow(std::complex(r, side), -2.0);
      return side == 0 ? times({plain, 0}, t.real()) : times({-2 * t.real(), std::norm(t)}, -plain);
    };
    const auto n = cubic(zero, any(0, 0.2));
    const auto d = cubic(pole, any(0, 0.2));
    const Camera camera(square("radtan", {n[0], n[1], 0, 0, n[2], d[0], d[1], d[2]}));
    SCOPED_TRACE(camera.to_string());
    std::vector<Ray> rays;
    for (int step = 0; step <= 3000; ++step) rays.push_back({step / 2000.0, 0, 1});
    const std::vector<Pixel> pixels = camera.project(rays).values;
    for (std::size_t at = 1; at < pixels.size(); ++at) ASSERT_GT(pixels[at][0], pixels[at - 1][0]);
    const auto at_end = [](const auto& k) {
      return 1 + 2.25 * (k[0] + 2.25 * (k[1] + 2.25 * k[2]));
    };
    ASSERT_THAT(pixels.back(), is_near(200 + 150 * at_end(n) / at_end(d), 200, 1e-9));
  }
}

/// From the axis to just inside the edge of the field, ever closer together.
void expect_round_trips(const Camera& camera, std::mt19937& random) {
  SCOPED_TRACE(camera.to_string());
  const double edge = camera.valid_field().angle * degree;
  std::uniform_real_distribution<double> uniform(0, 1);
  for (int i = 0; i < 400; ++i) {
    const double share = 1 - std::pow(uniform(random), 3) * 0.9999 - 0.0001;
    const Ray ray = ray_at(share * edge, 7 * uniform(random));
    const Pixel pixel = project(camera, ray);
    ASSERT_FALSE(std::isnan(pixel[0])) << share;
    // Farther out, a float64 ray cannot name a millionth of a pixel.
    if (std::hypot(pixel[0], pixel[1]) > 2e4) continue;
    const Mapped<Ray> back = camera.unproject({&pixel, 1});
    ASSERT_EQ(back.valid[0], 1) << share << " " << pixel[0] << " " << pixel[1];
    ASSERT_THAT(project(camera, back.values[0]), is_near(pixel[0], pixel[1]));
    // Tangential terms let two rays next to a fold share a pixel.
    if (share < 0.9) {
      ASSERT_THAT(back.values[0], testing::Pointwise(DoubleNear(1e-8), ray));
    }
  }
}

TEST(Camera, RoundTripsOverTheWholeValidField) {
  std::mt19937 random(1);
  for (Calibration lens : lenses()) {
    expect_round_trips(Camera(lens), random);
    lens.fy = 3000;
    lens.skew = 2.5;
    expect_round_trips(Camera(lens), random);
  }
}

TEST(Camera, RoundTripsThroughRandomLenses) {
  std::mt19937 random(2);
  const auto within = [&](double size) {
    return std::uniform_real_distribution(-size, size)(random);
  };
  for (int i = 0; i < 40; ++i) {
    for (const Calibration& lens :
         {square("radtan", {within(0.4), within(0.2), 0, 0, within(0.1), within(0.3), within(0.1)}),
          square("radtan", {within(0.1) - 0.3, within(0.03), within(2e-3), within(2e-3), -0.01}),
          square("equidistant", {within(0.1), within(0.05), within(0.02), within(0.01)}),
          square("omni", {1.5 + within(1.4), within(0.3), within(0.1)}),
          square("eucm", {0.5 + within(0.5), 1 + within(0.5)}),
          square("double_sphere", {within(0.9), 0.5 + within(0.5)})}) {
      expect_round_trips(Camera(lens), random);
    }
  }
}

TEST(Camera, NeverFoldsBack) {
  for (const Calibration& lens : lenses()) {
    const Camera camera(lens);
    const ValidField field = camera.valid_field();
    for (double angle = field.angle + 1e-4; angle < 180; angle += 0.37) {
      ASSERT_THAT(project(camera, ray_at(angle * degree, angle)), Each(IsNan())) << lens.model;
    }
    const std::vector<Pixel> beyond{{200 + 1.2 * field.radius, 200}, {200, 200 - 3 * field.radius}};
    EXPECT_THAT(camera.unproject(beyond).valid, Each(0)) << camera.to_string();
  }
}

TEST(Camera, MeasuresItsFieldOfView) {
  const FieldOfView pinhole =
      Camera({320, 240, 319.5, 239.5, {}, "radtan", 640, 480}).field_of_view().value();
  EXPECT_THAT((Pixel{pinhole.horizontal, pinhole.vertical}), is_near(90, 90));
  const FieldOfView wide = Camera(square("equidistant", {})).field_of_view().value();
  EXPECT_NEAR(wide.horizontal * degree, 4.01, 1e-9);
  EXPECT_NEAR(wide.diagonal * degree, 4.01 * std::sqrt(2), 1e-9);
  const Camera folding(square("radtan", {-0.25}));
  EXPECT_NEAR(folding.field_of_view().value().vertical, 2 * folding.valid_field().angle, 1e-9);
  EXPECT_FALSE(Camera({1, 1}).field_of_view());
}

TEST(Camera, ScalesAboutPixelEdges) {
  Calibration full{500, 400, 319.5, 239.5, {-0.1}, "radtan", 640, 480, 2};
  full.projection = {450, 0, 299.5, -90, 0, 450, 199.5, 0, 0, 0, 1, 0};
  Calibration half{250, 200, 159.5, 119.5, {-0.1}, "radtan", 320, 240, 1};
  half.projection = {225, 0, 149.5, -45, 0, 225, 99.5, 0, 0, 0, 1, 0};
  const Camera camera(full);
  EXPECT_EQ(camera.scaled({320, 240}), Camera(half));
  EXPECT_EQ(camera.scaled({640, 480}), camera);
  EXPECT_DOUBLE_EQ(camera.scaled({213, 160}).calibration().cx, 106);
  EXPECT_THAT([&] { camera.scaled({640, 360}); }, raises("aspect ratio"));
  EXPECT_THAT([&] { camera.scaled({641, 480}); }, raises("aspect ratio"));
  EXPECT_THAT([&] { camera.scaled({0, 0}); }, raises("positive"));
  EXPECT_THAT([] { Camera({1, 1}).scaled({2, 2}); }, raises("width and height"));
}

TEST(Camera, RefusesImpossibleCalibrations) {
  const std::vector<std::pair<Calibration, std::string>> cases{
      {{0, 1}, "focal length"},
      {{1, -1}, "focal length"},
      {{NAN, 1}, "focal length"},
      {{1, 1, infinity}, "principal point"},
      {{1, 1, 0, 0, {NAN}}, "coefficients"},
      {{1, 1, 0, 0, std::vector<double>(15)}, "at most 14"},
      {{1, 1, 0, 0, {0, 0, 0, 0, 0}, "equidistant"}, "at most 4"},
      {{1, 1, 0, 0, {}, "scaramuzza"}, "'scaramuzza'"},
      {{1, 1, 0, 0, {4}, "fov"}, "w of fov"},
      {{1, 1, 0, 0, {-1}, "omni"}, "xi of omni"},
      {{1, 1, 0, 0, {1.1, 1}, "eucm"}, "alpha of eucm"},
      {{.fx = 1, .fy = 1, .width = 4}, "only width"},
      {{.fx = 1, .fy = 1, .width = 4, .height = 0}, "4x0"},
      {{.fx = 1, .fy = 1, .rectification = {{1, 0, 0, 0, 1, 0, 0, 0, -1}}}, "rotation"},
      {{.fx = 1, .fy = 1, .projection = {{1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 0}}}, "projection"}};
  for (const auto& one : cases) EXPECT_THAT([&] { Camera{one.first}; }, raises(one.second));
}

TEST(Camera, TakesTheModelNamesOfRos) {
  EXPECT_EQ(Camera(square("plumb_bob", {})).calibration().model, "radtan");
  EXPECT_EQ(Camera(square("Rational_Polynomial", {})).calibration().model, "radtan");
  EXPECT_EQ(Camera(square("fisheye", {})).calibration().model, "equidistant");
}

TEST(Camera, JsonKeepsEveryBit) {
  std::mt19937 random(3);
  const auto any = [&] {
    return std::ldexp(std::uniform_real_distribution(0.5, 1.0)(random),
                      static_cast<int>(random() % 80) - 40);
  };
  for (int i = 0; i < 200; ++i) {
    Calibration c{any(), any(), -any(), any(), {-0.0, 5e-324, 1e-5, any()}, "radtan", 3, 5, any()};
    c.rectification = turned(any(), any());
    c.projection = {any(), any(), any(), any(), 0, any(), any(), any(), 0, 0, 1, any()};
    const Calibration back = Camera::from_json(Camera(c).to_json()).calibration();
    ASSERT_EQ(back, c);
    ASSERT_TRUE(std::signbit(back.coefficients[0]));
  }
}

TEST(Camera, KeepsItsStoredForm) {
  const std::string stored =
      R"({"model": "fov", "width": null, "height": null, "fx": 1.0, "fy": 2.5, "cx": 3.0, )"
      R"("cy": 4.0, "coefficients": [1.0e-05], "skew": 0.0, "rectification": null, )"
      R"("projection": null})";
  const Camera camera({1, 2.5, 3, 4, {1e-5}, "fov"});
  EXPECT_EQ(camera.to_json(), stored);
  EXPECT_EQ(Camera::from_json(stored).calibration(), camera.calibration());
  EXPECT_EQ(camera.to_string(),
            "Camera(fx=1.0, fy=2.5, cx=3.0, cy=4.0, coefficients=[1.0e-05], model='fov')");
  EXPECT_THAT([] { Camera::from_json(R"({"fx": 1, "zoom": 2})"); }, raises("'zoom'"));
  EXPECT_THAT([] { Camera::from_json("[]"); }, raises("fx is missing"));
  EXPECT_THAT([] { Camera::from_json("{"); }, raises("JSON"));
}

TEST(Camera, AlphaFramesTheUndistortedEdge) {
  Calibration calibration{500, 510, 319.5, 239.5, {-0.28, 0.07}, "radtan", 640, 480};
  const Camera camera(calibration);
  const std::vector<Pixel> edge{{0, 239.5}, {319.5, 479}, {0, 0}, {639, 479}};
  const Mapped<Pixel> inside = camera.undistort_points(edge, {.alpha = 0});
  EXPECT_THAT(inside.values[0], is_near(0, 239.5));
  EXPECT_THAT(inside.values[1], is_near(319.5, 479));
  const Mapped<Pixel> around = camera.undistort_points(edge, {.alpha = 1});
  EXPECT_THAT(around.values[2], is_near(0, 0));
  EXPECT_THAT(around.values[3], is_near(639, 479));
  EXPECT_THAT([&] { camera.undistorted({.alpha = 1.5}); }, raises("alpha must be 0 to 1"));
  EXPECT_EQ(camera.undistorted({.target = camera}), camera);
  EXPECT_THAT([&] { camera.undistorted({Camera({1, 1}), 0}); }, raises("both"));
  for (const Calibration& wide : {square("equidistant", {}), square("radtan", {-0.25})}) {
    EXPECT_THAT([&] { Camera(wide).undistorted({.alpha = 0.5}); }, raises<Refusal>("target"));
  }
}

TEST(Camera, RectifiedPairsSeeAPointOnOneLine) {
  const std::array<double, 9> r = turned(0.1, -0.05);
  const Ray point{0.3, -0.2, 2};
  const Camera left({400, 410, 320, 240, {-0.2, 0.05}, "radtan", 640, 480});
  for (const Calibration& lens : lenses()) {
    for (const Ray& t : {Ray{-0.2, 0.01, 0.02}, Ray{0.2, 0, 0}, Ray{0.01, -0.2, 0.02}}) {
      const StereoPair pair = stereo_rectify(left, Camera(lens), r, t);
      Ray moved = t;
      for (std::size_t i = 0; i < 9; ++i) moved[i / 3] += r[i] * point[i % 3];
      const Pixel a = pair.left.undistort_points(pair.left.project({&point, 1}).values).values[0];
      const Pixel b = pair.right.undistort_points(pair.right.project({&moved, 1}).values).values[0];
      const std::array<double, 9> turn = pair.left.calibration().rectification.value();
      const double depth = turn[6] * point[0] + turn[7] * point[1] + turn[8] * point[2];
      const std::array<double, 12> p = pair.right.calibration().projection.value();
      EXPECT_EQ(std::abs(t[0]) > 0.1 ? p[7] : p[3], 0);
      EXPECT_THAT(b, is_near(a[0] + p[3] / depth, a[1] + p[7] / depth));
    }
  }
  EXPECT_THAT([&] { stereo_rectify(left, left, r, {}); }, raises("translation"));
  EXPECT_THAT([&] { stereo_rectify(left, left, {}, {1, 0, 0}); }, raises("rotation"));
  EXPECT_THAT([&] { stereo_rectify(left, left, turned(0, 0), {0, 0, 1}); }, raises("90 degrees"));
}

}  // namespace
}  // namespace texloom::camera_tests

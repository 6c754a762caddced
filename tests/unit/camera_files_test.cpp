// Reading calibration files. The Python tests add real ones, and ones that the peers write.

#include <algorithm>
#include <cctype>

#include "camera/files/save.h"
#include "camera_samples.h"
#include "texloom/error.h"

namespace texloom::camera_tests {
namespace {

/// JSON's own words stay in lower case.
std::string in_case(std::string text, bool upper) {
  for (char& c : text) c = static_cast<char>(upper ? std::toupper(c) : std::tolower(c));
  return replaced(replaced(replaced(text, "NULL", "null"), "FALSE", "false"), "TRUE", "true");
}

TEST(CameraFiles, ReadsEachFamilyAsEditorsSaveIt) {
  for (const auto& [text, expected] : samples()) {
    SCOPED_TRACE(text);
    EXPECT_EQ(parsed(text), expected);
    EXPECT_EQ(parsed("\xEF\xBB\xBF" + text), expected);
    EXPECT_EQ(parsed(replaced(text, "\n", "\r\n")), expected);
    EXPECT_EQ(parsed(replaced(text, "\n", "\r")), expected);
    EXPECT_EQ(parsed("\n" + replaced(text, "\n", " \t\n\n")), expected);
    EXPECT_EQ(parsed(in_case(text, true)), expected);
    EXPECT_EQ(parsed(in_case(text, false)), expected);
  }
}

TEST(CameraFiles, GivesACameraOrAMessageForEveryTruncation) {
  for (const auto& sample : samples()) {
    for (std::size_t length = 0; length < sample.first.size(); ++length) {
      try {
        EXPECT_EQ(parsed(sample.first.substr(0, length)).calibration().fx, 500);
      } catch (const std::exception& error) {
        EXPECT_THAT(error.what(), testing::StartsWith("[file] "));
      }
    }
  }
}

TEST(CameraFiles, NeedsANameAmongSeveralCameras) {
  struct Rig {
    std::string text;
    std::string names;
    std::vector<std::string> second;
  };
  const std::string line = " PINHOLE 640 480 ";
  const auto pair = [](const char* k1, const char* d1, const char* k2, const char* d2) {
    return k1 + k + "\n" + d1 + d + "\n" + k2 + other_k + "\n" + d2 + d;
  };
  const std::vector<Rig> rigs{
      {pair("M1: ", "D1: ", "M2: ", "D2: "), "M1, M2", {"M2", "right", "1"}},
      {pair("mtx_l: ", "dist_l: ", "mtx_r: ", "dist_r: "), "left, right", {"right"}},
      {pair("LEFT.K: ", "LEFT.D: ", "RIGHT.K: ", "RIGHT.D: "), "left, right", {"RIGHT"}},
      {pair("a:\n K: ", " D: ", "b:\n K: ", " D: "), "a, b", {"b", "1"}},
      {pair("K: ", "D: ", "---\nK: ", "D: "), "0, 1", {"1"}},
      {ost + replaced(replaced(ost, "left", "right"), "500", "400"),
       "narrow_stereo/left, narrow_stereo/right",
       {"right"}},
      {orb + "Camera2.fx: 400\nCamera2.fy: 1\nCamera2.cx: 1\nCamera2.cy: 1\n",
       "Camera1, Camera2",
       {"camera2", "1"}},
      {"1" + line + "500 1 1 1\n2" + line + "400 1 1 1\n", "1, 2", {"2"}},
      {nerf(R"("frames": [{"file_path": "i/a.png"}, {"file_path": "i/b.png", "fl_x": 400}])"),
       "i/a.png, i/b.png",
       {"b.png"}},
      {zed + "k1=0\n" + replaced(replaced(zed, "LEFT", "RIGHT"), "500", "400") + "k1=0\n",
       "LEFT_CAM_VGA, RIGHT_CAM_VGA",
       {"right_cam_vga"}},
      {"cam0=" + k + "\ncam1=" + other_k + "\ndoffs=0", "cam0, cam1", {"cam1"}},
      {R"({"0": {"cam_K": )" + k + R"(}, "5": {"cam_K": )" + other_k + "}}", "0, 5", {"5"}},
      {little_endian(2, 8) + colmap_record(3, 0, {500, 1, 1}) + colmap_record(7, 0, {400, 1, 1}),
       "3, 7",
       {"7"}},
      {"P0: 500 0 1 0 0 1 1 0 0 0 1 0\nP1: 400 0 1 -9 0 1 1 0 0 0 1 0\n", "P0, P1", {"P1", "1"}}};
  for (const Rig& rig : rigs) {
    SCOPED_TRACE(rig.text);
    EXPECT_THAT([&] { parsed(rig.text); }, raises<Refusal>("2 cameras: " + rig.names + ";"));
    EXPECT_THAT([&] { parsed(rig.text, {.name = "9"}); },
                raises<Refusal>("no camera is named '9'"));
    EXPECT_EQ(parsed(rig.text, {.name = "0"}).calibration().fx, 500);
    for (const std::string& name : rig.second) {
      EXPECT_EQ(parsed(rig.text, {.name = name}).calibration().fx, 400) << name;
    }
  }
}

TEST(CameraFiles, NeverGuessesTheModel) {
  const std::string four = "K: " + k + "\nD: [0.1, 0.2, 0.3, 0.4]\n";
  for (const std::string& text :
       {four, four + "distortion_model: mine\n", "K: " + k + "\nbend: " + d}) {
    EXPECT_THAT([&] { parsed(text); }, raises<Refusal>("model="));
    EXPECT_EQ(parsed(text, {.model = "fisheye"}).calibration().model, "equidistant");
  }
  const std::string plumb_bob = four + "distortion_model: plumb_bob\n";
  EXPECT_EQ(parsed(plumb_bob).calibration().model, "radtan");
  EXPECT_EQ(parsed(plumb_bob, {.model = "equidistant"}).calibration().model, "equidistant");
  EXPECT_THAT([&] { parsed(basalt("pinhole", ""), {.model = "fov"}); }, raises("states the model"));
  EXPECT_THAT([&] { parsed(four, {.model = "best"}); }, raises("model must be"));
}

TEST(CameraFiles, AsksBeforeTakingRealSensesTermsAsOpenCvs) {
  for (const auto& [model, why] : {std::pair{R"("inverse_brown_conrady")", "from pixels to rays"},
                                   {"2", "from pixels to rays"},
                                   {"1", "after the radial terms"},
                                   {"null", "names none"}}) {
    const std::string text = realsense(model, "0.1, 0, 0.01, 0, 0");
    EXPECT_THAT([&] { parsed(text); }, raises<Refusal>(why));
    EXPECT_EQ(parsed(text, {.model = "radtan"}), vga("radtan", {0.1, 0, 0.01}));
  }
}

TEST(CameraFiles, CropsToRossRegionAndThenBins) {
  const std::string full =
      "width: 640\nheight: 480\ndistortion_model: plumb_bob\nd: " + d + "\nk: " + k +
      "\nr: [1, 0, 0, 0, 1, 0, 0, 0, 1]\np: [400, 0, 300, -40, 0, 400, 200, 0, 0, 0, 1, 0]\n";
  const std::string roi = "roi: {x_offset: 100, y_offset: 40, width: 301, height: 200}\n";
  const std::string binning = "binning_x: 2\nbinning_y: 4\n";
  Calibration c{500, 510, 220, 200, {-0.25, 1e-5}, "radtan", 301, 200};
  c.projection = {400, 0, 200, -40, 0, 400, 160, 0, 0, 0, 1, 0};
  EXPECT_EQ(parsed(full + roi + "binning_x: 0\nbinning_y: 1"), Camera(c));
  c = {250, 127.5, 110, 50, {-0.25, 1e-5}, "radtan", 150, 50};
  c.projection = {200, 0, 100, -20, 0, 100, 40, 0, 0, 0, 1, 0};
  EXPECT_EQ(parsed(full + roi + binning), Camera(c));
  c = {250, 127.5, 160, 60, {-0.25, 1e-5}, "radtan", 320, 120};
  c.projection = {200, 0, 150, -20, 0, 100, 50, 0, 0, 0, 1, 0};
  EXPECT_EQ(parsed(full + binning + "roi: {x_offset: 0, y_offset: 0, width: 0, height: 0}"),
            Camera(c));

  Calibration corner = parsed(full + replaced(roi, "301", "20")).calibration();
  EXPECT_EQ(corner.cx, 220);
  for (const char* model : {"radtan", "omni"}) {
    corner.model = model;
    EXPECT_EQ(parsed(camera::saved_text(corner)), Camera(corner));
    EXPECT_EQ(parsed(Camera(corner).to_json()), Camera(corner));
  }
}

TEST(CameraFiles, RectifiesStellasEyesToItsCamera) {
  const std::vector<std::string> camera{"model: perspective",
                                        "fx: 400",
                                        "fy: 410",
                                        "cx: 300",
                                        "cy: 200",
                                        "k1: 0",
                                        "cols: 640",
                                        "rows: 480",
                                        "focal_x_baseline: 40"};
  const std::vector<std::string> rectifier{
      "K_left: " + k,  "D_left: " + d,  "R_left: [0, -1, 0, 1, 0, 0, 0, 0, 1]",
      "K_right: " + k, "D_right: " + d, "R_right: [0, 1, 0, -1, 0, 0, 0, 0, 1]"};
  for (const bool nested : {true, false}) {
    std::string text = nested ? "Camera:\n" : "";
    for (const std::string& line : camera) text += (nested ? "  " : "Camera.") + line + "\n";
    text += nested ? "StereoRectifier:\n" : "Camera.k2: 0\nCamera.p1: 0\nCamera.p2: 0\n";
    for (const std::string& line : rectifier)
      text += (nested ? "  " : "StereoRectifier.") + line + "\n";
    Calibration eye = vga().calibration();
    eye.rectification = {0, -1, 0, 1, 0, 0, 0, 0, 1};
    eye.projection = {400, 0, 300, 0, 0, 410, 200, 0, 0, 0, 1, 0};
    EXPECT_EQ(parsed(text, {.name = "left"}), Camera(eye));
    eye.rectification = {0, 1, 0, -1, 0, 0, 0, 0, 1};
    (*eye.projection)[3] = -40;
    EXPECT_EQ(parsed(text, {.name = "right"}), Camera(eye));
    EXPECT_EQ(parsed(text, {.name = "Camera"}), parsed(text, {.name = "left"}).undistorted());
  }
}

TEST(CameraFiles, GivesKittisRectifiedImagesTheirSize) {
  const std::string text = "S_00: 640 480\nK_00: " + k + "\nD_00: " + d +
                           "\nS_rect_00: 600 400\nP_rect_00: 400 0 300 0 0 410 200 0 0 0 1 0\n";
  EXPECT_EQ(parsed(text).undistorted({.target = parsed(text, {.name = "rect_00"})}),
            Camera({400, 410, 300, 200, {}, "radtan", 600, 400}));
}

TEST(CameraFiles, TakesACameraMatrixAsTheProjection) {
  const Camera camera =
      parsed("K: " + k + "\nD: " + d + "\nR: [0, 1, 0, -1, 0, 0, 0, 0, 1]\nP: " + other_k);
  EXPECT_EQ(camera.undistorted().calibration().fx, 400);
  EXPECT_EQ(camera.calibration().rectification.value()[1], 1);
}

TEST(CameraFiles, TakesAnEscapedApostropheInJson) {
  const std::string json = R"({"note": "it\'s in C:\\", )" + vga().to_json().substr(1);
  EXPECT_EQ(parsed(json), vga());
}

TEST(CameraFiles, ReadsColmapsBinaryWholeOrNotAtAll) {
  const std::string records = colmap_record(1, 11, std::vector<double>(16, 1)) +
                              colmap_record(2, 4, {500, 510, 320.5, 240.5, -0.25, 1e-5, 0, 0});
  const std::string whole = little_endian(2, 8) + records;
  EXPECT_EQ(parsed(whole, {.name = "2"}), vga());
  EXPECT_THAT([&] { parsed(whole, {.name = "1"}); },
              raises<Error>("'RAD_TAN_THIN_PRISM_FISHEYE' is not"));
  for (std::size_t length = 0; length < whole.size(); ++length) {
    EXPECT_THROW(parsed(whole.substr(0, length), {.name = "2"}), Error);
  }
  for (const std::uint64_t count : {0ULL, 1ULL, 3ULL, 1ULL << 30, ~0ULL}) {
    EXPECT_THROW(parsed(little_endian(count, 8) + records, {.name = "2"}), Error);
  }
  EXPECT_THAT([&] { parsed(little_endian(1, 8) + colmap_record(1, 99, {})); },
              raises<Error>("number 99"));
}

TEST(CameraFiles, NamesWhatIsWrong) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {" \n", "empty"},
      {"hello", "reads the calibrations of OpenCV, ROS"},
      {"a: b: c", "reads the calibrations of OpenCV, ROS"},
      {std::string(99, '\0'), "reads the calibrations of OpenCV, ROS"},
      {std::string("\xFF\xFEK\0", 4), "UTF-8"},
      {"a: 1\nK: [1, 2", "not valid YAML"},
      {",", "not valid YAML"},
      {"K:\n\trows: 3\n\tcols: 3\n", "has tabs"},
      {"{" + intrinsics + ", k0: 0.1, k1: 0.2}", "got k0 as well"},
      {"{" + intrinsics + ", k1: 0.2, t1: 0.01}", "got t1 as well"},
      {"{" + intrinsics + ", model: fisheye, k1: 0.2, p1: 0.01}", "got p1 as well"},
      {orb + "Camera.model: radial_division", "'radial_division'"},
      {replaced(basalt("ds", ""), "camera_type", "kind"), "camera_type is missing"},
      {"{\"K\": [", "not valid JSON"},
      {"<a>\n<b></a>", "line 2 is not valid XML"},
      {"PK\3\4", "damaged"},
      {replaced(opencv_yaml, "rows: 5", "rows: 8"), "call for 8 numbers, got 5"},
      {replaced(opencv_yaml, "500.", "0."), "focal length"},
      {replaced(opencv_yaml, "500.", ".Nan"), "'.Nan'"},
      {replaced(opencv_yaml, "640", "64.5"), "whole number"},
      {replaced(opencv_yaml, "640", "240"), "principal point (320, 240) lies far outside"},
      {opencv_yaml + "camera_matrix: " + other_k, "given twice"},
      {"K: [500, 0, 0, 0, 510, 0, 320, 240, 1]", "transpose"},
      {"K: [0, 0, 0, 0, 0, 0, 0, 0, 0]", "not calibrated"},
      {"K: !!python/object/apply:numpy.core.multiarray._reconstruct\n  state: [1]", "tolist()"},
      {replaced(ost, "-0.25", "-0,25"), "'-0,25'"},
      {ost.substr(0, ost.find("projection")), "projection is missing"},
      {"1 DIVISION 640 480 1 1 1 1", "'DIVISION' is not supported"},
      {"1 OPENCV 640 480 500 510 320 240", "8 parameters"},
      {camodocal("SCARAMUZZA", "poly_parameters: {p0: 1}"), "'SCARAMUZZA' is not supported"},
      {basalt("bal", ""), "'bal' is not supported"},
      {kalibr("omni", "1, ", "  distortion_model: equidistant\n  distortion_coeffs: [1]"),
       "not supported"},
      {kalibr("", "0.1, 0.6, ", ""), "camera_model pinhole, the default, got 6 numbers"},
      {kalibr("eucm", "900, 900, ", ""), "[alpha beta fu fv pu pv]"},
      {zed + "k1", "key=value"},
      {svo("", ""), "cam_model is missing"},
      {replaced(realsense("0", "0"), "500", "null"), "fx is missing"},
      {svo("PolynomialCamera", ""), "'PolynomialCamera' is not supported"},
      {svo("Pinhole", "k1: 0.1"), "got k1 as well"},
      {svo_rig("omni", "", "none", ""), "'omni' is not supported"},
      {gyroflow(R"("digital_lens": "gopro_superview")"), "digital_lens"},
      {gyroflow(R"("input_horizontal_stretch": 1.33)"), "input_horizontal_stretch"},
      {gyroflow(R"("interpolations": {"1.0": {}})"), "interpolations"},
      {gyroflow(R"("distortion_model": "ptlens")"), "'ptlens' is not supported"},
      {opensfm("spherical", ""), "'spherical' is not supported"},
      {opensfm("perspective", R"(, "focal": 500)"), "longer side"},
      {metashape("frame", metashape_k + "<k4>0.1</k4>"), "got k4 as well"},
      {metashape("fisheye", metashape_k + "<p1>0.1</p1>"), "got p1 as well"},
      {"{sensor_token: a, camera_intrinsic: " + k + ", camera_distortion: [0, 0, 0, 0, 0, 1]}",
       "r^8"},
      {"model: pinhole\nxi: 1.5\nK: " + k + "\nD: " + d, "xi belongs"},
      {R"({"K": [NaN, 0, 320, 0, 510, 240, 0, 0, 1], "D": []})", "focal length must be finite"},
      {"K: {rows: 3, cols: 3, dt: 2d, data: " + k + "}", "call for 18 numbers, got 9"},
      {replaced(echo, "  width: 0", "  x_offset: 8"), "roi must have a width"},
      {replaced(echo, "width: 0\n  height: 0", "{x_offset: 8, width: 640, height: 9}"),
       "roi must lie within"},
      {"binning_x: 641\n" + echo, "leaves nothing"},
      {nerf(R"("camera_model": "EQUIRECTANGULAR")"), "not supported"},
      {R"({"camera_angle_x": 0.7, "frames": [{}]})", "add w and h"}};
  for (const auto& one : cases) EXPECT_THAT([&] { parsed(one.first); }, raises<Error>(one.second));
}

TEST(CameraFiles, TakesLittleMemoryForManyCamerasUnderALongKey) {
  const std::string cameras = repeated(R"({"fx": 1}, )", 50000);
  const std::string text = "{\"" + std::string(4000000, 'k') + "\": [" + cameras + "0]}";
  EXPECT_THAT([&] { parsed(text); }, raises<std::invalid_argument>("holds 50000 cameras"));
}

TEST(CameraFiles, RefusesWhatExceedsTheLimits) {
  std::string aliases = "a0: &a0 [x, x]\n";
  for (int i = 1; i < 50; ++i) {
    aliases += replaced(replaced("aN: &aN [*aM, *aM]\n", "N", std::to_string(i)), "M",
                        std::to_string(i - 1));
  }
  const std::vector<std::pair<std::string, std::string>> cases{
      {aliases, "1000000 values"},
      {"a: &a " + std::string(100000, 'x') + "\nb: [" + repeated("*a,", 1000) + "]",
       "1000000 values"},
      {"a: &a [*a]", "alias"},
      {"a: " + repeated("[", 100000) + repeated("]", 100000), "64 deep"},
      {repeated("- ", 100000), "64 deep"},
      {repeated("{\"a\":", 100000), "64 deep"},
      {repeated("<a>", 100000) + repeated("</a>", 100000), "64 deep"},
      {std::string(camera::max_plain_text_bytes + 1, 'x'), "4 MiB"},
      {std::string(camera::max_file_bytes + 1, 'x'), "64 MiB"}};
  for (const auto& one : cases) EXPECT_THAT([&] { parsed(one.first); }, raises<Error>(one.second));
}

}  // namespace
}  // namespace texloom::camera_tests

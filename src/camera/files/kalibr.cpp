// One camera of a Kalibr camchain, or a EuRoC sensor.yaml.

#include "camera/fault.h"
#include "camera/files/families.h"
#include "camera/files/save.h"

namespace texloom::camera {
namespace {

struct KalibrModel {
  std::string_view name;
  Model model;
  std::string_view intrinsics;
};

constexpr std::array<KalibrModel, 7> kalibr_models{{
    {"pinhole", Model::radtan, "fu fv pu pv"},
    {"omni", Model::omni, "xi fu fv pu pv"},
    {"eucm", Model::eucm, "alpha beta fu fv pu pv"},
    {"ds", Model::double_sphere, "xi alpha fu fv pu pv"},
    // Kalibr lacks these, which `save` writes.
    {"thin_prism_fisheye", Model::thin_prism_fisheye, "k1 k2 p1 p2 k3 k4 sx1 sy1 fu fv pu pv"},
    {"equirectangular", Model::equirectangular, "fu fv pu pv"},
    {"cylindrical", Model::cylindrical, "fu fv pu pv"},
}};

const KalibrModel& kalibr_model(const Node& map) {
  const Node* stated = map.find("camera_model");
  if (stated == nullptr) return kalibr_models[0];
  for (const KalibrModel& model : kalibr_models) {
    if (fold(stated->text) == model.name || find_model(stated->text) == model.model) return model;
  }
  reject("camera_model must be pinhole, omni, eucm or ds, got '{:.60}'", stated->text);
}

void add_distortion(Statement& statement, const KalibrModel& camera, const Node& map) {
  Calibration& calibration = statement.calibration;
  const Node* stated = map.find("distortion_model");
  const Node* list = map.find({"distortion_coeffs", "distortion_coefficients"});
  const std::vector<double> values = list != nullptr ? list->numbers() : std::vector<double>{};
  const std::string name = stated != nullptr ? stated->text : "";
  const bool zeros = all_zero(values);
  if (fold(name) == "none" || (name.empty() && camera.model != Model::radtan && zeros)) {
    if (!zeros) reject("distortion_model is none, but {} is not zero", list->key);
    return;
  }
  if (list == nullptr && !name.empty()) reject("distortion_coeffs is missing");
  calibration.coefficients.insert(calibration.coefficients.end(), values.begin(), values.end());
  statement.has_coefficients = list != nullptr;

  const std::optional<Model> model = model_spelled(name);
  if (camera.model == Model::radtan && name.empty()) {
    calibration.model.clear();
  } else if (camera.model == Model::radtan && model && *model <= Model::fov) {
    calibration.model = model_name(*model);
  } else if (camera.model == Model::omni ? model != Model::radtan : !model || !zeros) {
    reject("distortion_model '{:.60}' is not supported with camera_model {}", name, camera.name);
  }
}

Statement kalibr_camera(const Node& map) {
  const KalibrModel& camera = kalibr_model(map);
  const std::vector<double> values = map.at("intrinsics").numbers();
  if (values.size() != split(camera.intrinsics).size()) {
    reject("intrinsics must be [{}] for camera_model {}{}, got {} numbers", camera.intrinsics,
           camera.name, map.find("camera_model") == nullptr ? ", the default" : "", values.size());
  }
  Statement statement{.calibration = calibration_of(camera.model, std::span(values).last(4),
                                                    {values.begin(), values.end() - 4})};
  add_distortion(statement, camera, map);
  Calibration& calibration = statement.calibration;
  if (const Node* size = map.find("resolution")) set_size(calibration, *size);
  if (camera.model != Model::radtan) {
    statement.hint = fmt::format(
        "Kalibr's order of intrinsics is [{}], which puts the principal point at ({}, {}): correct "
        "the file if its order differs",
        camera.intrinsics, calibration.cx, calibration.cy);
  }
  // `save` adds these to what Kalibr writes.
  statement.is_cropped = fold(map.text_or(cropped_key, "")) == "true";
  calibration.skew = map.number_or("skew", 0);
  set_rectification(calibration, map.find("rectification_matrix"), map.find("projection_matrix"));
  return statement;
}

}  // namespace

Entries read_kalibr(const Node& map) {
  const Node* intrinsics = map.find("intrinsics");
  if (intrinsics == nullptr || intrinsics->kind != Node::Kind::list) return {};
  // Under the same key, other tools keep a camera matrix, or a list of cameras.
  const std::vector<Node>& items = intrinsics->children;
  if (items.size() == 9 || (!items.empty() && items.front().is_array())) return {};
  return {{.read = [&map] { return kalibr_camera(map); }}};
}

}  // namespace texloom::camera

#include "camera/files/load.h"

#include <cerrno>
#include <charconv>
#include <cstdio>
#include <fstream>
#include <memory>
#include <system_error>

#include "camera/fault.h"
#include "camera/files/families.h"
#include "camera/files/parse.h"
#include "core/names.h"
#include "core/refuse.h"

namespace texloom {
namespace camera {
namespace {

constexpr std::size_t max_listed_names = 16;

/// `rostopic echo` prints the same message again and again, each as a document.
Entries cameras_in_documents(const Node& stream) {
  Entries entries;
  bool are_messages = true;
  for (const Node& document : stream.children) {
    Entries own = find_cameras(document);
    are_messages = are_messages && (own.empty() || (own.size() == 1 && own[0].name.empty()));
    std::move(own.begin(), own.end(), std::back_inserter(entries));
  }
  if (are_messages) {
    for (Entry& entry : entries) entry.may_repeat = true;
    mark_repeats(entries);
  }
  return entries;
}

/// YAML is what text is taken for when it looks like nothing else.
Node parse_as_yaml(std::string_view text) {
  try {
    return parse_yaml(text);
  } catch (const Fault& fault) {
    reject("{}. {}", fault.what(), known_families);
  }
}

/// Parses `bytes` into `tree`, which the entries borrow from. The content decides the syntax.
Entries entries_of(std::string_view bytes, Node& tree) {
  if (bytes.starts_with("PK\3\4")) return find_cameras(tree = parse_npz(bytes));
  if (bytes.find('\0') != std::string_view::npos) {
    if (Entries entries = read_colmap_binary(bytes); !entries.empty()) return entries;
    reject(
        "a calibration must be UTF-8 text, .npz or cameras.bin, got UTF-16 or other binary data. "
        "{}",
        known_families);
  }
  const std::string_view text = bytes.substr(bytes.starts_with("\xEF\xBB\xBF") ? 3 : 0);
  const std::size_t start = text.find_first_not_of(" \t\r\n");
  if (start == std::string_view::npos) reject("the file is empty");
  if (text[start] == '<') return find_cameras(tree = parse_xml(text));
  // YAML may start with a brace too, but then has no double quotes on its keys.
  const std::size_t key = text.find_first_not_of(" \t\r\n[{");
  const std::string_view brackets = text.substr(start, key - start);
  const bool opens_object =
      brackets.find('{') != std::string_view::npos && text.find_first_of("\"/", key) == key;
  const std::string_view lead = text.substr(start, 3);
  // `/**:` opens a ROS 2 parameter file, which is YAML.
  if (opens_object || lead.starts_with("//") || (lead.starts_with("/*") && lead != "/**")) {
    return find_cameras(tree = parse_json(text));
  }
  if (text.size() > max_plain_text_bytes) {
    reject("a YAML or plain text calibration may have {} MiB, got more",
           max_plain_text_bytes >> 20);
  }
  if (is_ini(text)) return find_cameras(tree = parse_ini(text));
  if (is_ost(text)) return find_cameras(tree = parse_ost(text));
  if (is_kitti_tracking(text)) return find_cameras(tree = parse_kitti_tracking(text));
  if (Entries entries = read_colmap(text); !entries.empty()) return entries;
  return cameras_in_documents(tree = parse_as_yaml(text));
}

std::string names_of(const Entries& entries) {
  std::string names;
  for (std::size_t i = 0; i < std::min(entries.size(), max_listed_names); ++i) {
    const std::string& name = entries[i].name.empty() ? entries[i].alias : entries[i].name;
    names += fmt::format("{}{:.60}", i == 0 ? "" : ", ", name.empty() ? std::to_string(i) : name);
  }
  return entries.size() > max_listed_names ? names + ", ..." : names;
}

/// Also `left` for `narrow_stereo/left`.
bool has_name(const Entry& entry, const std::string& name) {
  const auto matches = [&](const std::string& own) {
    return ("/" + lower_case(own)).ends_with("/" + lower_case(name));
  };
  return !name.empty() && (matches(entry.name) || matches(entry.alias));
}

const Entry& choose_entry(std::string_view subject, const Entries& entries,
                          const std::optional<std::string>& name) {
  const auto refusal = [&](std::string_view problem) {
    return Refusal(fmt::format("[{}] {}the file holds {} camera{}: {}", subject, problem,
                               entries.size(), entries.size() == 1 ? "" : "s", names_of(entries)),
                   Remedy::name_camera, "choose one with name=, by its name or its index from 0");
  };
  if (!name) {
    if (std::ranges::count(entries, false, &Entry::is_extra) > 1) throw refusal("");
    return entries.front();
  }
  const auto is_named = [&](const Entry& entry) { return has_name(entry, *name); };
  const auto matches = std::count_if(entries.begin(), entries.end(), is_named);
  if (matches == 1) return *std::find_if(entries.begin(), entries.end(), is_named);
  if (matches > 1) throw refusal(fmt::format("several cameras are named '{:.60}'; ", *name));
  std::size_t index = 0;
  const auto [end, error] = std::from_chars(name->data(), name->data() + name->size(), index);
  if (error != std::errc() || end != name->data() + name->size() || index >= entries.size()) {
    throw refusal(fmt::format("no camera is named '{:.60}'; ", *name));
  }
  return entries[index];
}

Model settle_model(std::string_view subject, const Statement& statement,
                   std::optional<Model> chosen) {
  const Calibration& calibration = statement.calibration;
  const std::optional<Model> stated = find_model(calibration.model);
  if (chosen && stated && chosen != stated && !statement.model_is_default) {
    refuse(subject, "the file states the model {}, but {} was asked for", model_name(*stated),
           model_name(*chosen));
  }
  if (chosen) return *chosen;
  const auto refusal = [&](const std::string& cause, const std::string& advice) {
    return Refusal(fmt::format("[{}] {}", subject, cause), Remedy::name_model, advice);
  };
  if (!statement.doubt.empty()) {
    throw refusal(statement.doubt, R"(to take the terms as OpenCV's, pass model="radtan")");
  }
  if (!stated && !calibration.model.empty()) {
    throw refusal(fmt::format("the lens model '{:.60}' is unknown", calibration.model),
                  "if it is radtan or equidistant under another name, say so with model=");
  }
  if (!statement.has_coefficients) {
    throw refusal(
        "the file has no distortion coefficients under a known key such as dist_coeffs "
        "or D (the model radtan takes none for a pinhole camera)",
        "if the lens has no distortion, pass model=\"radtan\"");
  }
  const std::size_t count = calibration.coefficients.size();
  if (!stated && count > 0 && count <= 4) {
    throw refusal(fmt::format("the file names no lens model, and its {} coefficients could be "
                              "radtan or equidistant (fisheye)",
                              count),
                  R"(pass model="radtan" or model="equidistant")");
  }
  return stated.value_or(Model::radtan);
}

Camera checked(const Statement& statement, Model model) {
  Calibration calibration = statement.calibration;
  calibration.model = model_name(model);
  // Some drivers always write five coefficients.
  const std::size_t count = all_coefficients(calibration).size();
  std::vector<double>& coefficients = calibration.coefficients;
  while (coefficients.size() > count && coefficients.back() == 0) coefficients.pop_back();
  try {
    if (is_far_off_centre(validated(calibration)) && !statement.is_cropped) {
      reject(
          "the principal point ({}, {}) lies far outside the {}x{} image; correct the file's width "
          "and height, or the order of its numbers",
          calibration.cx, calibration.cy, *calibration.width, *calibration.height);
    }
  } catch (const Fault& fault) {
    reject("{}{}{}", fault.what(), statement.hint.empty() ? "" : "; ", statement.hint);
  }
  return Camera(std::move(calibration));
}

/// At most one chunk more than `max_file_bytes`, so that an endless stream ends too.
std::string read_file(const std::filesystem::path& path) {
  std::ifstream file(path, std::ios::binary);
  std::string bytes;
  std::string chunk(65536, '\0');
  while (file && bytes.size() <= max_file_bytes) {
    bytes.append(chunk, 0, file.read(chunk.data(), std::ssize(chunk)).gcount());
  }
  if (!file.is_open() || file.bad()) {
    const std::string why = std::generic_category().message(errno);
    fail(path.string(), "cannot read the calibration: {}", why);
  }
  return bytes;
}

}  // namespace

Camera load_bytes(std::string_view subject, std::string_view bytes,
                  const CameraLoadOptions& options) {
  std::optional<Model> chosen;
  try {
    if (options.model) chosen = model_named(*options.model);
  } catch (const Fault& fault) {
    refuse("camera", "{}", fault.what());
  }
  try {
    if (bytes.size() > max_file_bytes) {
      reject("a calibration file may have {} MiB, got more", max_file_bytes >> 20);
    }
    Node tree;
    const Entries entries = entries_of(bytes, tree);
    if (entries.empty()) reject("no camera was recognised in the file. {}", known_families);
    const Statement statement = choose_entry(subject, entries, options.name).read();
    return checked(statement, settle_model(subject, statement, chosen));
  } catch (const Fault& fault) {
    fail(subject, "{}", fault.what());
  }
}

}  // namespace camera

Camera Camera::load(const std::filesystem::path& path, const CameraLoadOptions& options) {
  return camera::load_bytes(path.string(), camera::read_file(path), options);
}

}  // namespace texloom

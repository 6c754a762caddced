#include "support/exported.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>

#include "support/devices.h"

namespace texloom::test {
namespace {

namespace fs = std::filesystem;
using nlohmann::json;

void skip_because(const std::string& reason) { GTEST_SKIP() << reason; }

std::optional<Export> export_of(const Program& program) try {
  return program.export_kernels(export_under_test());
} catch (const std::invalid_argument& refusal) {
  const std::string_view reason = refusal.what();
  if (!reason.ends_with("use the buffer form") &&
      reason.find("on the host") == std::string_view::npos)
    throw;
  skip_because(refusal.what());
  return std::nullopt;
}

/// `array` as the texels of a texture: up to four channels a slice, image by image.
TextureView as_texels(std::string& bytes, const TextureDescription& array) {
  const Extent& extent = array.extent;
  if (extent.channels > 4) return {bytes.data(), {array.format.type, "slices4", extent}};
  Extent padded = extent;
  if (extent.channels == 3) padded.channels = 4;
  const Plane plane{bytes.data(), 0,
                    TextureDescription{array.format.type, "ndhwc", padded}.dense_strides()};
  return {{&plane, 1}, {array.format.type, "ndhwc", extent}, {}};
}

/// Plane 0 of a semi-planar YUV frame, or its pairs of chroma.
TextureView yuv_plane(const TextureView& frame, bool is_chroma) {
  const TextureDescription& whole = frame.description();
  const bool starts_with_v = whole.format.yuv->packing == Yuv::Packing::nv21;
  Plane plane = frame.planes()[!is_chroma ? 0 : starts_with_v ? 2 : 1];
  const std::int64_t step = is_chroma ? 2 : 1;
  if (is_chroma)
    plane.strides.channel = frame.planes()[starts_with_v ? 1 : 2].offset - plane.offset;
  const Extent extent{(whole.extent.width + step - 1) / step,
                      (whole.extent.height + step - 1) / step, 1, step, whole.extent.batch};
  return {{&plane, 1}, {whole.format.type, "nhwc", extent}, {}};
}

std::string input_bytes(const json& resource, std::span<const TextureView> arrays) {
  std::string bytes(resource.at("bytes").get<std::size_t>(), '\x7B');
  if (resource.contains("texture")) {
    const TextureView array = arrays[0].description().format.yuv
                                  ? yuv_plane(arrays[0], resource.at("name") == "chroma")
                                  : arrays[0];
    copy(array, as_texels(bytes, array.description()));
    return bytes;
  }
  for (std::size_t i = 0; i < arrays.size(); ++i) {
    const std::size_t offset = resource.at("arrays").at(i).at("offset");
    copy(arrays[i], TextureView(&bytes.at(offset), arrays[i].description()));
  }
  return bytes;
}

/// `copy` would zero the padding of `slices4` itself, so that is compared first.
void take_output(const json& resource, std::string bytes, const TextureView& target) {
  const TextureDescription& output = target.description();
  const auto view_of = [&](std::string& memory) {
    return resource.contains("texture") ? as_texels(memory, output)
                                        : TextureView(memory.data(), output);
  };
  copy(view_of(bytes), target);
  std::string padded_with_zeros(bytes.size(), '\0');
  copy(target, view_of(padded_with_zeros));
  if (bytes != padded_with_zeros) throw std::runtime_error("padding components are not zero");
}

/// A new folder with the export's files. A run that fails leaves it to be examined.
fs::path folder_with(const Export& kernels) {
  std::string name = fs::temp_directory_path() / "texloom-export-XXXXXX";
  fs::path folder = mkdtemp(name.data());
  std::ofstream(folder / "kernels") << kernels.source;
  std::ofstream(folder / "manifest") << kernels.manifest;
  return folder;
}

void run_in(const fs::path& folder, const Parameters& parameters) {
  std::vector<std::string> command = {
      fs::read_symlink("/proc/self/exe").replace_filename("run_export"), folder / "kernels",
      folder / "manifest", folder};
  for (const auto& [name, value] : parameters) command.push_back(fmt::format("{}={}", name, value));
  std::vector<char*> words;
  for (std::string& word : command) words.push_back(word.data());
  words.push_back(nullptr);
  pid_t child = 0;
  int status = posix_spawn(&child, words[0], nullptr, nullptr, words.data(), environ);
  if (status == 0) waitpid(child, &status, 0);
  if (status != 0) {
    throw std::runtime_error(fmt::format("status {} from {}", status, fmt::join(command, " ")));
  }
}

}  // namespace

bool runs_exports() { return !setting("TEXLOOM_TEST_EXPORT").empty(); }

bool runs_texture_exports() { return setting("TEXLOOM_TEST_EXPORT").ends_with("-texture"); }

ExportOptions export_under_test() {
  const std::string name = setting("TEXLOOM_TEST_EXPORT");
  return {name.substr(0, name.find('-')), runs_texture_exports() ? "texture" : "buffer"};
}

void run_export(const Program& program, std::span<const TextureView> frames,
                const TextureView& target, const RunOptions& options) {
  if (target.description().extent.samples() == 0) return;
  const std::optional<Export> exported = export_of(program);
  exported ? run_export(*exported, frames, target, options) : program.run(frames, target, options);
}

void run_export(const Export& kernels, std::span<const TextureView> frames,
                const TextureView& target, const RunOptions& options) {
  const fs::path folder = folder_with(kernels);
  std::map<std::string, std::span<const TextureView>> inputs = {{"source", frames},
                                                                {"chroma", frames}};
  if (options.points) inputs["points"] = {&*options.points, 1};
  if (options.layers) inputs["layers"] = {&*options.layers, 1};
  if (options.boxes) inputs["boxes"] = {&*options.boxes, 1};
  for (const auto& [name, array] : options.arrays) inputs[name] = {&array, 1};
  const json resources = json::parse(kernels.manifest).at("resources");
  for (const json& resource : resources) {
    if (resource.at("role") != "input") continue;
    const std::string input = resource.at("name");
    std::ofstream(folder / input, std::ios::binary) << input_bytes(resource, inputs.at(input));
  }

  run_in(folder, options.parameters);
  for (const json& resource : resources) {
    if (resource.at("role") != "output") continue;
    std::ifstream file(folder / "target", std::ios::binary);
    take_output(resource, {std::istreambuf_iterator<char>(file), {}}, target);
  }
  fs::remove_all(folder);
}

void run_on_textures_of_any_size(const Program& program, Random& random) {
  Export kernels = program.export_kernels(export_under_test());
  json manifest = json::parse(kernels.manifest);
  for (json& resource : manifest.at("resources")) {
    std::int64_t bytes = resource.at("bytes");
    json& texture = resource.at("texture");
    for (int axis = 0; axis < (texture.at("type") == "texture2d" ? 2 : 3); ++axis) {
      const std::int64_t length = texture.at("size").at(axis);
      const std::int64_t other = random.integer(1, 2 * length);
      bytes = bytes / length * other;
      texture["size"][axis] = other;
    }
    resource["bytes"] = bytes;
  }
  for (json& launch : manifest.at("launches")) {
    for (json& groups : launch.at("groups")) groups = 2 * groups.get<int>() + 1;
  }
  kernels.manifest = manifest.dump();
  const fs::path folder = folder_with(kernels);
  for (const json& resource : manifest.at("resources")) {
    std::ofstream(folder / resource.at("name").get<std::string>())
        << std::string(resource.at("bytes").get<std::size_t>(), '\0');
  }
  run_in(folder, {});
  fs::remove_all(folder);
}

}  // namespace texloom::test

// Builds and runs exported kernels from their manifest alone.
//
//   run_export SOURCE MANIFEST FOLDER [PARAMETER=VALUE]...
//
// It reads each input from, and writes each output to, the file of that name in FOLDER.

#include "runner.h"

#include <bit>
#include <cstring>
#include <fstream>
#include <iostream>
#include <nlohmann/json.hpp>
#include <span>

namespace runner {
namespace {

using nlohmann::json;

std::string read_file(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  require(file.is_open(), "cannot read " + path);
  return {std::istreambuf_iterator<char>(file), {}};
}

Resource resource_of(const json& stated, const std::string& folder) {
  const std::string name = stated.at("name");
  const std::size_t bytes = stated.at("bytes");
  // What no kernel writes then shows, as NaN in the float types.
  Resource resource{std::string(bytes, '\xFF')};
  if (stated.at("role") == "input") resource.bytes = read_file(folder + "/" + name);
  if (stated.at("role") == "constant") {
    const std::vector<std::uint32_t> words = stated.at("words");
    resource.bytes.assign(reinterpret_cast<const char*>(words.data()), 4 * words.size());
  }
  require(resource.bytes.size() == bytes, name + " must have " + std::to_string(bytes) + " bytes");
  if (stated.contains("texture")) {
    const json& texture = stated["texture"];
    resource.texture_type = texture.at("type");
    resource.pixel_format = texture.at("pixel_format");
    resource.size = texture.at("size");
    resource.order = texture.value("channel_order", "");
    resource.numbers = texture.value("channel_type", texture.value("array_format", ""));
  }
  return resource;
}

Launch launch_of(const json& stated, std::span<const std::string> settings) {
  Launch launch{stated.at("entry"), stated.at("bindings"), stated.at("groups"),
                stated.at("threads"), stated.at("arguments")};
  for (const std::string& name : launch.bindings) {
    if (name == "target" || name.starts_with("image_")) launch.written = name;
  }
  for (const auto& [name, places] : stated.at("parameters").items()) {
    for (const std::string& setting : settings) {
      if (!setting.starts_with(name + "=")) continue;
      const float value = std::stof(setting.substr(name.size() + 1));
      for (const std::size_t place : places) {
        launch.arguments.at(place) = std::bit_cast<std::uint32_t>(value);
      }
    }
  }
  return launch;
}

void run(const std::vector<std::string>& words) {
  require(words.size() >= 3, "expected a source, a manifest and a folder");
  const json manifest = json::parse(read_file(words[1]));
  Job job{read_file(words[0]), manifest.at("compiler_options"), {}, {}};
  const std::string& folder = words[2];
  for (const json& stated : manifest.at("resources")) {
    job.resources[stated.at("name")] = resource_of(stated, folder);
  }
  for (const json& stated : manifest.at("launches")) {
    job.launches.push_back(launch_of(stated, std::span(words).subspan(3)));
  }
  const std::map<std::string, void (*)(Job&)> runners = {
      {"cuda", run_cuda}, {"opencl", run_opencl}, {"metal", run_metal}};
  runners.at(manifest.at("language"))(job);
  for (const json& stated : manifest.at("resources")) {
    if (stated.at("role") != "output") continue;
    const std::string name = stated.at("name");
    std::ofstream(folder + "/" + name, std::ios::binary) << job.resources.at(name).bytes;
  }
}

}  // namespace
}  // namespace runner

int main(int argc, char** argv) try {
  runner::run({argv + 1, argv + argc});
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}

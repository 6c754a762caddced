#pragma once

#include <list>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "request.h"
#include "source.h"
#include "texloom/pipeline.h"

namespace texloom::cli {

/// The steps of a command line with everything that they read, ready for inputs of any size.
/// Many threads may share one.
class Job {
 public:
  explicit Job(const Request& request);

  const Source& source() const { return source_; }
  const Pipeline& pipeline() const { return pipeline_; }
  const Device& device() const { return device_; }
  /// The calibrations, arrays and other files that the steps came from.
  const std::vector<std::string>& files() const { return files_; }

  Program program_for(const TextureDescription& input) const;
  /// As above, but a refusal also considers how the file was read.
  Program program_for(const Image& image) const;
  /// For the input that `--shape` or `--raw` states, or else the first file.
  Program program_for(const Request& request) const;
  RunOptions run_options(const TextureDescription& input, const Stream& stream) const;

 private:
  struct Compiled {
    TextureDescription input;
    std::mutex mutex;
    std::optional<Program> program;
  };

  void set(const std::string& assignment);
  std::optional<TextureView> points_for(const TextureDescription& input) const;
  CompileOptions compile_options(const TextureDescription& input) const;
  Extent extent_after(const Pipeline& first_steps, const TextureDescription& input) const;
  Pipeline with_scaled_cameras(const TextureDescription& input) const;
  std::shared_ptr<Compiled> entry_for(const TextureDescription& input) const;

  Source source_;
  std::vector<std::string> files_;
  Pipeline pipeline_;
  bool scale_camera_;
  Device device_;
  std::optional<Texture> points_;
  std::optional<Texture> boxes_;
  std::optional<Texture> layers_;
  Parameters numbers_;
  std::map<std::string, Texture> arrays_;

  mutable std::mutex mutex_;
  /// The latest used comes first.
  mutable std::list<std::shared_ptr<Compiled>> compiled_;
};

}  // namespace texloom::cli

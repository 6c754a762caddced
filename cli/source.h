#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "request.h"

namespace texloom::cli {

/// Applies `--format`, `--layout` and their like to the input.
class Source {
 public:
  /// Refuses options that are wrong whatever the input.
  explicit Source(const SourceRequest& request);

  Image read(const std::string& path, ReadOptions options) const;
  /// What a file holds.
  TextureView view(const Image& image) const;
  /// The input that `--shape` or `--raw` states, if either was given.
  const std::optional<TextureDescription>& stated() const { return stated_; }

 private:
  TextureDescription describe(const Format& format, const std::vector<std::int64_t>& shape,
                              const Layout& usual, bool guessed) const;
  TextureDescription from_shape(std::vector<std::int64_t> shape) const;
  TextureDescription from_size(const std::vector<std::int64_t>& size) const;

  std::optional<Format> format_;
  std::optional<Layout> layout_;
  std::int64_t channels_;
  std::int64_t frame_width_;
  std::optional<TextureDescription> stated_;
};

}  // namespace texloom::cli

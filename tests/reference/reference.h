#pragma once

// What a pipeline must compute, by docs/semantics.md: scalar float64 code that shares nothing with
// the library's lowering.

#include <span>

#include "reference/image.h"

namespace texloom::reference {

/// What a run reads, all of it on the host. It must outlive the Expectation.
struct Inputs {
  /// One texture, or a list of frames whose results form a batch.
  std::vector<TextureView> frames;
  std::optional<TextureView> points;
  std::optional<TextureView> layers;
  /// Each is cut from a frame, and their results form a batch.
  std::optional<TextureView> boxes;
  Parameters parameters;
  std::map<std::string, TextureView, std::less<>> arrays;
};

struct CheckOptions {
  /// A larger output is checked at this many pixels, drawn at random and often from its edges.
  std::int64_t pixels = std::int64_t{1} << 62;
  /// Whether the source is noise, on which the errors of an 8-bit output must average out.
  bool noise = false;
};

TextureDescription output_description(std::span<const StepValues> steps,
                                      const TextureDescription& source);

/// The right values of an output, computed once to check any number of runs.
class Expectation {
 public:
  Expectation(std::span<const StepValues> steps, const Inputs& inputs,
              const CheckOptions& options = {});

  const TextureDescription& description() const { return description_; }
  /// What is wrong with an output on the host; empty if it is within the accuracy table.
  std::string faults(const TextureView& output) const;

 private:
  TextureDescription description_;
  bool noise_;
  /// The stored numbers that are right, not the values they mean.
  std::vector<std::pair<Position, Sample>> samples_;
};

}  // namespace texloom::reference

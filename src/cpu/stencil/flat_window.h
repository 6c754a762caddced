#pragma once

// The sum or an extreme of a box, at a cost that hardly grows with it. Nothing is ever subtracted,
// so errors do not build up, and a NaN stays within the windows that hold it.

#include <array>

#include "core/arithmetic.h"
#include "cpu/runtime/arena.h"
#include "cpu/stencil/row_sums.h"

namespace texloom::cpu {

class FlatWindow {
 public:
  /// A row of results has `bytes`. Rows are read up to `width - 1` pixels further.
  FlatWindow(Combine combine, std::int64_t width, std::int64_t height, std::int64_t pixel_bytes,
             std::int64_t bytes, Arena& arena)
      : combine_(combine),
        width_(width),
        height_(height),
        pixel_bytes_(pixel_bytes),
        bytes_(bytes),
        read_bytes_(bytes + (width - 1) * pixel_bytes),
        pitch_((ceil_div(read_bytes_, Arena::alignment) | 1) * Arena::alignment),
        rows_(
            arena.take<std::byte>((first_suffix + (height > most_direct ? height : 0)) * pitch_)) {}

  /// Writes the results of the windows from row `top`, which counts up from 0 with each call.
  /// `row(i)` gives a row of those windows.
  template <class Row>
  void reduce(std::int64_t top, const Row& row, std::byte* results) {
    std::array<const std::byte*, most_direct> rows{};
    int count = static_cast<int>(height_);
    if (height_ <= most_direct) {
      for (int i = 0; i < count; ++i) rows[i] = row(top + i);
    } else {
      count = split_column(top, row, rows.data());
    }
    if (width_ == 1) return combine_(rows.data(), count, results, bytes_);
    if (count > 1) combine_(rows.data(), count, own_row(first_level), read_bytes_);
    reduce_along(count > 1 ? own_row(first_level) : rows[0], results);
  }

 private:
  static constexpr int most_direct = 7;
  // The rows of its own: two prefixes, a level for each power of 4, and the suffixes.
  static constexpr int first_level = 2;
  static constexpr int most_levels = 11;
  static constexpr int first_suffix = first_level + most_levels;

  std::byte* own_row(std::int64_t index) const { return rows_ + index * pitch_; }

  const std::byte* join(const std::byte* a, const std::byte* b, std::byte* result) const {
    combine_(std::array{a, b}.data(), 2, result, read_bytes_);
    return result;
  }

  /// After van Herk, and Gil and Werman: in blocks as high as the window, each window is the end of
  /// one block and the start of the next.
  template <class Row>
  int split_column(std::int64_t top, const Row& row, const std::byte** parts) {
    const std::int64_t phase = top % height_;
    const std::byte* const last = row(top + height_ - 1);
    if (phase == 0) {
      combine_(&last, 1, own_row(first_suffix + height_ - 1), read_bytes_);
      for (std::int64_t i = height_ - 1; i-- > 0;) {
        join(row(top + i), own_row(first_suffix + i + 1), own_row(first_suffix + i));
      }
    } else {
      prefix_ = phase == 1 ? last : join(prefix_, last, own_row(phase % 2));
    }
    parts[0] = own_row(first_suffix + phase);
    parts[1] = prefix_;
    return phase == 0 ? 1 : 2;
  }

  /// Each level holds stretches four times as long as the one before, and gives the window as many
  /// as that digit of its width says.
  void reduce_along(const std::byte* level, std::byte* results) const {
    std::array<const std::byte*, 3 * most_levels + most_direct> parts{};
    int count = 0;
    std::int64_t at = 0;
    std::int64_t stretch = pixel_bytes_;
    for (std::int64_t left = width_, index = first_level + 1;; left /= 4, stretch *= 4, ++index) {
      for (std::int64_t digit = left <= most_direct ? left : left % 4; digit > 0;
           --digit, at += stretch) {
        parts[count++] = level + at;
      }
      if (left <= most_direct) break;
      const std::array four = {level, level + stretch, level + 2 * stretch, level + 3 * stretch};
      combine_(four.data(), 4, own_row(index), read_bytes_ + pixel_bytes_ - 4 * stretch);
      level = own_row(index);
    }
    combine_(parts.data(), count, results, bytes_);
  }

  Combine combine_;
  std::int64_t width_;
  std::int64_t height_;
  std::int64_t pixel_bytes_;
  std::int64_t bytes_;
  std::int64_t read_bytes_;
  std::int64_t pitch_;
  std::byte* rows_;
  const std::byte* prefix_ = nullptr;
};

}  // namespace texloom::cpu

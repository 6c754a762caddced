#pragma once

// Options whose numbers may be a `Parameter`, and may have a leading axis of images.

#include <cstdint>
#include <string_view>
#include <vector>

#include "plan/planner.h"

namespace texloom::steps {

using Shape = std::vector<std::int64_t>;

/// Refuses a `Parameter` for which the run has no array.
void require_array(std::string_view step, const Array& option, const plan::Planner& planner);

/// For numbers of that shape, whose last `entry_rank` axes serve one image.
plan::Series series_of(const Array& option, const Shape& shape, int entry_rank,
                       const plan::Planner& planner);

/// The length of the leading axis, or 1 without one.
inline std::int64_t entry_count(const Shape& shape, int entry_rank) {
  return std::ssize(shape) > entry_rank ? shape[0] : 1;
}

/// As `Planner::numbers` takes them.
inline std::vector<double> rows_of(const plan::Entries& entries) {
  return entries.known ? entries.known->values() : std::vector<double>();
}

}  // namespace texloom::steps

#pragma once

// Lists of points on the host, as NumPy arrays of float64.

#include <nanobind/ndarray.h>

#include <algorithm>
#include <array>
#include <span>
#include <vector>

#include "module.h"

namespace texloom::python {

template <std::size_t columns>
using Rows = nb::ndarray<const double, nb::shape<-1, columns>, nb::c_contig, nb::device::cpu>;

/// Calls `work` without the GIL, and at least once, on parts short enough to be interrupted.
template <std::size_t columns, class Work>
void for_each_part(const Rows<columns>& rows, const Work& work) {
  // A box is followed at up to a thousand points of its outline.
  constexpr std::size_t longest_part = columns == 4 ? 256 : 32768;
  std::span rest(reinterpret_cast<const std::array<double, columns>*>(rows.data()), rows.shape(0));
  without_gil([&] {
    do {
      InterruptCheck::poll();
      const auto part = rest.first(std::min(rest.size(), longest_part));
      work(part);
      rest = rest.subspan(part.size());
    } while (!rest.empty());
  });
}

template <class Item>
void extend(std::vector<Item>& items, const std::vector<Item>& more) {
  items.insert(items.end(), more.begin(), more.end());
}

template <std::size_t columns>
nb::object to_numpy(std::vector<std::array<double, columns>> rows) {
  auto* values = new std::vector(std::move(rows));
  return nb::ndarray<nb::numpy, double>(reinterpret_cast<double*>(values->data()),
                                        {values->size(), columns}, owner_of(values))
      .cast();
}

}  // namespace texloom::python

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/names.h"
#include "core/refuse.h"
#include "texloom/description.h"
#include "texloom/options.h"

namespace texloom {

Parameter::Parameter(std::string name) : name_(std::move(name)) {
  if (!is_identifier(name_)) {
    refuse("parameter", "expected a name of letters, digits and _, got '{:.60}'", name_);
  }
}

Array::Array(std::vector<std::int64_t> shape, std::vector<double> values)
    : shape_(std::move(shape)),
      values_(std::make_shared<const std::vector<double>>(std::move(values))) {
  double count = 1;
  for (const std::int64_t length : shape_) {
    if (length < 0) refuse("array", "lengths cannot be negative, got {}", length);
    count *= static_cast<double>(length);
  }
  if (count != static_cast<double>(values_->size())) {
    refuse("array", "the shape ({}) holds {} values, got {}", fmt::join(shape_, ", "), count,
           values_->size());
  }
}

Array Array::as_image(std::string_view layout, Order order) const {
  const Layout axes(layout);
  (void)TextureDescription::from_shape({Type::float32, Encoding::plain, order}, axes, shape_);
  Array image = *this;
  image.layout_ = axes.name();
  image.order_ = order;
  return image;
}

Array::Array(std::initializer_list<std::initializer_list<double>> rows) {
  const std::size_t columns = rows.size() == 0 ? 0 : rows.begin()->size();
  std::vector<double> values;
  for (const auto& row : rows) {
    if (row.size() != columns) {
      refuse("array", "every row must have {} values, got {}", columns, row.size());
    }
    values.insert(values.end(), row);
  }
  shape_ = {static_cast<std::int64_t>(rows.size()), static_cast<std::int64_t>(columns)};
  values_ = std::make_shared<const std::vector<double>>(std::move(values));
}

}  // namespace texloom

// Filters of more than one pass: the spline, `premultiply`, and `ignore` in a resize.

#include "support/choices.h"

namespace texloom::test {
namespace {

MATRIX(Splines) {
  const int rank = row.among({2, 2, 3});
  const Input source =
      any_source(row, row.among(common_types), row.any({1, 1, 3}), row.one_in(3), rank);
  const Extent& extent = source.description.extent;
  const Pipeline warp = Pipeline().warp(any_warp(extent, rank, rank == 2 && row.one_in(3), row),
                                        {.filter = Filter::spline,
                                         .border = row.among(borders),
                                         .fill = any_fill(source.description, row)});
  const Pipeline resize = Pipeline().resize({.width = row.integer(1, 40),
                                             .height = row.integer(1, 40),
                                             .filter = Filter::spline,
                                             .align = row.any({Align::center, Align::corners})});
  return {
      .source = source, .pipeline = row.one_in(4) ? resize : warp, .pixels = rank == 2 ? 60 : 3};
}

MATRIX(Premultiplied) {
  const Format format = row.among({"rgba8", "bgra8unorm", "rgba8unorm-srgb", "rgba32float"});
  Input source = any_source(row, format, 4, row.one_in(3));
  source.content = [](Type, const Position& at, Random& random) -> double {
    return at.channel == 3 && random.one_in(3) ? 0 : random.integer(1, 255);
  };
  const Extent& extent = source.description.extent;
  const Numbers fill = any_fill(source.description, row);
  const Pipeline start;
  const std::array pipelines{
      start.blur({.sigma = 0.8, .border = row.any(borders), .fill = fill, .premultiply = true}),
      start.resize({.width = 23, .height = 9, .antialias = row.one_in(2), .premultiply = true}),
      start.letterbox({.width = 23, .height = 19, .premultiply = true}),
      start.warp(any_warp(extent, 2, false, row), {.fill = fill, .premultiply = true}),
      start.undistort(barrel_camera(extent.width, extent.height), {.premultiply = true})};
  return {.source = source, .pipeline = row.among(pipelines), .pixels = 500};
}

MATRIX(ResizedAroundHoles) {
  const Type type = row.among({Type::uint16, Type::float32});
  Input source = any_source(row, type, row.any({1, 1, 3}), row.one_in(3), row.among({2, 3}));
  const double hole = type == Type::float32 && row.one_in(2) ? NAN : 0;
  source.content = noise_with({hole}, 3);
  const Filter filter = row.among({Filter::nearest, Filter::linear, Filter::area});
  return {.source = source,
          .pipeline = Pipeline().resize({.width = row.integer(1, 40),
                                         .height = row.integer(1, 20),
                                         .filter = filter,
                                         .antialias = filter == Filter::linear && row.one_in(2),
                                         .ignore = hole}),
          .pixels = 500};
}

}  // namespace
}  // namespace texloom::test

// Second images in `map`, conversions of every type, and what volumes add to other steps.

#include "support/choices.h"

namespace texloom::test {
namespace {

MATRIX(MapsOfImages) {
  const int rank = row.among({2, 3});
  const Input source =
      any_source(row, row.among(common_types), row.any({1, 3, 4}), row.one_in(3), rank);
  Extent extent = source.description.extent;
  std::string axes = rank == 3 && row.one_in(2) ? "dhw" : "hw";
  if (row.among({false, true})) axes = row.one_in(2) ? axes + "c" : "c" + axes;
  if (row.one_in(2) && source.description.layout.has('n')) axes = "n" + axes;
  const Input flat{describe(row.any(common_types), axes, extent), noise,
                   row.any({Placement::dense, Placement::pitched})};

  const Pipeline start;
  const Pipeline before = row.among({start, start.median(), start.blur(), start.flip({.y = true})});
  Case c{.source = source, .pixels = 1000};
  if (row.among({false, true})) {
    c.pipeline = before.map("c - 2 * flat", {}, {{"flat", Parameter("f")}});
    c.arrays["f"] = flat;
  } else {
    Memory memory(flat.description, flat.placement, Memory::Flush::start);
    memory.fill(noise, row);
    c.pipeline = before.map("c - 2 * flat", {}, {{"flat", Array(memory.host())}});
  }
  if (row.one_in(3)) c.pipeline = c.pipeline.maximum();
  return c;
}

MATRIX(MapFunctions) {
  const char* expression =
      row.among({"log2(abs(c) + 1) + log10(abs(c) + 2)", "sin(c[1] / 50), cos(c[2] / 9)",
                 "atan2(c[0], c[4])", "isnan(c) ? x : c > 40 ? nan : c"});
  Input source = any_source(row, row.among({Type::int8, Type::float32}), 5, row.one_in(2));
  if (source.description.format.type == Type::float32) source.content = noise_with({NAN}, 9);
  return {source, Pipeline().map(expression)};
}

MATRIX(WideConversions) {
  const Type wide =
      row.among({Type::uint32, Type::int64, Type::uint64, Type::float64, Type::boolean});
  const Type other =
      row.one_in(3) ? row.any({Type::float64, Type::int64}) : row.any(computed_types);
  const auto [from, to] =
      row.among({false, true}) ? std::pair{wide, other} : std::pair{other, wide};
  Input source = any_source(row, from, row.any({1, 3, 5}), row.one_in(3), row.any({1, 2, 3}));
  source.content = [](Type, const Position&, Random& random) {
    return random.any({0.0, 0.5, 1.5, -3.0, 16777217.0, -4e9, 5e9, random.real(-300, 70000)});
  };
  return {source, Pipeline().convert(Format(to).name())};
}

MATRIX(VolumeGeometry) {
  const Input source = any_source(row, row.among(common_types), row.any({1, 3}), row.one_in(3), 3);
  const Extent& extent = source.description.extent;
  std::vector<double> matrix = any_warp(extent, 3, false, row).values();
  matrix.insert(matrix.end(), {0.1 / extent.width, -0.1 / extent.height, 0.1 / extent.depth, 1});
  const std::int64_t depth = row.integer(1, extent.depth);
  const Pipeline start;
  const std::array pipelines{
      start.warp({{4, 4}, matrix}, {.border = row.any(borders)}),
      start.crop({.width = row.integer(1, extent.width),
                  .height = extent.height,
                  .depth = depth,
                  .z = row.integer(0, extent.depth - depth)}),
      start.pad({.depth = extent.depth + 3, .border = row.any(borders), .anchor = Anchor::center}),
      start.upsample({.factors = Numbers{row.any({1.0, 2.0}), 3, row.any({1.0, 2.0})}})};
  return {.source = source, .pipeline = row.among(pipelines), .pixels = 1000};
}

MATRIX(ReorderedViews) {
  const Layout layout = row.among({"whd", "wdh", "cwh", "dhw"});
  const Extent extent{
      .width = row.integer(130, 200), .height = row.integer(130, 200), .depth = 5, .channels = 3};
  const Pipeline start;
  const Pipeline steps =
      row.among({start, start.median(), start.blur({.sigma = 1}), start.normalize()});
  return {
      .source = {describe(row.among({Type::uint8, Type::uint16, Type::float32}), layout, extent),
                 noise, row.any({Placement::dense, Placement::flipped})},
      .pipeline = row.one_in(2) ? steps : steps.layout(layout.has('d') ? "dhw" : "hwc"),
      .pixels = 300};
}

}  // namespace
}  // namespace texloom::test

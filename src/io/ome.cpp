#include <algorithm>
#include <array>
#include <filesystem>
#include <pugixml.hpp>
#include <set>
#include <sstream>

#include "core/refuse.h"
#include "io/codec.h"
#include "io/metadata.h"
#include "io/stack.h"

namespace texloom::io {
namespace {

constexpr std::array<const char*, 4> ome_quantities = {"PhysicalSizeX", "PhysicalSizeY",
                                                       "PhysicalSizeZ", "TimeIncrement"};

/// By `Type`.
constexpr std::array<const char*, 13> ome_types = {"uint8", "int8",   "uint16", "int16",  "int32",
                                                   nullptr, nullptr,  "float",  "uint32", nullptr,
                                                   nullptr, "double", nullptr};

/// Without the prefix of its namespace.
std::string_view local_name(const pugi::xml_node& node) {
  const std::string_view name = node.name();
  return name.substr(name.find(':') + 1);
}

std::vector<pugi::xml_node> children_named(const pugi::xml_node& parent, std::string_view name) {
  std::vector<pugi::xml_node> nodes;
  for (const pugi::xml_node& node : parent) {
    if (local_name(node) == name) nodes.push_back(node);
  }
  return nodes;
}

std::string unit_attribute(const char* quantity) { return std::string(quantity) + "Unit"; }

/// The one series, which must lie in this file alone.
pugi::xml_node find_pixels(const os::InputFile& file, const pugi::xml_node& root) {
  const auto refuse_set = [&] {
    fail(file.name(),
         "this is one file of a multi-file OME-TIFF; save the series as a single file");
  };
  if (!children_named(root, "BinaryOnly").empty()) refuse_set();
  const auto images = children_named(root, "Image");
  if (images.size() != 1) {
    fail(file.name(), "an OME-TIFF must hold one series, got {}; save each as a file of its own",
         images.size());
  }
  if (const auto modulo = root.find_node(
          [](const pugi::xml_node& node) { return local_name(node).starts_with("ModuloAlong"); })) {
    fail(file.name(), "an OME-TIFF must have no axes but X, Y, Z, C and T, got '{:.20}' in {}",
         modulo.attribute("Type").value(), local_name(modulo));
  }
  const auto pixels = children_named(images[0], "Pixels");
  if (pixels.size() != 1)
    fail(file.name(), "the OME-XML must have one Pixels element, got {}", pixels.size());

  const std::string_view own = root.attribute("UUID").value();
  const std::string name = std::filesystem::path(file.name()).filename().string();
  std::set<std::string_view> holders;
  for (const pugi::xml_node& data : children_named(pixels[0], "TiffData")) {
    for (const pugi::xml_node& uuid : children_named(data, "UUID")) {
      const std::string_view holder = uuid.child_value();
      const std::string_view holder_name = uuid.attribute("FileName").value();
      holders.insert(holder.empty() ? holder_name : holder);
      if (holders.size() > 1 || (!own.empty() && holder != own && holder_name != name))
        refuse_set();
    }
  }
  return pixels[0];
}

std::int64_t ome_count(const os::InputFile& file, const pugi::xml_node& node,
                       const std::string& name, std::int64_t lowest, std::int64_t missing) {
  const pugi::xml_attribute attribute = node.attribute(name.c_str());
  const double value =
      attribute ? parse_real(attribute.value()).value_or(-1) : static_cast<double>(missing);
  if (value < static_cast<double>(lowest) || value > max_axis_length) {
    fail(file.name(), "the OME-XML's {} must be from {} to {}, got '{:.20}'", name, lowest,
         max_axis_length, attribute.value());
  }
  return static_cast<std::int64_t>(value);
}

/// T, Z and C, outermost first.
Axes plane_axes(const os::InputFile& file, const pugi::xml_node& pixels, const Pages& pages) {
  const std::string_view order = pixels.attribute("DimensionOrder").value();
  if (!order.starts_with("XY") || !std::ranges::is_permutation(order, std::string_view("XYZCT"))) {
    fail(file.name(), "the OME-XML's DimensionOrder must be XY and then Z, C and T, got '{:.20}'",
         order);
  }
  const auto size = [&](char letter) {
    return ome_count(file, pixels, std::string("Size") + letter, 1, 0);
  };
  const std::int64_t samples = length_of(pages.axes, 'S');
  // Some writers count an RGB pixel as one channel.
  if (size('X') != length_of(pages.axes, 'X') || size('Y') != length_of(pages.axes, 'Y') ||
      (size('C') > 1 && size('C') % samples != 0)) {
    fail(file.name(), "the OME-XML states {}x{} pixels of {} channels, but the pages are {}",
         size('X'), size('Y'), size('C'), to_string(pages.axes));
  }
  Axes axes;
  for (const char letter : order.substr(2)) {
    axes.insert(
        axes.begin(),
        {letter, letter == 'C' ? std::max<std::int64_t>(size('C') / samples, 1) : size(letter)});
  }
  if (element_count(axes) != pages.count) {
    fail(file.name(),
         "the OME-XML states the planes {}, but the file has {} pages; it may be cut short, or one "
         "of several",
         to_string(axes), pages.count);
  }
  return axes;
}

std::vector<std::int64_t> place_pages(const os::InputFile& file, const pugi::xml_node& pixels,
                                      const Axes& axes) {
  const std::int64_t count = element_count(axes);
  const auto blocks = children_named(pixels, "TiffData");
  if (blocks.empty()) return {};
  std::vector<std::int64_t> places(static_cast<std::size_t>(count), -1);
  std::vector<bool> filled(places.size());
  const auto refuse_places = [&] {
    fail(file.name(), "the OME-XML's TiffData must give each of the {} planes a page of its own",
         count);
  };
  for (const pugi::xml_node& data : blocks) {
    std::int64_t plane = 0;
    for (const auto& [letter, length] : axes) {
      const std::int64_t first = ome_count(file, data, std::string("First") + letter, 0, 0);
      if (first >= length) refuse_places();
      plane = plane * length + first;
    }
    std::int64_t page = ome_count(file, data, "IFD", 0, 0);
    const std::int64_t usual =
        ome_count(file, data, "NumPlanes", 0, data.attribute("IFD") ? 1 : count);
    for (std::int64_t left = ome_count(file, data, "PlaneCount", 0, usual); left > 0;
         --left, ++page, ++plane) {
      if (page >= count || plane >= count || places[page] >= 0 || filled[plane]) refuse_places();
      places[page] = plane;
      filled[plane] = true;
    }
  }
  if (std::ranges::count(places, -1) != 0) refuse_places();
  return places;
}

/// Whether the node says something that a `Stack` has no place for.
bool says_more(const pugi::xml_node& node) {
  constexpr auto known =
      std::to_array<std::string_view>({"Image", "Pixels", "Channel", "TiffData", "UUID"});
  if (node.type() != pugi::node_element) return false;
  if (std::ranges::count(known, local_name(node)) == 0)
    return node.first_child() || node.first_attribute();
  if (local_name(node) != "Channel") return false;
  for (const pugi::xml_attribute& attribute : node.attributes()) {
    const std::string_view name = attribute.name();
    if (name != "ID" && name != "Name" && name != "SamplesPerPixel") return true;
  }
  return false;
}

}  // namespace

std::vector<std::int64_t> read_ome(const os::InputFile& file, std::string_view text,
                                   const Pages& pages, ImageMetadata& metadata) {
  if (text.find("openmicroscopy.org/") == std::string_view::npos ||
      text.find("OME") == std::string_view::npos || text.find('<') > 8)
    return {};
  pugi::xml_document document;
  if (const auto result = document.load_buffer(text.data(), text.size()); !result) {
    fail(file.name(), "the OME-XML is damaged: {}", result.description());
  }
  const pugi::xml_node root = document.document_element();
  if (local_name(root) != "OME") return {};
  const pugi::xml_node pixels = find_pixels(file, root);
  const Axes planes = plane_axes(file, pixels, pages);

  Stack& stack = metadata.stack;
  stack.kind = Stack::Kind::ome;
  stack.axes = planes;
  stack.axes.insert(stack.axes.end(), pages.axes.begin(), pages.axes.end());
  stack.name = pixels.parent().attribute("Name").value();
  for (std::size_t i = 0; i < ome_quantities.size(); ++i) {
    const bool is_time = i == stack.voxel_size.size();
    const auto value = parse_real(pixels.attribute(ome_quantities[i]).value());
    const char* const unit =
        pixels.attribute(unit_attribute(ome_quantities[i]).c_str()).as_string(is_time ? "s" : "µm");
    if (value) (is_time ? stack.interval : stack.voxel_size[i]) = Stack::Quantity{*value, unit};
  }
  for (const pugi::xml_node& channel : children_named(pixels, "Channel")) {
    stack.channel_names.emplace_back(channel.attribute("Name").value());
  }
  if (std::ranges::all_of(stack.channel_names, &std::string::empty)) stack.channel_names.clear();
  if (root.find_node(says_more)) note_dropped(metadata, "other OME metadata");
  return place_pages(file, pixels, planes);
}

bool ome_holds(Type type) {
  const auto index = static_cast<std::size_t>(type);
  return index < ome_types.size() && ome_types[index] != nullptr;
}

std::string_view ome_unit(std::string_view unit) {
  constexpr auto spellings = std::to_array<std::pair<std::string_view, std::string_view>>({
      {"um", "µm"},
      {"micron", "µm"},
      {"microns", "µm"},
      {"\\u00B5m", "µm"},
      {"\xB5m", "µm"},
      {"inch", "in"},
      {"meter", "m"},
      {"pixels", "pixel"},
      {"sec", "s"},
      {"msec", "ms"},
      {"us", "µs"},
      {"hr", "h"},
      {"hour", "h"},
  });
  constexpr auto own =
      std::to_array<std::string_view>({"pm", "Å", "nm", "µm", "mm", "cm", "m", "km", "in", "pixel",
                                       "ns", "µs", "ms", "s", "min", "h", "d"});
  for (const auto& [theirs, ours] : spellings) {
    if (unit == theirs) return ours;
  }
  const auto* const found = std::find(own.begin(), own.end(), unit);
  return found == own.end() ? "" : *found;
}

std::string ome_description(const Stack& stack, Type type) {
  const auto set = [](pugi::xml_node node, const std::string& name, const auto& value) {
    node.append_attribute(name.c_str()) = fmt::format("{}", value).c_str();
  };
  const std::string schema = "http://www.openmicroscopy.org/Schemas/OME/2016-06";
  pugi::xml_document document;
  const pugi::xml_node declaration = document.append_child(pugi::node_declaration);
  set(declaration, "version", "1.0");
  set(declaration, "encoding", "UTF-8");
  pugi::xml_node root = document.append_child("OME");
  set(root, "xmlns", schema);
  set(root, "xmlns:xsi", "http://www.w3.org/2001/XMLSchema-instance");
  set(root, "xsi:schemaLocation", schema + " " + schema + "/ome.xsd");
  pugi::xml_node image = root.append_child("Image");
  set(image, "ID", "Image:0");
  if (!stack.name.empty()) set(image, "Name", stack.name);

  pugi::xml_node pixels = image.append_child("Pixels");
  const std::string letters = letters_of(stack.axes);
  const std::int64_t samples = length_of(stack.axes, 'S');
  const std::int64_t channels = length_of(stack.axes, 'C');
  set(pixels, "ID", "Pixels:0");
  set(pixels, "DimensionOrder", std::string{'X', 'Y', letters[2], letters[1], letters[0]});
  set(pixels, "Type", ome_types[static_cast<std::size_t>(type)]);
  for (const char letter : {'X', 'Y', 'Z', 'C', 'T'}) {
    set(pixels, std::string("Size") + letter,
        letter == 'C' ? channels * samples : length_of(stack.axes, letter));
  }
  if (samples > 1) set(pixels, "Interleaved", letters.ends_with('S'));
  for (std::size_t i = 0; i < ome_quantities.size(); ++i) {
    const auto& [value, unit] = i < stack.voxel_size.size() ? stack.voxel_size[i] : stack.interval;
    if (value == 0) continue;
    set(pixels, ome_quantities[i], value);
    set(pixels, unit_attribute(ome_quantities[i]), unit);
  }
  for (std::int64_t c = 0; c < channels; ++c) {
    const pugi::xml_node channel = pixels.append_child("Channel");
    set(channel, "ID", fmt::format("Channel:0:{}", c));
    if (!stack.channel_names.empty()) set(channel, "Name", stack.channel_names[c]);
    set(channel, "SamplesPerPixel", samples);
  }
  const pugi::xml_node data = pixels.append_child("TiffData");
  set(data, "IFD", 0);
  set(data, "PlaneCount", channels * length_of(stack.axes, 'Z') * length_of(stack.axes, 'T'));
  std::ostringstream text;
  document.save(text, "", pugi::format_raw);
  return text.str();
}

}  // namespace texloom::io

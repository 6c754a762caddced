#pragma once

// The descriptions with which OME, ImageJ and tifffile name the axes of a TIFF file's pages.

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "os/files.h"
#include "texloom/io.h"

namespace texloom::io {

using Axes = std::vector<Stack::Axis>;

/// What a description has to account for.
struct Pages {
  std::int64_t count = 1;
  /// Of one page as it is stored: YX, YXS or SYX.
  Axes axes;
};

/// The product of the lengths, saturated.
std::int64_t element_count(const Axes& axes);
/// 1 if there is no such axis.
std::int64_t length_of(const Axes& axes, char letter);
std::string letters_of(const Axes& axes);
/// The letter of a layout that an axis has; 0 for an unknown one.
char layout_axis(char letter);
/// The same, but an unknown axis that a texture has was read as its depth.
inline char texture_axis(char letter) {
  return layout_axis(letter) == 0 ? 'd' : layout_axis(letter);
}
/// Axes of length 1 are left out of a texture, but for its rows and columns.
inline bool is_in_texture(const Stack::Axis& axis) {
  return axis.length > 1 || axis.letter == 'Y' || axis.letter == 'X';
}
/// For messages: `"ZYX (5, 480, 640)"`.
std::string to_string(const Axes& axes);

/// The axes, in their order, in which a file of the stack's kind stores a texture.
Axes axes_to_write(const Stack& stack, const TextureDescription& description);

// A reader fills `metadata.stack`, whose axes then describe the samples of one page after another.
// It leaves the kind `none` if the text is not its own.

/// Returns the place of each page in that sequence.
std::vector<std::int64_t> read_ome(const os::InputFile& file, std::string_view text,
                                   const Pages& pages, ImageMetadata& metadata);
void read_imagej(const os::InputFile& file, std::string_view text, const Pages& pages,
                 ImageMetadata& metadata);
void read_shaped(const os::InputFile& file, std::string_view text, const Pages& pages,
                 ImageMetadata& metadata);

bool ome_holds(Type type);
bool imagej_holds(Type type);
/// OME's name for a unit; empty if it has none.
std::string_view ome_unit(std::string_view unit);

std::string ome_description(const Stack& stack, Type type);
std::string imagej_description(const Stack& stack);
std::string shaped_description(const Stack& stack);

/// ImageJ keeps a voxel's width and height in the resolution tags, and the rest under these keys.
/// tifffile's users do the same.
using Properties = std::vector<std::pair<std::string, std::string>>;
/// Moves the resolution to the voxel size, and removes the keys that it reads.
void read_calibration(Properties& properties, ImageMetadata& metadata);
Properties calibration_properties(const Stack& stack);
/// For the tags.
std::optional<Resolution> calibration_resolution(const Stack& stack);
/// Removes a key, and returns its value or nothing.
std::string take(Properties& properties, std::string_view key);

}  // namespace texloom::io

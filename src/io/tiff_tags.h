#pragma once

// A TIFF directory as it is stored. libtiff hides a tag that comes twice or has a value that it
// does not know, and makes up some that are missing.

#include <cstdint>
#include <string>
#include <vector>

#include "io/codec.h"
#include "io/tiff.h"

namespace texloom::io {

class TiffTags {
 public:
  /// Of the current page.
  TiffTags(const os::InputFile& file, const Tiff& tiff);

  /// How many values a tag has; 0 if it is absent.
  std::uint64_t count(std::uint16_t tag) const;
  /// Every ImageDescription. tifffile puts its own after the user's.
  std::vector<std::string> descriptions() const;
  /// All but the descriptions.
  ImageMetadata metadata() const;

 private:
  struct Entry {
    std::uint16_t tag = 0;
    std::uint64_t count = 0;
    /// The values if they fit, and otherwise their offset.
    std::string field;
  };

  std::optional<Resolution> resolution() const;

  const os::InputFile& file_;
  const Tiff& tiff_;
  ByteOrder order_;
  std::vector<Entry> entries_;
};

}  // namespace texloom::io

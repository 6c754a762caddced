#include "cpu/median/tile_io.h"

#include <algorithm>

#include "cpu/pixels/convert.h"
#include "plan/border.h"

namespace texloom::cpu {
namespace {

SampleRows rows_of(const KeyBlock& block, int planes, std::int64_t skipped_bytes, std::int64_t y,
                   std::int64_t z) {
  SampleRows rows{};
  for (int plane = 0; plane < planes; ++plane) rows[plane] = block.row(plane, y, z) + skipped_bytes;
  return rows;
}

class KeyReader {
 public:
  KeyReader(const TileSite& site, const MedianTile& tile, Arena& arena)
      : site_(site),
        tile_(tile),
        border_(std::get<plan::Stencil>(site.code.pass.taps).border),
        extent_(site.geometry().source.size),
        first_(site.first_texel(tile.window)),
        region_(tile.region()),
        pixel_bytes_(std::int64_t{tile.step} * tile.rules.size) {
    if (site.source) return;
    reader_.emplace(site.code, site.binding, arena);
    reader_->select(site.image, site.channel_plane);
  }

  bool read() {
    const std::int64_t begin = std::max<std::int64_t>(0, -first_[0]);
    const std::int64_t end = std::min(region_[0], extent_[0] - first_[0]);
    read_columns(begin, first_[0] + begin, end - begin);
    add_border(0, begin, begin, end);
    add_border(end, region_[0], begin, end);
    return has_nans_;
  }

 private:
  /// Sets the columns from `column` to `stop`, from those between `begin` and `end` where it can.
  void add_border(std::int64_t column, std::int64_t stop, std::int64_t begin, std::int64_t end) {
    const auto texel_of = [&](std::int64_t i) {
      return plan::texel_at(first_[0] + i, extent_[0], border_);
    };
    for (std::int64_t count = 1; column < stop; column += count) {
      const std::int64_t x = texel_of(column);
      count = 1;
      if (x == plan::outside) {
        count = stop - column;
        for (std::int64_t row = 0; row < region_[1] * region_[2]; ++row) {
          fill(column, row % region_[1], row / region_[1], count);
        }
      } else if (x - first_[0] >= begin && x - first_[0] < end) {
        copy_column(x - first_[0], column);
      } else {
        while (column + count < stop && texel_of(column + count) == x + count) ++count;
        read_columns(column, x, count);
      }
    }
  }

  void copy_column(std::int64_t from, std::int64_t to) const {
    const int step = tile_.step;
    const std::int64_t rows = region_[1];
    const std::int64_t pitch = tile_.keys.y;
    with_key_type(tile_.rules.size, [&]<class Key>(Key) {
      tile_.for_each_row({1, 1, region_[2]}, [&](int plane, std::int64_t, std::int64_t z) {
        for (int i = 0; i < step; ++i) {
          std::byte* row = tile_.keys.row(plane, 0, z);
          const std::int64_t source = from * step + i;
          const std::int64_t target = to * step + i;
          for (std::int64_t y = 0; y < rows; ++y, row += pitch) {
            store_key(load_key<Key>(row, source), row, target);
          }
        }
      });
    });
  }

  void read_columns(std::int64_t column, std::int64_t x, std::int64_t count) {
    const bool copies = is_contiguous() && tile_.rules.keys_are_samples();
    for (std::int64_t z = 0; z < region_[2]; ++z) {
      const std::int64_t layer = plan::texel_at(first_[2] + z, extent_[2], border_);
      for (std::int64_t y = 0; y < region_[1]; ++y) {
        const plan::Int3 texel{x, plan::texel_at(first_[1] + y, extent_[1], border_), layer};
        if (texel[1] == plan::outside || layer == plan::outside) {
          fill(column, y, z, count);
        } else if (copies) {
          copy_run(site_.source->at(texel), count, tile_.keys.row(0, y, z) + column * pixel_bytes_);
        } else {
          read_run(texel, count, rows_of(tile_.keys, tile_.planes, column * pixel_bytes_, y, z));
        }
      }
    }
  }

  void fill(std::int64_t column, std::int64_t y, std::int64_t z, std::int64_t count) {
    const int channels = tile_.planes * tile_.step;
    with_key_type(tile_.rules.size, [&]<class Key>(Key) {
      for (int channel = 0; channel < channels; ++channel) {
        const auto key =
            static_cast<Key>(tile_.rules.fill[site_.channel_plane * channels + channel]);
        has_nans_ |= tile_.rules.nans.contains(key);
        Key* const row = tile_.keys.row<Key>(channel / tile_.step, y, z) + channel % tile_.step;
        for (std::int64_t x = column; x < column + count; ++x) row[x * tile_.step] = key;
      }
    });
  }

  bool is_contiguous() const { return site_.source && site_.source->strides[0] == pixel_bytes_; }

  /// The short rows of a rim tile cost little more than their bytes this way.
  void copy_run(const std::byte* samples, std::int64_t count, std::byte* keys) const {
    for (int plane = 0; plane < tile_.planes; ++plane) {
      std::memcpy(keys + plane * tile_.keys.plane, samples + plane * site_.source->channel,
                  count * pixel_bytes_);
    }
  }

  void read_run(const plan::Int3& texel, std::int64_t count, const SampleRows& rows) {
    const median::KeyRules& rules = tile_.rules;
    if (reader_) {
      decode_run(texel, count, rows);
    } else if (!is_contiguous()) {
      deinterleave(site_.source->at(texel), shape_of(*site_.source, rules, tile_.planes), rows,
                   static_cast<int>(count));
    }
    for (int plane = 0; plane < tile_.planes; ++plane) {
      const std::byte* const samples =
          is_contiguous() ? site_.source->at(texel) + plane * site_.source->channel : rows[plane];
      has_nans_ |= to_keys(rules, samples, rows[plane], count * tile_.step);
    }
  }

  void decode_run(const plan::Int3& texel, std::int64_t count, const SampleRows& rows) {
    const Type type = median::carrier_type(site_.code.pass);
    for (std::int64_t done = 0; done < count; done += max_run) {
      const int run = run_length(count - done);
      const Channels channels = reader_->read({texel[0] + done, texel[1], texel[2]}, run);
      for (int plane = 0; plane < tile_.planes; ++plane) {
        narrow(type, channels[plane], rows[plane] + done * pixel_bytes_, run);
      }
    }
  }

  const TileSite& site_;
  const MedianTile& tile_;
  Border border_;
  plan::Int3 extent_;
  plan::Int3 first_;
  plan::Int3 region_;
  std::int64_t pixel_bytes_;
  std::optional<RowReader> reader_;
  bool has_nans_ = false;
};

/// Calls `visit(rows, pixel)` with each row of results and its first target pixel.
template <class Visit>
void for_each_result_row(const TileSite& site, const MedianTile& tile, const Visit& visit) {
  const plan::Int3 first = site.first_pixel();
  for (std::int64_t z = 0; z < tile.size[2]; ++z) {
    for (std::int64_t y = 0; y < tile.size[1]; ++y) {
      visit(rows_of(tile.results, tile.planes, 0, y, z),
            plan::Int3{first[0], first[1] + y, first[2] + z});
    }
  }
}

void write_samples(const TileSite& site, const MedianTile& tile) {
  const Pixels& target = *site.target;
  const bool is_contiguous = target.strides[0] == std::int64_t{tile.step} * tile.rules.size;
  for_each_result_row(site, tile, [&](const SampleRows& rows, const plan::Int3& pixel) {
    for (int plane = 0; plane < tile.planes; ++plane) {
      std::byte* const samples =
          is_contiguous ? target.at(pixel) + plane * target.channel : rows[plane];
      to_samples(tile.rules, rows[plane], samples, tile.row_keys());
    }
    if (is_contiguous) return;
    interleave({rows[0], rows[1], rows[2], rows[3]}, target.at(pixel),
               shape_of(target, tile.rules, tile.planes), static_cast<int>(tile.size[0]));
  });
}

void write_through_ops(const TileSite& site, const MedianTile& tile, Arena& arena) {
  RowWriter writer(site.code, site.binding, arena);
  writer.select(site.image, site.channel_plane);
  const MutableChannels channels = take_channels(arena, tile.planes);
  const Type type = median::carrier_type(site.code.pass);
  for_each_result_row(site, tile, [&](const SampleRows& rows, const plan::Int3& pixel) {
    for (std::int64_t done = 0; done < tile.size[0]; done += max_run) {
      const int run = run_length(tile.size[0] - done);
      for (int plane = 0; plane < tile.planes; ++plane) {
        std::byte* const samples = rows[plane] + done * tile.rules.size;
        to_samples(tile.rules, samples, samples, run);
        widen(type, samples, channels[plane], run);
      }
      writer.write(read_only(channels), {pixel[0] + done, pixel[1], pixel[2]}, run);
    }
  });
}

}  // namespace

plan::Int3 TileSite::first_texel(const plan::Int3& window) const {
  return {start[0] - window[0] / 2, start[1] - window[1] / 2, start[2] - window[2] / 2};
}

plan::Int3 TileSite::first_pixel() const {
  const plan::Int3& origin = geometry().placement.origin;
  return {start[0] + origin[0], start[1] + origin[1], start[2] + origin[2]};
}

PixelShape shape_of(const Pixels& pixels, const median::KeyRules& rules, int channels) {
  return {rules.size, channels, pixels.strides[0], pixels.channel};
}

bool read_keys(const TileSite& site, const MedianTile& tile, Arena& arena) {
  return KeyReader(site, tile, arena).read();
}

void write_results(const TileSite& site, const MedianTile& tile, Arena& arena) {
  if (site.target) {
    write_samples(site, tile);
  } else {
    write_through_ops(site, tile, arena);
  }
}

}  // namespace texloom::cpu

#include "cpu/pixels/row_io.h"

#include <algorithm>
#include <bit>
#include <cstring>

namespace texloom::cpu {

PassCode::PassCode(const plan::Pass& pass, Shortcut shortcut)
    : pass(pass), shortcut(shortcut), ops(pass.ops, true) {
  const bool loads_image = pass.source.texture.format.sensor && pass.decodes_format_only;
  if (pass.decode && !loads_image) decode.emplace(*pass.decode, false);
  if (shortcut == Shortcut::yuv) yuv.emplace(pass.source.texture.format);
}

RowReader::RowReader(const PassCode& code, const plan::Binding& binding, Arena& arena)
    : pass_(code.pass),
      binding_(binding),
      plain_yuv_(code.yuv),
      loaded_(take_channels(arena, pass_.source.channels)),
      staging_(take_channels(arena, pass_.source.channels)) {
  if (code.decode && !plain_yuv_) decode_.emplace(*code.decode, arena);
  if (pass_.source.texture.format.yuv) chroma_ = {take_channels(arena, 2), take_channels(arena, 2)};
  if (pass_.source.texture.format.sensor) sensor_.emplace(pass_, binding, arena);
}

void RowReader::select(std::int64_t image, std::int64_t channel_plane) {
  if (decode_) decode_->select(pass_, &binding_, image, channel_plane);
  origin_ = pass_.geometry_of(image).source.origin;
  if (sensor_) {
    sensor_->select(image, image);
  } else if (pass_.source.texture.format.yuv) {
    yuv_ = YuvPlanes(pass_, binding_, image);
  } else {
    pixels_ = source_pixels(pass_, binding_, image, channel_plane);
  }
}

Channels RowReader::read(const plan::Int3& start, int count) {
  load(start, count, loaded_);
  return decode_ ? decode_->run(read_only(loaded_), start, count) : read_only(loaded_);
}

void RowReader::read_into(const plan::Int3& start, std::int64_t count,
                          const MutableChannels& rows) {
  for (std::int64_t done = 0; done < count; done += max_run) {
    const plan::Int3 position{start[0] + done, start[1], start[2]};
    const int length = run_length(count - done);
    if (!decode_) {
      load(position, length, advanced(rows, done));
      continue;
    }
    const Channels decoded = read(position, length);
    for (int channel = 0; channel < pass_.tap_channels(); ++channel) {
      std::memcpy(rows[channel] + done, decoded[channel], sizeof(float) * length);
    }
  }
}

void RowReader::load(const plan::Int3& start, int count, const MutableChannels& rows) {
  if (sensor_) return sensor_->load(start, count, rows);
  const Type type = pass_.source.type;
  if (!pass_.source.texture.format.yuv) {
    load_pixels(type, pixels_.at(start), shape_of(pixels_, type, pass_.source.channels), staging_,
                rows, count);
    return;
  }
  const plan::Int3 position{origin_[0] + start[0], origin_[1] + start[1], 0};
  if (plain_yuv_) {
    // A pixel in an odd column shares its chroma with the one before the run.
    const int odd = static_cast<int>(position[0] % 2);
    if (odd == 1) decode_plain_yuv(position, 1, rows);
    if (count > odd)
      decode_plain_yuv({position[0] + odd, position[1], 0}, count - odd, advanced(rows, odd));
    return;
  }
  load_pixels(type, yuv_.luma.at(position), shape_of(yuv_.luma, type, 1), staging_, rows, count);
  load_chroma(position, count, rows);
}

void RowReader::decode_plain_yuv(const plan::Int3& start, int count, const MutableChannels& rows) {
  const plan::Int3 shared{start[0] / 2, start[1] >> yuv_.row_shift, 0};
  if (plain_yuv_ && pass_.source.type == Type::uint8 && yuv_.luma.strides[0] == 1 &&
      yuv_.chroma[0].strides[0] == 2 && yuv_.chroma_is_paired() && yuv_.chroma[0].channel != 0 &&
      count >= max_vector && count % 2 == 0) {
    const int u_place = yuv_.chroma[0].channel < 0 ? 1 : 0;
    return decode_paired_yuv(*plain_yuv_, yuv_.luma.at(start), yuv_.chroma[u_place].at(shared),
                             u_place, rows, count);
  }
  std::array<const std::byte*, 3> samples{};
  const auto gather = [&](const Pixels& plane, int first, int channels, const plan::Int3& from,
                          int length) {
    const PixelShape shape = shape_of(plane, pass_.source.type, channels);
    const SampleRows to{bytes_of(staging_[first]), bytes_of(staging_[2])};
    if (!shape.is_planar()) deinterleave(plane.at(from), shape, to, length);
    for (int channel = 0; channel < channels; ++channel) {
      samples[first + channel] =
          shape.is_planar() ? plane.at(from) + channel * plane.channel : to[channel];
    }
  };
  gather(yuv_.luma, 0, 1, start, count);
  const int channels = yuv_.chroma_is_paired() ? 2 : 1;
  for (int plane = 0; plane < 2; plane += channels) {
    gather(yuv_.chroma[plane], 1 + plane, channels, shared, (count + 1) / 2);
  }
  if (plain_yuv_) decode_yuv(*plain_yuv_, samples, rows, count);
}

void RowReader::load_chroma(const plan::Int3& start, int count, const MutableChannels& rows) {
  const auto [x, y, z] = start;
  if (yuv_.column_shift == 0) {
    for (int plane = 0; plane < 2; ++plane) {
      const Pixels& pixels = yuv_.chroma[plane];
      load_pixels(pass_.source.type, pixels.at(start), shape_of(pixels, pass_.source.type, 1),
                  staging_, {rows[1 + plane]}, count);
    }
    return;
  }
  const ChromaWeights weights{yuv_.sides[1][y % 2], yuv_.sides[0][0], yuv_.sides[0][1]};
  const std::int64_t first = x / 2;
  const auto samples = static_cast<int>((x + count - 1) / 2 - first + 1);
  const std::int64_t own_y = y >> yuv_.row_shift;
  const bool blends_rows = weights.other_row != 0;
  load_chroma_row(first, own_y, samples, chroma_[0]);
  if (blends_rows) {
    const auto other_y = std::clamp<std::int64_t>(own_y + (y % 2 == 0 ? -1 : 1), 0, yuv_.last_y);
    load_chroma_row(first, other_y, samples, chroma_[1]);
  }
  for (int plane = 0; plane < 2; ++plane) {
    // Doubling starts on an even pixel, and writes whole pairs of vectors.
    std::array<float, max_run + 2 * max_vector> doubled;
    double_chroma(chroma_[0][plane] + 1, chroma_[blends_rows ? 1 : 0][plane] + 1, weights,
                  doubled.data(), samples);
    std::memcpy(rows[1 + plane], doubled.data() + x % 2, sizeof(float) * count);
  }
}

/// Loads `count` samples and one on each side, which repeats the edge of the plane.
void RowReader::load_chroma_row(std::int64_t first, std::int64_t y, int count,
                                const MutableChannels& rows) {
  const Type type = pass_.source.type;
  const int before = first > 0 ? 1 : 0;
  const int after = first + count <= yuv_.last_x ? 1 : 0;
  const int channels = yuv_.chroma_is_paired() ? 2 : 1;
  const MutableChannels to = advanced(rows, 1 - before);
  for (int plane = 0; plane < 2; plane += channels) {
    const Pixels& pixels = yuv_.chroma[plane];
    load_pixels(type, pixels.at({first - before, y, 0}), shape_of(pixels, type, channels), staging_,
                {to[plane], to[1]}, before + count + after);
  }
  for (int plane = 0; plane < 2; ++plane) {
    if (before == 0) rows[plane][0] = rows[plane][1];
    if (after == 0) rows[plane][count + 1] = rows[plane][count];
  }
}

RowWriter::RowWriter(const PassCode& code, const plan::Binding& binding, Arena& arena)
    : pass_(code.pass),
      binding_(binding),
      ops_use_position_(code.ops.is_positional()),
      ops_(code.ops, arena),
      staging_(take_channels(arena, pass_.target.channels)),
      padding_(take_channels(arena, static_cast<int>(pass_.padding.size()))) {}

void RowWriter::select(std::int64_t image, std::int64_t channel_plane) {
  ops_.select(pass_, &binding_, image, channel_plane);
  pixels_ = target_pixels(pass_, binding_, image, channel_plane);
  shape_ = shape_of(pixels_, pass_.target.type, pass_.target.channels);
  for (std::size_t channel = 0; channel < pass_.padding.size(); ++channel) {
    const std::uint32_t word =
        binding_.word(pass_.parameters[pass_.padding[channel]], image, channel_plane);
    fill_row(std::bit_cast<float>(word), padding_[channel], max_run);
  }
}

void RowWriter::write(const Channels& taps, const plan::Int3& start, int count) {
  store_pixels(pass_.target.type, ops_.run(taps, start, count), staging_, pixels_.at(start), shape_,
               count);
}

void RowWriter::pad(const plan::Int3& start, std::int64_t count) {
  Channels channels{};
  for (std::int64_t done = 0; done < count; done += max_run) {
    const plan::Int3 position{start[0] + done, start[1], start[2]};
    const int length = run_length(count - done);
    if (done == 0 || ops_use_position_) channels = ops_.run(read_only(padding_), position, length);
    store_pixels(pass_.target.type, channels, staging_, pixels_.at(position), shape_, length);
  }
}

}  // namespace texloom::cpu

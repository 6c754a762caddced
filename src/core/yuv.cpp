#include "core/yuv.h"

#include <algorithm>

#include "core/names.h"
#include "core/refuse.h"

namespace texloom {
namespace {

using enum YuvStorage::Arrangement;

/// In the order of `Yuv::Packing`.
constexpr auto storages = std::to_array<YuvStorage>({
    {"nv12", paired, {1, 1}},
    {"nv21", paired, {1, 1}, 8, 0, true},
    {"i420", planar, {1, 1}},
    {"p010", paired, {1, 1}, 10, 6},
    {"yuyv", interleaved, {1, 0}},
    {"uyvy", interleaved, {1, 0}, 8, 0, true},
    {"yuv422p", planar, {1, 0}},
    {"yuv444p", planar, {0, 0}},
    {"yuv420p10le", planar, {1, 1}, 10},
    {"yuv422p10le", planar, {1, 0}, 10},
    {"yuv444p10le", planar, {0, 0}, 10},
    {"yuv420p12le", planar, {1, 1}, 12},
    {"yuv422p12le", planar, {1, 0}, 12},
    {"yuv444p12le", planar, {0, 0}, 12},
});

constexpr auto packing_names = [] {
  std::array<std::string_view, storages.size()> all;
  std::ranges::transform(storages, all.begin(), &YuvStorage::name);
  return all;
}();

constexpr auto packing_aliases = std::to_array<Alias>({{"yuv420p", "i420"},
                                                       {"yuvj420p", "i420"},
                                                       {"yuvj422p", "yuv422p"},
                                                       {"yuvj444p", "yuv444p"},
                                                       {"i422", "yuv422p"},
                                                       {"i444", "yuv444p"},
                                                       {"p010le", "p010"},
                                                       {"yuyv422", "yuyv"},
                                                       {"uyvy422", "uyvy"}});

/// ffmpeg reads a name without its byte order as the machine's.
std::string own_name(std::string_view name) {
  const std::string lower = lower_case(name);
  return find_name(packing_names, lower + "le") ? lower + "le" : unaliased(packing_aliases, lower);
}

}  // namespace

Names names(Yuv::Packing) { return packing_names; }

const YuvStorage& storage_of(const Yuv& yuv) {
  return storages.at(static_cast<std::size_t>(yuv.packing));
}

bool is_cosited(const Yuv& yuv, std::size_t axis) {
  return storage_of(yuv).shifts.at(axis) == 1 &&
         (yuv.chroma == Yuv::Chroma::topleft || (yuv.chroma == Yuv::Chroma::left && axis == 0));
}

bool have_one_grid(const Yuv& a, const Yuv& b) {
  return storage_of(a).shifts == storage_of(b).shifts && is_cosited(a, 0) == is_cosited(b, 0) &&
         is_cosited(a, 1) == is_cosited(b, 1);
}

Yuv parse_yuv(std::string_view subject, std::string_view packing, std::string_view matrix,
              std::string_view range, std::string_view chroma, Yuv::Range usual) {
  const bool is_full = lower_case(packing).starts_with("yuvj");
  Yuv yuv{choose<Yuv::Packing>(subject, "a YUV format", own_name(packing)),
          choose<Yuv::Matrix>(subject, "matrix", matrix), is_full ? Yuv::Range::full : usual,
          choose<Yuv::Chroma>(subject, "chroma", chroma)};
  if (!range.empty()) yuv.range = choose<Yuv::Range>(subject, "range", range);
  if (is_full && yuv.range != Yuv::Range::full) {
    refuse(subject, "{} has the full range, got range {}", packing, range);
  }
  return yuv;
}

Yuv Yuv::parse(std::string_view packing, std::string_view matrix, std::string_view range,
               std::string_view chroma) {
  return parse_yuv("format", packing, matrix, range, chroma, Range::limited);
}

bool Yuv::is_packing(std::string_view name) {
  return find_name(packing_names, own_name(name)).has_value();
}

bool Yuv::halves_columns() const { return storage_of(*this).shifts[0] == 1; }
bool Yuv::halves_rows() const { return storage_of(*this).shifts[1] == 1; }

}  // namespace texloom

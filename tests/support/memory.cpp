#include "support/memory.h"

#include <sys/mman.h>
#include <unistd.h>

#include <cstring>

#include "reference/numbers.h"

namespace texloom::test {
namespace {

constexpr std::byte guard_byte{0xFF};
constexpr std::int64_t margin = 1024;

std::int64_t multiple_above(std::int64_t value, std::int64_t unit) {
  return (value + unit - 1) / unit * unit;
}

/// `bytes` accessible bytes between two inaccessible pages.
std::shared_ptr<std::byte> map_guarded(std::int64_t bytes) {
  const std::int64_t page = sysconf(_SC_PAGESIZE);
  const std::int64_t whole = bytes + 2 * page;
  void* mapping = mmap(nullptr, whole, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapping == MAP_FAILED) throw std::bad_alloc();
  std::byte* first = static_cast<std::byte*>(mapping) + page;
  mprotect(first, bytes, PROT_READ | PROT_WRITE);
  return {first, [mapping, whole](std::byte*) { munmap(mapping, whole); }};
}

struct Arrangement {
  std::vector<std::int64_t> strides;
  /// From the lowest address to the sample at index 0, and to the end of the highest sample.
  std::int64_t offset = 0;
  std::int64_t bytes = 0;
};

Arrangement arrange(const TextureDescription& description, Placement placement) {
  const std::vector<std::int64_t> shape = description.shape();
  const std::string_view axes = description.layout.axes();
  const std::int64_t sample = size_of(description.format.type);
  Arrangement result{std::vector<std::int64_t>(shape.size()), 0, sample};
  std::int64_t stride = sample;
  for (std::size_t i = shape.size(); i-- > 0;) {
    if (placement == Placement::sparse) stride *= 2;
    const bool backwards = placement == Placement::reversed ||
                           (placement == Placement::flipped && (axes[i] == 'h' || axes[i] == 'n'));
    result.strides[i] = backwards ? -stride : stride;
    const std::int64_t reach = stride * std::max<std::int64_t>(shape[i] - 1, 0);
    result.bytes += reach;
    if (backwards) result.offset += reach;
    stride += reach;
    if (axes[i] == 'w' && placement == Placement::pitched) stride = multiple_above(stride + 1, 256);
    if (axes[i] == 'w' && placement == Placement::unaligned) {
      stride += (stride / sample % 2 == 0 ? 3 : 2) * sample;
    }
  }
  return result;
}

TextureDescription bytes_description(std::int64_t bytes) {
  return {Type::uint8, "w", {.width = bytes}};
}

bool holds_guard(const std::byte* first, std::int64_t bytes) {
  return std::count(first, first + bytes, guard_byte) == bytes;
}

}  // namespace

const char* name_of(Placement placement) {
  constexpr std::array names = {"dense", "pitched", "unaligned", "flipped", "reversed", "sparse"};
  return names.at(static_cast<std::size_t>(placement));
}

Placement any_placement(Random& random) {
  using enum Placement;
  return random.any({dense, dense, dense, pitched, pitched, pitched, pitched, unaligned, unaligned,
                     flipped, reversed, sparse});
}

double noise(Type type, const Position&, Random& random) {
  if (reference::is_float(type)) return random.real(-100, 300);
  return std::floor(random.real(reference::lowest(type), reference::highest(type) + 1));
}

Content noise_with(std::vector<double> values, int one_in) {
  return [values = std::move(values), one_in](Type type, const Position& at, Random& random) {
    return random.one_in(one_in) ? random.any(values) : noise(type, at, random);
  };
}

Content listed(std::vector<double> values, const Extent& extent) {
  return [values = std::move(values), extent](Type, const Position& at, Random&) {
    return values[reference::number_of(at, extent) % values.size()];
  };
}

Memory::Memory(const TextureDescription& description, Placement placement, Flush flush)
    : view_(&page_bytes_, description) {
  const Arrangement arrangement = arrange(description, placement);
  const std::int64_t sample = size_of(description.format.type);
  bytes_ = arrangement.bytes;
  page_bytes_ = multiple_above(bytes_ + sample, sysconf(_SC_PAGESIZE));
  pages_ = map_guarded(page_bytes_);
  std::fill_n(pages_.get(), page_bytes_, guard_byte);
  const std::int64_t lead = placement == Placement::unaligned ? sample : 0;
  first_ = pages_.get() + (flush == Flush::end ? page_bytes_ - bytes_ : lead);
  view_ = TextureView::array({.data = first_ + arrangement.offset,
                              .format = description.format,
                              .layout = description.layout,
                              .shape = description.shape(),
                              .strides = arrangement.strides,
                              .channels = description.extent.channels});
}

void Memory::for_each_sample(const std::function<void(const Position&, std::byte*)>& visit) const {
  Extent extent = view_.description().extent;
  if (view_.description().layout.is_slices4()) extent.channels = multiple_above(extent.channels, 4);
  Position at;
  auto& [x, y, z] = at.texel;
  for (at.image = 0; at.image < extent.batch; ++at.image) {
    for (z = 0; z < extent.depth; ++z) {
      for (y = 0; y < extent.height; ++y) {
        for (x = 0; x < extent.width; ++x) {
          for (at.channel = 0; at.channel < extent.channels; ++at.channel) {
            visit(at, reference::address_of(view_, at));
          }
        }
      }
    }
  }
}

void Memory::fill(const Content& content, Random& random) {
  const Type type = view_.description().format.type;
  for_each_sample([&](const Position& at, std::byte* address) {
    if (at.channel >= view_.description().extent.channels) {
      reference::store(type, 0, address);
    } else if (content) {
      reference::store(type, content(type, at, random), address);
    } else {
      const std::uint64_t bits = random.bits();
      std::memcpy(address, &bits, size_of(type));
    }
  });
}

void Memory::fill(const Content& content) {
  Random random(0);
  fill(content, random);
}

void Memory::unify_half_nans() {
  if (view_.description().format.type != Type::float16) return;
  for_each_sample([](const Position&, std::byte* address) {
    const std::uint16_t kept = 0x7FFF;
    if (std::isnan(reference::load(Type::float16, address))) std::memcpy(address, &kept, 2);
  });
}

std::vector<double> Memory::values() const {
  std::vector<double> numbers;
  for_each_sample([&](const Position& at, const std::byte* address) {
    if (at.channel >= view_.description().extent.channels) return;
    numbers.push_back(reference::load(view_.description().format.type, address));
  });
  return numbers;
}

TextureView Memory::mirror(const Device& device, std::byte* first, std::int64_t bytes) {
  mirror_.emplace(bytes_description(bytes), device);
  copy(TextureView(first, bytes_description(bytes)), *mirror_);
  Plane plane = mirror_->planes()[0];
  plane.offset += static_cast<std::byte*>(view_.data()) - first_ + bytes - bytes_;
  if (!staged_.empty()) plane.offset -= margin;
  plane.strides = view_.strides();
  return {{&plane, 1}, view_.description(), device};
}

TextureView Memory::upload(const Device& device) {
  if (device.kind() == Device::Kind::cpu) return view_;
  staged_.clear();
  const std::int64_t lead = (first_ - pages_.get()) % 256;
  return mirror(device, first_ - lead, lead + bytes_);
}

TextureView Memory::upload_with_margin(const Device& device) {
  if (device.kind() == Device::Kind::cpu) return view_;
  const std::int64_t lead = margin + (first_ - pages_.get()) % 256;
  staged_.assign(lead + bytes_ + margin, guard_byte);
  std::copy_n(first_, bytes_, &staged_[lead]);
  return mirror(device, staged_.data(), std::ssize(staged_));
}

void Memory::download() {
  if (staged_.empty()) return;
  copy(*mirror_, TextureView(staged_.data(), mirror_->description()));
  std::copy_n(staged_.end() - margin - bytes_, bytes_, first_);
}

bool Memory::guards_are_intact() const {
  std::vector<std::byte> gaps(pages_.get(), pages_.get() + page_bytes_);
  const int sample = size_of(view_.description().format.type);
  for_each_sample([&](const Position&, const std::byte* address) {
    std::fill_n(&gaps[address - pages_.get()], sample, guard_byte);
  });
  if (!holds_guard(gaps.data(), page_bytes_)) return false;
  return staged_.empty() || (holds_guard(staged_.data(), std::ssize(staged_) - margin - bytes_) &&
                             holds_guard(&staged_.back() + 1 - margin, margin));
}

}  // namespace texloom::test

#include "io/tiff.h"

#include <array>
#include <cerrno>
#include <cstdio>
#include <new>
#include <utility>

#include "core/refuse.h"
#include "core/samples.h"
#include "os/files.h"
#include "os/system.h"

namespace texloom::io {

std::uint16_t tiff_sample_format(Type type) {
  if (is_float(type)) return SAMPLEFORMAT_IEEEFP;
  return lowest(type) < 0 ? SAMPLEFORMAT_INT : SAMPLEFORMAT_UINT;
}

std::optional<Type> find_tiff_type(std::uint16_t sample_format, int bits) {
  for (const Type type :
       {Type::uint8, Type::uint16, Type::uint32, Type::uint64, Type::int8, Type::int16, Type::int32,
        Type::int64, Type::float16, Type::float32, Type::float64}) {
    if (tiff_sample_format(type) == sample_format && 8 * size_of(type) == bits) return type;
  }
  return std::nullopt;
}

Tiff::Tiff(int descriptor, std::string name, const char* mode, std::int64_t max_bytes)
    : name_(std::move(name)), writing_(mode[0] == 'w') {
  const std::unique_ptr<TIFFOpenOptions, void (*)(TIFFOpenOptions*)> options(TIFFOpenOptionsAlloc(),
                                                                             TIFFOpenOptionsFree);
  if (!options) throw std::bad_alloc();
  TIFFOpenOptionsSetMaxSingleMemAlloc(options.get(), max_bytes);
  TIFFOpenOptionsSetErrorHandlerExtR(options.get(), note_error, this);
  TIFFOpenOptionsSetWarningHandlerExtR(
      options.get(), [](TIFF*, void*, const char*, const char*, va_list) { return 1; }, nullptr);
  errno = 0;
  handle_.reset(TIFFFdOpenExt(os::tiff_descriptor(descriptor), "TIFF", mode, options.get()));
  check(handle_ != nullptr);
}

int Tiff::note_error(TIFF* /*tiff*/, void* self, const char* /*module*/, const char* format,
                     va_list arguments) {
  Tiff& tiff = *static_cast<Tiff*>(self);
  tiff.error_code_ = errno;
  std::array<char, 256> message{};
  if (std::vsnprintf(message.data(), message.size(), format, arguments) > 0) {
    tiff.error_ = message.data();
  }
  return 1;
}

void Tiff::check(bool succeeded) const {
  if (succeeded) return;
  if (!writing_) fail(name_, "the TIFF file is truncated, damaged or unsupported: {}", error_);
  if (error_code_ != 0) os::fail_with_code(name_, "write", error_code_);
  fail(name_, "cannot encode TIFF: {}", error_);
}

bool Tiff::next_page() const {
  if (TIFFLastDirectory(get()) != 0) return false;
  check(TIFFReadDirectory(get()) == 1);
  return true;
}

}  // namespace texloom::io

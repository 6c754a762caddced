#include "os/files.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <cstdio>
#include <utility>

#include "core/refuse.h"
#include "os/system.h"
#include "texloom/io.h"

namespace texloom::os {

void fail_with_code(std::string_view name, std::string_view action, int code) {
  throw FileError(
      fmt::format("[{}] cannot {}: {}", name, action, std::generic_category().message(code)),
      static_cast<std::errc>(code));
}

InputFile::InputFile(const std::filesystem::path& path) : name_(path.string()) {
  std::error_code error;
  const bool is_regular = is_regular_file(path, error);
  if (!error && !is_regular) fail(name_, "cannot read: this is not a regular file");
  if (!error) size_ = static_cast<std::int64_t>(file_size(path, error));
  if (error) fail_with_code(name_, "read", error.default_error_condition().value());
  descriptor_ = open_descriptor(path, O_RDONLY);
  if (descriptor_ < 0) fail_with_code(name_, "read", errno);
}

InputFile::~InputFile() { ::close(descriptor_); }

void InputFile::require(std::int64_t end) const {
  if (end > size_) fail(name_, "the file is truncated: it needs {} bytes and has {}", end, size_);
}

void InputFile::read(std::int64_t offset, void* data, std::int64_t bytes) const {
  for (std::int64_t done = 0; done < bytes;) {
    const std::int64_t count =
        read_at(descriptor_, static_cast<char*>(data) + done, bytes - done, offset + done);
    if (count == 0) fail(name_, "the file is truncated at byte {}", offset + done);
    if (count < 0 && errno != EINTR) fail_with_code(name_, "read", errno);
    done += std::max<std::int64_t>(count, 0);
  }
}

std::string InputFile::part(std::int64_t offset, std::int64_t bytes) const {
  if (offset < 0 || offset >= size_ || bytes < 0) return {};
  std::string text(static_cast<std::size_t>(std::min(bytes, size_ - offset)), '\0');
  read(offset, text.data(), std::ssize(text));
  return text;
}

OutputFile::OutputFile(const std::filesystem::path& path) : name_(path.string()) {
  static std::atomic<unsigned> serial = 0;
  // A name is taken only if a killed process with the same id left it behind.
  while (descriptor_ < 0) {
    partial_ = path.parent_path() / fmt::format(".texloom-{}-{}.part", ::getpid(), serial++);
    descriptor_ = open_descriptor(partial_, O_RDWR | O_CREAT | O_EXCL);
    if (descriptor_ < 0 && errno != EEXIST) fail_with_code(name_, "write", errno);
  }
}

OutputFile::~OutputFile() {
  if (descriptor_ >= 0) ::close(descriptor_);
  std::error_code ignored;
  if (!partial_.empty()) remove(partial_, ignored);
}

void OutputFile::write(const void* data, std::int64_t bytes) {
  for (std::int64_t done = 0; done < bytes;) {
    const ssize_t count = ::write(descriptor_, static_cast<const char*>(data) + done,
                                  std::min<std::int64_t>(bytes - done, 1 << 30));
    if (count < 0 && errno != EINTR) fail_with_code(name_, "write", errno);
    done += std::max<std::int64_t>(count, 0);
  }
}

void OutputFile::seek_to_end() {
  if (::lseek(descriptor_, 0, SEEK_END) < 0) fail_with_code(name_, "write", errno);
}

void OutputFile::commit(bool overwrite) {
  std::error_code ignored;
  const std::filesystem::file_status old = std::filesystem::status(name_, ignored);
  if (exists(old) && (!overwrite || !is_regular_file(old))) fail_with_code(name_, "write", EEXIST);
  if (exists(old)) permissions(partial_, old.permissions() & std::filesystem::perms::all, ignored);
  // A network file system may report a full disk no sooner than this.
  if (::close(std::exchange(descriptor_, -1)) != 0) fail_with_code(name_, "write", errno);
  if (!move_into_place(partial_, name_, overwrite)) fail_with_code(name_, "write", errno);
  partial_.clear();
}

}  // namespace texloom::os

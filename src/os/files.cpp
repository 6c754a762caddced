#include "os/files.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <cstdio>
#include <utility>

#include "core/refuse.h"
#include "texloom/io.h"

namespace texloom::os {

void fail_with_code(std::string_view name, std::string_view action, int code) {
  throw FileError(
      fmt::format("[{}] cannot {}: {}", name, action, std::generic_category().message(code)),
      static_cast<std::errc>(code));
}

InputFile::InputFile(const std::filesystem::path& path) : name_(path.string()) {
  struct stat status {};
  if (::stat(path.c_str(), &status) != 0) fail_with_code(name_, "read", errno);
  if (!S_ISREG(status.st_mode)) fail(name_, "cannot read: this is not a regular file");
  size_ = status.st_size;
  descriptor_ = ::open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor_ < 0) fail_with_code(name_, "read", errno);
}

InputFile::~InputFile() { ::close(descriptor_); }

void InputFile::require(std::int64_t end) const {
  if (end > size_) fail(name_, "the file is truncated: it needs {} bytes and has {}", end, size_);
}

void InputFile::read(std::int64_t offset, void* data, std::int64_t bytes) const {
  for (std::int64_t done = 0; done < bytes;) {
    const ssize_t count = ::pread(descriptor_, static_cast<char*>(data) + done,
                                  static_cast<std::size_t>(bytes - done), offset + done);
    if (count == 0) fail(name_, "the file is truncated at byte {}", offset + done);
    if (count < 0 && errno != EINTR) fail_with_code(name_, "read", errno);
    done += std::max<ssize_t>(count, 0);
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
    descriptor_ = ::open(partial_.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (descriptor_ < 0 && errno != EEXIST) fail_with_code(name_, "write", errno);
  }
}

OutputFile::~OutputFile() {
  if (descriptor_ >= 0) ::close(descriptor_);
  if (!partial_.empty()) ::unlink(partial_.c_str());
}

void OutputFile::write(const void* data, std::int64_t bytes) {
  for (std::int64_t done = 0; done < bytes;) {
    const ssize_t count = ::write(descriptor_, static_cast<const char*>(data) + done,
                                  static_cast<std::size_t>(bytes - done));
    if (count < 0 && errno != EINTR) fail_with_code(name_, "write", errno);
    done += std::max<ssize_t>(count, 0);
  }
}

void OutputFile::seek_to_end() {
  if (::lseek(descriptor_, 0, SEEK_END) < 0) fail_with_code(name_, "write", errno);
}

void OutputFile::commit(bool overwrite) {
  struct stat old {};
  const bool exists = ::stat(name_.c_str(), &old) == 0;
  if (exists && (!overwrite || !S_ISREG(old.st_mode))) fail_with_code(name_, "write", EEXIST);
  if (exists) ::fchmod(descriptor_, old.st_mode & 0777);
  // A network file system may report a full disk no sooner than this.
  if (::close(std::exchange(descriptor_, -1)) != 0) fail_with_code(name_, "write", errno);
  if (!overwrite) {
    // Unlike rename, link refuses a name that has just been taken. A memory card has no links.
    if (::link(partial_.c_str(), name_.c_str()) == 0) return;
    if (errno == EEXIST) fail_with_code(name_, "write", errno);
  }
  if (std::rename(partial_.c_str(), name_.c_str()) != 0) fail_with_code(name_, "write", errno);
  partial_.clear();
}

}  // namespace texloom::os

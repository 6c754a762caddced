#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

namespace texloom::os {

/// Raises `FileError` as `[name] cannot <action>: <the system's words for code>`.
[[noreturn]] void fail_with_code(std::string_view name, std::string_view action, int code);

/// A regular file, open for reading.
class InputFile {
 public:
  explicit InputFile(const std::filesystem::path& path);
  InputFile(const InputFile&) = delete;
  InputFile& operator=(const InputFile&) = delete;
  ~InputFile();

  const std::string& name() const { return name_; }
  int descriptor() const { return descriptor_; }
  std::int64_t size() const { return size_; }

  /// Raises unless the file reaches `end`.
  void require(std::int64_t end) const;
  void read(std::int64_t offset, void* data, std::int64_t bytes) const;
  /// `bytes` bytes from `offset`, or as many as there are.
  std::string part(std::int64_t offset, std::int64_t bytes) const;
  std::string head(std::int64_t bytes) const { return part(0, bytes); }
  std::string contents() const { return head(size_); }

 private:
  std::string name_;
  int descriptor_ = -1;
  std::int64_t size_ = 0;
};

/// A file that has a hidden name, ending in `.part`, until `commit`, and is removed without it.
class OutputFile {
 public:
  explicit OutputFile(const std::filesystem::path& path);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  /// The final name.
  const std::string& name() const { return name_; }
  int descriptor() const { return descriptor_; }

  void write(const void* data, std::int64_t bytes);
  void write(std::string_view bytes) { write(bytes.data(), std::ssize(bytes)); }
  /// Later writes follow whatever has been written through the descriptor.
  void seek_to_end();
  void commit(bool overwrite);

 private:
  std::string name_;
  std::filesystem::path partial_;
  int descriptor_ = -1;
};

}  // namespace texloom::os

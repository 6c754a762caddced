#pragma once

#include <filesystem>
#include <string>

namespace texloom::os {

/// A shared library, which stays loaded for the life of the process.
class Library {
 public:
  /// A name without a folder is looked for in the system's.
  explicit Library(const std::filesystem::path& path);
  /// The program, with all that it has loaded for everyone to use.
  static Library of_process();

  /// Why it could not be loaded, or else empty.
  const std::string& absence() const { return absence_; }

  /// Returns whether the library has a function of that name.
  template <class Pointer>
  bool resolve(Pointer& function, const char* name) const {
    function = reinterpret_cast<Pointer>(find(name));
    return function != nullptr;
  }
  /// Null if it has none.
  void* find(const char* name) const;
  /// The file that a function of the library lies in.
  std::filesystem::path file_of(const char* name) const;

 private:
  Library() = default;

  void* handle_ = nullptr;
  std::string absence_;
};

}  // namespace texloom::os

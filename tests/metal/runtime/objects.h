#pragma once

// A stand-in for the Objective-C runtime. It ends the process at any misuse: a message that its
// receiver does not know or that comes after its last release, or an autorelease without a pool.

#include <cstdarg>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <type_traits>

#include "../shaders.h"

namespace standin {

using UInt = std::uint64_t;

class Object {
 public:
  /// It starts with one reference.
  explicit Object(std::string name);
  virtual ~Object() = default;

  void retain();
  void release();
  Object* autorelease();
  bool knows(const std::string& selector) const { return methods_.contains(selector); }
  std::uintptr_t receive(const std::string& selector, va_list* arguments);

 protected:
  /// The types of `method` say how its arguments are read.
  template <class Method>
  void on(const std::string& selector, Method method) {
    add(selector, std::function(method));
  }
  /// A property.
  template <class Value>
  void has(const std::string& selector, const Value& value) {
    on(selector, [&value] { return value; });
  }
  /// Called after the last release. The object stays, so that a later message is noticed.
  virtual void dispose() {}

 private:
  template <class T>
  static T next(va_list* arguments) {
    if constexpr (std::is_same_v<T, bool>) {
      return (va_arg(*arguments, int) & 0xFF) != 0;
    } else if constexpr (std::is_pointer_v<T> &&
                         std::is_base_of_v<Object, std::remove_pointer_t<T>>) {
      auto* const given = va_arg(*arguments, Object*);
      expect(given != nullptr && given->references_ > 0,
             "an argument is nil, or has been released");
      auto* const object = dynamic_cast<T>(given);
      expect(object != nullptr, "an argument must not be " + given->name_);
      return object;
    } else {
      return va_arg(*arguments, T);
    }
  }

  template <class Result, class... Arguments>
  void add(const std::string& selector, std::function<Result(Arguments...)> method) {
    methods_[selector] = [method]([[maybe_unused]] va_list* arguments) -> std::uintptr_t {
      // Braces read them from left to right.
      std::tuple<Arguments...> values{next<Arguments>(arguments)...};
      if constexpr (std::is_void_v<Result>) {
        std::apply(method, values);
        return 0;
      } else if constexpr (std::is_pointer_v<Result>) {
        return reinterpret_cast<std::uintptr_t>(std::apply(method, values));
      } else {
        return std::apply(method, values);
      }
    };
  }

  std::string name_;
  int references_ = 1;
  std::map<std::string, std::function<std::uintptr_t(va_list*)>> methods_;
};

/// One reference.
template <class T>
std::shared_ptr<T> held(T* object) {
  object->retain();
  return {object, [](T* kept) { kept->release(); }};
}

struct String : Object {
  explicit String(std::string words) : Object("a string"), text(std::move(words)) {
    on("UTF8String", [this] { return text.c_str(); });
  }
  std::string text;
};

Object* autoreleased_string(const std::string& text);
Object* autoreleased_error(const std::string& words);

/// Whether `METAL_STANDIN` names it: `old` for a system before macOS 15, `wrong` for a GPU that
/// flips a bit, and `lost` for one whose kernels fail.
bool has_quirk(const std::string& quirk);

/// An object of one of Metal's classes; null if it has none of that name.
Object* make_metal_object(const std::string& name);
Object* the_device();

}  // namespace standin

#pragma once

// Metal and the Objective-C runtime, loaded at run time.

#include <memory>
#include <string>
#include <vector>

#include "gpu/drivers/metal/names.h"
#include "os/lifetime.h"

namespace texloom::gpu::metal {

template <class Signature>
struct Message;

template <class Result, class... Arguments>
struct Message<Result(Arguments...)> {
  Result operator()(Id receiver, Arguments... arguments) const {
    return send(receiver, selector, arguments...);
  }

  /// `objc_msgSend`, which must be called with the types of the method.
  Result (*send)(Id, void*, Arguments...) = nullptr;
  void* selector = nullptr;
};

struct Api {
#define TEXLOOM_DECLARE(owner, name, selector, signature) Message<signature> name;
  TEXLOOM_METAL_MESSAGES(TEXLOOM_DECLARE)
#undef TEXLOOM_DECLARE

  Id (*class_named)(const char*) = nullptr;
  void* (*push_pool)() = nullptr;
  void (*pop_pool)(void*) = nullptr;

  /// They stay retained for the life of the process.
  std::vector<Id> devices;
  /// Why there are none.
  std::string absence;

  template <class Signature>
  bool knows(Id receiver, const Message<Signature>& message) const {
    return responds_to(receiver, message.selector);
  }
};

/// Loads Metal on first use. Its messages may be sent if it has devices.
const Api& api();

struct Release {
  void operator()(Id object) const;
};

using Owned = std::unique_ptr<void, Release>;

inline Owned retained(Id object) { return Owned(api().retain(object)); }
/// A new object of the class with that name.
Owned make_object(const char* name);

/// Holds the objects that messages return without ownership. The caller's thread may have no pool,
/// or never drain it.
class Pool {
 public:
  /// Raises `Error` in a forked child.
  Pool();
  ~Pool() { api().pop_pool(pool_); }
  Pool(const Pool&) = delete;
  Pool& operator=(const Pool&) = delete;

 private:
  void* pool_;
};

// These need a `Pool`.

Id string_of(const std::string& text);
std::string text_of(Id string);
/// The words of an `NSError`, which may be nil.
std::string words_of(Id error);

}  // namespace texloom::gpu::metal

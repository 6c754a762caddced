#include "objects.h"

#include <atomic>
#include <iostream>
#include <mutex>
#include <set>
#include <vector>

#include "resources.h"

namespace standin {
namespace {

std::atomic<long> live_objects = 0;
thread_local std::vector<std::vector<Object*>> pools;

/// Kernels share their memory with each other, so all happens in turn.
template <class Work>
auto in_turn(const Work& work) {
  static auto* const mutex = new std::recursive_mutex;
  const std::lock_guard lock(*mutex);
  try {
    return work();
  } catch (const std::exception& error) {
    std::cerr << "Metal is misused: " << error.what() << '\n';
    std::_Exit(70);
  }
}

void drain_pool(std::size_t depth) {
  expect(pools.size() == depth, "pools end in the wrong order");
  for (std::size_t i = 0; i < pools.back().size(); ++i) pools.back()[i]->release();
  pools.pop_back();
}

struct Pool : Object {
  Pool() : Object("a pool"), depth(pools.size() + 1) { pools.emplace_back(); }
  void dispose() override { drain_pool(depth); }
  std::size_t depth;
};

struct Failure : Object {
  explicit Failure(const std::string& words) : Object("an error") {
    on("localizedDescription", [words] { return autoreleased_string(words); });
  }
};

struct DeviceList : Object {
  DeviceList() : Object("an array") {
    on("count", [] { return UInt{1}; });
    on("objectAtIndex:", [](UInt index) { return index == 0 ? the_device() : nullptr; });
  }
};

struct Class : Object {
  explicit Class(const std::string& name) : Object("the class " + name) {
    --live_objects;
    on("alloc",
       [name] { return name == "NSAutoreleasePool" ? new Pool : make_metal_object(name); });
    if (name == "NSProcessInfo") {
      on("processInfo", [this] { return this; });
      on("operatingSystemVersionString", [] { return autoreleased_string("a stand-in"); });
    } else if (name == "MTLTextureDescriptor") {
      on("texture2DDescriptorWithPixelFormat:width:height:mipmapped:",
         [](UInt format, UInt width, UInt height, bool /*has_levels*/) {
           auto* const descriptor = new TextureDescriptor;
           descriptor->shape = {.format = format, .width = width, .height = height};
           return descriptor->autorelease();
         });
    } else if (name == "NSString") {
      on("stringWithCString:encoding:", [](const char* text, UInt encoding) {
        expect(encoding == 4, "the encoding is not UTF-8");
        return autoreleased_string(text);
      });
    }
  }
};

}  // namespace

Object::Object(std::string name) : name_(std::move(name)) {
  ++live_objects;
  on("init", [this] { return this; });
  on("retain", [this] { return retain(), this; });
  on("release", [this] { release(); });
  on("autorelease", [this] { return autorelease(); });
  on("respondsToSelector:", [this](const std::string* selector) { return knows(*selector); });
}

void Object::retain() { expect(references_++ > 0, name_ + " is retained after its last release"); }

void Object::release() {
  expect(references_ > 0, name_ + " is released too often");
  if (--references_ > 0) return;
  --live_objects;
  dispose();
  methods_.clear();
}

Object* Object::autorelease() {
  expect(!pools.empty(), name_ + " is autoreleased without a pool, and so leaks");
  pools.back().push_back(this);
  return this;
}

std::uintptr_t Object::receive(const std::string& selector, va_list* arguments) {
  expect(references_ > 0, name_ + " gets " + selector + " after its last release");
  expect(knows(selector), name_ + " does not know " + selector);
  // A release ends the method itself.
  const auto method = methods_.at(selector);
  return method(arguments);
}

Object* autoreleased_string(const std::string& text) { return (new String(text))->autorelease(); }
Object* autoreleased_error(const std::string& words) { return (new Failure(words))->autorelease(); }

bool has_quirk(const std::string& quirk) {
  const char* const quirks = std::getenv("METAL_STANDIN");
  return quirks != nullptr && std::string(quirks).find(quirk) != std::string::npos;
}

// NOLINTBEGIN(readability-identifier-naming): these are Apple's names.
extern "C" {

// On Linux, a function that takes any arguments finds them where a typed call puts them.
std::uintptr_t objc_msgSend(Object* receiver, const std::string* selector, ...) {
  if (receiver == nullptr) return 0;
  va_list arguments;
  va_start(arguments, selector);
  const std::uintptr_t result = in_turn([&] { return receiver->receive(*selector, &arguments); });
  va_end(arguments);
  return result;
}

const std::string* sel_registerName(const char* name) {
  static auto* const selectors = new std::set<std::string>;
  return in_turn([&] { return &*selectors->insert(name).first; });
}

Object* objc_getClass(const char* name) {
  static auto* const classes = new std::map<std::string, Class>;
  return in_turn([&] { return &classes->try_emplace(name, name).first->second; });
}

Object* objc_lookUpClass(const char* name) { return objc_getClass(name); }
Object* objc_getProtocol(const char* /*name*/) { return nullptr; }

std::size_t objc_autoreleasePoolPush() {
  pools.emplace_back();
  return pools.size();
}

void objc_autoreleasePoolPop(std::size_t depth) {
  in_turn([&] { drain_pool(depth); });
}

Object* MTLCreateSystemDefaultDevice() {
  return in_turn([] { return the_device()->retain(), the_device(); });
}

Object* MTLCopyAllDevices() { return new DeviceList; }

/// For tests: how many objects still have a reference.
long standin_live_objects() { return live_objects; }
}
// NOLINTEND(readability-identifier-naming)

}  // namespace standin

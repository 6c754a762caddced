#include "gpu/drivers/metal/api.h"

#include "os/library.h"

namespace texloom::gpu::metal {
namespace {

/// Returns why there are no devices.
std::string start(Api& mtl) {
  os::Library library = os::Library::of_process();
  if (library.find("MTLCreateSystemDefaultDevice") == nullptr) {
    library = os::Library("/System/Library/Frameworks/Metal.framework/Metal");
  }
  Id (*default_device)() = nullptr;
  void* (*selector_named)(const char*) = nullptr;
  if (!library.resolve(default_device, "MTLCreateSystemDefaultDevice") ||
      !library.resolve(selector_named, "sel_registerName") ||
      !library.resolve(mtl.class_named, "objc_getClass") ||
      !library.resolve(mtl.push_pool, "objc_autoreleasePoolPush") ||
      !library.resolve(mtl.pop_pool, "objc_autoreleasePoolPop")) {
    return "this system has no Metal";
  }
#define TEXLOOM_RESOLVE(owner, name, text, signature) \
  library.resolve(mtl.name.send, "objc_msgSend");     \
  mtl.name.selector = selector_named(text);
  TEXLOOM_METAL_MESSAGES(TEXLOOM_RESOLVE)
#undef TEXLOOM_RESOLVE

  // On macOS, a program without windows has no default device. iOS before 18 has no list.
  void* const pool = mtl.push_pool();
  if (Id(*all_devices)() = nullptr; library.resolve(all_devices, "MTLCopyAllDevices")) {
    Id list = all_devices();
    for (UInt i = 0; i < mtl.count(list); ++i)
      mtl.devices.push_back(mtl.retain(mtl.object_at(list, i)));
    mtl.release(list);
  } else if (Id only = default_device()) {
    mtl.devices.push_back(only);
  }
  mtl.pop_pool(pool);
  os::Lifetime<Api>::begin();
  return mtl.devices.empty() ? "Metal finds no GPU" : "";
}

}  // namespace

const Api& api() {
  // It is never destroyed, because the destructors of other statics use it.
  static const Api* const loaded = [] {
    auto* mtl = new Api;
    mtl->absence = start(*mtl);
    return mtl;
  }();
  return *loaded;
}

void Release::operator()(Id object) const {
  if (!os::Lifetime<Api>::may_release()) return;
  const Pool pool;
  api().release(object);
}

Owned make_object(const char* name) {
  return Owned(api().init(api().alloc(api().class_named(name))));
}

Pool::Pool() {
  os::Lifetime<Api>::check("metal");
  pool_ = api().push_pool();
}

Id string_of(const std::string& text) {
  return api().make_string(api().class_named("NSString"), text.c_str(), utf8_encoding);
}

std::string text_of(Id string) {
  const char* const text = api().utf8(string);
  return text != nullptr ? text : "";
}

std::string words_of(Id error) {
  return error != nullptr ? text_of(api().description(error)) : "no reason is given";
}

}  // namespace texloom::gpu::metal

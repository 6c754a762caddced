#include "gpu/drivers/cuda/api.h"

#include <filesystem>

#include "os/library.h"
#include "os/system.h"

namespace texloom::gpu::cuda {
namespace {

constexpr int declared_version = 12000;

std::string describe(const Api& cu, Result result) {
  const char* name = nullptr;
  const char* text = nullptr;
  cu.cuGetErrorName(result, &name);
  cu.cuGetErrorString(result, &text);
  if (name == nullptr || text == nullptr) return fmt::format("error {}", result);
  return fmt::format("{} ({})", text, name);
}

/// Returns why there are no devices.
std::string start(Api& cu) {
  const os::Library library(os::is_windows ? "nvcuda.dll" : "libcuda.so.1");
  if (!library.absence().empty()) {
    return fmt::format("no NVIDIA driver is installed ({})", library.absence());
  }
  const char* const entry = "cuGetProcAddress_v2";
  if (!library.resolve(cu.get_address, entry))
    return "the NVIDIA driver is older than 525 (CUDA 12.0)";

  const char* missing = nullptr;
  const auto resolve = [&]<class Pointer>(Pointer& function, const char* name) {
    function = reinterpret_cast<Pointer>(cu.find(name));
    if (function == nullptr) missing = name;
  };
#define TEXLOOM_RESOLVE(name, ...) resolve(cu.name, #name);
  TEXLOOM_CUDA_FUNCTIONS(TEXLOOM_RESOLVE)
#undef TEXLOOM_RESOLVE
  if (missing != nullptr) return fmt::format("the NVIDIA driver has no {}", missing);

  const Result result = cu.cuInit(0);
  if (result == not_initialized) {
    return "the NVIDIA driver does not start, as happens in a process forked from one that uses "
           "CUDA; start workers with \"spawn\"";
  }
  if (result != success) return "the NVIDIA driver does not start: " + describe(cu, result);
  os::Lifetime<Api>::begin();
  cu.cuDriverGetVersion(&cu.version);
  std::error_code ignored;
  cu.file = std::filesystem::canonical(library.file_of(entry), ignored).filename().string();
  cu.cuDeviceGetCount(&cu.devices);
  return cu.devices == 0 ? "the NVIDIA driver finds no GPU" : "";
}

}  // namespace

void* Api::find(const char* name) const {
  constexpr std::uint64_t legacy_default_stream = 1;
  void* function = nullptr;
  const Result result =
      get_address(name, &function, declared_version, legacy_default_stream, nullptr);
  return result == success ? function : nullptr;
}

const Api& api() {
  // It is never destroyed, because the destructors of other statics use it.
  static const Api* const loaded = [] {
    auto* cu = new Api;
    cu->absence = start(*cu);
    return cu;
  }();
  return *loaded;
}

void raise(Result result, std::string_view action) {
  fail("cuda", "cannot {}: {}", action, describe(api(), result));
}

Current::Current(void* context) {
  os::Lifetime<Api>::check("cuda");
  void* current = nullptr;
  api().cuCtxGetCurrent(&current);
  pushed_ = current != context && api().cuCtxPushCurrent(context) == success;
}

Current::~Current() {
  void* popped = nullptr;
  if (pushed_) api().cuCtxPopCurrent(&popped);
}

OutsideCapture::OutsideCapture(void* context) : current_(context) {
  api().cuThreadExchangeStreamCaptureMode(&mode_);
}

OutsideCapture::~OutsideCapture() { api().cuThreadExchangeStreamCaptureMode(&mode_); }

}  // namespace texloom::gpu::cuda

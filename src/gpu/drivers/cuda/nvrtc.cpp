#include "gpu/drivers/cuda/nvrtc.h"

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "core/refuse.h"
#include "gpu/backends.h"
#include "os/library.h"
#include "os/system.h"

namespace texloom::gpu {
namespace {

namespace fs = std::filesystem;

/// One of the things that a compiled program holds.
struct Output {
  int (*size)(void* program, std::size_t* bytes) = nullptr;
  int (*copy)(void* program, char* to) = nullptr;

  std::string of(void* program) const {
    std::size_t bytes = 0;
    size(program, &bytes);
    std::string result(bytes, '\0');
    if (bytes > 0) copy(program, result.data());
    return result;
  }
  std::string text_of(void* program) const {
    std::string text = of(program);
    if (!text.empty()) text.pop_back();
    return text;
  }
};

struct Nvrtc {
  int (*create)(void** program, const char* source, const char* name, int headers,
                const char* const*, const char* const*) = nullptr;
  int (*compile)(void* program, int count, const char* const* options) = nullptr;
  int (*destroy)(void** program) = nullptr;
  const char* (*error_text)(int result) = nullptr;
  Output log, cubin, ptx;
  std::string version;
  bool has_large_arguments = false;
  /// In rising order.
  std::vector<int> architectures;
};

std::string nvrtc_file(int major) {
  return os::is_windows ? fmt::format("nvrtc64_{}0_0.dll", major)
                        : fmt::format("libnvrtc.so.{}", major);
}

/// Null if `path` is not an NVRTC.
std::unique_ptr<Nvrtc> load(const fs::path& path) {
  const os::Library library(path);
  bool whole = true;
  const auto resolve = [&](auto& function, const char* name) {
    whole = library.resolve(function, name) && whole;
  };
  auto nvrtc = std::make_unique<Nvrtc>();
  int (*get_version)(int*, int*) = nullptr;
  int (*count_architectures)(int*) = nullptr;
  int (*get_architectures)(int*) = nullptr;
  resolve(get_version, "nvrtcVersion");
  resolve(count_architectures, "nvrtcGetNumSupportedArchs");
  resolve(get_architectures, "nvrtcGetSupportedArchs");
  resolve(nvrtc->create, "nvrtcCreateProgram");
  resolve(nvrtc->compile, "nvrtcCompileProgram");
  resolve(nvrtc->destroy, "nvrtcDestroyProgram");
  resolve(nvrtc->error_text, "nvrtcGetErrorString");
  resolve(nvrtc->log.size, "nvrtcGetProgramLogSize");
  resolve(nvrtc->log.copy, "nvrtcGetProgramLog");
  resolve(nvrtc->cubin.size, "nvrtcGetCUBINSize");
  resolve(nvrtc->cubin.copy, "nvrtcGetCUBIN");
  resolve(nvrtc->ptx.size, "nvrtcGetPTXSize");
  resolve(nvrtc->ptx.copy, "nvrtcGetPTX");
  int count = 0;
  if (!whole || count_architectures(&count) != 0 || count == 0) return nullptr;
  nvrtc->architectures.resize(static_cast<std::size_t>(count));
  get_architectures(nvrtc->architectures.data());

  int major = 0;
  int minor = 0;
  get_version(&major, &minor);
  nvrtc->has_large_arguments = major > 12 || minor > 0;
  const fs::path file = library.file_of("nvrtcVersion");
  // NVRTC asks for its builtins by name alone, which fails outside the system's folders unless they
  // are loaded already.
  const std::string builtins = os::is_windows
                                   ? fmt::format("nvrtc-builtins64_{}{}.dll", major, minor)
                                   : fmt::format("libnvrtc-builtins.so.{}.{}", major, minor);
  const os::Library loaded(file.parent_path() / builtins);
  // The size tells apart the patch releases, which report one version.
  std::error_code ignored;
  nvrtc->version = fmt::format("{}.{} ({} bytes)", major, minor, fs::file_size(file, ignored));
  return nvrtc;
}

class Finder {
 public:
  static Finder& get() {
    static auto* const finder = new Finder;
    return *finder;
  }

  void add(const fs::path& folder) {
    const std::lock_guard lock(mutex_);
    if (std::ranges::find(added_, folder) == added_.end()) added_.push_back(folder);
  }

  const Nvrtc* find(const CudaTarget& target) {
    const std::lock_guard lock(mutex_);
    for (const fs::path& folder : folders()) {
      for (int major = std::min(target.driver_major, 13); major >= 12; --major) {
        const fs::path path = folder / nvrtc_file(major);
        std::unique_ptr<Nvrtc>& nvrtc = loaded_[path];
        if (!nvrtc) nvrtc = load(path);
        if (nvrtc && nvrtc->architectures.front() <= target.architecture) return nvrtc.get();
      }
    }
    return nullptr;
  }

  const Nvrtc& require(const CudaTarget& target) {
    if (const Nvrtc* nvrtc = find(target)) return *nvrtc;
    const std::lock_guard lock(mutex_);
    std::string places;
    for (const fs::path& folder : folders()) {
      places += places.empty() ? "" : ", ";
      places += folder.empty() ? "the system's library folders" : folder.string();
    }
    // NVRTC 13 starts at Turing.
    const bool only_12 = target.driver_major < 13 || target.architecture < 75;
    fail("cuda",
         "NVRTC compiles the kernels, and no {} for sm_{} is in {}; install the CUDA toolkit or "
         "the Python package {}, or {}",
         (only_12 ? "" : nvrtc_file(13) + " or ") + nvrtc_file(12), target.architecture, places,
         only_12 ? "nvidia-cuda-nvrtc-cu12" : "nvidia-cuda-nvrtc",
         os::is_windows ? "name the toolkit in CUDA_PATH" : "name its folder in LD_LIBRARY_PATH");
  }

 private:
  /// The empty one stands for the dynamic loader's own search.
  std::vector<fs::path> folders() const {
    std::vector<fs::path> all = added_;
    all.emplace_back();
    for (const char* name : {"CUDA_HOME", "CUDA_PATH", "CONDA_PREFIX"}) {
      const fs::path root = os::path_variable(name).value_or("");
      if (root.empty()) continue;
      if (os::is_windows) {
        all.insert(all.end(), {root / "bin/x64", root / "bin", root / "Library/bin"});
      } else {
        all.insert(all.end(), {root / "lib64", root / "lib"});
      }
    }
    if (os::is_windows) return all;
    all.insert(all.end(), {"/usr/local/cuda/lib64", "/usr/local/cuda-13/lib64",
                           "/usr/local/cuda-12/lib64", "/opt/cuda/lib64"});
    return all;
  }

  std::mutex mutex_;
  std::vector<fs::path> added_;
  std::map<fs::path, std::unique_ptr<Nvrtc>> loaded_;
};

enum class Code : std::uint8_t { cubin, ptx };

/// One call of NVRTC, chosen for a target.
class Compiler {
 public:
  Compiler(const CudaTarget& target, Code wanted) : nvrtc_(Finder::get().require(target)) {
    const int known =
        *std::prev(std::ranges::upper_bound(nvrtc_.architectures, target.architecture));
    code_ = known == target.architecture ? wanted : Code::ptx;
    // Kernels spell out their fused multiply-adds, so that bits never depend on inlining.
    options_ = {fmt::format("-arch={}_{}", code_ == Code::cubin ? "sm" : "compute", known),
                "--fmad=false", "--std=c++17"};
    if (code_ == Code::cubin) options_.emplace_back("--ptxas-options=-v");
  }

  std::string identity() const {
    std::string text = "NVRTC " + nvrtc_.version;
    for (const std::string& option : options_) text += " " + option;
    return text;
  }

  CudaBinary compile(const std::string& source) const {
    void* program = nullptr;
    int result = nvrtc_.create(&program, source.c_str(), "texloom.cu", 0, nullptr, nullptr);
    if (result != 0) fail("cuda", "NVRTC does not start: {}", nvrtc_.error_text(result));
    const std::unique_ptr<void*, int (*)(void**)> owner(&program, nvrtc_.destroy);

    std::vector<const char*> options;
    for (const std::string& option : options_) options.push_back(option.c_str());
    result = nvrtc_.compile(program, static_cast<int>(options.size()), options.data());
    std::string log = nvrtc_.log.text_of(program);
    if (result != 0) {
      fail("cuda", "a kernel does not compile ({}):\n{}", nvrtc_.error_text(result), log);
    }
    return {code_ == Code::cubin ? nvrtc_.cubin.of(program) : nvrtc_.ptx.text_of(program),
            std::move(log)};
  }

 private:
  const Nvrtc& nvrtc_;
  Code code_;
  std::vector<std::string> options_;
};

}  // namespace

void add_nvrtc_folder(const std::string& folder) {
  if (!folder.empty()) Finder::get().add(fs::absolute(folder));
}

bool has_nvrtc(int architecture) { return Finder::get().find({architecture}) != nullptr; }

bool compiles_large_arguments(const CudaTarget& target) {
  const Nvrtc* nvrtc = Finder::get().find(target);
  return nvrtc != nullptr && nvrtc->has_large_arguments && target.architecture >= 70;
}

std::string cuda_compiler_identity(const CudaTarget& target) {
  return Compiler(target, Code::cubin).identity();
}

CudaBinary compile_cuda(const std::string& source, const CudaTarget& target) {
  return Compiler(target, Code::cubin).compile(source);
}

std::string compile_to_ptx(const std::string& source, int architecture) {
  return Compiler({architecture}, Code::ptx).compile(source).cubin;
}

}  // namespace texloom::gpu

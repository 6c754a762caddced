#include "check/trust.h"

#include <algorithm>
#include <array>
#include <map>
#include <mutex>

#include "check/verdict_file.h"
#include "core/refuse.h"
#include "gpu/codegen/files.h"
#include "gpu/drivers/cache.h"
#include "texloom/check.h"
#include "texloom/version.h"

namespace texloom {
namespace check {
namespace {

/// Each shape of pass, with and without local memory, and what drivers are known to get wrong.
constexpr std::array short_check = {"point/from-srgb",  "upsample/rgb",   "resize/shrink-bytes",
                                    "undistort/tensor", "median/3-bytes", "native/halves"};

const gpu::Driver& driver_of(const Device& device) {
  return static_cast<const gpu::Driver&>(device.backend());
}

/// All that a verdict depends on.
std::string key_of(const Device& device, const gpu::Software& software) {
  return gpu::cache_key(
      {device.hardware(), software.driver, software.compiler, version, gpu::kernel_files_digest()});
}

std::filesystem::path path_of(const std::string& key) {
  const std::filesystem::path folder = gpu::DiskCache::from_environment().folder();
  return folder.empty() ? folder : folder / "checks" / key;
}

std::string fault_of(const CheckResult& result) {
  return fmt::format("in {}, {}", result.family, result.fault);
}

/// An error, such as a lack of memory, says nothing about the next time, so it is not kept.
std::string run_short_check(const Device& device, const VerdictFile& file) {
  std::string fault;
  for (const char* family : short_check) {
    file.write_in_case_of_crash(fmt::format("in {}, the process crashed or was killed", family));
    const CheckResult result = check_family(device, family);
    if (result.verdict == CheckResult::Verdict::error) {
      fail(device.name(), "{} cannot be checked: {}", device.hardware(), fault_of(result));
    }
    if (result.verdict == CheckResult::Verdict::right) continue;
    fault = fault_of(result);
    break;
  }
  file.write(fault);
  return fault;
}

/// What this process has read or found out, by key. It is never destroyed, so a static object may
/// open a device.
struct Verdicts {
  std::mutex mutex;
  std::map<std::string, std::optional<std::string>> faults;

  static Verdicts& get() {
    static auto* const verdicts = new Verdicts;
    return *verdicts;
  }
};

}  // namespace

void require_trust(const Device& device, Doubt doubt) {
  if (device.kind() == Device::Kind::cpu) return;
  const gpu::Software software = driver_of(device).software();
  const bool must_pass = doubt == Doubt::all || software.standing != gpu::Standing::tested;
  const std::string key = key_of(device, software);

  Verdicts& verdicts = Verdicts::get();
  const std::lock_guard lock(verdicts.mutex);
  const auto [entry, is_new] = verdicts.faults.try_emplace(key);
  std::optional<std::string>& fault = entry->second;
  if (is_new || (must_pass && !fault)) {
    const VerdictFile file(path_of(key),
                           must_pass ? VerdictFile::Absent::create : VerdictFile::Absent::leave);
    fault = file.read();
    // The short check proves too little of such a driver, and might crash the caller's process.
    if (!fault && software.standing == gpu::Standing::faulty) {
      fail(device.name(),
           "versions of the driver of {} ({}) crash or compute wrongly, so it is used only once "
           "`texloom check {}` has passed",
           device.hardware(), software.driver.substr(0, software.driver.find(';')), device.name());
    }
    if (must_pass && !fault) fault = run_short_check(device, file);
  }
  if (!fault || fault->empty()) return;
  fail(device.name(), "{} failed its check: {}; `texloom check {}` checks it again",
       device.hardware(), *fault, device.name());
}

}  // namespace check

void keep_verdict(const Device& device, std::string_view fault) {
  if (device.kind() == Device::Kind::cpu) return;
  const std::string key = check::key_of(device, check::driver_of(device).software());
  check::Verdicts& verdicts = check::Verdicts::get();
  const std::lock_guard lock(verdicts.mutex);
  verdicts.faults[key] = fault;
  check::VerdictFile(check::path_of(key), check::VerdictFile::Absent::create).write(fault);
}

std::vector<CheckResult> check_device(const Device& device) {
  std::vector<CheckResult> results;
  for (const std::string& family : check_families())
    results.push_back(check_family(device, family));
  const auto first = [&](CheckResult::Verdict verdict) {
    return std::ranges::find(results, verdict, &CheckResult::verdict);
  };
  if (const auto wrong = first(CheckResult::Verdict::wrong); wrong != results.end()) {
    keep_verdict(device, check::fault_of(*wrong));
  } else if (first(CheckResult::Verdict::error) == results.end()) {
    keep_verdict(device, "");
  }
  return results;
}

DeviceSoftware software_of(const Device& device) {
#ifdef __clang__
  constexpr const char* own_compiler = __VERSION__;
#else
  constexpr const char* own_compiler = "GCC " __VERSION__;
#endif
  if (device.kind() == Device::Kind::cpu) return {"", own_compiler};
  const gpu::Software software = check::driver_of(device).software();
  return {software.driver, software.compiler};
}

}  // namespace texloom

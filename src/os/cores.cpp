#include "os/cores.h"

#ifdef __linux__
#include <sched.h>
#endif

#include <algorithm>
#include <cstdint>
#include <fstream>
#include <limits>
#include <thread>

#include "core/arithmetic.h"

namespace texloom::os {
namespace {

int affinity_cores() {
#ifdef __linux__
  cpu_set_t mask;
  if (sched_getaffinity(0, sizeof(mask), &mask) == 0) return CPU_COUNT(&mask);
#endif
  return std::max(static_cast<int>(std::thread::hardware_concurrency()), 1);
}

/// No quota is written as `max` in version 2 and as -1 in version 1.
std::optional<int> quota_in(const std::string& folder) {
  std::int64_t quota = 0;
  std::int64_t period = 0;
  if (!(std::ifstream(folder + "/cpu.max") >> quota >> period)) {
    std::ifstream(folder + "/cpu.cfs_quota_us") >> quota;
    std::ifstream(folder + "/cpu.cfs_period_us") >> period;
  }
  if (quota <= 0 || period <= 0) return std::nullopt;
  return std::min<std::int64_t>(ceil_div(quota, period), std::numeric_limits<int>::max());
}

}  // namespace

std::optional<int> cgroup_cores(const std::string& membership, const std::string& mount) {
  std::optional<int> tightest;
  std::ifstream lines(membership);
  std::string id;
  std::string controllers;
  std::string path;
  while (std::getline(lines, id, ':') && std::getline(lines, controllers, ':') &&
         std::getline(lines, path)) {
    const bool has_cpu = ("," + controllers + ",").find(",cpu,") != std::string::npos;
    if (!controllers.empty() && !has_cpu) continue;
    const std::string root = has_cpu ? mount + "/cpu" : mount;
    path += '/';
    for (auto end = path.find('/'); end != std::string::npos; end = path.find('/', end + 1)) {
      const auto cores = quota_in(root + path.substr(0, end));
      if (cores && (!tightest || *cores < *tightest)) tightest = cores;
    }
  }
  return tightest;
}

int available_cores() {
  const int cores = affinity_cores();
  return std::min(cores, cgroup_cores("/proc/self/cgroup", "/sys/fs/cgroup").value_or(cores));
}

}  // namespace texloom::os

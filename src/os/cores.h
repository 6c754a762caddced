#pragma once

// How many cores the process may use.

#include <optional>
#include <string>

namespace texloom::os {

/// How many threads this process can keep busy, given its affinity mask and its cgroup quota.
int available_cores();

/// The tightest CPU quota, in cores rounded up, on the cgroups that the file `membership` lists and
/// on their ancestors. `mount` is the root of the cgroup file system, version 1 or 2.
std::optional<int> cgroup_cores(const std::string& membership, const std::string& mount);

}  // namespace texloom::os

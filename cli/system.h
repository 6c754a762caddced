#pragma once

// What the command asks of the operating system.

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>

namespace texloom::cli {

/// A file, whichever link or spelling names it.
using Identity = std::pair<std::uint64_t, std::uint64_t>;
std::optional<Identity> identity(const std::string& path);

/// Such as "Linux 6.1.0 x86_64".
std::string system_name();

/// Makes the standard streams carry bytes as they are, and a console show them as UTF-8.
void prepare_streams();
bool is_terminal(int descriptor);
/// Of standard error; 0 if unknown.
std::size_t terminal_columns();
/// The usual 64 KiB costs a hundred context switches a frame. Only a pipe takes the request.
void widen_pipe(int descriptor);
/// Whether a read or a write can begin within 0.1 s. If that cannot be known, it says so.
bool becomes_ready(int descriptor, bool for_reading);

/// What a child process left for its parent.
struct Ending {
  /// What became of a child that did not return from its work.
  std::string failure;
  /// Whether it was asked to stop, as by Ctrl-C.
  bool was_stopped = false;
};

/// Runs `work`, which must not raise, in a child process. Windows cannot fork, so there it is this
/// one.
Ending run_in_child(const std::function<void()>& work);
/// Ends such a child unless it finishes, or calls this again, in time.
void start_child_clock();
/// Zeros that such a child shares with its parent.
std::shared_ptr<void> shared_memory(std::size_t bytes);

}  // namespace texloom::cli

#include "progress.h"

#include <unistd.h>

#include <cstdio>
#include <string>

#include "messages.h"
#include "system.h"

namespace texloom::cli {
namespace {

constexpr std::size_t bar_width = 24;
constexpr std::chrono::milliseconds redraw_interval(100);

/// A line that wraps cannot be drawn over.
std::size_t usable_columns() {
  const std::size_t columns = terminal_columns();
  return columns > 1 ? columns - 1 : 79;
}

}  // namespace

Progress::Progress(std::size_t total, bool quiet)
    : total_(total), visible_(!quiet && total > 0 && is_terminal(STDERR_FILENO)) {
  draw();
}

double Progress::seconds() const {
  return std::chrono::duration<double>(Clock::now() - start_).count();
}

void Progress::add_written() {
  const std::lock_guard lock(mutex_);
  ++written_;
  if (Clock::now() - drawn_ >= redraw_interval || written_ + failed_ == total_) draw();
}

void Progress::add_failed(std::string_view line) {
  const std::lock_guard lock(mutex_);
  ++failed_;
  erase();
  report(line);
  draw();
}

void Progress::finish() {
  erase();
  visible_ = false;
}

void Progress::draw() {
  if (!visible_) return;
  drawn_ = Clock::now();
  const std::size_t done = written_ + failed_;
  std::string line = fmt::format("[{:<{}}] {}/{}", std::string(bar_width * done / total_, '#'),
                                 bar_width, done, total_);
  if (done > 0) {
    const double rate = static_cast<double>(done) / seconds();
    const auto left = static_cast<long>(static_cast<double>(total_ - done) / rate);
    line += fmt::format("  {:.1f}/s  {}:{:02} left", rate, left / 60, left % 60);
  }
  std::fputs(fmt::format("\r{:.{}}\x1b[K", line, usable_columns()).c_str(), stderr);
}

void Progress::erase() const {
  if (visible_) std::fputs("\r\x1b[K", stderr);
}

}  // namespace texloom::cli

// A few workers each read a frame, run it on a stream of their own and write the result. They read
// and write in turn, so frames keep their order while one worker's transfers overlap another's
// kernel.

#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <vector>

#include "commands.h"
#include "messages.h"
#include "signals.h"
#include "system.h"
#include "workers.h"

namespace texloom::cli {
namespace {

/// One reads, one computes and one writes.
constexpr int worker_count = 3;

/// As ffmpeg packs a frame: planes in turn, with no padding. A Texture pads an odd width.
std::int64_t raw_frame_bytes(const TextureDescription& frame) {
  std::int64_t bytes = 0;
  for (const TextureDescription& plane : frame.arrays()) bytes += plane.dense_bytes();
  return bytes;
}

TextureView raw_frame_view(const void* data, const TextureDescription& frame) {
  if (frame.arrays().size() == 1) return {data, frame};
  const char* next = static_cast<const char*>(data);
  std::vector<TextureView> planes;
  for (const TextureDescription& plane : frame.arrays()) {
    planes.emplace_back(next, plane);
    next += plane.dense_bytes();
  }
  return TextureView::yuv(*frame.format.yuv, planes);
}

/// One worker's host memory, which is page-locked for CUDA.
struct Slot {
  Texture bytes;
  TextureView input;
  Texture output;
  RunOptions options;
};

Slot make_slot(const Job& job, const Program& program) {
  const TextureDescription& frame = *job.source().stated();
  // A frame's description has room for the raw form, which never pads a row more.
  const Texture bytes = Texture::pinned(frame, job.device());
  return {bytes, raw_frame_view(bytes.data(), frame),
          Texture::pinned(program.output_description(), job.device()),
          job.run_options(frame, job.device().make_stream())};
}

class Conveyor {
 public:
  Conveyor(Program program, std::int64_t frame_bytes)
      : program_(std::move(program)), frame_bytes_(frame_bytes) {}

  void work(const Slot& slot) {
    try {
      while (const auto frame = read_frame(slot.bytes.data())) {
        program_.run_from_host(slot.input, slot.output, slot.options);
        write_frame(*frame, slot.output);
      }
    } catch (...) {
      const std::lock_guard lock(write_mutex_);
      if (!failure_) failure_ = std::current_exception();
      failed_ = true;
      turn_.notify_all();
    }
  }

  /// Raises what went wrong, once every worker has ended.
  void finish() const {
    if (failure_) std::rethrow_exception(failure_);
    if (leftover_ == 0) return;
    throw Error(fmt::format(
        "[standard input] it ends {} bytes into frame {}, and a frame has {}; check --raw and "
        "--format",
        leftover_, read_ + 1, frame_bytes_));
  }

 private:
  /// Moves bytes until all have gone, the input ends or another worker fails. Returns how many did.
  std::int64_t transfer(int descriptor, void* data, std::int64_t bytes) const {
    const bool reading = descriptor == STDIN_FILENO;
    std::int64_t done = 0;
    while (done < bytes && !failed_) {
      if (!becomes_ready(descriptor, reading)) continue;
      char* const next = static_cast<char*>(data) + done;
      const auto wanted = static_cast<unsigned>(std::min<std::int64_t>(bytes - done, 1 << 30));
      const ssize_t count =
          reading ? ::read(descriptor, next, wanted) : ::write(descriptor, next, wanted);
      if (count == 0) break;
      if (count > 0) {
        done += count;
      } else if (errno != EINTR && errno != EAGAIN) {
        throw Error(
            (reading ? "[standard input] cannot read: " : "[standard output] cannot write: ") +
            std::generic_category().message(errno));
      }
    }
    return done;
  }

  /// The frame's number, or nothing at the end.
  std::optional<std::int64_t> read_frame(void* data) {
    const std::lock_guard lock(read_mutex_);
    if (ended_) return std::nullopt;
    const std::int64_t bytes = transfer(STDIN_FILENO, data, frame_bytes_);
    if (bytes == frame_bytes_) return read_++;
    ended_ = true;
    leftover_ = bytes;
    return std::nullopt;
  }

  void write_frame(std::int64_t frame, const Texture& output) {
    std::unique_lock lock(write_mutex_);
    turn_.wait(lock, [&] { return written_ == frame || failed_; });
    transfer(STDOUT_FILENO, output.data(), output.description().dense_bytes());
    ++written_;
    turn_.notify_all();
  }

  Program program_;
  std::int64_t frame_bytes_;
  std::atomic<bool> failed_ = false;

  std::mutex read_mutex_;
  std::int64_t read_ = 0;
  std::int64_t leftover_ = 0;
  bool ended_ = false;

  std::mutex write_mutex_;
  std::condition_variable turn_;
  std::int64_t written_ = 0;
  std::exception_ptr failure_;
};

}  // namespace

int run_stream(const Job& job) {
  const TextureDescription& frame = *job.source().stated();
  const Program program = job.program_for(frame);
  if (is_terminal(STDIN_FILENO) || is_terminal(STDOUT_FILENO)) {
    wrong_call("--raw needs a pipe or a file on standard input and output, not a terminal");
  }
  std::vector<Slot> slots;
  for (int i = 0; i < worker_count; ++i) slots.push_back(make_slot(job, program));
  widen_pipe(STDIN_FILENO);
  widen_pipe(STDOUT_FILENO);

#ifdef SIGPIPE
  const SignalHandler on_closed_pipe(SIGPIPE, SIG_IGN);
#endif
  Conveyor conveyor(program, raw_frame_bytes(frame));
  run_workers(slots, [&](const Slot& slot) { conveyor.work(slot); });
  conveyor.finish();
  return 0;
}

}  // namespace texloom::cli

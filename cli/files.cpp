// Each thread takes a file from reading to writing, so decoding, computing and encoding overlap,
// a frame stays in one core's cache, and memory does not grow with the number of files.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <atomic>
#include <filesystem>
#include <set>
#include <span>
#include <vector>

#ifdef __GLIBC__
#include <malloc.h>
#endif

#include "commands.h"
#include "file_list.h"
#include "messages.h"
#include "progress.h"
#include "signals.h"
#include "workers.h"

namespace texloom::cli {
namespace {

bool names_npy(const std::filesystem::path& path) {
  return std::ranges::equal(path.extension().string(), std::string_view(".npy"), {},
                            [](unsigned char c) { return std::tolower(c); });
}

/// Converts files one after another, reusing its stream and its output memory.
class Converter {
 public:
  Converter(const Request& request, const Job& job)
      : request_(request), job_(job), stream_(job.device().make_stream()) {}

  void convert(const FilePair& pair, bool make_folders) {
    Image image = job_.source().read(pair.input, request_.read);
    const Program program = job_.program_for(image);
    if (!output_ || output_->description() != program.output_description()) {
      output_.emplace(program.output_description());
    }
    const TextureView input = job_.source().view(image);
    program.run_from_host(input, *output_, job_.run_options(input.description(), stream_));
    if (make_folders) {
      std::filesystem::create_directories(std::filesystem::path(pair.output).parent_path());
    }
    const WriteOptions options{
        .overwrite = pair.replaces,
        .quality = request_.quality,
        .metadata = carry_metadata(std::move(image.metadata), job_.pipeline(), input.description(),
                                   program)};
    // YUV is saved as its one array, which is no picture.
    const TextureDescription& result = output_->description();
    if (result.format.yuv && !names_npy(pair.output)) {
      wrong_call("{} can be written to a .npy file or with --raw, got '{}'", result.format.name(),
                 pair.output);
    }
    write_image(pair.output, {output_->data(), result.array()}, options);
    for (std::string& name : dropped_metadata(pair.output, result.array(), options.metadata)) {
      dropped_.insert(std::move(name));
    }
  }

  /// The metadata that some input had and its output lacks.
  const std::set<std::string>& dropped() const { return dropped_; }

 private:
  const Request& request_;
  const Job& job_;
  Stream stream_;
  std::optional<Texture> output_;
  std::set<std::string> dropped_;
};

void report_dropped(std::span<const Converter> converters) {
  std::set<std::string> names;
  for (const Converter& converter : converters) {
    names.insert(converter.dropped().begin(), converter.dropped().end());
  }
  if (!names.empty()) report(fmt::format("dropped: {}", fmt::join(names, "; ")));
}

std::atomic<int> stop_signal = 0;

/// Whether no later file can be written either.
bool is_disk_failure(const std::exception& error) {
  std::error_code code;
  if (const auto* failure = dynamic_cast<const FileError*>(&error)) {
    code = std::make_error_code(failure->code());
  } else if (const auto* other = dynamic_cast<const std::filesystem::filesystem_error*>(&error)) {
    code = other->code();
  }
#ifdef EDQUOT
  if (code.value() == EDQUOT) return true;
#endif
  return code == std::errc::no_space_on_device || code == std::errc::read_only_file_system;
}

class Batch {
 public:
  Batch(const FileList& list, bool quiet)
      : list_(list), progress_(list.pairs.size() + list.unreadable.size(), quiet) {
    for (const std::string& line : list.unreadable) progress_.add_failed(line);
  }

  void work(Converter& converter) {
    while (stop_signal == 0 && !disk_failed_) {
      const std::size_t index = next_++;
      if (index >= list_.pairs.size()) return;
      const FilePair& pair = list_.pairs[index];
      try {
        converter.convert(pair, true);
        progress_.add_written();
      } catch (const std::exception& error) {
        if (is_disk_failure(error)) disk_failed_ = true;
        const std::string subject = fmt::format("[{}] ", pair.input);
        const std::string line = explanation(error);
        progress_.add_failed(line.starts_with(subject) ? line : subject + line);
      }
    }
  }

  /// Prints the summary, and returns the exit status.
  int finish(std::span<const Converter> converters, bool quiet) {
    progress_.finish();
    if (!quiet) report_dropped(converters);
    const std::size_t left =
        list_.pairs.size() + list_.unreadable.size() - progress_.written() - progress_.failed();
    std::string line = fmt::format("{} written", progress_.written());
    const auto add = [&](std::size_t count, std::string_view what) {
      if (count > 0) line += fmt::format(", {} {}", count, what);
    };
    add(progress_.failed(), "failed");
    add(list_.existing, "already there");
    add(list_.not_images,
        list_.not_images == 1 ? "skipped (not an image)" : "skipped (not images)");
    add(left, "not started");
    line += fmt::format(" in {:.1f} s", progress_.seconds());
    if (left > 0) line += "; the same command with --skip-existing does the rest";
    const int status = left > 0 && stop_signal != 0 ? 128 + stop_signal
                       : progress_.failed() > 0     ? status_failed
                                                    : 0;
    if (!quiet || status != 0) report(line);
    return status;
  }

 private:
  const FileList& list_;
  Progress progress_;
  std::atomic<std::size_t> next_ = 0;
  std::atomic<bool> disk_failed_ = false;
};

/// Otherwise glibc returns each frame's memory to the system, which has to clear it for the next.
void keep_freed_frames() {
#ifdef __GLIBC__
  ::mallopt(M_MMAP_THRESHOLD, 32 << 20);
  ::mallopt(M_TRIM_THRESHOLD, 128 << 20);
#endif
}

int run_batch(const Request& request, const Job& job, const FileList& list) {
  const auto cores = static_cast<std::size_t>(threads());
  const std::size_t count = std::clamp<std::size_t>(list.pairs.size(), 1, cores);
  set_threads(static_cast<int>(cores / count));
  keep_freed_frames();
  std::vector<Converter> converters;
  for (std::size_t i = 0; i < count; ++i) converters.emplace_back(request, job);

  stop_signal = 0;
  const auto stop = [](int signal) { stop_signal = signal; };
  const SignalHandler on_interrupt(SIGINT, stop);
  const SignalHandler on_terminate(SIGTERM, stop);
  Batch batch(list, request.quiet);
  run_workers(converters, [&](Converter& converter) { batch.work(converter); });
  return batch.finish(converters, request.quiet);
}

}  // namespace

int run_files(const Request& request, const Job& job) {
  const FileList list = list_files(request, job.files());
  // A write past the file size limit then fails like any other.
#ifdef SIGXFSZ
  const SignalHandler on_size_limit(SIGXFSZ, SIG_IGN);
#endif
  if (list.is_batch) return run_batch(request, job, list);
  if (list.pairs.empty()) return 0;
  Converter converter(request, job);
  converter.convert(list.pairs[0], false);
  if (!request.quiet) report_dropped({&converter, 1});
  return 0;
}

}  // namespace texloom::cli

#include "file_list.h"

#include <algorithm>
#include <filesystem>
#include <optional>
#include <set>
#include <string_view>
#include <unordered_map>
#include <utility>

#include "messages.h"
#include "system.h"

namespace texloom::cli {
namespace {

namespace fs = std::filesystem;

bool is_folder(const fs::path& path) {
  std::error_code ignored;
  return fs::is_directory(path, ignored);
}

/// Gathers images, each with the name that it has under the output folder.
class Finder {
 public:
  /// It stays out of `output`, which may lie inside an input folder.
  explicit Finder(const std::string& output) : output_(identity(output)) {}

  FileList find(const std::vector<std::string>& inputs) && {
    for (const std::string& input : inputs) {
      if (is_folder(input)) {
        add_folder(input, {});
      } else if (inputs.size() > 1 && identity(input) && !has_image_extension(input)) {
        ++list_.not_images;
      } else {
        list_.pairs.push_back({input, fs::path(input).filename().string()});
      }
    }
    if (list_.pairs.empty()) {
      if (!list_.unreadable.empty()) throw Error(list_.unreadable[0]);
      throw Error(fmt::format(
          "[{}] there is no PNG, JPEG, TIFF, WebP, BMP, PGM, PPM, PFM or .npy file among {}",
          inputs[0], inputs.size() == 1 ? "its files" : "the inputs"));
    }
    return std::move(list_);
  }

 private:
  void add_folder(const fs::path& folder, const fs::path& prefix) {
    std::vector<std::string> names;
    try {
      // A folder that can be listed but not entered would hide its subfolders.
      static_cast<void>(fs::status(folder / "."));
      for (const auto& entry : fs::directory_iterator(folder)) {
        names.push_back(entry.path().filename().string());
      }
    } catch (const fs::filesystem_error& error) {
      list_.unreadable.push_back(
          fmt::format("[{}] cannot read: {}", folder.string(), error.code().message()));
    }
    std::ranges::sort(names);
    // A link to a folder that is being searched would never end.
    open_.push_back(identity(folder.string()));
    for (const std::string& name : names) {
      if (!name.starts_with('.')) add_entry(folder / name, prefix / name);
    }
    open_.pop_back();
  }

  void add_entry(const fs::path& path, const fs::path& name) {
    if (is_folder(path)) {
      const auto folder = identity(path.string());
      if (folder != output_ && std::ranges::count(open_, folder) == 0) add_folder(path, name);
    } else if (has_image_extension(path)) {
      list_.pairs.push_back({path.string(), name.string()});
    } else {
      ++list_.not_images;
    }
  }

  std::optional<Identity> output_;
  std::vector<std::optional<Identity>> open_;
  FileList list_;
};

void check_extension(const std::string& subject, const fs::path& name, std::string_view more) {
  if (!has_image_extension(name)) {
    wrong_call("[{}] the name must end in {}{}", subject, image_extensions(), more);
  }
}

FileList list_batch(const Request& request) {
  const fs::path folder = *request.output;
  if (!is_folder(folder) && (identity(folder.string()) || has_image_extension(folder))) {
    wrong_call("[{}] the output must be a folder when the input is a folder or several files",
               folder.string());
  }
  FileList list = Finder(folder.string()).find(request.inputs);
  list.is_batch = true;
  for (FilePair& pair : list.pairs) {
    fs::path output = folder / pair.output;
    if (request.extension) output.replace_extension(*request.extension);
    // A missing input is reported in its turn.
    if (request.extension || identity(pair.input)) {
      check_extension(output.string(), output, "; choose one with --extension");
    }
    pair.output = output.string();
  }
  return list;
}

FileList list_single(const Request& request) {
  if (request.extension) wrong_call("--extension applies to an output folder, not to one file");
  check_extension(*request.output, *request.output, ", or in / for a folder");
  return {.pairs = {{request.inputs[0], *request.output}}};
}

void refuse_shared_outputs(const std::vector<FilePair>& pairs) {
  std::unordered_map<std::string_view, const FilePair*> writers;
  for (const FilePair& pair : pairs) {
    const auto [first, is_new] = writers.emplace(pair.output, &pair);
    if (!is_new) {
      wrong_call("[{}] both {} and {} would be written here", pair.output, first->second->input,
                 pair.input);
    }
  }
}

void mark_existing(std::vector<FilePair>& pairs, const std::vector<std::string>& other_inputs) {
  std::set<std::optional<Identity>> inputs;
  for (const FilePair& pair : pairs) inputs.insert(identity(pair.input));
  for (const std::string& path : other_inputs) inputs.insert(identity(path));
  for (FilePair& pair : pairs) {
    const auto output = identity(pair.output);
    if (output && inputs.contains(output)) {
      wrong_call("[{}] this is an input, and an input is never overwritten", pair.output);
    }
    std::error_code ignored;
    pair.replaces = output || fs::is_symlink(pair.output, ignored);
  }
}

void refuse_existing(const std::vector<FilePair>& pairs, std::string_view remedy) {
  const auto count = std::ranges::count(pairs, true, &FilePair::replaces);
  if (count == 0) return;
  wrong_call("[{}] the output exists{}; add {}",
             std::ranges::find(pairs, true, &FilePair::replaces)->output,
             count > 1 ? fmt::format(" ({} do in all)", count) : "", remedy);
}

}  // namespace

FileList list_files(const Request& request, const std::vector<std::string>& other_inputs) {
  const bool is_batch = request.inputs.size() > 1 || is_folder(request.inputs[0]) ||
                        !fs::path(*request.output).has_filename() || is_folder(*request.output);
  FileList list = is_batch ? list_batch(request) : list_single(request);
  refuse_shared_outputs(list.pairs);
  mark_existing(list.pairs, other_inputs);
  if (request.skip_existing) {
    list.existing = std::erase_if(list.pairs, [](const FilePair& pair) { return pair.replaces; });
  }
  if (!request.overwrite) refuse_existing(list.pairs, "--overwrite or --skip-existing");
  return list;
}

void check_outputs(const std::vector<FileContents>& outputs, const std::vector<std::string>& inputs,
                   bool overwrite) {
  std::vector<FilePair> pairs;
  for (const FileContents& output : outputs) pairs.push_back({.output = output.path.string()});
  mark_existing(pairs, inputs);
  if (!overwrite) refuse_existing(pairs, "--overwrite");
}

std::string first_input(const Request& request) {
  return Finder(request.output.value_or("")).find(request.inputs).pairs[0].input;
}

}  // namespace texloom::cli

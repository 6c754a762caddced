#include "gpu/drivers/cache.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <vector>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "os/files.h"
#include "os/system.h"
#include "texloom/error.h"

namespace texloom::gpu {
namespace {

namespace fs = std::filesystem;

// An entry is a file `<first digit of key>/<key>.kernel`, holding `cache_key({key, bytes})` and
// then the bytes. Each of the 16 subfolders, or shelves, has its share of the limit, so that a
// store lists few files.
constexpr std::size_t key_length = 32;
constexpr std::uintmax_t shelves = 16;
constexpr std::string_view suffix = ".kernel";

/// True also of what a killed writer leaves behind.
bool is_entry(const fs::path& path) {
  const std::string name = path.filename().string();
  if (name.starts_with(".texloom-") && name.ends_with(".part")) return true;
  return name.find_first_not_of("0123456789abcdef") == key_length &&
         std::string_view(name).substr(key_length).starts_with(suffix);
}

void trim(const fs::path& shelf, std::uintmax_t limit) {
  struct File {
    fs::file_time_type used;
    std::uintmax_t bytes;
    fs::path path;
  };
  std::vector<File> files;
  std::error_code listing;
  for (fs::directory_iterator it(shelf, listing), end; it != end; it.increment(listing)) {
    if (!is_entry(it->path())) continue;
    std::error_code gone;
    File file{it->last_write_time(gone), it->file_size(gone), it->path()};
    if (!gone) files.push_back(std::move(file));
  }
  std::ranges::sort(files, std::greater{}, &File::used);
  std::uintmax_t total = 0;
  for (const File& file : files) {
    total += file.bytes;
    std::error_code ignored;
    if (total > limit) fs::remove(file.path, ignored);
  }
}

}  // namespace

std::string cache_key(std::initializer_list<std::string_view> parts) {
  std::vector<XXH128_hash_t> hashes;
  for (const std::string_view part : parts) hashes.push_back(XXH128(part.data(), part.size(), 0));
  const XXH128_hash_t all = XXH128(hashes.data(), hashes.size() * sizeof(XXH128_hash_t), 0);
  return fmt::format("{:016x}{:016x}", all.high64, all.low64);
}

DiskCache::DiskCache(fs::path folder, std::uintmax_t limit)
    : folder_(std::move(folder)), shelf_limit_(limit / shelves) {}

DiskCache DiskCache::from_environment() {
  if (const auto folder = os::path_variable("TEXLOOM_CACHE_DIR")) return DiskCache(*folder);
  const fs::path caches = os::user_caches();
  return DiskCache(caches.empty() ? caches : caches / "texloom");
}

fs::path DiskCache::path_of(const std::string& key) const {
  return folder_ / key.substr(0, 1) / (key + std::string(suffix));
}

std::optional<std::string> DiskCache::load(const std::string& key) const {
  if (folder_.empty()) return {};
  const fs::path path = path_of(key);
  std::error_code error;
  const std::uintmax_t size = fs::file_size(path, error);
  if (error || size < key_length || size > shelf_limit_) return {};

  std::string checksum(key_length, '\0');
  std::string bytes(size - key_length, '\0');
  std::ifstream file(path, std::ios::binary);
  file.read(checksum.data(), std::ssize(checksum)).read(bytes.data(), std::ssize(bytes));
  if (!file || checksum != cache_key({key, bytes})) return {};
  fs::last_write_time(path, fs::file_time_type::clock::now(), error);
  return bytes;
}

void DiskCache::store(const std::string& key, std::string_view bytes) const {
  if (folder_.empty() || key_length + bytes.size() > shelf_limit_) return;
  const fs::path path = path_of(key);
  std::error_code error;
  fs::create_directories(path.parent_path(), error);

  try {
    os::OutputFile file(path);
    file.write(cache_key({key, bytes}).append(bytes));
    file.commit(true);
  } catch (const Error&) {
    return;
  }
  // A cache that is filled while an image is built serves the other users who later run it.
  fs::permissions(path, fs::perms::group_read | fs::perms::others_read, fs::perm_options::add,
                  error);
  trim(path.parent_path(), shelf_limit_);
}

std::shared_ptr<const Function> FunctionCache::find(const std::string& key,
                                                    const std::function<Built()>& build) {
  const std::shared_ptr<Entry> entry = touch(key);
  const std::lock_guard lock(entry->building);
  if (!entry->function) {
    Built built = build();
    entry->function = std::move(built.function);
    charge(*entry, built.bytes);
  }
  return entry->function;
}

std::shared_ptr<FunctionCache::Entry> FunctionCache::touch(const std::string& key) {
  const std::lock_guard lock(mutex_);
  const auto found = std::ranges::find(entries_, key, &Entry::key);
  if (found == entries_.end()) {
    entries_.emplace_front(std::make_shared<Entry>())->key = key;
  } else {
    entries_.splice(entries_.begin(), entries_, found);
  }
  return entries_.front();
}

void FunctionCache::charge(Entry& entry, std::size_t bytes) {
  // What a driver holds for even the smallest function.
  constexpr std::size_t overhead = 64 << 10;
  // Unloading may wait for the device, so it happens after the lock is released.
  std::list<std::shared_ptr<Entry>> dropped;
  const std::lock_guard lock(mutex_);
  entry.bytes = bytes;
  std::size_t total = 0;
  const auto excess = std::ranges::find_if(entries_, [&](const std::shared_ptr<Entry>& kept) {
    total += kept->bytes + overhead;
    return total > limit_;
  });
  dropped.splice(dropped.end(), entries_, excess, entries_.end());
}

}  // namespace texloom::gpu

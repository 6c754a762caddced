// Metal source, compiled as C++ against the stand-in in metal/ and run thread by thread.

#include <dlfcn.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <iostream>
#include <set>
#include <sstream>

#include "metal/binding.h"
#include "runner.h"

namespace runner {
namespace {

using Entry = void (*)(const standin::Thread*);

/// What to pass for a parameter such as `device uchar* target [[buffer(1)]]`.
std::string argument_for(const std::string& parameter) {
  const std::size_t start = parameter.find("[[") + 2;
  const std::string attribute = parameter.substr(start);
  const std::size_t open = attribute.find('(');
  if (open == std::string::npos) {
    const bool is_vector = attribute.find("position") != std::string::npos;
    return (is_vector ? "standin::position(t->" : "(t->") + attribute + ")";
  }
  const std::string slot = "[" + attribute.substr(open) + "]";
  if (attribute.starts_with("texture")) return "t->textures" + slot;
  const bool is_reference = parameter.find('&') != std::string::npos;
  return std::string("standin::Buffer") + (is_reference ? "Contents" : "") + "{t->buffers" + slot +
         "}";
}

/// A C function that runs one thread of `entry`.
std::string caller_of(const std::string& source, const std::string& entry) {
  std::size_t at = source.find("void " + entry + "(");
  require(at != std::string::npos, "the source has no entry point " + entry);
  const std::size_t body = source.find('{', at);
  std::string arguments;
  for (std::size_t end = 0; (end = source.find("]]", at)) < body; at = end + 2) {
    arguments += (arguments.empty() ? "" : ", ") + argument_for(source.substr(at, end - at));
  }
  return "extern \"C\" void thread_of_" + entry + "(const standin::Thread* t) {\n" +
         "  standin::current = t;\n  " + entry + "(" + arguments + ");\n}\n";
}

/// Metal wants an address space on every pointer, which the stand-in's empty macros cannot show.
/// The source is formatted, so only in a pointer's type does a star touch a word.
void check_address_spaces(const std::string& source) {
  std::vector<std::string> spaces = {"device ", "thread ", "constant ", "threadgroup "};
  const auto has_space = [&](const std::string& text) {
    return std::ranges::any_of(
        spaces, [&](const std::string& space) { return text.find(space) != std::string::npos; });
  };
  std::istringstream lines(source);
  for (std::string line; std::getline(lines, line);) {
    line.erase(std::min(line.find("//"), line.size()));
    if (line.starts_with("#define ") && has_space(line.substr(line.rfind(' ')) + ' ')) {
      spaces.push_back(line.substr(8, line.find(' ', 8) - 7));
    }
    for (std::size_t star = 1; (star = line.find('*', star)) != std::string::npos; ++star) {
      if (std::isalnum(line[star - 1]) == 0) continue;
      const std::size_t start = line.find_last_of("(,;{", star) + 1;
      require(has_space(line.substr(start, star - start)),
              "a pointer has no address space: " + line);
    }
  }
}

void* compile_library(const Job& job) {
  check_address_spaces(job.source);
  require(job.source.find("#pragma STDC FP_CONTRACT OFF") != std::string::npos &&
              job.source.find("#pragma METAL fp contract(off)") != std::string::npos,
          "Metal would fuse products and sums");
  std::string text = job.source;
  const auto replace = [&](std::string_view from, std::string_view to) {
    for (std::size_t at = 0; (at = text.find(from, at)) != std::string::npos; at += to.size()) {
      text.replace(at, from.size(), to);
    }
  };
  // A macro cannot tell a group's array, which is shared, from a pointer into it.
  replace("  threadgroup uint4 shared[", "  static uint4 shared[");
  replace(" % ", " % standin::Checked{} % ");
  std::set<std::string> entries;
  for (const Launch& launch : job.launches) entries.insert(launch.entry);
  for (const std::string& entry : entries) text += caller_of(job.source, entry);
  const std::string path = job.folder + "/kernels.cpp";
  const std::string library = job.folder + "/kernels.so";
  std::ofstream(path) << text;

  // clang-format off
  std::vector<const char*> command = {
      METAL_COMPILER, "-std=c++14", "-pedantic-errors", "-Wno-attributes", "-Wno-psabi",
      "-Werror=long-long",
      "-isystem", METAL_STANDIN, "-ffp-contract=off", "-fno-strict-aliasing", "-fno-exceptions",
      "-fsanitize=alignment,bounds", "-fsanitize-undefined-trap-on-error",
      "-pipe", "-shared", "-fPIC", "-nostdlib", "-o", library.c_str(), path.c_str(), "-lgcc"};
  // clang-format on
  for (const std::string& option : job.compiler_options) command.push_back(option.c_str());
  command.push_back(nullptr);
  pid_t child = 0;
  int status = posix_spawn(&child, command[0], nullptr, nullptr,
                           const_cast<char* const*>(command.data()), environ);
  if (status == 0) waitpid(child, &status, 0);
  require(status == 0, "the source does not compile");
  void* handle = dlopen(library.c_str(), RTLD_NOW);
  if (handle == nullptr) throw std::runtime_error(dlerror());
  return handle;
}

/// A copy that is aligned to 16 bytes, and ends as near to an inaccessible page as that allows.
unsigned char* guarded_copy(const std::string& bytes) {
  const auto page = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
  const std::size_t usable = (bytes.size() / page + 1) * page;
  auto* first = static_cast<unsigned char*>(
      mmap(nullptr, usable + 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  require(mprotect(first + page, usable, PROT_READ | PROT_WRITE) == 0, "out of memory");
  unsigned char* copy = first + page + (usable - bytes.size()) / 16 * 16;
  std::memcpy(copy, bytes.data(), bytes.size());
  return copy;
}

standin::Texture texture_of(const Resource& resource, unsigned char* data) {
  const std::string& format = resource.pixel_format;
  const std::size_t digits = format.find_first_of("0123456789");
  const std::map<std::string, int> kinds = {
      {"texture2d", 0}, {"texture2d_array", 1}, {"texture3d", 2}};
  using enum standin::Numbers;
  const std::map<std::string, standin::Numbers> numbers = {
      {"Unorm", unorm}, {"Float", floats}, {"Sint", sint}, {"Uint", uint}};
  return {kinds.at(resource.texture_type),
          numbers.at(format.substr(format.find_last_of("0123456789") + 1)),
          std::stoi(format.substr(digits)) / 8,
          static_cast<int>(digits),
          format.starts_with("bgra"),
          {resource.size[0], resource.size[1], resource.size[2]},
          data};
}

/// Runs the threads of a group in turns, each up to its next barrier.
class Fibers {
 public:
  static void run(Entry entry, const std::vector<standin::Thread>& threads) {
    constexpr std::size_t stack_bytes = std::size_t{256} << 10;
    static std::vector<char*> stacks;
    while (stacks.size() < threads.size()) stacks.push_back(new char[stack_bytes]);
    std::vector<ucontext_t> contexts(threads.size());
    for (std::size_t i = 0; i < threads.size(); ++i) {
      getcontext(&contexts[i]);
      contexts[i].uc_stack = {.ss_sp = stacks[i], .ss_size = stack_bytes};
      contexts[i].uc_link = &scheduler_;
      makecontext(
          &contexts[i], [] { entry_(thread_); }, 0);
    }
    entry_ = entry;
    do {
      waiting_ = 0;
      for (std::size_t i = 0; i < threads.size(); ++i) {
        thread_ = &threads[i];
        context_ = &contexts[i];
        swapcontext(&scheduler_, context_);
      }
      require(waiting_ % threads.size() == 0, "only some threads of a group reach a barrier");
    } while (waiting_ > 0);
  }

  static void barrier() {
    ++waiting_;
    swapcontext(context_, &scheduler_);
  }

 private:
  static inline Entry entry_;
  static inline const standin::Thread* thread_;
  static inline ucontext_t* context_;
  static inline ucontext_t scheduler_;
  static inline std::size_t waiting_;
};

Size position_of(std::size_t index, const Size& size) {
  return {static_cast<unsigned>(index % size[0]), static_cast<unsigned>(index / size[0] % size[1]),
          static_cast<unsigned>(index / size[0] / size[1])};
}

std::size_t count_of(const Size& size) { return std::size_t{size[0]} * size[1] * size[2]; }

void dispatch(Entry entry, const Launch& launch, const standin::Thread& bound, bool has_barriers) {
  std::vector<standin::Thread> threads(count_of(launch.threads), bound);
  for (std::size_t group = 0; group < count_of(launch.groups); ++group) {
    const Size place = position_of(group, launch.groups);
    for (unsigned index = 0; index < threads.size(); ++index) {
      standin::Thread& thread = threads[index];
      const Size within = position_of(index, launch.threads);
      thread.thread_index_in_threadgroup = index;
      for (std::size_t axis = 0; axis < 3; ++axis) {
        thread.threadgroup_position_in_grid[axis] = place[axis];
        thread.thread_position_in_grid[axis] = place[axis] * launch.threads[axis] + within[axis];
      }
      if (!has_barriers) entry(&thread);
    }
    if (has_barriers) Fibers::run(entry, threads);
  }
}

}  // namespace

void run_metal(Job& job) {
  void* library = compile_library(job);
  std::map<std::string, unsigned char*> memory;
  for (const auto& [name, resource] : job.resources) memory[name] = guarded_copy(resource.bytes);
  for (Launch& launch : job.launches) {
    require(launch.arguments.size() <= 1024, "setBytes takes up to 4096 bytes");
    std::vector<void*> buffers;
    std::vector<standin::Texture> textures;
    for (const std::string& name : launch.bindings) {
      const Resource& resource = job.resources.at(name);
      if (resource.texture_type.empty()) {
        buffers.push_back(memory[name]);
      } else {
        textures.push_back(texture_of(resource, memory[name]));
      }
    }
    buffers.push_back(launch.arguments.data());
    const auto fail = [](const char* why) {
      std::cerr << why << '\n';
      std::_Exit(1);
    };
    dispatch(reinterpret_cast<Entry>(dlsym(library, ("thread_of_" + launch.entry).c_str())), launch,
             {buffers.data(), textures.data(), {}, {}, 0, Fibers::barrier, fail},
             job.source.find("threadgroup_barrier") != std::string::npos);
  }
  for (auto& [name, resource] : job.resources) {
    std::memcpy(resource.bytes.data(), memory[name], resource.bytes.size());
  }
}

}  // namespace runner

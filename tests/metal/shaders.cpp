#include "shaders.h"

#include <dlfcn.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <map>
#include <sstream>

namespace standin {
namespace {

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

/// Each up to the end of its attribute. There are none unless `entry` is a kernel.
std::vector<std::string> parameters_of(const std::string& source, const std::string& entry) {
  std::vector<std::string> parameters;
  std::size_t at = source.find("void " + entry + "(");
  const std::size_t body = source.find('{', at);
  for (std::size_t end = 0; (end = source.find("]]", at)) < body; at = end + 2) {
    parameters.push_back(source.substr(at, end - at));
  }
  return parameters;
}

/// For each kernel, a C function that runs one thread of it.
std::string callers_in(const std::string& source) {
  std::string text;
  for (const std::string_view head : {"kernel void ", "kernel\nvoid "}) {
    for (std::size_t at = 0; (at = source.find(head, at)) != std::string::npos;) {
      at += head.size();
      const std::string entry = source.substr(at, source.find('(', at) - at);
      std::string arguments;
      for (const std::string& parameter : parameters_of(source, entry)) {
        arguments += (arguments.empty() ? "" : ", ") + argument_for(parameter);
      }
      text += "extern \"C\" void thread_of_" + entry + "(const standin::Thread* t) {\n";
      text += "  standin::current = t;\n  " + entry + "(" + arguments + ");\n}\n";
    }
  }
  return text;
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
      expect(has_space(line.substr(start, star - start)),
             "a pointer has no address space: " + line);
    }
  }
}

void* compile_library(const std::string& source, const std::vector<std::string>& options) {
  check_address_spaces(source);
  expect(source.find("#pragma STDC FP_CONTRACT OFF") != std::string::npos &&
             source.find("#pragma METAL fp contract(off)") != std::string::npos,
         "Metal would fuse products and sums");
  std::string text = source;
  const auto replace = [&](std::string_view from, std::string_view to) {
    for (std::size_t at = 0; (at = text.find(from, at)) != std::string::npos; at += to.size()) {
      text.replace(at, from.size(), to);
    }
  };
  // A macro cannot tell a group's array, which is shared, from a pointer into it.
  replace("  threadgroup uint4 shared[", "  static uint4 shared[");
  replace(" % ", " % standin::Checked{} % ");
  text += callers_in(source);
  std::string folder = std::filesystem::temp_directory_path() / "texloom-metal-XXXXXX";
  expect(mkdtemp(folder.data()) != nullptr, "cannot make a folder");
  const std::string path = folder + "/kernels.cpp";
  const std::string library = folder + "/kernels.so";
  std::ofstream(path) << text;

  // clang-format off
  std::vector<const char*> command = {
      METAL_COMPILER, "-std=c++14", "-pedantic-errors", "-Wno-attributes", "-Wno-psabi",
      "-Werror=long-long",
      "-isystem", METAL_STANDIN, "-ffp-contract=off", "-fno-strict-aliasing", "-fno-exceptions",
      "-fsanitize=alignment,bounds", "-fsanitize-undefined-trap-on-error",
      "-pipe", "-shared", "-fPIC", "-nostdlib", "-o", library.c_str(), path.c_str(), "-lgcc"};
  // clang-format on
  for (const std::string& option : options) command.push_back(option.c_str());
  command.push_back(nullptr);
  pid_t child = 0;
  int status = posix_spawn(&child, command[0], nullptr, nullptr,
                           const_cast<char* const*>(command.data()), environ);
  if (status == 0) waitpid(child, &status, 0);
  expect(status == 0, path + " does not compile");
  void* handle = dlopen(library.c_str(), RTLD_NOW);
  if (handle == nullptr) throw std::runtime_error(dlerror());
  std::filesystem::remove_all(folder);
  return handle;
}

/// Runs the threads of a group in turns, each up to its next barrier.
class Fibers {
 public:
  using Entry = void (*)(const Thread*);

  static void run(Entry entry, const std::vector<Thread>& threads) {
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
      expect(waiting_ % threads.size() == 0, "only some threads of a group reach a barrier");
    } while (waiting_ > 0);
  }

  static void barrier() {
    ++waiting_;
    swapcontext(context_, &scheduler_);
  }

 private:
  static inline Entry entry_;
  static inline const Thread* thread_;
  static inline ucontext_t* context_;
  static inline ucontext_t scheduler_;
  static inline std::size_t waiting_;
};

Size position_of(std::size_t index, const Size& size) {
  return {static_cast<unsigned>(index % size[0]), static_cast<unsigned>(index / size[0] % size[1]),
          static_cast<unsigned>(index / size[0] / size[1])};
}

std::size_t count_of(const Size& size) { return std::size_t{size[0]} * size[1] * size[2]; }

}  // namespace

Shaders::Shaders(std::string source, const std::vector<std::string>& options)
    : source_(std::move(source)), library_(compile_library(source_, options)) {}

Kernel Shaders::find(const std::string& entry) const {
  Kernel kernel{reinterpret_cast<Fibers::Entry>(dlsym(library_, ("thread_of_" + entry).c_str())),
                {},
                source_.find("threadgroup_barrier") != std::string::npos};
  for (const std::string& parameter : parameters_of(source_, entry)) {
    const std::string attribute = parameter.substr(parameter.find("[[") + 2);
    if (const std::size_t open = attribute.find('('); open != std::string::npos) {
      kernel.slots.push_back({attribute.starts_with("texture"),
                              parameter.find("access::write") != std::string::npos,
                              static_cast<unsigned>(std::stoul(attribute.substr(open + 1)))});
    }
  }
  return kernel;
}

void Kernel::dispatch(const Size& groups, const Size& threads, void* const* buffers,
                      const Texture* textures) const {
  const auto fail = [](const char* why) {
    std::cerr << why << '\n';
    std::_Exit(1);
  };
  std::vector<Thread> all(count_of(threads), {buffers, textures, {}, {}, 0, Fibers::barrier, fail});
  for (std::size_t group = 0; group < count_of(groups); ++group) {
    const Size place = position_of(group, groups);
    for (unsigned index = 0; index < all.size(); ++index) {
      Thread& each = all[index];
      const Size within = position_of(index, threads);
      each.thread_index_in_threadgroup = index;
      for (std::size_t axis = 0; axis < 3; ++axis) {
        each.threadgroup_position_in_grid[axis] = place[axis];
        each.thread_position_in_grid[axis] = place[axis] * threads[axis] + within[axis];
      }
      if (!has_barriers) thread(&each);
    }
    if (has_barriers) Fibers::run(thread, all);
  }
}

std::shared_ptr<unsigned char> guarded_memory(std::size_t bytes) {
  const auto page = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
  const std::size_t usable = (bytes / page + 1) * page;
  auto* first = static_cast<unsigned char*>(
      mmap(nullptr, usable + 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  expect(mprotect(first + page, usable, PROT_READ | PROT_WRITE) == 0, "out of memory");
  return {first + page + (usable - bytes) / 16 * 16,
          [=](unsigned char*) { munmap(first, usable + 2 * page); }};
}

Texture texture_of(int kind, const std::string& format, const Size& size, unsigned char* data) {
  const std::size_t digits = format.find_first_of("0123456789");
  using enum Numbers;
  const std::map<std::string, Numbers> numbers = {
      {"Unorm", unorm}, {"Float", floats}, {"Sint", sint}, {"Uint", uint}};
  const auto found = numbers.find(format.substr(format.find_last_of("0123456789") + 1));
  expect(found != numbers.end(), "a kernel would not see the bits of " + format);
  return {kind,
          found->second,
          std::stoi(format.substr(digits)) / 8,
          static_cast<int>(digits),
          format.starts_with("bgra"),
          {size[0], size[1], size[2]},
          data};
}

}  // namespace standin

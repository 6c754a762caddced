// A build step: writes the selection networks of the CPU back end, as specialisations of
// `Compiled` in cpu/median/network.cpp, to the file that its argument names.

#include <fmt/format.h>

#include <fstream>

#include "median/method.h"
#include "median/network.h"

int main(int argc, char** argv) {
  namespace median = texloom::median;
  if (argc != 2) return 2;
  std::ofstream file(argv[1]);
  for (const auto& [width, height, depth] : median::cpu_networks) {
    const median::Network network =
        median::make_network(static_cast<int>(width * depth), static_cast<int>(height),
                             static_cast<int>(width * height * depth / 2));
    file << fmt::format(
        "template <>\nstruct Compiled<{}, {}, {}> {{\nstatic constexpr int run = {};\n"
        "template <class Strip>\nstatic HWY_INLINE void select(Strip strip, int count) {{\n"
        "using Keys = typename Strip::Keys;\n{}}}\n}};\n",
        width, height, depth, network.run, median::to_source(network));
  }
  file.close();
  return file ? 0 : 1;
}

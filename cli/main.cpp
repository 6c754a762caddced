#include <filesystem>

#include "command_line.h"

#ifdef _WIN32
// Narrow arguments would have lost whatever the system's code page lacks.
int wmain(int argc, wchar_t** argv) {
  std::vector<std::string> arguments;
  for (int i = 1; i < argc; ++i) arguments.push_back(std::filesystem::path(argv[i]).string());
  return texloom::cli::run_command_line(arguments);
}
#else
int main(int argc, char** argv) { return texloom::cli::run_command_line({argv + 1, argv + argc}); }
#endif

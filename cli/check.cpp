// `texloom check`. A driver may crash or hang, so only child processes start one.

#include "texloom/check.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <functional>
#include <sstream>

#include "commands.h"
#include "messages.h"
#include "system.h"
#include "texloom/version.h"

namespace texloom::cli {
namespace {

/// What a child leaves for its parent and for the next child.
struct Findings {
  using Text = std::array<char, 4096>;

  /// The devices to check, an error, or the first wrong answer or crash.
  Text text{};
  bool is_wrong_call = false;
  bool is_open = false;
  std::size_t done = 0;
  std::size_t failed = 0;

  void note(std::string_view first) {
    if (text[0] == '\0') first.copy(text.data(), text.size() - 1);
  }
};

std::shared_ptr<Findings> shared_findings() {
  const std::shared_ptr<void> memory = shared_memory(sizeof(Findings));
  return {memory, new (memory.get()) Findings};
}

/// Empty if `work` returns, and else what became of it.
std::string in_child(const std::function<void()>& work) {
  const std::shared_ptr<Findings> raised = shared_findings();
  const Ending ending = run_in_child([&] {
    try {
      work();
    } catch (const std::exception& error) {
      raised->note(explanation(error));
      raised->is_wrong_call = dynamic_cast<const std::invalid_argument*>(&error) != nullptr;
    }
  });
  if (raised->is_wrong_call) wrong_call("{}", raised->text.data());
  if (raised->text[0] != '\0') throw Error(raised->text.data());
  if (ending.was_stopped) throw Error("[check] stopped: " + ending.failure);
  return ending.failure;
}

Device open_unchecked(const std::string& name) { return Device::open("unchecked:" + name); }

void print_fact(std::string_view name, std::string_view value) {
  if (!value.empty()) print(fmt::format("{:<10}{}\n", name, value));
}

/// A compiler's log may have thousands of lines.
void print_verdict(std::string_view family, std::string_view verdict, std::string_view method,
                   std::string_view fault) {
  std::string text = fmt::format("  {:<23}{:<9}{}", family, verdict, method);
  text.erase(text.find_last_not_of(' ') + 1);
  std::istringstream lines{std::string(fault)};
  std::string line;
  for (int count = 0; count < 10 && std::getline(lines, line); ++count) text += "\n      " + line;
  print(text + '\n');
}

/// Goes on from where the last child ended.
void check_the_rest(const std::string& name, const std::vector<std::string>& families,
                    Findings& findings) {
  const Device device = open_unchecked(name);
  if (!findings.is_open) {
    print_fact("hardware", device.hardware());
    const DeviceSoftware software = software_of(device);
    print_fact("driver", software.driver);
    print_fact("compiler", software.compiler);
    findings.is_open = true;
  }
  for (; findings.done < families.size(); ++findings.done) {
    const std::string& family = families[findings.done];
    start_child_clock();
    const CheckResult result = check_family(device, family);
    constexpr std::array words = {"ok", "WRONG", "ERROR"};
    print_verdict(family, words.at(static_cast<std::size_t>(result.verdict)), result.method,
                  result.fault);
    if (result.verdict != CheckResult::Verdict::right) ++findings.failed;
    if (result.verdict == CheckResult::Verdict::wrong) {
      findings.note(fmt::format("in {}, {}", family, result.fault));
    }
  }
  const bool is_all_right = findings.failed == 0 && families.size() == check_families().size();
  if (is_all_right || findings.text[0] != '\0') keep_verdict(device, findings.text.data());
}

bool passes(const std::string& name, const std::vector<std::string>& families) {
  print(fmt::format("\n{:<10}{}\n", "device", name));
  const std::shared_ptr<Findings> findings = shared_findings();
  try {
    while (true) {
      const std::string crash = in_child([&] { check_the_rest(name, families, *findings); });
      if (crash.empty()) break;
      if (!findings->is_open || findings->done == families.size()) throw Error(crash);
      const std::string& family = families[findings->done++];
      print_verdict(family, "CRASHED", "", crash);
      findings->note(fmt::format("in {}, {}", family, crash));
      ++findings->failed;
    }
  } catch (const Error& error) {
    print_fact("FAILED", error.what());
    return false;
  }
  const std::size_t all = families.size();
  print_fact(findings->failed == 0 ? "passed" : "FAILED",
             fmt::format("{} of {} families are right", all - findings->failed, all));
  return findings->failed == 0;
}

std::vector<std::string> devices_to_check(const std::optional<std::string>& named) {
  const std::shared_ptr<Findings> found = shared_findings();
  const std::string crash = in_child([&] {
    found->note(named ? open_unchecked(*named).name()
                      : fmt::format("{}", fmt::join(device_names(), " ")));
  });
  if (!crash.empty()) throw Error("[check] while a driver was starting, " + crash);
  std::vector<std::string> names;
  std::istringstream words(found->text.data());
  for (std::string name; words >> name;) names.push_back(name);
  return names;
}

}  // namespace

int check_devices(const Request& request) {
  std::vector<std::string> families = check_families();
  const std::string only = request.only.value_or("");
  std::erase_if(families, [&](const std::string& family) { return !family.starts_with(only); });
  if (families.empty()) {
    wrong_call("[check] --only expects the start of a family ({}), got '{}'",
               fmt::join(check_families(), ", "), only);
  }
  const std::vector<std::string> names = devices_to_check(request.checked);

  print_fact("texloom", version);
  print_fact("system", system_name());
  const auto passed =
      std::ranges::count_if(names, [&](const std::string& name) { return passes(name, families); });
  return passed == std::ssize(names) ? 0 : status_failed;
}

}  // namespace texloom::cli

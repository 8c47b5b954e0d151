#include "output.hpp"

#include <unistd.h>

#include <atomic>
#include <csignal>
#include <filesystem>
#include <string_view>

namespace tool {
namespace {

/// 0 while the process may end, -1 while it writes, and else the signal that came.
std::atomic<int> interruption = 0;
constexpr int while_writing = -1;

[[noreturn]] void exit_on(int signal) {
  std::string_view message = "\r\x1B[Kdiscern: interrupted\n";
  if (isatty(STDERR_FILENO) != 1) message.remove_prefix(message.find('d'));
  [[maybe_unused]] const auto written = write(STDERR_FILENO, message.data(), message.size());
  _exit(128 + signal);
}

void on_signal(int signal) {
  if (interruption.exchange(signal) != while_writing) exit_on(signal);
}

void allow_exit() {
  if (const int signal = interruption.exchange(0); signal > 0) exit_on(signal);
}

}  // namespace

void exit_on_interrupt() {
  for (const int signal : {SIGINT, SIGTERM}) (void)std::signal(signal, on_signal);
}

void uninterrupted(const std::function<void()>& write) {
  if (const int signal = interruption.exchange(while_writing); signal > 0) exit_on(signal);
  try {
    write();
  } catch (...) {
    allow_exit();
    throw;
  }
  allow_exit();
}

void check_outputs(const Strings& outputs, Strings inputs) {
  namespace fs = std::filesystem;
  std::error_code absent;
  const auto place_of = [&](const std::string& file) { return fs::weakly_canonical(fs::absolute(file), absent); };
  std::erase(inputs, "");
  for (const std::string& output : outputs) {
    if (output.empty() || fs::is_other(output, absent)) continue;
    require(!fs::is_directory(output, absent), "cannot write ", output, ": it is a folder");
    require(fs::is_directory(fs::absolute(output).parent_path(), absent), "cannot write ", output,
            ": there is no such folder");
    for (const std::string& input : inputs) {
      require(!fs::equivalent(output, input, absent) && place_of(output) != place_of(input), "writing ", output,
              " would overwrite ", input, ": choose another name");
    }
    const std::string extension = discern::detail::lower_case(fs::path(output).extension().string());
    require(!fs::exists(output, absent) || (extension != ".csv" && extension != ".tsv" && extension != ".arff"), output,
            " seems to hold data, which would be lost: choose another name, or remove it");
    inputs.push_back(output);
  }
}

}  // namespace tool

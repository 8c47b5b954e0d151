#include "output.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <discern/io/data_file.hpp>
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

/// Whether what the command prints would end up in the file. A terminal or /dev/null does not mind.
bool is_standard_output(const std::string& file) {
  struct stat named{};
  struct stat output{};
  return stat(file.c_str(), &named) == 0 && fstat(STDOUT_FILENO, &output) == 0 && !S_ISCHR(output.st_mode) &&
         named.st_dev == output.st_dev && named.st_ino == output.st_ino;
}

/// Tables are known by their names, since any text could be one. LIBSVM files have no usual name.
bool holds_data(const std::filesystem::path& file) {
  const std::string extension = discern::detail::lower_case(file.extension().string());
  for (const char* table : {".csv", ".tsv", ".arff", ".data", ".xls", ".xlsx", ".ods"}) {
    if (extension == table) return true;
  }
  try {
    return discern::format_of(file) != discern::Format::csv;
  } catch (const discern::Error& /*not_text*/) {
    return false;
  }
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
    require(!is_standard_output(output), "cannot write ", output, ": the command prints its results there");
    if (output.empty() || fs::is_other(output, absent)) continue;
    require(!fs::is_directory(output, absent), "cannot write ", output, ": it is a folder");
    const fs::path folder = place_of(output).parent_path();
    require(fs::is_directory(folder, absent), "cannot write ", output, ": there is no such folder");
    const bool exists = fs::exists(output, absent);
    require(access(folder.c_str(), W_OK) == 0 && (!exists || access(output.c_str(), W_OK) == 0), "cannot write ",
            output, ": it or its folder is read-only");
    for (const std::string& input : inputs) {
      require(!fs::equivalent(output, input, absent) && place_of(output) != place_of(input), "writing ", output,
              " would overwrite ", input, ": choose another name");
    }
    require(!exists || !holds_data(output), output,
            " seems to hold data, which would be lost: choose another name, or remove it");
    inputs.push_back(output);
  }
}

}  // namespace tool

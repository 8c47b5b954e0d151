#include "terminal.hpp"

#include <unistd.h>

#include <chrono>
#include <discern/evaluation/confusion.hpp>
#include <iomanip>
#include <iostream>
#include <mutex>
#include <sstream>
#include <utility>

namespace tool {
namespace {

bool progress_is_shown = false;

}  // namespace

std::string printable(std::string_view text) {
  constexpr std::string_view hex = "0123456789abcdef";
  // The controls from U+0080 to U+009F take two bytes.
  const auto starts_wide_control = [&](std::size_t i) {
    return text[i] == '\xC2' && i + 1 < text.size() && (text[i + 1] & 0xE0) == 0x80;
  };
  std::string shown;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const auto byte = static_cast<unsigned char>(text[i]);
    if (byte < 0x20 || byte == 0x7F || starts_wide_control(i) || (i > 0 && starts_wide_control(i - 1))) {
      shown += {'\\', 'x', hex[byte / 16], hex[byte % 16]};
    } else {
      shown += text[i];
    }
  }
  return shown;
}

void tell(std::string_view message) {
  clear_progress();
  std::cerr << concat("discern: ", printable(message), '\n');
}

void show_progress(std::string_view task) {
  using Clock = std::chrono::steady_clock;
  static const bool on_terminal = isatty(STDERR_FILENO) == 1;
  static Clock::time_point last;
  static std::mutex lock;
  const std::lock_guard guard(lock);
  if (!on_terminal || (progress_is_shown && Clock::now() - last < std::chrono::milliseconds(50))) return;
  last = Clock::now();
  progress_is_shown = true;
  // Wrapping is off while it is written, since only one line is erased.
  std::cerr << concat("\r\x1B[K\x1B[?7l", printable(task), "\x1B[?7h");
}

void clear_progress() {
  if (std::exchange(progress_is_shown, false)) std::cerr << "\r\x1B[K";
}

discern::ProgressCallback progress_of(std::string task) {
  return [task = std::move(task)](const discern::Progress& now) {
    const std::string total = now.total > 0 ? concat(" of ", now.total) : "";
    show_progress(now.total == 1 ? task : concat(task, ": ", now.done, total, " ", now.stage));
  };
}

std::string listed(const Strings& items, std::string_view last_joint) {
  std::string text;
  for (std::size_t i = 0; i < items.size(); ++i) {
    if (i > 0) text += i + 1 < items.size() ? ", " : concat(" ", last_joint, " ");
    text += items[i];
  }
  return text;
}

std::string counted(Index count, std::string_view noun) {
  return concat(count, " ", noun, count == 1 ? "" : noun.ends_with('s') ? "es" : "s");
}

std::string rounded(double number) { return (std::ostringstream() << number).str(); }

std::string with_decimals(double number, int decimals) {
  std::ostringstream text;
  text << std::fixed << std::setprecision(decimals) << number;
  return text.str();
}

std::string as_percent(double share) { return with_decimals(100 * share, 2) + '%'; }

std::string aligned(std::vector<Strings> lines) {
  for (Strings& cells : lines) {
    for (std::string& cell : cells) cell = printable(cell);
  }
  return discern::detail::aligned_table(lines);
}

}  // namespace tool

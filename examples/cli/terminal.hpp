// Text for people: notes, progress, tables and numbers.
#pragma once

#include <discern/core/progress.hpp>
#include <string>
#include <string_view>
#include <vector>

#include "common.hpp"

namespace tool {

/// Spells out control characters, so that a user's text stays on its line and cannot steer the terminal.
std::string printable(std::string_view text);

/// Writes one line to standard error.
void tell(std::string_view message);

/// What the user should know of the data, and of what was done to it. Each line is told at once, and kept for reports.
struct Notes {
  Strings lines;

  void add(const auto&... parts) { tell(lines.emplace_back(concat(parts...))); }
};

/// Shows what is being done on the last line of standard error, if that is a terminal. Threads may share it.
void show_progress(std::string_view task);
void clear_progress();

/// Shows the library's progress after the task.
discern::ProgressCallback progress_of(std::string task);

/// Such as "a, b and c".
std::string listed(const Strings& items, std::string_view last_joint = "and");

/// Such as "1 row" and "2 rows".
std::string counted(Index count, std::string_view noun);

/// To six digits.
std::string rounded(double number);
std::string with_decimals(double number, int decimals);
std::string as_percent(double share);

/// Lines of cells in aligned columns, the first to the left and the others to the right.
std::string aligned(std::vector<Strings> lines);

}  // namespace tool

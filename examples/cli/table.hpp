// A user's file, read and checked for the mistakes that would make an accuracy meaningless.
#pragma once

#include <discern/io/columns.hpp>
#include <map>
#include <string>
#include <utility>

#include "common.hpp"
#include "input.hpp"
#include "terminal.hpp"

namespace tool {

struct Table {
  Data data{};
  discern::Columns columns{};
  Index rows = 0;
  std::map<std::string, Index> class_sizes{};
  Notes notes{};
};

Table read_table(const Source& source);

/// The same where classes are not needed: the last column is a feature unless it is text, or the user left it out.
Table read_samples(const Source& source);

/// The same for a file that may not fit in memory. The table describes all rows, but its `data` holds only the first.
std::pair<Table, Batches> stream_table(Source source);

void note_small_classes(Table& table, int folds);

/// Such as "150 rows, 4 features, 3 classes of 'species'".
std::string size_of(const Table& table);

/// Without its folders, which a report should not give away.
std::string file_name(const std::string& path);

}  // namespace tool

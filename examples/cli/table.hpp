// A user's file, read and checked for the mistakes that would make an accuracy meaningless.
#pragma once

#include <CLI/CLI.hpp>
#include <discern/io/csv_layout.hpp>
#include <discern/io/dataset.hpp>
#include <map>
#include <string>
#include <vector>

namespace tool {

struct TableSource {
  std::string file;
  discern::CsvOptions csv;
  bool label_given = false;
  bool keep_ids = false;
};

struct Table {
  discern::Dataset<> data;
  std::map<std::string, discern::Index> class_sizes;
  std::vector<std::string> notes;  ///< What the user should know of the data, and of what was done to it.
};

/// Adds FILE, and the options that say how to read it.
void add_table_options(CLI::App& command, TableSource& source);

Table read_table(const TableSource& source);

/// The same where classes are not needed: the last column is a feature unless it is text, or the user left it out.
Table read_samples(const TableSource& source);

}  // namespace tool

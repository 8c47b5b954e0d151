// A user's file in any format, whole or in batches.
#pragma once

#include <discern/io/columns.hpp>
#include <discern/io/csv_options.hpp>
#include <discern/io/data_stream.hpp>
#include <optional>
#include <string>

#include "common.hpp"

namespace tool {

struct Source {
  std::string file;
  std::optional<discern::CsvColumn> label;
  discern::CsvOptions csv;
  bool keep_ids = false;
};

enum class LabelUse { ignored, needed };

/// What a file holds. Missing cells are NaN, and words are positions among the categories.
struct Contents {
  Data data;
  discern::Columns columns;
  bool by_index = false;  ///< Whether it is a LIBSVM file, whose features are known by their place alone.
};

Contents read_contents(const Source& source, LabelUse labels);

using Batches = discern::DataStream<>;

/// Labelled batches, which can be read many times.
Batches stream_contents(const Source& source);

/// Batches with a model's columns. Those of a LIBSVM file have the file's own width, unless it is a pipe.
Batches stream_like(const Source& source, const discern::Columns& columns, LabelUse labels);

}  // namespace tool

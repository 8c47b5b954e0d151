#pragma once

#include <discern/core/matrix.hpp>
#include <discern/io/column_roles.hpp>
#include <discern/io/columns.hpp>
#include <optional>
#include <vector>

namespace discern {

/// A header, separator or decimal mark that is left unset is worked out from the top of the file.
struct CsvOptions {
  std::optional<CsvColumn> label = Index{-1};  ///< The column of labels, or `no_label`.
  std::vector<CsvColumn> ignore{};             ///< Columns to leave out, such as names or notes.
  std::optional<bool> header{};                ///< Whether a row of column names stands above the data.
  std::optional<char> separator{};             ///< A space stands for any run of spaces and tabs.
  std::optional<char> decimal{};               ///< '.' or ','. The other one may then group thousands.
  Missing missing = Missing::refuse;           ///< What becomes of a cell without a value.
  Text text = Text::refuse;                    ///< What becomes of a column of words.
  std::vector<CsvColumn> categorical{};        ///< Columns of categories, whatever they hold and whatever `text` is.
  std::optional<Columns> like{};               ///< Reads the file for a model that was trained on these columns.
  Index batch_rows = 0;                        ///< Of a stream. With 0, a batch takes a few megabytes.
};

}  // namespace discern

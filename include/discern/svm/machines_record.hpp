#pragma once

#include <algorithm>
#include <discern/core/archive.hpp>
#include <discern/core/sparse.hpp>
#include <discern/svm/machines.hpp>
#include <functional>
#include <vector>

/// \file
/// An SVM's machines in a model file. A precomputed kernel has no vectors, only their rows.

namespace discern::detail {

template <Real T>
void write_machines(Writer& out, const Machines<T>& machines, bool with_vectors) {
  out.put(machines.starts, machines.rows, machines.coefficients, machines.biases);
  if (!with_vectors) {
    return;
  }
  const bool sparse = machines.vectors.storage() == Storage::sparse;
  out.put(sparse);
  for (const auto [values, columns, size] : machines.vectors.all()) {
    out.put(Row<T>(values, size));
    if (sparse) {
      out.put(std::vector<int>(columns, columns + size));
    }
  }
}

template <Real T>
RowStore<T> read_support_vectors(Reader& in, Index count, Index features) {
  const bool sparse = in.get<bool>();
  in.expect(features <= most_of<int>, "it has too many features");
  RowStore<T> vectors(sparse ? Storage::sparse : Storage::dense, features);
  for (Index vector = 0; vector < count; ++vector) {
    const auto values = in.get<RowVector<T>>();
    in.expect(sparse || values.size() == features, "a support vector has the wrong size");
    in.expect(all_finite(values.data(), values.size()), "a support vector is not finite");
    std::vector<int> columns;
    if (sparse) {
      columns = in.list(values.size(), 0, static_cast<int>(features) - 1, "a support vector's column");
      in.expect(std::adjacent_find(columns.begin(), columns.end(), std::greater_equal{}) == columns.end(),
                "a support vector's columns do not ascend");
    }
    vectors.push({values.data(), sparse ? columns.data() : nullptr, values.size()});
  }
  return vectors;
}

template <Real T>
Machines<T> read_machines(Reader& in, Shape shape, bool with_vectors) {
  Machines<T> machines;
  machines.starts = in.list(shape.classes + 1, Index{0}, in.remaining(), "the start of a class's support vectors");
  in.expect(machines.starts[0] == 0 && std::ranges::is_sorted(machines.starts), "its support vectors are out of order");
  const Index count = machines.starts.back();
  const bool rows_unknown = with_vectors && in.peek<Index>() == 0;
  machines.rows = in.list(rows_unknown ? 0 : count, Index{0}, most_of<Index>, "a support vector's row");
  machines.coefficients = in.matrix<RowMatrix<double>>(shape.classes - 1, count, "a coefficient");
  machines.biases = in.list(shape.classes * (shape.classes - 1) / 2, -most_of<double>, most_of<double>, "a bias");
  if (with_vectors) {
    machines.vectors = read_support_vectors<T>(in, count, shape.features);
  }
  return machines;
}

}  // namespace discern::detail

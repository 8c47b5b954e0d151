#pragma once

#include <algorithm>
#include <discern/core/error.hpp>
#include <discern/core/model.hpp>
#include <discern/io/libsvm_model_parser.hpp>
#include <discern/io/libsvm_model_writer.hpp>
#include <discern/io/libsvm_scorer.hpp>
#include <discern/svm/model.hpp>
#include <filesystem>
#include <optional>
#include <utility>
#include <vector>

namespace discern {

struct LibsvmModelOptions {
  /// True predicts as `svm-predict -b 1` does, if the file has probabilities. False ignores them, and predicts by vote.
  bool probabilities = true;
  /// The index of a query's column 0. Unset, it is 0 if the file has an index 0, as with a precomputed kernel, or
  /// else 1.
  std::optional<int> first_index{};
};

/// A classifier that LIBSVM trained. Its scores are its probabilities if it has them, or else minus and plus the
/// decision for two classes, and the votes for more.
///
/// As in LIBSVM, a query may have any number of features: missing ones are 0. `features()` counts those up to the last
/// that a support vector uses.
template <Real T = double>
class LibsvmModel : public ClassifierModel<detail::LibsvmScorer<T>, int> {
 public:
  using ClassifierModel<detail::LibsvmScorer<T>, int>::ClassifierModel;

  /// The labels in the file's order. `classes()`, and so scores and probabilities, are in sorted order.
  const std::vector<int>& file_labels() const { return this->header().labels; }

  /// What `svm_predict_values` gives: a column for each pair of `file_labels()` in the order (0, 1), (0, 2), ...,
  /// (1, 2), ..., which is positive for the earlier label.
  template <SampleMatrix Queries>
  Matrix<double> decision_values(const Queries& Q) const {
    RowMatrix<double> values(Q.rows(), this->pairs());
    const auto decide = [&](Index first, const auto& block) {
      this->decision_block(block, {values.data() + first * values.cols(), block.rows(), values.cols()});
    };
    detail::for_each_query_block<T>(detail::SamplesOf<Queries>(Q), Q.cols(), this->block_rows(), decide);
    return values;
  }
};

/// Reads a C-SVC or nu-SVC model. In double it predicts what `svm-predict` does; float takes half the time, and may
/// differ for a query on a boundary.
template <Real T = double>
[[nodiscard]] LibsvmModel<T> read_libsvm_model(const std::filesystem::path& path,
                                               const LibsvmModelOptions& options = {}) {
  const detail::LibsvmModelParser<T> file(path);
  detail::LibsvmHeader header = file.header();
  if (!options.probabilities) header.prob_a.clear();
  detail::Machines<T> machines = file.machines(options.first_index);
  const Index features = machines.vectors.features();
  std::vector<int> classes = detail::encode_labels(header.labels).classes;
  return {{std::move(header), std::move(machines)}, std::move(classes), features};
}

/// Writes a model for `svm-predict`, for data whose first column has the index `first_index`.
///
/// The labels must be ints, or spell them. LIBSVM gives a tied vote to the last of the tied `classes()`.
template <Real T, class Kernel, class Label>
  requires BuiltInKernel<Kernel> || std::same_as<Kernel, Precomputed>
void write_libsvm_model(const SvmModel<T, Kernel, Label>& model, const std::filesystem::path& path,
                        int first_index = 1) {
  detail::require(first_index == 1 || (first_index == 0 && BuiltInKernel<Kernel>), "first_index = ", first_index,
                  ", but it must be 1, or 0 unless the kernel is precomputed");
  detail::LibsvmHeader header;
  if constexpr (BuiltInKernel<Kernel>) header.formula = model.kernel().formula();
  // In descending order, the file's decisions have our signs, and a decision of 0 votes the same way.
  for (int label = static_cast<int>(model.classes().size()) - 1; label >= 0; --label) {
    header.labels.push_back(detail::libsvm_label<Label>(model.classes()[label]));
    header.classes.push_back(label);
  }
  detail::require(detail::encode_labels(header.labels).classes.size() == header.labels.size(),
                  "two of the model's labels spell the same int");
  detail::write_libsvm_machines(header, model.machines(), first_index, path);
}

}  // namespace discern

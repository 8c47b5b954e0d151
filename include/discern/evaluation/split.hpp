#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <discern/core/labels.hpp>
#include <discern/core/samples.hpp>
#include <discern/evaluation/folds.hpp>
#include <queue>
#include <utility>
#include <vector>

namespace discern {

struct SplitOptions {
  double test_fraction = 0.25;
  std::uint64_t seed = 0;
};

template <Real Scalar, class Label>
struct Split {
  Matrix<Scalar> X_train;
  Matrix<Scalar> X_test;
  std::vector<Label> y_train;
  std::vector<Label> y_test;
  std::vector<Index> train_rows;  ///< Where the rows came from, in ascending order.
  std::vector<Index> test_rows;
};

namespace detail {

template <class = void>
Partition stratified_partition(std::span<const int> y, Index classes, const SplitOptions& options) {
  const double fraction = options.test_fraction;
  require(fraction > 0 && fraction < 1, "train_test_split: test_fraction = ", fraction,
          ", but it must lie between 0 and 1");
  require(std::ssize(y) > classes, "train_test_split: every class keeps a training row, and ", y.size(), " rows of ",
          classes, " classes leave none to test");
  const auto members = shuffled_classes(y, classes, options.seed);
  // Each test row comes from the class that is furthest short of its share.
  std::priority_queue<std::pair<double, Index>> shortfalls;
  std::vector<Index> taken(classes);
  const auto queue = [&](Index label) {
    if (taken[label] + 1 < std::ssize(members[label])) {
      shortfalls.emplace(fraction * static_cast<double>(members[label].size()) - static_cast<double>(taken[label]),
                         label);
    }
  };
  for (Index label = 0; label < classes; ++label) {
    queue(label);
  }
  std::vector<int> tested(y.size());
  for (Index left = std::max<Index>(1, std::llround(fraction * static_cast<double>(y.size())));
       left > 0 && !shortfalls.empty(); --left) {
    const Index label = shortfalls.top().second;
    shortfalls.pop();
    tested[members[label][taken[label]++]] = 1;
    queue(label);
  }
  return hold_out(tested, 1);
}

}  // namespace detail

/// Holds out a random part of each class, in proportion to its size. Every class keeps a training row.
template <DenseMatrix Input, Labels List>
[[nodiscard]] Split<typename Input::Scalar, LabelOf<List>> train_test_split(const Input& X, const List& y,
                                                                            const SplitOptions& options = {}) {
  const auto [classes, codes] = detail::encode_labels(y);
  detail::require(std::ssize(codes) == X.rows(), "there are ", codes.size(), " labels for ", X.rows(), " rows");
  auto [train, test] = detail::stratified_partition(codes, std::ssize(classes), options);
  const Samples<typename Input::Scalar> samples(X);
  return {samples.subset(train).matrix(),
          samples.subset(test).matrix(),
          detail::pick(classes, detail::pick(codes, train)),
          detail::pick(classes, detail::pick(codes, test)),
          std::move(train),
          std::move(test)};
}

}  // namespace discern

#pragma once

#include <algorithm>
#include <discern/nearest/knn.hpp>
#include <mutex>
#include <span>
#include <vector>

namespace discern {

struct ChosenK {
  Index k;                         ///< The least k with the best accuracy.
  std::vector<double> accuracies;  ///< For k = 1, 2 and so on.
};

/// The leave-one-out accuracy of `knn` for each k up to `max_k`, from a single search.
///
/// A row is left out by its number, so its duplicates still vote. A metric that learns does so once, from all rows.
template <class M, class I, SampleMatrix Input, Labels List>
  requires(!PartialLabels<List>)
[[nodiscard]] ChosenK choose_k(const Knn<M, I>& knn, const Input& X, const List& y, Index max_k) {
  using Scalar = detail::ScalarOf<Input>;
  auto [classes, codes] = detail::encode_labels(y);
  const auto data = detail::checked_training_set(detail::SamplesOf<Input>(X), std::move(codes), classes.size(), {});
  detail::require(max_k >= 1, "choose_k: max_k = ", max_k, ", but it must be at least 1");
  detail::require(max_k < data.rows(), "choose_k: max_k = ", max_k, ", but each row has only ", data.rows() - 1,
                  " others");
  const auto index = detail::build_index(knn.index, data.X, detail::learn_metric(knn.metric, data), {}, max_k + 1);

  std::vector<double> right(max_k);
  std::mutex lock;
  detail::for_each_query_block<Scalar>(
      data.X, data.features(), index.block_rows(max_k + 1), [&](Index first, const auto& block) {
        std::vector<double> right_here(max_k);
        detail::Ballot ballot(knn.vote, data.y, {}, data.classes);
        index.for_each_nearest(block, max_k + 1, [&](Index query, std::span<const Neighbor<Scalar>> nearest) {
          ballot.open(query);
          for (Index rank = 0; ballot.voters() < max_k; ++rank) {
            if (nearest[rank].row != first + query) {
              ballot.add(nearest[rank]);
              right_here[ballot.voters() - 1] += ballot.winner() == data.y[first + query] ? 1 : 0;
            }
          }
        });
        const std::lock_guard guard(lock);
        for (Index i = 0; i < max_k; ++i) {
          right[i] += right_here[i];  // Whole numbers add up in any order.
        }
      });
  for (double& count : right) {
    count /= static_cast<double>(data.rows());
  }
  return {std::max_element(right.begin(), right.end()) - right.begin() + 1, right};
}

}  // namespace discern

#pragma once

#include <algorithm>
#include <discern/indexes/auto.hpp>
#include <discern/indexes/index.hpp>
#include <discern/mpi/job.hpp>
#include <discern/mpi/shares.hpp>
#include <optional>
#include <tuple>
#include <utility>

namespace discern {
namespace detail {

/// The nearest rows among those of some ranks. Where they have fewer than k, the list ends in rows that lose every tie.
template <Real T>
struct NearestSoFar : Neighbors<T> {
  NearestSoFar(Index queries, Index k)
      : Neighbors<T>{RowMatrix<Index>::Constant(queries, k, most_of<Index>),
                     RowMatrix<T>::Constant(queries, k, infinity<T>)} {}

  static auto fields(auto& self) { return std::tie(self.indices, self.distances); }

  Neighbor<T> at(Index query, Index place) const {
    return {this->distances(query, place), this->indices(query, place)};
  }

  NearestSoFar& operator+=(const NearestSoFar& other) {
    const NearestSoFar own = *this;
    for (Index query = 0; query < own.indices.rows(); ++query) {
      for (Index place = 0, taken = 0; place < own.indices.cols(); ++place) {
        const bool from_other = other.at(query, place - taken) < own.at(query, taken);
        const Neighbor<T> next = from_other ? other.at(query, place - taken) : own.at(query, taken++);
        this->distances(query, place) = next.distance;
        this->indices(query, place) = next.row;
      }
    }
    return *this;
  }
};

}  // namespace detail

namespace mpi {

/// Exact search among the rows of all ranks, each of which indexes its own: what `mpi::make_index` returns.
///
/// Rows are numbered through the ranks in order. The communicator must outlive the index.
template <Real T, class M, class I>
class ShardedIndex {
 public:
  ShardedIndex(MPI_Comm communicator, const I& policy, const TrainingStream<T>& data, const M& metric)
      : communicator_(communicator), rows_(data.rows()), features_(data.features()) {
    const M learned = detail::learn_metric(metric, data);
    if constexpr (SavablePolicy<M>) {
      detail::require_same(data.team(), detail::bytes_of(learned), "have different metrics");
    }
    data.for_each_part([&](const TrainingSet<T>& share, Index first) {
      own_.emplace(policy, share.X, learned);
      first_ = first;
    });
  }

  Index rows() const { return rows_; }
  Index features() const { return features_; }

  /// The k nearest rows of each query. Every rank must call it with the same queries, and gets the same answer.
  template <DenseMatrix Queries>
  Neighbors<T> search(const Queries& Q, Index k) const {
    return detail::MpiJob(communicator_).run([&](const Team& team) -> Neighbors<T> {
      const detail::SamplesOf<Queries> queries(Q);
      detail::require_same(team, detail::bytes_of(k, queries), "have different queries or k, but all need the same");
      detail::require(k >= 1 && k <= rows_, "search: k = ", k, ", but it must lie between 1 and the ", rows_, " rows");
      detail::check_width(Q.cols(), features_);
      detail::NearestSoFar<T> nearest(Q.rows(), k);
      if (own_) {
        const Neighbors<T> found = own_->search(queries.matrix(), std::min(k, own_->rows()));
        nearest.indices.leftCols(found.indices.cols()) = found.indices.array() + first_;
        nearest.distances.leftCols(found.indices.cols()) = found.distances;
      }
      team.merge(nearest);
      return {std::move(nearest.indices), std::move(nearest.distances)};
    });
  }

 private:
  MPI_Comm communicator_;
  Index rows_;
  Index features_;
  std::optional<NeighborIndex<T, M, I>> own_;  ///< None on a rank without rows.
  Index first_ = 0;
};

/// Indexes each rank's own rows `X`, which may be none. Every rank must call it.
template <class I, DenseMatrix Input, class M = Euclidean>
  requires IndexFor<I, M, typename Input::Scalar>
[[nodiscard]] auto make_index(MPI_Comm communicator, const I& index, const Input& X, M metric = {}) {
  return detail::MpiJob(communicator).run([&](const Team& team) {
    const auto data = detail::join_shares(team, detail::checked_part(detail::SamplesOf<Input>(X), {}, {}, 0));
    return ShardedIndex<typename Input::Scalar, M, I>(communicator, index, data, metric);
  });
}

/// The k nearest of all ranks' rows `X` to each of the queries, which are the same on every rank: `make_index` and one
/// search.
template <DenseMatrix Input, DenseMatrix Queries, Metric<typename Input::Scalar> M = Euclidean>
[[nodiscard]] Neighbors<typename Input::Scalar> search(MPI_Comm communicator, const Input& X, const Queries& Q, Index k,
                                                       M metric = {}) {
  return mpi::make_index(communicator, Auto{}, X, std::move(metric)).search(Q, k);
}

}  // namespace mpi
}  // namespace discern

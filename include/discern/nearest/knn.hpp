#pragma once

#include <discern/core/fit.hpp>
#include <discern/indexes/auto.hpp>
#include <discern/indexes/index.hpp>
#include <discern/nearest/ballot.hpp>
#include <span>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

namespace discern {

/// What k-NN keeps: an index of the training rows, and their classes. A class's score is its share of the votes.
template <class SearchIndex>
class NeighborVotes {
 public:
  using Scalar = typename SearchIndex::Scalar;

  template <class Kind>
  NeighborVotes(SearchIndex index, const TrainingSet<Scalar, Kind>& data, Index k, Vote vote)
      : index_(std::move(index)),
        labels_(data.y),
        weights_(data.weights),
        source_rows_(data.source_rows),
        classes_(data.classes),
        k_(k),
        vote_(vote) {}

  /// The training rows that vote on each query, and their distances.
  template <SampleMatrix Queries>
  Neighbors<Scalar> neighbors(const Queries& Q) const {
    Neighbors<Scalar> found = index_.search(Q, k_);
    if (!source_rows_.empty()) {
      found.indices = found.indices.unaryExpr([&](Index row) { return source_rows_[row]; });
    }
    return found;
  }

  template <detail::SearchedBy<SearchIndex> Block>
  void score_block(const Block& rows, OutputRows<Scalar> scores) const {
    poll(rows, [&](Index query, const detail::Ballot& ballot) {
      for (Index label = 0; label < classes_; ++label) {
        scores(query, label) = static_cast<Scalar>(ballot.share(label));
      }
    });
  }

  template <detail::SearchedBy<SearchIndex> Block>
  void probability_block(const Block& rows, OutputRows<Scalar> probabilities) const {
    score_block(rows, probabilities);
  }

  template <detail::SearchedBy<SearchIndex> Block>
  void predict_block(const Block& rows, std::span<int> winners) const {
    poll(rows, [&](Index query, const detail::Ballot& ballot) { winners[query] = ballot.winner(); });
  }

  Index block_rows() const { return index_.block_rows(k_); }

  static std::string kind() { return "k-NN: " + SearchIndex::space(); }
  void write_to(Writer& out) const
    requires Savable<SearchIndex>
  {
    out.put(index_, labels_, weights_, source_rows_, k_, vote_);
  }
  static NeighborVotes read_from(Reader& in, Shape shape) {
    const auto [policy, points, metric] = SearchIndex::read_unbuilt(in, shape);
    const auto classes = static_cast<int>(shape.classes);
    const Index rows = points.rows();
    const TrainingSet<Scalar, std::remove_const_t<decltype(points)>> data{
        points, in.list(rows, 0, classes - 1, "a row's class"), classes,
        in.list_or_none(rows, detail::least_positive<double>, detail::most_of<double>, "a weight"),
        in.list_or_none(rows, Index{0}, detail::most_of<Index>, "a row's number")};
    const Index k = in.between(Index{1}, rows, "k");
    const Vote vote = in.between(Vote::uniform, Vote::distance, "the kind of vote");
    return {SearchIndex(policy, points, metric, {}, k), data, k, vote};
  }

 private:
  template <class Block, class Use>
  void poll(const Block& rows, const Use& use) const {
    detail::Ballot ballot(vote_, labels_, weights_, classes_);
    index_.for_each_nearest(rows, k_, [&](Index query, std::span<const Neighbor<Scalar>> nearest) {
      ballot.open(query);
      for (const auto& neighbor : nearest) {
        ballot.add(neighbor);
      }
      use(query, ballot);
    });
  }

  SearchIndex index_;
  std::vector<int> labels_;
  std::vector<double> weights_;
  std::vector<Index> source_rows_;
  Index classes_;
  Index k_;
  Vote vote_;
};

/// Labels a sample by the votes of its k nearest training rows.
///
/// It assumes nothing about the classes' shapes, but features must be on comparable scales: see Standardize. Fitting
/// builds the index, and a prediction is one search. A tied vote goes to the class with the nearest neighbour.
template <class M = Euclidean, IndexPolicyFor<M> I = Auto>
struct Knn {
  Index k = 5;  ///< More neighbours smooth out wrong labels, and blur fine borders. See choose_k.
  M metric{};   ///< Mahalanobis{} learns the covariance within the classes.
  I index{};    ///< It changes the speed, never the answer.
  Vote vote = Vote::uniform;

  template <Real Scalar, class Kind>
    requires IndexFor<I, M, Scalar, Kind>
  auto train(const TrainingSet<Scalar, Kind>& data) const {
    detail::check_k(k, data.rows());
    auto search = detail::build_index(index, data.X, detail::learn_metric(metric, data), data.monitor, k);
    return NeighborVotes(std::move(search), data, k, vote);
  }
};

/// Labels a sample as its nearest training row: k-NN with k = 1.
template <class M = Euclidean, IndexPolicyFor<M> I = Auto>
struct NearestNeighbor {
  M metric{};
  I index{};

  template <Real Scalar, class Kind>
    requires IndexFor<I, M, Scalar, Kind>
  auto train(const TrainingSet<Scalar, Kind>& data) const {
    return Knn<M, I>{.k = 1, .metric = metric, .index = index}.train(data);
  }
};

}  // namespace discern

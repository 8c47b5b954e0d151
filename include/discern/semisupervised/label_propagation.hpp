#pragma once

#include <algorithm>
#include <discern/core/fit.hpp>
#include <discern/indexes/auto.hpp>
#include <discern/indexes/index.hpp>
#include <discern/semisupervised/harmonic.hpp>
#include <discern/semisupervised/labelled_rows.hpp>
#include <discern/semisupervised/neighbor_graph.hpp>
#include <numeric>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

namespace discern {
namespace detail {

/// Blends the class shares of a sample's nearest training rows.
template <class SearchIndex>
class PropagatedLabels {
 public:
  using Scalar = typename SearchIndex::Scalar;

  PropagatedLabels(SearchIndex index, RowMatrix<Scalar> votes, Index k, const Report& report)
      : index_(std::move(index)), votes_(std::move(votes)), k_(std::min(k, index_.rows())), report_(report) {}

  /// The objective is the sum over the edges of the squared differences between their ends' class shares.
  const Report& report() const { return report_; }

  Index block_rows() const { return index_.block_rows(k_); }

  /// A neighbour counts inversely to its distance, so a training row gets the shares that spread to it.
  template <SearchedBy<SearchIndex> Block>
  void score_block(const Block& rows, OutputRows<Scalar> scores) const {
    scores.setZero();
    index_.for_each_nearest(rows, k_, [&](Index query, std::span<const Neighbor<Scalar>> nearest) {
      check_within_reach(nearest.front().distance, query);
      const Scalar least = std::max<Scalar>(nearest.front().distance, 0);  // A divergence can be negative.
      for (const auto& [distance, row] : nearest) {
        scores.row(query) += (distance <= least ? 1 : least / distance) * votes_.row(row);
      }
      scores.row(query) /= std::accumulate(&scores(query, 0), &scores(query, 0) + scores.cols(), Scalar{0});
    });
  }

  template <SearchedBy<SearchIndex> Block>
  void probability_block(const Block& rows, OutputRows<Scalar> probabilities) const {
    score_block(rows, probabilities);
  }

  static std::string kind() { return "label propagation: " + SearchIndex::space(); }
  void write_to(Writer& out) const
    requires Savable<SearchIndex>
  {
    out.put(index_, votes_, k_, report_);
  }
  static PropagatedLabels read_from(Reader& in, Shape shape) {
    auto index = SearchIndex::read_from(in, shape);
    auto votes = in.matrix<RowMatrix<Scalar>>(index.rows(), shape.classes, "a row's shares");
    const Index k = in.between(Index{1}, index.rows(), "k");
    return {std::move(index), std::move(votes), k, in.get<Report>()};
  }

 private:
  SearchIndex index_;
  RowMatrix<Scalar> votes_;  ///< Each row's class shares, times its weight.
  Index k_;
  Report report_;
};

}  // namespace detail

/// Spreads a few labels along the symmetric k-nearest-neighbour graph of all rows.
///
/// A row's share of a class is the chance that a random walk from it meets that class's label first (Zhu, Ghahramani
/// and Lafferty, 2003). A long walk forgets where it began, so a walk may give up, and then takes the label that is
/// nearest along the graph. Rows with no path to a label are treated as new samples. Fitting takes one search for 3 k
/// neighbours of each row, and O(n k classes) for each of about a hundred iterations.
template <class M = Euclidean, IndexPolicyFor<M> I = Auto>
struct LabelPropagation {
  static constexpr bool semisupervised = true;

  Index k = 7;  ///< Fewer follow thin shapes, and more join up the gaps in a class.
  M metric{};
  I index{};
  double tolerance = 1e-8;                ///< How far a row's shares may be from what its neighbours' imply.
  std::optional<Index> max_iterations{};  ///< By default as many as the tolerance needs, or `fit` throws.
  double give_up = 0.03;  ///< The chance at each step that a walk ends. With 0, the best connected label can take all.

  template <Real Scalar, class Kind>
    requires IndexFor<I, M, Scalar, Kind>
  auto train(const TrainingSet<Scalar, Kind>& data) const {
    using detail::require;
    require(k >= 1, "LabelPropagation: k = ", k, ", but it must be at least 1");
    require(k < data.rows(), "LabelPropagation: k = ", k, ", but each row has only ", data.rows() - 1, " others");
    require(tolerance > 0, "LabelPropagation: tolerance = ", tolerance, ", but it must be positive");
    require(max_iterations.value_or(0) >= 0, "LabelPropagation: max_iterations = ", max_iterations.value_or(0),
            ", but it must not be negative");
    require(give_up >= 0 && give_up < 1, "LabelPropagation: give_up = ", give_up, ", but it must be from 0 to below 1");
    std::vector<Index> free = detail::split_by_label(data, "LabelPropagation").open;
    auto unsupervised = data;  // A metric that learns must not take `unlabelled` for a class.
    unsupervised.y.clear();
    unsupervised.classes = 0;
    const M learned = detail::learn_metric(metric, unsupervised);
    auto neighbors = detail::build_index(index, data.X, learned, data.monitor, detail::edge_candidates(k));
    const auto graph = detail::neighbor_graph(neighbors, data, k);
    const std::vector<int> nearest = detail::nearest_labels(graph, data.y);
    std::erase_if(free, [&](Index row) { return nearest[row] == unlabelled; });

    const Index limit = max_iterations.value_or(10 * std::ssize(free) + 100);
    const double heaviest = detail::heaviest_weight(data.weights);
    RowMatrix<Scalar> votes(data.rows(), data.classes);
    const Report report = detail::spread_shares(graph, nearest, data.classes, free, {give_up, tolerance, limit},
                                                data.monitor, [&](Index row, Index label, double share) {
                                                  votes(row, label) =
                                                      static_cast<Scalar>(data.weight(row) / heaviest * share);
                                                });
    require(report.converged || max_iterations.has_value(), "LabelPropagation: tolerance = ", tolerance,
            " was not reached in ", limit, " iterations: raise it, or set max_iterations");

    std::vector<Index> reached;
    for (Index row = 0; row < data.rows(); ++row) {
      if (nearest[row] != unlabelled) {
        votes.row(std::ssize(reached)) = votes.row(row);
        reached.push_back(row);
      }
    }
    if (std::ssize(reached) < data.rows()) {
      votes.conservativeResize(std::ssize(reached), Eigen::NoChange);
      neighbors = detail::build_index(index, data.X.subset(reached), learned, data.monitor);
    }
    return detail::PropagatedLabels(std::move(neighbors), std::move(votes), k, report);
  }
};

}  // namespace discern

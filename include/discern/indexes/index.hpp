#pragma once

#include <algorithm>
#include <discern/core/archive.hpp>
#include <discern/core/assignable.hpp>
#include <discern/core/concepts.hpp>
#include <discern/core/fit.hpp>
#include <discern/indexes/copies.hpp>
#include <discern/indexes/locality.hpp>
#include <discern/indexes/shortlist.hpp>
#include <discern/metrics/learning.hpp>
#include <discern/metrics/norms.hpp>
#include <limits>
#include <memory>
#include <numeric>
#include <span>
#include <string>
#include <utility>
#include <vector>

namespace discern {

/// A way to search under the metric M. `build(points, metric)` returns a searcher that owns what it needs, and whose
/// `search(queries, shortlists) const` offers each query's `Shortlist` the rows that may belong on it.
/// If `build` takes a `Monitor` as well, it gets one through which to check for a stop, and after that it may take
/// the k that searches are expected to ask for.
template <class I, class M, class Scalar = double, class Kind = Samples<Scalar>>
concept IndexFor = requires(const I& index, const Kind& points, const M& metric) { index.build(points, metric); };

/// The k nearest rows of each query, one query to a row, nearest first.
template <Real Scalar>
struct Neighbors {
  RowMatrix<Index> indices;
  RowMatrix<Scalar> distances;
};

/// Exact search among fixed rows: what `make_index` returns. It is immutable, and safe to call from many threads.
template <Real T, class M, class I, class Kind = Samples<T>>
class NeighborIndex {
 public:
  using Scalar = T;
  using Searcher = decltype(std::declval<const I&>().build(std::declval<const Kind&>(), std::declval<const M&>()));
  using Visit = detail::FunctionRef<void(Index, std::span<const Neighbor<T>>)>;

  /// What a model file holds of an index.
  struct Saved {
    I policy;
    Kind points;
    M metric;
  };

  /// The points are checked, and the metric has nothing left to learn. `k` is what searches are expected to ask for.
  NeighborIndex(const I& policy, const Kind& points, const M& metric, const Monitor& monitor = {},
                Index k = detail::usual_k)
      : rows_(checked_rows(points.rows())),
        features_(points.cols()),
        policy_(policy),
        metric_(metric),
        copies_(points, monitor),
        searcher_(build(points, monitor, k)) {}

  Index rows() const { return rows_; }
  Index features() const { return features_; }
  /// The metric, with what it learned from the rows.
  const M& metric() const { return metric_.get(); }

  /// The k nearest rows of each query.
  template <SampleMatrix Queries>
  Neighbors<T> search(const Queries& Q, Index k) const {
    detail::require(k >= 1, "search: k = ", k, ", but it must be at least 1");
    detail::require(k <= rows_, "search: k = ", k, ", but the index has only ", rows_, " rows");
    const detail::SamplesOf<Queries> queries(Q);
    Neighbors<T> found{RowMatrix<Index>(queries.rows(), k), RowMatrix<T>(queries.rows(), k)};
    detail::for_each_query_block<T>(queries, features_, block_rows(k), [&](Index first, const auto& block) {
      for_each_nearest(block, k, [&](Index query, std::span<const Neighbor<T>> nearest) {
        for (Index rank = 0; rank < k; ++rank) {
          found.indices(first + query, rank) = nearest[rank].row;
          found.distances(first + query, rank) = nearest[rank].distance;
        }
      });
    });
    return found;
  }

  /// For each query, the rows at a distance of at most `radius`, nearest first.
  template <SampleMatrix Queries>
  std::vector<std::vector<Neighbor<T>>> within(const Queries& Q, double radius) const {
    detail::require(radius >= 0, "within: the radius is ", radius, ", but it must not be negative");
    const detail::SamplesOf<Queries> queries(Q);
    std::vector<std::vector<Neighbor<T>>> found(queries.rows());
    detail::for_each_query_block<T>(queries, features_, chunk_rows(1), [&](Index first, const auto& block) {
      std::vector<Shortlist<T>> lists;
      lists.reserve(block.rows());
      for (Index query = 0; query < block.rows(); ++query) {
        lists.emplace_back(static_cast<T>(radius), found[first + query]);
      }
      check_queries(block);
      searcher_.search(block, std::span(lists));
      for (Index query = 0; query < block.rows(); ++query) {
        lists[query].finish();
        if (!copies_.empty()) {
          const auto groups = std::exchange(found[first + query], {});
          copies_.expand(groups, {static_cast<T>(radius), found[first + query]});
        }
      }
    });
    return found;
  }

  /// For methods: calls `visit(query, nearest)` for each row of a checked block, on this thread and in any order.
  template <class Block>
  void for_each_nearest(const Block& queries, Index k, Visit visit) const {
    check_queries(queries);
    if constexpr (std::same_as<Block, Rows<T>>) {
      if (queries.rows() > 1) {
        visit_by_place(queries, k, visit);
        return;
      }
    }
    visit_in_order(queries, k, visit);
  }

  /// The queries to search at once. More share more of the cache, and all threads together stay within 32 MiB.
  Index block_rows(Index k) const {
    const Index budget = std::min(Index{8} << 20, (Index{32} << 20) / detail::thread_count());
    return std::min(budget / (2 * features_ * Index{sizeof(T)} + 16) + 1, 1024 * chunk_rows(k));
  }

  /// For methods: the rows that were indexed. They may borrow from the index.
  decltype(auto) points() const {
    if constexpr (dense) {
      return copies_.repeated(searcher_.points());
    } else {
      return searcher_.points();
    }
  }

  /// What is searched, as the end of a record's kind.
  static std::string space()
    requires SavablePolicy<M>
  {
    return detail::concat(M::kind(), dense ? "" : " on sequences");
  }

  static std::string kind() { return "index: " + space(); }

  /// The rows are saved and the structure is not, so a file opens under any policy, with the same answers.
  void write_to(Writer& out) const
    requires SavablePolicy<M> && SavablePolicy<I>
  {
    out.put(metric(), I::kind(), detail::bytes_of(policy_.get()), points());
  }

  static NeighborIndex read_from(Reader& in, Shape shape) {
    const Saved saved = read_unbuilt(in, shape);
    return {saved.policy, saved.points, saved.metric};
  }

  static Saved read_unbuilt(Reader& in, Shape shape) {
    const M metric = in.policy<M>(shape);
    const bool same_policy = in.get<std::string>() == I::kind();
    const auto options = in.get<std::string>();
    const TrainingSet<T, Kind> data{Kind::read_from(in, shape)};
    detail::check_domain(metric, data);
    return {same_policy ? Reader(options, in.name()).get<I>() : I{}, data.X, metric};
  }

 private:
  static constexpr bool dense = std::same_as<Kind, Samples<T>>;

  Searcher build(const Kind& points, [[maybe_unused]] const Monitor& monitor, [[maybe_unused]] Index k) const {
    const I& policy = policy_.get();
    if constexpr (requires { policy.build(points, metric(), monitor, k); }) {
      return policy.build(copies_.distinct(points), metric(), monitor, k);
    } else if constexpr (requires { policy.build(points, metric(), monitor); }) {
      return policy.build(copies_.distinct(points), metric(), monitor);
    } else {
      return policy.build(copies_.distinct(points), metric());
    }
  }

  static Index checked_rows(Index rows) {
    constexpr Index most = std::numeric_limits<int>::max() - 64;
    detail::require(rows <= most, "an index holds at most ", most, " rows, but there are ", rows);
    return rows;
  }

  /// The queries whose shortlists are open at once.
  Index chunk_rows(Index k) const { return std::clamp<Index>(131072 / std::max(k, features_ / 4), 1, 384); }

  void visit_by_place(const Rows<T>& queries, Index k, Visit visit) const {
    const detail::Scratch<Index> order(queries.rows());
    if constexpr (detail::Locates<Searcher, T>) {
      const detail::Scratch<detail::Place> places(queries.rows());
      searcher_.locate(queries, places.span());
      detail::order_by_place(places.span(), order.span());
    } else {
      std::iota(order.span().begin(), order.span().end(), 0);
    }
    for (Index first = 0; first < queries.rows(); first += chunk_rows(k)) {
      const auto members = order.span().subspan(first, std::min(chunk_rows(k), queries.rows() - first));
      const detail::ScratchRows<T> chunk(std::ssize(members), queries.cols());
      Samples<T>(queries).gather_rows(members, chunk.data());
      visit_in_order(chunk.input(), k,
                     [&](Index i, std::span<const Neighbor<T>> nearest) { visit(members[i], nearest); });
    }
  }

  template <class Block>
  void visit_in_order(const Block& queries, Index k, Visit visit) const {
    const Index sought = copies_.empty() ? k : std::min(k, copies_.groups());
    const detail::Scratch<Neighbor<T>> places(queries.rows() * sought + k);
    const detail::Scratch<Shortlist<T>> lists(queries.rows());
    for (Index query = 0; query < queries.rows(); ++query) {
      std::construct_at(&lists[query], places.span().subspan(query * sought, sought));
    }
    searcher_.search(queries, lists.span());
    for (Index query = 0; query < queries.rows(); ++query) {
      const auto nearest = lists[query].finish();
      detail::require(std::ssize(nearest) == sought, "the index offered only ", nearest.size(), " rows for k = ", k);
      visit(query, copies_.empty() ? nearest : copies_.expand(nearest, Shortlist<T>(places.span().last(k))));
    }
  }

  template <class Block>
  void check_queries([[maybe_unused]] const Block& queries) const {
    if constexpr (std::same_as<Block, Rows<T>>) {
      detail::check_queries(metric(), queries);
    }
  }

  Index rows_;
  Index features_;
  detail::Assignable<I> policy_;
  detail::Assignable<M> metric_;
  detail::Copies<T> copies_;
  Searcher searcher_;
};

namespace detail {

/// A block of queries that the index can search for.
template <class Block, class SearchIndex>
concept SearchedBy =
    requires(const typename SearchIndex::Searcher& searcher, const Block& queries,
             std::span<Shortlist<typename SearchIndex::Scalar>> lists) { searcher.search(queries, lists); };

/// An index of checked points, under a metric that has nothing left to learn.
template <class I, class Kind, class M>
auto build_index(const I& index, const Kind& points, const M& metric, const Monitor& monitor = {}, Index k = usual_k) {
  return NeighborIndex<typename Kind::Scalar, M, I, Kind>(index, points, metric, monitor, k);
}

}  // namespace detail

/// Indexes a copy of the rows of `X`. Every index gives the same answers, to the bit.
template <class I, SampleMatrix Input, class M = Euclidean>
  requires IndexFor<I, M, detail::ScalarOf<Input>, detail::SamplesOf<Input>>
[[nodiscard]] auto make_index(const I& index, const Input& X, M metric = {}) {
  const auto data = detail::checked_training_set(detail::SamplesOf<Input>(X), {});
  return detail::build_index(index, data.X, detail::learn_metric(metric, data));
}

}  // namespace discern

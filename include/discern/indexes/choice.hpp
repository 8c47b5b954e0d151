#pragma once

#include <algorithm>
#include <discern/core/samples.hpp>
#include <discern/indexes/locality.hpp>
#include <discern/indexes/shortlist.hpp>
#include <span>
#include <variant>
#include <vector>

namespace discern::detail {

/// Whichever of several searchers suited the data.
template <Real T, class... Searchers>
class OneOf {
 public:
  template <class Searcher>
    requires(std::same_as<Searcher, Searchers> || ...)
  OneOf(Searcher searcher) : chosen_(std::move(searcher)) {}

  void search(const Rows<T>& queries, std::span<Shortlist<T>> lists) const {
    std::visit([&](const auto& searcher) { searcher.search(queries, lists); }, chosen_);
  }

  /// Searchers that gain nothing from an order put all queries in one place.
  void locate(const Rows<T>& queries, std::span<Place> places) const
    requires(Locates<Searchers, T> || ...)
  {
    const auto locate_with = [&]<class Searcher>(const Searcher& searcher) {
      if constexpr (Locates<Searcher, T>) {
        searcher.locate(queries, places);
      } else {
        std::fill(places.begin(), places.end(), 0);
      }
    };
    std::visit(locate_with, chosen_);
  }

  Samples<T> points() const {
    return std::visit([](const auto& searcher) { return searcher.points(); }, chosen_);
  }

 private:
  std::variant<Searchers...> chosen_;
};

/// What a query costs a searcher, in features of a tile, judged by the `wanted` nearest to a few of its points.
///
/// It counts work and not time, so the same data always gets the same searcher.
template <Real T, class Searcher>
Index work_per_query(const Searcher& searcher, const Samples<T>& points, Index wanted = usual_k) {
  constexpr Index probes = 8;
  const Index k = wanted + 1;  // A point finds itself too.
  RowMatrix<T> queries(probes, points.cols());
  std::vector<Neighbor<T>> places(probes * k);
  std::vector<Shortlist<T>> lists;
  for (Index probe = 0; probe < probes; ++probe) {
    points.copy_rows((2 * probe + 1) * points.rows() / (2 * probes), 1, &queries(probe, 0));
    lists.emplace_back(std::span(places).subspan(probe * k, k));
  }
  return searcher.search(Rows<T>(queries.data(), probes, points.cols()), lists) / probes;
}

/// The same for a scan of all points in tiles.
template <Real T>
Index scan_work(const Samples<T>& points) {
  return points.rows() * (points.cols() + 3) * (std::same_as<T, float> ? 1 : 2);
}

}  // namespace discern::detail

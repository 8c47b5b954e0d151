#pragma once

#include <algorithm>
#include <concepts>
#include <discern/indexes/embedding.hpp>
#include <discern/indexes/prompt_judge.hpp>
#include <discern/indexes/stored_rows.hpp>
#include <span>
#include <utility>

namespace discern {
namespace detail {

/// Searches a screen of images, and judges by the rows themselves.
template <Real T, EuclideanLikeMetric M, class Screen>
class EmbeddedSearcher {
 public:
  template <class... Options>
  EmbeddedSearcher(const Samples<T>& points, Embedding<T, M> embedding, const Monitor& monitor,
                   const Options&... options)
      : embedding_(std::move(embedding)), screen_(make_screen(points, monitor, options...)), rows_(points, monitor) {}

  template <class... Options>
  EmbeddedSearcher(const Samples<T>& points, const M& metric, const Monitor& monitor, const Options&... options)
      : EmbeddedSearcher(points, Embedding<T, M>(points, metric), monitor, options...) {}

  Index search(const Rows<T>& queries, std::span<Shortlist<T>> lists) const {
    const ScratchRows<Single<T>> images(queries.rows(), embedding_.coordinates());
    const Scratch<double> lengths(queries.rows());
    embedding_.apply(queries, images.data(), lengths.data());
    // A row within r of the query has an image no longer than the query's plus r, which bounds its error too. Unit
    // vectors are also off by a few roundings of double, however short their images are.
    const double error = embedding_.error();
    const double floor = std::same_as<M, Cosine> ? 8 * static_cast<double>(queries.cols() + 4) * epsilon<double> : 0;
    const KeyMargin<float> margin(static_cast<double>(queries.cols()));
    const auto limit_of = [&](Index query) {
      const double radius = Embedding<T, M>::radius(lists[query].bound());
      return margin.limit(power_of(SquaredDifference{}, radius * (1 + 3 * error) + 2 * error * lengths[query] + floor));
    };
    return run_lower_bounds(screen_, SquaredDifference{}, images.input(), queries.cols(), lists, limit_of,
                            [&](Index query, std::span<const Index> rows) {
                              return rows_.offer(embedding_.metric(), row_of(queries, query), rows, lists[query]);
                            });
  }

  void locate(const Rows<T>& queries, std::span<Place> places) const
    requires Locates<Screen, float>
  {
    const Index block = cache_block_rows(queries.cols());
    for (Index first = 0; first < queries.rows(); first += block) {
      const Index count = std::min(block, queries.rows() - first);
      const ScratchRows<Single<T>> images(count, embedding_.coordinates());
      embedding_.apply({row_of(queries, first).data(), count, queries.cols()}, images.data(), nullptr);
      screen_.locate(images.input(), places.subspan(first, count));
    }
  }

  Samples<T> points() const { return rows_.all(); }

 private:
  template <class... Options>
  Screen make_screen(const Samples<T>& points, const Monitor& monitor, const Options&... options) const {
    if constexpr (std::constructible_from<Screen, Samples<Single<T>>, Monitor, Options...>) {
      return Screen(embedding_.apply(points, monitor), monitor, options...);
    } else {  // It reads each image once, so they need not all be stored.
      return Screen(points.rows(), embedding_.coordinates(), [&](Index first, Index count, float* images) {
        monitor.check_stop();
        embedding_.apply(points, first, count, images);
      });
    }
  }

  Embedding<T, M> embedding_;
  Screen screen_;
  StoredRows<T> rows_;
};

template <Real T, class M, template <class> class Screen>
struct ScreenedSearcher {};
template <Real T, EuclideanLikeMetric M, template <class> class Screen>
  requires(!NormMetric<M>)
struct ScreenedSearcher<T, M, Screen> {
  using Type = EmbeddedSearcher<T, M, Screen<float>>;
};
template <Real T, NormMetric M, template <class> class Screen>
struct ScreenedSearcher<T, M, Screen> {
  using Type = DirectSearcher<T, M, Screen<T>>;
};

/// The searcher for a screen: on the rows themselves under a norm, and on their images otherwise.
template <Real T, class M, template <class> class Screen>
using Screened = typename ScreenedSearcher<T, M, Screen>::Type;

}  // namespace detail

/// A metric under which the distance to a box can be bounded, as a kd-tree or a grid needs.
template <class M>
concept BoxBoundedMetric = NormMetric<M> || EuclideanLikeMetric<M>;

/// What can be said of an index and a metric before the data's scalar is known. `IndexFor` checks the rest.
template <class I, class M>
concept IndexPolicyFor = BoxBoundedMetric<M> || !requires { requires I::needs_box_bound; };

}  // namespace discern

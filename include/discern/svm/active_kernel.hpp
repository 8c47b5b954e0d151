#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <discern/core/labels.hpp>
#include <discern/core/parallel.hpp>
#include <discern/core/progress.hpp>
#include <discern/svm/gram.hpp>
#include <discern/svm/row_cache.hpp>
#include <span>
#include <vector>

namespace discern::detail {

/// The kernel's matrix over the rows that the solver is working on, packed and cached. One thread owns it, and it
/// starts others where it can. Its results have the same bits with any cache and any number of threads.
template <class Gram>
class ActiveKernel {
 public:
  using T = typename Gram::Scalar;

  ActiveKernel(const Gram& gram, const Monitor& monitor) : gram_(&gram), monitor_(&monitor) {}

  double cost() const { return gram_->cost(); }

  /// Turns to these training rows. From here on, a position is one in this list.
  void activate(std::span<const Index> rows, std::size_t cache_bytes) {
    rows_.assign(rows.begin(), rows.end());
    cache_.reset(size(), round_up(size(), panel_width), cache_bytes);
    chunks_.resize(std::max(std::ssize(chunks_), divide_up(size(), gram_->chunk_points())));
    for_each_chunk(size(), 16, [&](Index chunk, Index first, Index count) {
      gram_->pack(rows.subspan(first, count), chunks_[chunk]);
    });
  }

  /// Writes the square block of the matrix at `positions` to `out`, in rows of whole panels.
  void fill_block(std::span<const Index> positions, T* out) {
    const Index count = std::ssize(positions);
    const Index width = round_up(count, panel_width);
    std::vector<Index> missing;
    std::vector<T*> places;
    for (Index r = 0; r < count; ++r, out += width) {
      if (const T* cached = cache_.find(positions[r])) {
        std::ranges::transform(positions, out, [cached](Index position) { return cached[position]; });
        std::fill(out + count, out + width, T{0});
      } else {
        missing.push_back(rows_[positions[r]]);
        places.push_back(out);
      }
    }
    if (!missing.empty()) {
      gram_->pack(pick(rows_, positions), block_points_);
      const Index batches = divide_up(std::ssize(missing), kernel_batch);
      share_if_worthwhile(batches, std::ssize(missing) * count, [&](Index batch) {
        gram_->fill(batch_of<Index>(missing, batch * kernel_batch), block_points_, &places[batch * kernel_batch]);
      });
      for (T* row : places) {
        std::fill(row + count, row + width, T{0});
      }
    }
  }

  /// Adds the weighted rows of the matrix at `positions` to `totals`, which has room for whole panels.
  void add_rows(std::span<const Index> positions, std::span<const T> weights, double* totals) {
    if (std::ssize(positions) > cache_.capacity()) {
      add_other_rows(pick(rows_, positions), weights, totals);
      return;
    }
    const std::vector<Index> missing = cache_.admit(positions);
    const std::vector<Index> missing_rows = pick(rows_, missing);
    const Index work = std::ssize(missing) + std::ssize(positions) / 8;
    for_each_chunk(size(), work, [&](Index chunk, Index first, Index count) {
      std::array<T*, kernel_batch> places;
      const auto locate = [&](std::span<const Index> batch) {
        std::ranges::transform(batch, places.begin(), [&](Index position) { return cache_.find(position) + first; });
        return std::span(places).first(batch.size());
      };
      for (Index r = 0; r < std::ssize(missing); r += kernel_batch) {
        gram_->fill(batch_of<Index>(missing_rows, r), chunks_[chunk], locate(batch_of<Index>(missing, r)).data());
      }
      for (Index r = 0; r < std::ssize(positions); r += kernel_batch) {
        add_batch(locate(batch_of(positions, r)), &weights[r], count, totals + first);
      }
    });
  }

  /// The same for any training rows, past the cache.
  void add_other_rows(std::span<const Index> rows, std::span<const T> weights, double* totals) const {
    for_each_chunk(size(), std::ssize(rows), [&](Index chunk, Index first, Index count) {
      monitor_->check_stop();
      const ScratchRows<T> values(kernel_batch, round_up(count, panel_width));
      std::array<T*, kernel_batch> places;
      std::ranges::generate(places, [&, r = 0]() mutable { return values.row(r++); });
      for (Index r = 0; r < std::ssize(rows); r += kernel_batch) {
        const std::span<const Index> batch = batch_of(rows, r);
        gram_->fill(batch, chunks_[chunk], places.data());
        add_batch(std::span(places).first(batch.size()), &weights[r], count, totals + first);
      }
    });
  }

 private:
  Index size() const { return std::ssize(rows_); }

  template <class Item>
  static std::span<const Item> batch_of(std::span<const Item> all, Index first) {
    return all.subspan(first, std::min(kernel_batch, std::ssize(all) - first));
  }

  static void add_batch(std::span<const T* const> rows, const T* weights, Index count, double* totals) {
    dispatch([&](auto target) { add_weighted_rows(target, rows, weights, round_up(count, panel_width), totals); });
  }

  /// Runs `tasks` that together compute `values` kernel values, on several threads if that repays waking them.
  void share_if_worthwhile(Index tasks, Index values, FunctionRef<void(Index)> task) const {
    if (static_cast<double>(values) * gram_->cost() > 1e6) {
      parallel_for(tasks, task);
      return;
    }
    for (Index i = 0; i < tasks; ++i) {
      task(i);
    }
  }

  /// Calls `body(chunk, first, count)` on the chunks of `points`, each of which meets `rows` rows.
  void for_each_chunk(Index points, Index rows, FunctionRef<void(Index, Index, Index)> body) const {
    const Index width = gram_->chunk_points();
    share_if_worthwhile(divide_up(points, width), points * rows,
                        [&](Index chunk) { body(chunk, chunk * width, std::min(width, points - chunk * width)); });
  }

  const Gram* gram_;
  const Monitor* monitor_;
  std::vector<Index> rows_;
  std::vector<typename Gram::Points> chunks_;
  typename Gram::Points block_points_;
  RowCache<T> cache_;
};

}  // namespace discern::detail

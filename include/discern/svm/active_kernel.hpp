#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <discern/core/labels.hpp>
#include <discern/core/parallel.hpp>
#include <discern/core/progress.hpp>
#include <discern/svm/class_rows.hpp>
#include <discern/svm/gram.hpp>
#include <discern/svm/row_cache.hpp>
#include <span>
#include <utility>
#include <vector>

namespace discern::detail {

/// The kernel's matrix over the rows that the solver is working on, packed and cached. One thread owns it, and it
/// starts others where it can. Its results have the same bits with any cache and any number of threads.
template <class Gram>
class ActiveKernel {
 public:
  using T = typename Gram::Scalar;

  ActiveKernel(const Gram& gram, ClassRows<T>& class_rows, const Monitor& monitor)
      : gram_(gram), class_rows_(class_rows), monitor_(monitor) {}

  double cost() const { return gram_.cost(); }

  /// Announces a pair of classes, whose rows will be listed class by class.
  void begin_pair(Index low_rows, Index high_rows) {
    class_starts_ = {0, low_rows, low_rows + high_rows};
    rows_.clear();
  }

  /// Turns to some or all of the pair's rows. From here on, a position is one in this list. If they are the rows of
  /// the call before, all is kept.
  void activate(const std::vector<Index>& rows, std::size_t cache_bytes) {
    if (std::exchange(cache_bytes_, cache_bytes) == cache_bytes && rows == rows_) {
      return;
    }
    rows_ = rows;
    cache_.reset(size(), round_up(size(), panel_width), cache_bytes);
    cut_chunks();
    for_each_chunk(16, [&](Index chunk, Index first, Index count) {
      gram_.pack(std::span<const Index>(rows).subspan(first, count), chunks_[chunk]);
    });
  }

  /// Writes the square block of the matrix at `positions` to `out`, in rows of whole panels.
  void fill_block(std::span<const Index> positions, T* out) {
    const Index count = std::ssize(positions);
    const Index width = round_up(count, panel_width);
    std::vector<Index> missing;
    missing.reserve(count);
    const Scratch<T*> places(count);
    for (Index r = 0; r < count; ++r) {
      if (const T* cached = cache_.find(positions[r])) {
        std::transform(positions.begin(), positions.end(), out + r * width,
                       [cached](Index position) { return cached[position]; });
      } else {
        places[std::ssize(missing)] = out + r * width;
        missing.push_back(rows_[positions[r]]);
      }
    }
    if (!missing.empty()) {
      gram_.pack(pick(rows_, positions), block_points_);
      share_if_worthwhile(divide_up(std::ssize(missing), kernel_batch), std::ssize(missing) * count, [&](Index batch) {
        gram_.fill(batch_of(missing, batch * kernel_batch), block_points_, &places[batch * kernel_batch]);
      });
    }
    for (Index r = 0; r < count; ++r) {
      std::fill(out + r * width + count, out + (r + 1) * width, T{0});
    }
  }

  /// Adds the weighted rows of the matrix at `positions` to `totals`, which has room for whole panels. The positions
  /// ascend, and those of `likely` may be asked for soon.
  void add_rows(std::span<const Index> positions, std::span<const T> weights, std::span<const Index> likely,
                double* totals) {
    if (std::ssize(positions) + rows_in_passing > cache_.capacity() && cache_.capacity() < size()) {
      add_other_rows(pick(rows_, positions), weights, totals);
      return;
    }
    fill_cache(with_passengers(positions, likely));
    for_each_chunk(std::ssize(positions) / 8, [&](Index /*chunk*/, Index first, Index count) {
      for (Index r = 0; r < std::ssize(positions); r += kernel_batch) {
        const std::span<const Index> batch = batch_of(positions, r);
        add_batch(places_in_cache(batch, first).data(), weights.subspan(r, batch.size()), count, totals + first);
      }
    });
  }

  /// The same for any training rows, past the cache.
  void add_other_rows(std::span<const Index> rows, std::span<const T> weights, double* totals) const {
    for_each_chunk(std::ssize(rows), [&](Index chunk, Index first, Index count) {
      monitor_.check_stop();
      const ScratchRows<T> values(kernel_batch, round_up(count, panel_width));
      const Places places = row_starts(values);
      for (Index r = 0; r < std::ssize(rows); r += kernel_batch) {
        const std::span<const Index> batch = batch_of(rows, r);
        gram_.fill(batch, chunks_[chunk], places.data());
        add_batch(places.data(), weights.subspan(r, batch.size()), count, totals + first);
      }
    });
  }

 private:
  using Places = std::array<T*, kernel_batch>;

  /// A pass over the packed points waits for memory, so this many rows take little longer than one.
  static constexpr Index rows_in_passing = 6;

  Index size() const { return std::ssize(rows_); }
  bool shares_class_rows() const { return class_rows_.is_enabled() && size() == class_starts_[2]; }
  int class_at(Index position) const { return position < class_starts_[1] ? 0 : 1; }

  static std::span<const Index> batch_of(std::span<const Index> all, Index first) {
    return all.subspan(first, std::min(kernel_batch, std::ssize(all) - first));
  }

  static void add_batch(const T* const* rows, std::span<const T> weights, Index count, double* totals) {
    dispatch([&](auto target) {
      add_weighted_rows<T>(target, {rows, weights.size()}, weights.data(), round_up(count, panel_width), totals);
    });
  }

  /// Chunks start on whole panels. Where class rows are shared, only the panel at the border mixes the classes.
  void cut_chunks() {
    const Index border = shares_class_rows() ? class_starts_[1] : 0;
    chunk_starts_.resize(1);
    for (const Index end : {border - border % panel_width, std::min(round_up(border, panel_width), size()), size()}) {
      while (chunk_starts_.back() < end) {
        chunk_starts_.push_back(std::min(chunk_starts_.back() + gram_.chunk_points(), end));
      }
    }
    if (chunks_.size() < chunk_starts_.size()) {
      chunks_ = std::vector<typename Gram::Points>(chunk_starts_.size());
    }
  }

  /// `positions`, and as many of `likely` as can be computed in passing.
  std::vector<Index> with_passengers(std::span<const Index> positions, std::span<const Index> likely) {
    std::vector<Index> all(positions.begin(), positions.end());
    Index missing = std::count_if(all.begin(), all.end(), [&](Index position) { return !cache_.find(position); });
    for (const Index position : likely) {
      if (missing % rows_in_passing != 0 && !cache_.find(position) &&
          !std::binary_search(positions.begin(), positions.end(), position)) {
        all.push_back(position);
        ++missing;
      }
    }
    return all;
  }

  Places places_in_cache(std::span<const Index> positions, Index first) {
    Places places;
    std::transform(positions.begin(), positions.end(), places.begin(),
                   [&](Index position) { return cache_.find(position) + first; });
    return places;
  }

  /// The part of a cached row that lies in its own class.
  std::span<T> class_part(Index position) {
    T* const row = cache_.find(position);
    return {row + class_starts_[class_at(position)], row + class_starts_[class_at(position) + 1]};
  }

  void fill_cache(std::span<const Index> positions) {
    const std::vector<Index> missing = cache_.admit(positions);
    std::array<std::vector<Index>, 2> unknown;  // The rows that lack their values with each class.
    unknown[0].reserve(missing.size());
    unknown[1].reserve(missing.size());
    for (const Index position : missing) {
      unknown[1 - class_at(position)].push_back(position);
      if (const T* known = shares_class_rows() ? class_rows_.find(rows_[position]) : nullptr) {
        std::copy_n(known, class_part(position).size(), class_part(position).data());
      } else {
        unknown[class_at(position)].push_back(position);
      }
    }
    for_each_chunk(std::ssize(missing), [&](Index chunk, Index first, Index count) {
      const bool mixed = class_at(first) != class_at(first + count - 1);
      const std::vector<Index>& wanted = mixed ? missing : unknown[class_at(first)];
      for (Index r = 0; r < std::ssize(wanted); r += kernel_batch) {
        const std::span<const Index> batch = batch_of(wanted, r);
        gram_.fill(pick(rows_, batch), chunks_[chunk], places_in_cache(batch, first).data());
      }
    });
    for (const Index position : missing) {
      if (shares_class_rows() && !class_rows_.find(rows_[position])) {
        class_rows_.keep(rows_[position], class_part(position));
      }
    }
  }

  /// Runs `tasks` that together compute `values` kernel values, on several threads if that repays waking them.
  void share_if_worthwhile(Index tasks, Index values, FunctionRef<void(Index)> task) const {
    parallel_for(tasks, values * static_cast<Index>(cost() / 4) / std::max<Index>(tasks, 1), task);
  }

  /// Calls `body(chunk, first, count)` on each chunk of points, for about the work of `rows` kernel rows.
  void for_each_chunk(Index rows, FunctionRef<void(Index, Index, Index)> body) const {
    share_if_worthwhile(std::ssize(chunk_starts_) - 1, size() * rows, [&](Index chunk) {
      body(chunk, chunk_starts_[chunk], chunk_starts_[chunk + 1] - chunk_starts_[chunk]);
    });
  }

  const Gram& gram_;
  ClassRows<T>& class_rows_;
  const Monitor& monitor_;
  std::array<Index, 3> class_starts_{};  ///< Of the pair's two classes, and their end.
  std::vector<Index> rows_;
  std::vector<Index> chunk_starts_;
  std::vector<typename Gram::Points> chunks_;
  typename Gram::Points block_points_;
  std::size_t cache_bytes_ = 0;
  RowCache<T> cache_;
};

}  // namespace discern::detail

#pragma once

#include <algorithm>
#include <discern/core/function_ref.hpp>
#include <discern/core/memory.hpp>
#include <discern/simd/tile.hpp>
#include <discern/svm/kernel_space.hpp>
#include <discern/svm/machines.hpp>
#include <span>
#include <vector>

/// \file
/// A decider computes the decisions of all machines: `add_decisions(machines, rows, decisions)` adds all but the
/// biases to a matrix with a row for each query and a column for each pair. There is one for each kind of kernel.

namespace discern::detail {

/// The coefficients in chunks of support vectors of one class, so that one kernel value serves all its machines.
template <Real T>
class Expansion {
 public:
  struct Chunk {
    int label;
    Index first;
    Index count;
    /// A row for each rival, or where those fill the lanes, one for each vector. Rows are padded to whole panels.
    Buffer<T> coefficients;
  };

  Expansion(const Machines<T>& machines, Index chunk_points) : classes_(machines.classes()) {
    for (int label = 0; label < classes_; ++label) {
      const Index end = machines.starts[label + 1];
      for (Index first = machines.starts[label]; first < end; first += chunk_points) {
        const Index count = std::min(chunk_points, end - first);
        chunks_.push_back({label, first, count, padded_coefficients(machines, first, count)});
      }
    }
  }

  const std::vector<Chunk>& chunks() const { return chunks_; }

  /// `fill(chunk, first, out)` writes the kernel's values of the queries from `first` with a chunk, in whole panels.
  void add_decisions(FunctionRef<void(Index, Index, std::span<T* const>)> fill, OutputRows<double> decisions) const {
    for (Index number = 0; number < std::ssize(chunks_); ++number) {
      const Chunk& chunk = chunks_[number];
      const ScratchRows<T> values(std::min(kernel_batch, decisions.rows()), round_up(chunk.count, panel_width));
      auto places = row_starts(values);
      for (Index first = 0; first < decisions.rows(); first += kernel_batch) {
        const auto batch = std::span(places).first(std::min(kernel_batch, decisions.rows() - first));
        fill(number, first, batch);
        const Rows<T> filled(values.data(), std::ssize(batch), round_up(chunk.count, panel_width));
        const ScratchRows<T> sums(filled.rows(), rival_lanes());
        sum_by_rival(chunk, filled, sums.data());
        for (Index r = 0; r < filled.rows(); ++r) {
          add_to_pairs(chunk.label, sums.row(r), &decisions(first + r, 0));
        }
      }
    }
  }

 private:
  Index rival_lanes() const { return round_up(classes_ - 1, panel_width); }
  bool has_rivals_in_lanes() const { return classes_ > 12; }

  Buffer<T> padded_coefficients(const Machines<T>& machines, Index first, Index count) const {
    const Index width = has_rivals_in_lanes() ? rival_lanes() : round_up(count, panel_width);
    Buffer<T> padded(width * (has_rivals_in_lanes() ? count : classes_ - 1), T{0});
    for (Index rival = 0; rival < classes_ - 1; ++rival) {
      for (Index i = 0; i < count; ++i) {
        padded[has_rivals_in_lanes() ? i * width + rival : rival * width + i] =
            static_cast<T>(machines.coefficients(rival, first + i));
      }
    }
    return padded;
  }

  /// Writes a row of `rival_lanes()` sums for each row of kernel values.
  void sum_by_rival(const Chunk& chunk, const Rows<T>& values, T* sums) const {
    const T* const coefficients = chunk.coefficients.data();
    const Index lanes = rival_lanes();
    if (has_rivals_in_lanes()) {
      fill_tiles(Dot{}, row_operand(values),
                 PanelOperand<T>{coefficients, lanes / panel_width, chunk.count, panel_width, lanes},
                 TileOutput<T>{sums, lanes});
      return;
    }
    dispatch([&](auto target) {
      for (Index rival = 0; rival < classes_ - 1; ++rival) {
        for (Index r = 0; r < values.rows(); ++r) {
          sums[r * lanes + rival] = dense_row_dot(target, values.data() + r * values.cols(),
                                                  coefficients + rival * values.cols(), values.cols());
        }
      }
    });
  }

  void add_to_pairs(Index label, const T* by_rival, double* decisions) const {
    for (Index low = 0, pair = label - 1; low < label; pair += classes_ - 2 - low, ++low) {
      decisions[pair] += by_rival[low];
    }
    double* const with_higher = decisions + pair_number(classes_, label, label + 1);
    for (Index rival = label; rival < classes_ - 1; ++rival) {
      with_higher[rival - label] += by_rival[rival];
    }
  }

  int classes_;
  std::vector<Chunk> chunks_;
};

/// For the polynomial, RBF and sigmoid kernels.
template <Real T>
class FormulaDecider {
 public:
  FormulaDecider(const KernelFormula& formula, const Machines<T>& machines)
      : space_(formula, machines.vectors, typical_rows(machines.vectors.rows())),
        expansion_(machines, space_.chunk_points()),
        points_(expansion_.chunks().size()) {
    parallel_for(std::ssize(points_), [&](Index number) {
      const auto& chunk = expansion_.chunks()[number];
      std::vector<T> values(space_.room());
      std::vector<int> columns(space_.room());
      const auto prepared = [&](Index i) {
        return space_.prepare(machines.vectors[chunk.first + i], values.data(), columns.data());
      };
      space_.pack(chunk.count, prepared, points_[number]);
    });
  }

  void add_decisions(const Machines<T>& /*machines*/, std::span<const AnyRow<T>> rows,
                     OutputRows<double> decisions) const {
    const ScratchRows<T> values(std::ssize(rows), space_.room());
    const ScratchRows<int> columns(std::ssize(rows), space_.room());
    const Scratch<PreparedRow<T>> prepared(std::ssize(rows));
    for (Index r = 0; r < std::ssize(rows); ++r) {
      prepared[r] = space_.prepare(rows[r], values.row(r), columns.row(r));
    }
    const auto fill = [&](Index chunk, Index first, std::span<T* const> out) {
      space_.fill(prepared.span().subspan(first, out.size()), points_[chunk], out.data());
    };
    expansion_.add_decisions(fill, decisions);
  }

 private:
  KernelSpace<T> space_;
  Expansion<T> expansion_;
  std::vector<KernelPoints<T>> points_;
};

/// For the linear kernel: one dot product for each machine, in double, since the bias may cancel most of it.
template <Real T>
class LinearDecider {
 public:
  LinearDecider(const KernelFormula& /*linear*/, const Machines<T>& machines)
      : normals_(std::ssize(machines.biases), machines.vectors.features()) {
    const std::vector<ClassPair> pairs = class_pairs(machines.classes());
    parallel_for(normals_.rows(), [&](Index pair) { normals_.row(pair) = machines.normal(pairs[pair]); });
  }

  const RowMatrix<double>& normals() const { return normals_; }

  void add_decisions(const Machines<T>& /*machines*/, std::span<const AnyRow<T>> rows,
                     OutputRows<double> decisions) const {
    const Index features = normals_.cols();
    dispatch([&](auto target) {
      for (Index r = 0; r < std::ssize(rows); ++r) {
        for (Index pair = 0; pair < normals_.rows(); ++pair) {
          const double* normal = normals_.data() + pair * features;
          double& sum = decisions(r, pair);
          if (rows[r].columns == nullptr) {
            sum += dense_row_dot(target, rows[r].values, normal, std::min(rows[r].size, features));
          } else {
            rows[r].for_each_entry(
                [&](Index column, T value) { sum += column < features ? value * normal[column] : 0; });
          }
        }
      }
    });
  }

 private:
  RowMatrix<Precise<T>> normals_;
};

/// For a user's kernel, or a precomputed one. The queries are dense.
template <Real T, class Kernel>
class EntryDecider {
 public:
  EntryDecider(Kernel kernel, const Machines<T>& machines) : kernel_(std::move(kernel)), expansion_(machines, 256) {}

  void add_decisions(const Machines<T>& machines, std::span<const AnyRow<T>> rows, OutputRows<double> decisions) const {
    const auto fill = [&](Index number, Index first, std::span<T* const> out) {
      const auto& chunk = expansion_.chunks()[number];
      for (Index r = 0; r < std::ssize(out); ++r) {
        for (Index i = 0; i < round_up(chunk.count, panel_width); ++i) {
          out[r][i] = i < chunk.count ? value(machines, rows[first + r], chunk.first + i) : 0;
        }
      }
    };
    expansion_.add_decisions(fill, decisions);
  }

 private:
  T value(const Machines<T>& machines, const AnyRow<T>& x, Index vector) const {
    if constexpr (std::same_as<Kernel, Precomputed>) {
      const Index column = machines.rows[vector];
      require(x.columns == nullptr, "a precomputed kernel needs dense queries");
      require(column < x.size, "the query has ", x.size, " kernel values, but the model needs column ", column);
      return x.values[column];
    } else {
      return static_cast<T>(kernel_(Row<T>(x.values, x.size), Row<T>(machines.vectors[vector].values, x.size)));
    }
  }

  Kernel kernel_;
  Expansion<T> expansion_;
};

/// Writes the decisions of all machines on a block of dense or sparse rows.
template <Real T, class Decider, class Block>
void decide(const Decider& decider, const Machines<T>& machines, const Block& block, OutputRows<double> decisions) {
  const Scratch<AnyRow<T>> rows(block.rows());
  for (Index r = 0; r < block.rows(); ++r) {
    rows[r] = any_row(block, r);
    std::copy(machines.biases.begin(), machines.biases.end(), decisions.data() + r * decisions.cols());
  }
  decider.add_decisions(machines, rows.span(), decisions);
  require(all_finite(decisions.data(), decisions.size()),
          "a query's decision overflows: it lies too far from the training data");
}

/// The queries to decide at once: several batches, as long as their decisions stay within a few MiB.
inline Index decision_block_rows(Index pairs) {
  return std::clamp<Index>((Index{1} << 19) / std::max<Index>(pairs, 1), 1, 5 * kernel_batch);
}

}  // namespace discern::detail

#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <deque>
#include <discern/core/error.hpp>
#include <discern/core/labels.hpp>
#include <discern/core/memory.hpp>
#include <discern/core/parallel.hpp>
#include <discern/core/progress.hpp>
#include <discern/core/sort.hpp>
#include <discern/simd/vector.hpp>
#include <functional>
#include <limits>
#include <utility>
#include <vector>

#define DISCERN_KERNELS "discern/features/eigenpairs.inl"
#include <discern/simd/for_each_target.hpp>

namespace discern::detail {

/// All eigenvalues of a symmetric matrix, and the eigenvectors of the largest.
///
/// Reflections make the matrix tridiagonal, and the rotations of implicit QR steps make that diagonal. Both are kept,
/// and undone only for the vectors that are asked for. Eigen's solver finds all vectors or none, which for a few takes
/// several times as long.
template <Real T>
class Eigenpairs {
 public:
  /// Reads the lower triangle, which is finite.
  Eigenpairs(Matrix<T> matrix, const Monitor& monitor)
      : reflections_(std::move(matrix)), diagonal_(reflections_.rows()), beside_(reflections_.rows()) {
    const double unit = std::max(reflections_.diagonal().cwiseAbs().maxCoeff(), std::numeric_limits<double>::min());
    reflections_ /= unit;
    tridiagonalize(monitor);
    diagonalize(monitor);
    diagonal_ *= unit;
    order_ = positions(size());
    sort_stably(order_, std::greater{}, [&](Index i) { return diagonal_(i); });
  }

  /// The largest first.
  Vector<T> values() const {
    Vector<T> sorted(size());
    std::ranges::transform(order_, sorted.begin(), [&](Index i) { return diagonal_(i); });
    return sorted;
  }

  /// The unit vectors of the first `count` values, one in each row.
  RowMatrix<T> vectors(Index count) const {
    constexpr Index together = 16;
    RowMatrix<T> all(count, size());
    parallel_for(divide_up(count, together), [&](Index group) {
      const Index first = group * together;
      const Index used = std::min(together, count - first);
      using Entries = Eigen::Matrix<T, 1, together>;
      std::vector<Entries> entries(size(), Entries::Zero());
      for (Index i = 0; i < used; ++i) {
        entries[order_[first + i]](i) = 1;
      }
      for (auto turn = rotations_.rbegin(); turn != rotations_.rend(); ++turn) {
        const Entries upper = entries[turn->row];
        entries[turn->row] = turn->cosine * upper - turn->sine * entries[turn->row + 1];
        entries[turn->row + 1] = turn->sine * upper + turn->cosine * entries[turn->row + 1];
      }
      for (Index column = size() - 2; column >= 0; --column) {
        Entries along = Entries::Zero();
        for (Index row = column + 1; row < size(); ++row) {
          along += reflections_(row, column) * entries[row];
        }
        for (Index row = column + 1; row < size(); ++row) {
          entries[row] -= reflections_(row, column) * along;
        }
      }
      for (Index row = 0; row < size(); ++row) {
        std::copy_n(entries[row].data(), used, all.col(row).begin() + first);
      }
    });
    return all;
  }

 private:
  /// Turns the coordinates `row` and `row` + 1.
  struct Rotation {
    Index row;
    double cosine;
    double sine;
  };

  /// An entry that is smaller than this, beside a diagonal of about 1, has a square that may underflow.
  static constexpr double vanishing = 1e-140;

  Index size() const { return diagonal_.size(); }

  /// Leaves below each diagonal entry the v of that column's reflection, I - v v'.
  /// A reflection subtracts v w' + w v' from the rest. That waits for the pass which the next one needs anyway.
  void tridiagonalize(const Monitor& monitor) {
    Vector<T> v = Vector<T>::Zero(size());
    Vector<T> w = v;
    Vector<T> image(size());
    for (Index column = 0; column < size(); ++column) {
      monitor.check_stop();
      for (Index row = column; row < size(); ++row) {
        reflections_(row, column) -= w(row) * v(column) + v(row) * w(column);
      }
      diagonal_(column) = reflections_(column, column);
      const Index next = column + 1;
      const Index left = size() - next;
      if (left == 0) {
        break;
      }
      auto u = reflections_.col(column).tail(left);
      const double length = u.norm();
      beside_(column) = length > vanishing ? -std::copysign(length, u(0)) : 0;
      u(0) -= beside_(column);
      u *= length > vanishing ? 1 / std::sqrt(length * std::abs(u(0))) : 0;
      reflect_and_multiply_rest(column, v, w, image);
      v.tail(left) = u;
      w = image - image.dot(v) / 2 * v;
    }
  }

  /// Brings the columns after `column` up to date, and multiplies them by its reflection's vector.
  void reflect_and_multiply_rest(Index column, const Vector<T>& v, const Vector<T>& w, Vector<T>& image) {
    const Index left = size() - column - 1;
    const auto parts = static_cast<Index>(std::bit_floor(std::clamp<std::size_t>(left / 128, 1, 8)));
    const auto start = [&](Index part) {  // Parts of a triangle with equal areas.
      const double share = static_cast<double>(parts - part) / static_cast<double>(parts);
      return size() - static_cast<Index>(static_cast<double>(left) * std::sqrt(share));
    };
    const ScratchRows<T> images(parts, size());
    parallel_for(parts, [&](Index part) {
      const Index first = start(part);
      std::fill_n(images.row(part), size(), 0.0);
      dispatch([&](auto target) {
        reflect_and_multiply(target, &reflections_(first, first), start(part + 1) - first, size() - first, size(),
                             &v(first), &w(first), &reflections_(first, column), images.row(part) + first);
      });
    });
    image.setZero();
    for (Index part = 0; part < parts; ++part) {
      image += Vector<T>::Map(images.row(part), size());
    }
  }

  void diagonalize(const Monitor& monitor) {
    const auto splits_after = [&](Index i) {
      return std::abs(beside_(i)) <=
             epsilon<double> * (std::abs(diagonal_(i)) + std::abs(diagonal_(i + 1))) + vanishing;
    };
    for (Index last = size() - 1, steps = 0; last > 0;) {
      Index first = last;
      while (first > 0 && !splits_after(first - 1)) {
        --first;
      }
      if (first > 0) {
        beside_(first - 1) = 0;
      }
      if (first == last) {
        --last;
      } else {
        monitor.check_stop();
        require(++steps <= 30 * size(), "the eigenvalues do not converge");
        qr_step(first, last);
      }
    }
  }

  /// One step with Wilkinson's shift, which chases a bulge down the rows from `first` to `last`.
  void qr_step(Index first, Index last) {
    const double half_gap = (diagonal_(last - 1) - diagonal_(last)) / 2;
    const double corner = beside_(last - 1);
    const double shift =
        diagonal_(last) - corner * corner / (half_gap + std::copysign(std::hypot(half_gap, corner), half_gap));
    double kept = diagonal_(first) - shift;
    double bulge = beside_(first);
    for (Index row = first; row < last && bulge != 0; ++row) {
      const double length =
          std::abs(bulge) > vanishing ? std::sqrt(kept * kept + bulge * bulge) : std::hypot(kept, bulge);
      const double cosine = kept / length;
      const double sine = bulge / length;
      rotations_.push_back({row, cosine, sine});
      if (row > first) {
        beside_(row - 1) = length;
      }
      const double tilt = sine * (diagonal_(row + 1) - diagonal_(row)) + 2 * cosine * beside_(row);
      diagonal_(row) += sine * tilt;
      diagonal_(row + 1) -= sine * tilt;
      kept = beside_(row) = cosine * tilt - beside_(row);
      if (row + 1 < last) {
        bulge = sine * beside_(row + 1);
        beside_(row + 1) *= cosine;
      }
    }
  }

  Matrix<T> reflections_;
  Vector<T> diagonal_;
  Vector<T> beside_;  ///< The entries next to the diagonal.
  std::deque<Rotation> rotations_;
  std::vector<Index> order_;
};

}  // namespace discern::detail

#pragma once

#include <discern/core/fit.hpp>
#include <discern/features/transform.hpp>
#include <string_view>
#include <vector>

namespace discern {

/// All products of up to `degree` features: by degree, and within a degree in dictionary order.
template <Real T>
class Monomials {
 public:
  using Scalar = T;

  Monomials(Index features, int degree) : degree_(degree), outputs_(features) {
    detail::require(degree >= 1, "PolynomialFeatures: degree = ", degree, ", but it must be at least 1");
    check_size(degree, features);
    // The terms of the last degree that hold no feature before i run from starts[i] to the end.
    std::vector<Index> starts = detail::positions(features);
    for (int next = 2; next <= degree; ++next) {
      const Index end = outputs_;
      for (Index feature = 0; feature < features; ++feature) {
        runs_.push_back({feature, starts[feature], end - starts[feature]});
        starts[feature] = outputs_;
        outputs_ += runs_.back().count;
        check_size(degree, features);
      }
    }
  }

  Index outputs() const { return outputs_; }

  Index row_work() const { return 4 * outputs(); }

  void transform_block(const Rows<T>& rows, OutputRows<T> out) const {
    for (Index row = 0; row < rows.rows(); ++row) {
      auto terms = out.row(row);
      terms.head(rows.cols()) = rows.row(row);
      Index filled = rows.cols();
      for (const auto& [feature, first, count] : runs_) {
        terms.segment(filled, count) = rows(row, feature) * terms.segment(first, count);
        filled += count;
      }
    }
  }

  static std::string_view kind() { return "polynomial features"; }
  void write_to(Writer& out) const { out.put(degree_); }
  static Monomials read_from(Reader& in, Shape shape) { return {shape.features, in.get<int>()}; }

 private:
  /// New terms: one feature times consecutive terms of the degree below.
  struct Run {
    Index feature;
    Index first;
    Index count;
  };

  void check_size(int degree, Index features) const {
    constexpr Index most_outputs = 1'000'000;
    detail::require(outputs_ <= most_outputs, "PolynomialFeatures: degree = ", degree, " on ", features,
                    " features gives more than ", most_outputs, " terms: use Svm with a Polynomial kernel");
  }

  int degree_;
  Index outputs_;
  std::vector<Run> runs_;
};

/// Adds the products of the features, so that a hyperplane after it is a curved surface before it.
///
/// With degree 2, (a, b) becomes (a, b, a^2, ab, b^2). There is no constant term, since classifiers have a bias. From d
/// features come (d + degree choose degree) - 1 terms.
struct PolynomialFeatures {
  int degree = 2;  ///< Above 2 or 3, standardise first: high powers of far-off values are nearly collinear.

  bool operator==(const PolynomialFeatures&) const = default;

  template <RowSource Data>
  TransformModel<Monomials<typename Data::Scalar>> learn(const Data& data) const {
    return {{data.features(), degree}, data.features()};
  }
};

}  // namespace discern

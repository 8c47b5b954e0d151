#pragma once

#include <cmath>
#include <concepts>
#include <discern/core/error.hpp>
#include <discern/core/matrix.hpp>
#include <optional>
#include <string_view>
#include <tuple>

namespace discern {
namespace detail {

/// A built-in kernel as plain numbers, so that the code behind all four is compiled once.
struct KernelFormula {
  enum class Kind { linear, polynomial, rbf, sigmoid };

  Kind kind = Kind::linear;
  double gamma = 1;
  double offset = 0;
  int degree = 1;

  static auto fields(auto& self) { return std::tie(self.kind, self.gamma, self.offset, self.degree); }

  /// Whether moving all samples by one vector leaves an SVM's dual problem as it is.
  bool ignores_shifts() const { return kind == Kind::linear || kind == Kind::rbf; }

  /// The kernel's value from x . y, or for RBF from |x - y|^2.
  double operator()(double sum) const {
    if (kind == Kind::rbf) {
      return std::exp(-gamma * sum);
    }
    return kind == Kind::sigmoid ? std::tanh(gamma * sum + offset) : std::pow(gamma * sum + offset, degree);
  }

  template <DenseMatrix A, DenseMatrix B>
  double operator()(const A& a, const B& b) const {
    require(a.size() == b.size(), "a kernel was given vectors of ", a.size(), " and ", b.size(), " features");
    const auto x = a.reshaped().template cast<double>().array();
    const auto y = b.reshaped().template cast<double>().array();
    return (*this)(kind == Kind::rbf ? (x - y).square().sum() : (x * y).sum());
  }

  void check() const {
    require(std::isfinite(gamma) && gamma > 0, "the kernel's gamma is ", gamma, ", but must be finite and above 0");
    require(std::isfinite(offset), "the kernel's offset is ", offset, ", but must be finite");
    require(degree >= 1, "the kernel's degree is ", degree, ", but must be at least 1");
  }
};

}  // namespace detail

/// x . y
struct Linear {
  static std::string_view kind() { return "linear"; }

  detail::KernelFormula formula() const { return {}; }
  double operator()(const DenseMatrix auto& x, const DenseMatrix auto& y) const { return formula()(x, y); }
};

/// (gamma x . y + offset)^degree
struct Polynomial {
  int degree = 3;
  double gamma = 1;   ///< 1 / features keeps the values moderate on standardised data.
  double offset = 1;  ///< 0 leaves out the terms of lower degree.

  static std::string_view kind() { return "polynomial"; }
  static auto fields(auto& self) { return std::tie(self.degree, self.gamma, self.offset); }

  detail::KernelFormula formula() const { return {detail::KernelFormula::Kind::polynomial, gamma, offset, degree}; }
  double operator()(const DenseMatrix auto& x, const DenseMatrix auto& y) const { return formula()(x, y); }
};

/// exp(-gamma |x - y|^2)
struct Rbf {
  /// Larger is narrower. Unset, an SVM takes 1 / (features x their mean variance), which suits data in any unit.
  std::optional<double> gamma{};

  static std::string_view kind() { return "rbf"; }
  static auto fields(auto& self) { return std::tie(self.gamma); }

  /// exp(-|x - y|^2 / sigma^2)
  static Rbf from_sigma(double sigma) { return {1 / (sigma * sigma)}; }

  detail::KernelFormula formula() const {
    detail::require(gamma.has_value(), "Rbf: gamma is not set. Give one, or take the kernel() of a fitted SVM");
    return {detail::KernelFormula::Kind::rbf, gamma.value_or(0)};
  }
  double operator()(const DenseMatrix auto& x, const DenseMatrix auto& y) const { return formula()(x, y); }
};

/// tanh(gamma x . y + offset). It meets Mercer's condition only for some parameters and data.
struct Sigmoid {
  double gamma = 1;
  double offset = 0;

  static std::string_view kind() { return "sigmoid"; }
  static auto fields(auto& self) { return std::tie(self.gamma, self.offset); }

  detail::KernelFormula formula() const { return {detail::KernelFormula::Kind::sigmoid, gamma, offset}; }
  double operator()(const DenseMatrix auto& x, const DenseMatrix auto& y) const { return formula()(x, y); }
};

/// The data holds the kernel's values: column j of a training row or a query is its value with training row j.
struct Precomputed {
  static std::string_view kind() { return "precomputed"; }
};

template <class K>
concept BuiltInKernel =
    std::same_as<K, Linear> || std::same_as<K, Polynomial> || std::same_as<K, Rbf> || std::same_as<K, Sigmoid>;

/// A symmetric function of two samples. An SVM calls it from several threads at once.
template <class K, class Scalar = double>
concept KernelFunction = std::copy_constructible<K> && requires(const K& kernel, const Row<Scalar>& x) {
  { kernel(x, x) } -> std::convertible_to<double>;
};

/// What `Svm` takes as its kernel.
template <class K, class Scalar = double>
concept SvmKernel = KernelFunction<K, Scalar> || std::same_as<K, Precomputed>;

}  // namespace discern

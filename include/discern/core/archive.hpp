#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <concepts>
#include <cstring>
#include <discern/core/error.hpp>
#include <discern/core/matrix.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

/// \file
/// Values as bytes, for model files and for messages between processes. docs/model-format.md gives the encoding.
///
/// A value is a number, `bool`, enum, string, dense Eigen matrix, `std::vector` or `std::optional` of values, or a
/// struct that lists its members with `static auto fields(auto& self) { return std::tie(self.a, self.b); }`.

namespace discern {

class Writer;

/// A fitted part that can go into a model file: a scorer, a step, a clustering. It has
/// - `kind()`, the name of its record, which never changes;
/// - `write_to(Writer&) const`;
/// - `static read_from(Reader&, Shape)`, which must check all that its other members rely on.
template <class S>
concept Savable = requires(const S& part, Writer& out) {
  { part.kind() } -> std::convertible_to<std::string_view>;
  part.write_to(out);
};

/// A metric, kernel or index that a model file can name. It has a static `kind()`, and is a value.
template <class P>
concept SavablePolicy = requires {
  { P::kind() } -> std::convertible_to<std::string_view>;
};

/// What a record's surroundings say about it, and so what it need not repeat.
struct Shape {
  Index features;
  Index classes;  ///< 0 for a model without labels.
};

namespace detail {

template <class T>
concept DenseValue = requires(const T& matrix) { matrix.derived().reshaped(); };
template <class T>
concept ListValue = std::derived_from<T, std::vector<typename T::value_type, typename T::allocator_type>>;
template <class T>
concept OptionalValue = std::same_as<T, std::optional<typename T::value_type>>;

/// Numbers whose bytes in memory are their encoding.
template <class T>
concept PlainNumber = std::is_arithmetic_v<T> && !std::same_as<T, bool>;

/// It depends on T, so that other processors can include this header.
template <class T>
constexpr void check_encoding() {
  static_assert(PlainNumber<T> && std::endian::native == std::endian::little && sizeof(Index) == 8,
                "saving and loading need a 64-bit little-endian processor");
}

}  // namespace detail

class Writer {
 public:
  template <class... Values>
  void put(const Values&... values) {
    (put_one(values), ...);
  }

  /// A part, after its kind.
  template <Savable S>
  void record(const S& part) {
    kinds_.emplace_back(part.kind());
    put(kinds_.back());
    part.write_to(*this);
  }

  /// The kinds of the records so far.
  const std::vector<std::string>& kinds() const { return kinds_; }
  std::string bytes() && { return std::move(bytes_); }

 private:
  template <class T>
  void put_numbers(const T* numbers, Index count) {
    detail::check_encoding<T>();
    if (count > 0) {
      bytes_.append(reinterpret_cast<const char*>(numbers), count * sizeof(T));
    }
  }

  template <class T>
  void put_one(const T& value) {
    if constexpr (detail::PlainNumber<T>) {
      put_numbers(&value, 1);
    } else if constexpr (std::same_as<T, bool> || std::is_enum_v<T>) {
      bytes_ += static_cast<char>(value);
    } else if constexpr (std::convertible_to<const T&, std::string_view>) {
      put(Index{std::ssize(std::string_view(value))});
      bytes_ += value;
    } else if constexpr (detail::DenseValue<T>) {
      put_matrix(value);
    } else if constexpr (detail::ListValue<T>) {
      put(Index{std::ssize(value)});
      if constexpr (detail::PlainNumber<typename T::value_type>) {
        put_numbers(value.data(), std::ssize(value));
      } else {
        std::ranges::for_each(value, [&](const typename T::value_type& element) { put(element); });
      }
    } else if constexpr (detail::OptionalValue<T>) {
      put(value.has_value());
      if (value) {
        put(*value);
      }
    } else if constexpr (requires { value.write_to(*this); }) {
      value.write_to(*this);
    } else if constexpr (!std::is_empty_v<T>) {
      std::apply([&](const auto&... fields) { put(fields...); }, T::fields(value));
    }
  }

  template <class M>
  void put_matrix(const M& matrix) {
    using Scalar = typename M::Scalar;
    put(matrix.rows(), matrix.cols());
    std::size_t end = bytes_.size();
    bytes_.resize(end + matrix.size() * sizeof(Scalar));
    for (Index row = 0; row < matrix.rows(); ++row) {
      for (Index column = 0; column < matrix.cols(); ++column, end += sizeof(Scalar)) {
        const Scalar number = matrix.coeff(row, column);
        std::memcpy(&bytes_[end], &number, sizeof(Scalar));
      }
    }
  }

  std::string bytes_;
  std::vector<std::string> kinds_;
};

/// Reads what a `Writer` wrote. It never reads past the end, nor makes room for more values than the bytes can hold.
class Reader {
 public:
  /// For a size that the reader of a record does not know beforehand.
  static constexpr Index any = -1;

  /// `name` says where the bytes come from, for errors. Both are borrowed.
  Reader(std::string_view bytes, std::string_view name) : rest_(bytes), name_(name) {}

  /// Values of any content, into variables. A matrix that already has values keeps its size.
  template <class... Values>
  void read(Values&... values) {
    (read_one(values), ...);
  }

  /// A policy, such as a metric, that was `put` without its kind.
  template <class T>
  T policy(Shape shape) {
    if constexpr (requires { T::read_from(*this, shape); }) {
      return T::read_from(*this, shape);
    } else {
      return get<T>();
    }
  }

  template <class T>
  T get() {
    T value{};
    read(value);
    return value;
  }

  /// A number, or an enum, from `least` to `most`. NaN is in no range.
  template <class T>
  T between(T least, T most, std::string_view what) {
    const T value = get<T>();
    expect(value >= least && value <= most, what, " is out of range");
    return value;
  }

  template <Real T>
  T finite(std::string_view what) {
    return between(-detail::most_of<T>, detail::most_of<T>, what);
  }

  /// A matrix or vector of finite numbers and the given size. A size that is `any` is at least 1.
  template <detail::DenseValue M>
  M matrix(Index rows, Index cols, std::string_view what) {
    M values = get<M>();
    expect(fits(values.rows(), rows) && fits(values.cols(), cols), what, " has the wrong size");
    const auto is_finite = [](auto number) { return std::isfinite(number); };
    expect(std::all_of(values.data(), values.data() + values.size(), is_finite), what, " is not finite");
    return values;
  }

  /// A list of `count` numbers from `least` to `most`.
  template <detail::PlainNumber T>
  std::vector<T> list(Index count, T least, T most, std::string_view what) {
    auto values = get<std::vector<T>>();
    expect(fits(std::ssize(values), count), what, " has the wrong size");
    expect(std::ranges::all_of(values, [&](T value) { return value >= least && value <= most; }), what,
           " is out of range");
    return values;
  }

  /// The same, or an empty list.
  template <detail::PlainNumber T>
  std::vector<T> list_or_none(Index count, T least, T most, std::string_view what) {
    return list(peek<Index>() == 0 ? 0 : count, least, most, what);
  }

  /// A part that `Writer::record` wrote.
  template <class S>
  S record(Shape shape);

  /// The next value, which stays unread: a record's kind, say, or the size of a list.
  template <class T>
  T peek() const {
    return Reader(*this).get<T>();
  }

  template <detail::Printable... Parts>
  void expect(bool condition, const Parts&... cause) const {
    detail::require(condition, name_, " is damaged: ", cause...);
  }

  std::string_view name() const { return name_; }
  Index remaining() const { return std::ssize(rest_); }

 private:
  static bool fits(Index size, Index wanted) { return wanted == any ? size >= 1 : size == wanted; }

  /// The number of items that follow, each of at least `bytes_each` bytes.
  Index count(Index bytes_each) {
    const auto items = get<Index>();
    expect(items >= 0 && items <= remaining() / bytes_each, "a size exceeds what is left of it");
    return items;
  }

  template <class T>
  void read_numbers(T* numbers, Index count) {
    detail::check_encoding<T>();
    expect(count <= remaining() / Index{sizeof(T)}, "it ends within a value");
    if (count > 0) {
      std::memcpy(numbers, rest_.data(), count * sizeof(T));
      rest_.remove_prefix(count * sizeof(T));
    }
  }

  template <class T>
  void read_one(T& value) {
    if constexpr (detail::PlainNumber<T>) {
      read_numbers(&value, 1);
    } else if constexpr (std::same_as<T, bool>) {
      value = between<unsigned char>(0, 1, "a flag") == 1;
    } else if constexpr (std::is_enum_v<T>) {
      value = static_cast<T>(get<unsigned char>());
    } else if constexpr (detail::DenseValue<T>) {
      read_matrix(value);
    } else if constexpr (std::same_as<T, std::string> || detail::ListValue<T>) {
      read_list(value);
    } else if constexpr (detail::OptionalValue<T>) {
      value = get<bool>() ? T(get<typename T::value_type>()) : std::nullopt;
    } else if constexpr (!std::is_empty_v<T>) {
      std::apply([&](auto&... fields) { read(fields...); }, T::fields(value));
    }
  }

  template <class List>
  void read_list(List& list) {
    using Element = typename List::value_type;
    if constexpr (detail::PlainNumber<Element>) {
      list.resize(count(sizeof(Element)));
      read_numbers(list.data(), std::ssize(list));
    } else {
      list.clear();
      for (Index left = count(1); left > 0; --left) {
        list.push_back(get<Element>());
      }
    }
  }

  template <class M>
  void read_matrix(M& matrix) {
    const auto rows = get<Index>();
    const auto cols = get<Index>();
    const Index room = remaining() / Index{sizeof(typename M::Scalar)};
    expect(rows >= 0 && cols >= 0 && (cols == 0 || rows <= room / cols), "a size exceeds what is left of it");
    expect((M::RowsAtCompileTime == Eigen::Dynamic || rows == M::RowsAtCompileTime) &&
               (M::ColsAtCompileTime == Eigen::Dynamic || cols == M::ColsAtCompileTime),
           "a matrix stands in place of a vector");
    expect(matrix.size() == 0 || (rows == matrix.rows() && cols == matrix.cols()), "a matrix has another size");
    matrix.resize(rows, cols);
    if (M::IsRowMajor || cols <= 1) {
      read_numbers(matrix.data(), matrix.size());
      return;
    }
    for (Index i = 0; i < matrix.size(); ++i) {
      read_numbers(&matrix.coeffRef(i / cols, i % cols), 1);
    }
  }

  std::string_view rest_;
  std::string_view name_;
  int depth_ = 0;
};

namespace detail {

template <class... Values>
std::string bytes_of(const Values&... values) {
  Writer out;
  out.put(values...);
  return std::move(out).bytes();
}

/// Reads a record whose kind comes next. A type that can stand for several kinds has a specialisation.
template <class S>
struct RecordOf {
  static S read(Reader& in, Shape shape) {
    const auto kind = in.get<std::string>();
    require(kind == S::kind(), in.name(), " holds a different model: it has '", kind.substr(0, 80),
            "' where the requested type has '", S::kind(), "'. Name its type, or use load_any");
    in.expect(shape.features >= 1 || requires { typename S::AnyWidth; }, "it has no features");
    return S::read_from(in, shape);
  }
};

}  // namespace detail

template <class S>
S Reader::record(Shape shape) {
  constexpr int deepest = 64;
  expect(++depth_ <= deepest, "its parts are nested more than ", deepest, " deep");
  S part = detail::RecordOf<S>::read(*this, shape);
  --depth_;
  return part;
}

}  // namespace discern

#pragma once

#include <array>
#include <cmath>
#include <concepts>
#include <discern/core/error.hpp>
#include <discern/core/matrix.hpp>
#include <initializer_list>
#include <map>
#include <numeric>
#include <optional>
#include <ranges>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace discern {
namespace detail {

template <class T>
concept EigenList = requires(const T& list) {
  typename T::Scalar;
  list.derived().reshaped();
};

/// The type that owns a label: views of text become strings.
template <class T>
using Owned = std::conditional_t<std::is_convertible_v<T, std::string_view>, std::string, T>;

template <class List>
struct ListElement {};
template <EigenList List>
struct ListElement<List> {
  using Type = typename List::Scalar;
};
template <class List>
  requires(!EigenList<List> && std::ranges::sized_range<const List>)
struct ListElement<List> {
  using Type = Owned<std::ranges::range_value_t<const List>>;
};

/// Calls `visit` on each element of a range or an Eigen vector, in order.
template <class List, class Visit>
void for_each_element(const List& list, const Visit& visit) {
  if constexpr (EigenList<List>) {
    require(list.rows() <= 1 || list.cols() <= 1, "expected a vector, but got a ", list.rows(), " x ", list.cols(),
            " matrix");
    const auto& evaluated = list.eval();
    for (Index i = 0; i < evaluated.size(); ++i) {
      visit(evaluated.data()[i]);
    }
  } else {
    for (const auto& element : list) {
      visit(element);
    }
  }
}

}  // namespace detail

/// The type in which a model keeps the elements of a list of labels.
template <class List>
using LabelOf = typename detail::ListElement<List>::Type;

/// A sized range or an Eigen vector of an ordered type: integers, `bool`, enums, strings.
template <class List>
concept Labels = requires(const LabelOf<List>& label) {
  { label < label } -> std::convertible_to<bool>;
};

/// Labels of which some may be missing: a list of `std::optional`.
template <class List>
concept PartialLabels = Labels<List> && std::same_as<LabelOf<List>, std::optional<typename LabelOf<List>::value_type>>;

/// The class of a training row without a label.
inline constexpr int unlabelled = -1;

/// A list of numbers for an option such as weights or priors: braces, any sized range or an Eigen vector.
class Numbers : public std::vector<double> {
 public:
  Numbers() = default;
  Numbers(std::initializer_list<double> values) : vector(values) {}
  template <Labels List>
    requires std::is_arithmetic_v<LabelOf<List>>
  Numbers(const List& values) {
    detail::for_each_element(values, [&](auto value) { push_back(static_cast<double>(value)); });
  }
};

namespace detail {

template <class Label>
struct EncodedLabels {
  std::vector<Label> classes;  ///< Sorted and distinct.
  std::vector<int> codes;      ///< Each row's position in `classes`.
};

/// A slot for a label in a small table. Text is told apart by its length and its ends.
template <class Label>
unsigned slot_of([[maybe_unused]] const Label& label) {
  if constexpr (std::is_integral_v<Label> || std::is_enum_v<Label>) {
    return static_cast<unsigned>(label);
  } else if constexpr (std::same_as<Label, std::string>) {
    return label.empty() ? 0 : static_cast<unsigned>(label.back() + 11 * label.front() + 101 * std::ssize(label));
  } else {
    return 0;
  }
}

template <class Label>
bool same_label(const Label& one, const Label& other) {
  if constexpr (std::same_as<Label, std::string>) {
    return one.size() == other.size() && (one.size() == 1 ? one[0] == other[0] : one == other);
  } else {
    return !(one < other) && !(other < one);
  }
}

template <Labels List>
EncodedLabels<LabelOf<List>> encode_labels(const List& labels) {
  using Label = LabelOf<List>;
  EncodedLabels<Label> encoded;
  encoded.codes.reserve(std::size(labels));
  std::map<Label, int> arrival;
  // The latest entry for each slot spares most labels the unpredictable branches of the map.
  std::array<const std::pair<const Label, int>*, 2048> recent{};
  for_each_element(labels, [&](const auto& element) {
    const Label& label = static_cast<const Label&>(element);
    if constexpr (std::is_floating_point_v<Label>) {
      require(!std::isnan(label), "the label of row ", encoded.codes.size(), " is NaN");
    }
    const auto*& entry = recent[slot_of(label) % recent.size()];
    if (entry == nullptr || !same_label(entry->first, label)) {
      entry = &*arrival.try_emplace(label, static_cast<int>(arrival.size())).first;
    }
    encoded.codes.push_back(entry->second);
  });
  std::vector<int> rank(arrival.size());
  for (const auto& [label, order] : arrival) {
    rank[order] = static_cast<int>(encoded.classes.size());
    encoded.classes.push_back(label);
  }
  for (int& code : encoded.codes) {
    code = rank[code];
  }
  return encoded;
}

/// The classes and codes for `fit`, where a missing label is no class and has the code `unlabelled`.
template <Labels List>
auto encode_training_labels(const List& labels) {
  if constexpr (PartialLabels<List>) {
    using Label = Owned<typename LabelOf<List>::value_type>;
    std::vector<Label> known;
    for_each_element(labels, [&](const auto& label) {
      if (label) {
        known.emplace_back(*label);
      }
    });
    auto [classes, known_codes] = encode_labels(known);
    EncodedLabels<Label> encoded{std::move(classes), {}};
    auto next = known_codes.begin();
    for_each_element(labels, [&](const auto& label) { encoded.codes.push_back(label ? *next++ : unlabelled); });
    return encoded;
  } else {
    return encode_labels(labels);
  }
}

/// 0, 1, ..., count - 1.
template <std::integral T>
std::vector<T> positions(T count) {
  std::vector<T> all(count);
  std::iota(all.begin(), all.end(), T{0});
  return all;
}

/// The elements of `items` at `places`, in that order.
template <class T, class Places>
std::vector<T> pick(const std::vector<T>& items, const Places& places) {
  std::vector<T> picked;
  picked.reserve(std::size(places));
  for (const auto place : places) {
    picked.push_back(items[place]);
  }
  return picked;
}

}  // namespace detail

/// Row weights that give every class the same total, and have a mean of 1.
template <Labels List>
Eigen::VectorXd balanced_weights(const List& y) {
  const auto [classes, codes] = detail::encode_labels(y);
  std::vector<double> counts(classes.size());
  for (const int code : codes) {
    ++counts[code];
  }
  Eigen::VectorXd weights(codes.size());
  for (Index row = 0; row < weights.size(); ++row) {
    weights(row) = static_cast<double>(codes.size()) / (static_cast<double>(classes.size()) * counts[codes[row]]);
  }
  return weights;
}

}  // namespace discern

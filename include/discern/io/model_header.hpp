#pragma once

#include <charconv>
#include <concepts>
#include <discern/core/archive.hpp>
#include <discern/core/error.hpp>
#include <discern/io/columns.hpp>
#include <discern/io/text.hpp>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <vector>

/// \file
/// What a model file says before its record: the scalar, the features, the labels and the columns.

namespace discern {

/// A label that has a text: a string, a character, a number, a `bool` or an enum.
template <class Label>
concept SavableLabel = std::same_as<Label, std::string> || std::is_arithmetic_v<Label> || std::is_enum_v<Label>;

namespace detail {

template <Real T>
inline constexpr std::string_view scalar_name = std::same_as<T, float> ? "float" : "double";

template <SavableLabel Label>
constexpr std::string_view label_type_name() {
  if constexpr (std::same_as<Label, std::string> || std::same_as<Label, char>) {
    return "text";
  } else if constexpr (std::same_as<Label, bool>) {
    return "boolean";
  } else {
    return std::floating_point<Label> ? "real" : "integer";
  }
}

/// Sets `label` to what `text` spells, and says whether it could.
template <SavableLabel Label>
bool parse_label(std::string_view text, Label& label) {
  if constexpr (std::same_as<Label, std::string>) {
    label = text;
  } else if constexpr (std::same_as<Label, char>) {
    label = text.empty() ? '?' : text[0];
  } else if constexpr (std::same_as<Label, bool>) {
    label = text == "true";
  } else if constexpr (std::is_enum_v<Label>) {
    decltype(+std::underlying_type_t<Label>{}) number{};
    std::from_chars(text.data(), text.data() + text.size(), number);
    label = static_cast<Label>(number);
  } else {
    std::from_chars(text.data(), text.data() + text.size(), label);
  }
  return concat(label) == text;
}

struct ModelHeader {
  std::string scalar{};
  Index features = 0;
  std::string label_type{};           ///< Empty for a model without labels.
  std::vector<std::string> labels{};  ///< In the order of the classes.
  Columns columns{};

  static auto fields(auto& self) {
    return std::tie(self.scalar, self.features, self.label_type, self.labels, self.columns.feature_names,
                    self.columns.categories, self.columns.label_name, self.columns.file_columns,
                    self.columns.first_index);
  }

  Shape shape() const { return {features, std::ssize(labels)}; }

  template <SavableLabel Label>
  void set_labels(const std::vector<Label>& classes) {
    label_type = label_type_name<Label>();
    for (const Label& label : classes) labels.push_back(concat(label));
  }

  /// `name` is the file's.
  template <SavableLabel Label>
  std::vector<Label> labels_as(std::string_view name) const {
    require(label_type == label_type_name<Label>(), name, " has ", excerpt(label_type),
            " labels, but the requested type has '", label_type_name<Label>(),
            "' ones. Name its type, or use load_any");
    std::vector<Label> classes;
    for (const std::string& text : labels) {
      Label label{};
      require(parse_label(text, label), name, " has the label ", excerpt(text),
              ", which the requested type cannot hold");
      require(classes.empty() || classes.back() < label, name, " is damaged: its labels are out of order");
      classes.push_back(std::move(label));
    }
    return classes;
  }

  bool columns_fit() const {
    const auto fits = [&](const auto& list) { return list.empty() || std::ssize(list) == features; };
    return fits(columns.feature_names) && fits(columns.categories);
  }

  void check_columns() const {
    require(columns_fit(), "the columns have ", columns.feature_names.size(), " names and ", columns.categories.size(),
            " lists of categories, but the model has ", features, " features");
  }

  template <class = void>
  static ModelHeader read(Reader& in) {
    auto header = in.get<ModelHeader>();
    in.expect(header.scalar == scalar_name<float> || header.scalar == scalar_name<double>, "its scalar is unknown");
    in.expect(header.features >= 0 && header.features <= most_of<int>, "its number of features is out of range");
    in.expect(header.label_type.empty() == header.labels.empty(), "it has no labels");
    in.expect(header.columns_fit() && header.columns.first_index >= 0, "its columns do not match its features");
    return header;
  }
};

}  // namespace detail
}  // namespace discern

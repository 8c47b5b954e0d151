// The methods that the tool offers, and their options.
#pragma once

#include <initializer_list>
#include <limits>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "common.hpp"

namespace tool {

class Classifier;

struct Option {
  std::string name{};  ///< On the command line, after two hyphens.
  std::string meaning{};
  std::string fallback{};  ///< The value unless one is given. If it is empty, the method works one out.
  Strings grid{};          ///< The values that tuning tries.
  Strings words{};         ///< The values that it may have, unless it is a number.
  /// Whether the grid is for features whose variances sum to 1, and must be divided by their sum.
  bool per_variance = false;
};

/// A value for some of a method's options, by name.
struct Settings : std::map<std::string, std::string> {
  using map::map;

  std::optional<double> number_if_set(const std::string& name) const;
  double number(const std::string& name) const { return number_if_set(name).value(); }
  int whole(const std::string& name) const;
};

struct Method {
  /// A line of `compare`.
  struct Preset {
    std::string title{};
    Settings settings{};
  };

  std::string name{};
  std::vector<Option> options{};
  std::vector<Preset> presets{};
  Classifier (*make)(const Settings&) = nullptr;  ///< Gets every option that has a fallback.
  bool on_counts = false;                         ///< Whether the features must not be scaled.
  bool needs_tuning = false;                      ///< Whether its presets may fall far short of its best.
  /// Where `train` picks the method itself, it fits a sample of at most so many rows.
  Index most_rows = std::numeric_limits<Index>::max();
};

/// By name.
std::map<std::string, Method>& methods();

/// A constant of this type, at namespace scope, adds methods to the tool.
struct Family {
  Family(std::initializer_list<Method> members) {
    for (const Method& method : members) methods().emplace(method.name, method);
  }
};

/// A method with its settings.
struct Recipe {
  const Method* method = nullptr;
  Settings settings{};
  std::string title{};

  /// Fills in the fallbacks. Without a title of its own, it is called by its arguments.
  Recipe(const Method& chosen, Settings given, std::string own_title = {});

  /// What `train` takes to follow it, such as "--method knn --k 5".
  std::string arguments() const;
};

/// Those of all methods.
std::vector<Recipe> presets();

/// The values to try for each of a method's options, by name.
using Choices = std::map<std::string, Strings>;

/// Throws unless the method has these options, and they can have these values.
void check_choices(const Method& method, const Choices& choices);

/// Adds the method's own grid for each option that is not yet chosen. `variance` is the sum over the prepared features.
Choices with_grids(const Method& method, Choices choices, double variance);

/// Every combination. The method's first option changes fastest.
std::vector<Recipe> combinations(const Method& method, const Choices& choices);

}  // namespace tool

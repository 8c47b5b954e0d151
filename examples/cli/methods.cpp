#include "methods.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "terminal.hpp"

namespace tool {

std::optional<double> Settings::number_if_set(const std::string& name) const {
  return contains(name) ? parse_number<double>(at(name)) : std::nullopt;
}

int Settings::whole(const std::string& name) const {
  const auto value = parse_number<int>(at(name));
  require(value.has_value(), "--", name, " takes a whole number, not ", excerpt(at(name)));
  return *value;
}

std::map<std::string, Method>& methods() {
  static std::map<std::string, Method> all;
  return all;
}

Recipe::Recipe(const Method& chosen, Settings given, std::string own_title)
    : method(&chosen), settings(std::move(given)), title(std::move(own_title)) {
  for (const Option& option : chosen.options) {
    if (!option.fallback.empty()) settings.emplace(option.name, option.fallback);
  }
  if (title.empty()) title = arguments();
}

std::string Recipe::arguments() const {
  std::string text = "--method " + method->name;
  for (const Option& option : method->options) {
    const auto value = settings.find(option.name);
    if (value == settings.end() || (!option.words.empty() && value->second == option.fallback)) continue;
    text += concat(" --", option.name, " ", value->second);
  }
  return text;
}

std::vector<Recipe> presets() {
  std::vector<Recipe> recipes;
  for (const auto& [name, method] : methods()) {
    for (const auto& [title, settings] : method.presets) recipes.emplace_back(method, settings, title);
  }
  return recipes;
}

void check_choices(const Method& method, const Choices& choices) {
  for (const auto& [name, values] : choices) {
    const auto option = std::ranges::find(method.options, name, &Option::name);
    require(option != method.options.end(), "--", name, " is not an option of ", method.name);
    const Strings& words = option->words;
    for (const std::string& value : values) {
      require(words.empty() ? parse_number<double>(value).has_value() : std::ranges::count(words, value) > 0, "--",
              name, " takes ", words.empty() ? "a number" : listed(words, "or"), ", not ", excerpt(value));
    }
  }
}

Choices with_grids(const Method& method, Choices choices, double variance) {
  const double unit = variance > 0 ? std::exp2(std::round(std::log2(variance))) : 1;  // keeps the values short
  for (const Option& option : method.options) {
    if (option.grid.empty() || choices.contains(option.name)) continue;
    for (const std::string& value : option.grid) {
      choices[option.name].push_back(option.per_variance ? concat(*parse_number<double>(value) / unit) : value);
    }
  }
  return choices;
}

std::vector<Recipe> combinations(const Method& method, const Choices& choices) {
  std::vector<Settings> all(1);
  for (const Option& option : method.options) {
    if (!choices.contains(option.name)) continue;
    const std::vector<Settings> partial = std::exchange(all, {});
    for (const std::string& value : choices.at(option.name)) {
      for (const Settings& settings : partial) all.emplace_back(settings).emplace(option.name, value);
    }
  }
  std::vector<Recipe> recipes;
  for (Settings& settings : all) recipes.emplace_back(method, std::move(settings));
  return recipes;
}

}  // namespace tool

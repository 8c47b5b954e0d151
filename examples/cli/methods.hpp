// The methods that the tool knows. Each file *_methods.cpp lists one family of them.
#pragma once

#include <cstdint>
#include <discern/evaluation/cross_validate.hpp>
#include <discern/features/pipeline.hpp>
#include <discern/features/standardize.hpp>
#include <discern/io/dataset.hpp>
#include <functional>
#include <initializer_list>
#include <string>
#include <utility>
#include <vector>

namespace tool {

struct Folds {
  int count = 5;
  std::uint64_t seed = 0;
};

/// A trainer under a name, with its type erased.
struct Method {
  template <class Trainer>
  Method(std::string method_name, Trainer trainer)
      : name(std::move(method_name)),
        validate([scaled = discern::Pipeline{discern::Standardize{}, std::move(trainer)}](
                     const discern::Dataset<>& data, const Folds& folds) {
          return discern::cross_validate(scaled, data.X, data.y, {.folds = folds.count, .seed = folds.seed});
        }) {}

  std::string name;
  /// Cross-validates the trainer, standardising the features inside each fold.
  std::function<discern::CrossValidation<std::string>(const discern::Dataset<>&, const Folds&)> validate;
};

inline std::vector<Method>& methods() {
  static std::vector<Method> all;
  return all;
}

/// A constant of this type, at namespace scope, adds methods to the tool.
struct Family {
  Family(std::initializer_list<Method> members) { methods().insert(methods().end(), members); }
};

}  // namespace tool

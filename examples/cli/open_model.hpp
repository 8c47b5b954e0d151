#pragma once

#include <discern/io/any_classifier.hpp>
#include <string>

namespace tool {

struct OpenModel {
  discern::AnyClassifier classifier;
  bool any_width = false;  ///< As in LIBSVM, whose models do not say how many features there are.
};

/// A model that discern or LIBSVM saved.
OpenModel open_model(const std::string& file);

}  // namespace tool

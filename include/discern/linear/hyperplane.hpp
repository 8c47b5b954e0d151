#pragma once

#include <discern/core/matrix.hpp>

namespace discern {

/// The boundary weights . x + bias = 0 between two classes. The positive side belongs to `classes()[1]`.
template <Real Scalar = double>
struct Hyperplane {
  Vector<Scalar> weights;  ///< One for each feature.
  Scalar bias = 0;
};

}  // namespace discern

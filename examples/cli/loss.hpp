#pragma once

#include <string>

#include "common.hpp"

namespace tool {

/// Reads a table whose entry (i, j) is the cost of deciding class i when the truth is class j, in the order of
/// `classes`.
///
/// Its first row and column name the classes, in any order. Or it is bare numbers, in the order of `classes`.
Eigen::MatrixXd read_loss(const std::string& file, const Strings& classes);

}  // namespace tool

#pragma once

#include <cstddef>
#include <functional>
#include <vector>

#include "common.hpp"
#include "report/page.hpp"

namespace tool {

/// Each row's group, as a position among the groups' names.
using Grouping = std::function<std::vector<std::size_t>(const Points&)>;

/// Draws rows on the first two principal components of their `prepared` features.
///
/// Each cell behind them stands for a row in the columns of `data`, and takes the group that `group_of` gives that.
report::Regions regions_in_plane(const Data& data, const Points& prepared, const std::vector<std::size_t>& groups,
                                 const Grouping& group_of);

}  // namespace tool

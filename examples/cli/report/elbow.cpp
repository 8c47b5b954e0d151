#include "page.hpp"
#include "plot.hpp"

namespace tool::report {

void Page::add(const Elbow& elbow) {
  if (elbow.values.empty()) return;
  const bool bic = elbow.criterion == Elbow::Criterion::bic;
  LineChart chart{.x_name = "Number of clusters",
                  .y_name = bic ? "BIC" : "Spread within the clusters (inertia)",
                  .values = elbow.values,
                  .chosen = elbow.chosen_k - 1,
                  .callout = "k = " + std::to_string(elbow.chosen_k)};
  for (std::size_t k = 1; k <= elbow.values.size(); ++k) chart.labels.push_back(std::to_string(k));
  add_section(
      "How many clusters",
      bic ? "BIC weighs a closer fit against the cost of more clusters, so its lowest point is the best choice."
          : "More clusters always fit more closely, so the best choice is at the elbow, where the fall levels off.",
      line_chart(chart));
}

}  // namespace tool::report

#pragma once

#include <algorithm>
#include <discern/core/batches.hpp>
#include <discern/core/team.hpp>
#include <discern/io/model_header.hpp>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

/// \file
/// From each member's own rows to one `TrainingStream`, whose rows are those of all in the order of their ranks.

namespace discern::detail {

/// What a member tells the others of its rows.
struct ShareSummary {
  Index rows = 0;
  Index features = 0;
  double weight = 0;
  std::vector<std::string> labels{};
  std::vector<double> class_weights{};

  static auto fields(auto& self) {
    return std::tie(self.rows, self.features, self.weight, self.labels, self.class_weights);
  }
};

/// `labels` comes in as those of the share's classes, and goes out as those of the stream's.
template <Real T, SavableLabel Label>
TrainingStream<T> join_shares(const Team& team, TrainingSet<T> share, std::vector<Label>& labels) {
  ShareSummary own{share.rows(), share.features(), share.total_weight(), {}, share.class_weights()};
  for (const Label& label : labels) {
    own.labels.push_back(concat(label));
  }
  const std::vector<ShareSummary> all = team.gather(std::move(own));
  const auto sample = std::ranges::find_if(all, [](const ShareSummary& other) { return other.rows > 0; });
  require(sample != all.end(), "no rank has training rows");
  require(sample->features > 0, "the training rows have no features");

  Census census;
  Index first = 0;
  double weight = 0;
  std::vector<Label> listed;
  for (int rank = 0; rank < team.size(); ++rank) {
    const ShareSummary& other = all[rank];
    require(other.rows == 0 || other.features == sample->features, "the rows of rank ", rank, " have ", other.features,
            " features, but those of rank ", sample - all.begin(), " have ", sample->features);
    first += rank < team.rank() ? other.rows : 0;
    census.rows += other.rows;
    weight += other.weight;
    for (const std::string& text : other.labels) {
      Label label{};
      require(parse_label(text, label), "rank ", rank, " has labels of another type");
      listed.push_back(std::move(label));
    }
  }
  check_total_weight(weight);

  auto [classes, numbers] = encode_labels(listed);
  census.class_weights.resize(classes.size());
  auto number = numbers.begin();
  for (int rank = 0; rank < team.size(); ++rank) {
    if (rank == team.rank()) {
      std::ranges::for_each(share.y, [&](int& label) { label = number[label]; });
    }
    for (const double class_weight : all[rank].class_weights) {
      census.class_weights[*number++] += class_weight;
    }
  }
  share.classes = static_cast<int>(classes.size());
  if (share.rows() == 0) {
    share.X = Samples<T>(Rows<T>(nullptr, 0, sample->features));
  }
  labels = std::move(classes);
  return {std::move(share), first, std::move(census), team};
}

template <Real T>
TrainingStream<T> join_shares(const Team& team, TrainingSet<T> share) {
  std::vector<int> no_labels;
  return join_shares(team, std::move(share), no_labels);
}

}  // namespace discern::detail

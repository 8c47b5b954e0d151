// The input of the DTW rows.
#pragma once

#include <numeric>
#include <random>
#include <vector>

#include "program.hpp"

namespace bench {

/// Random walks with standardised channels. Each reference is its own class, so a label names the neighbour.
struct Walks {
  std::vector<Eigen::MatrixXf> references;
  std::vector<Eigen::MatrixXf> queries;
  Labels labels = Labels(1000);

  explicit Walks(const Program& program) {
    std::mt19937_64 random(1);
    const auto walk = [&] {
      Eigen::MatrixXf steps(program.integer("length"), program.integer("channels"));
      for (auto channel : steps.colwise()) {
        float position = 0;
        for (float& value : channel) value = position += static_cast<float>(random() % 2001) - 1000;
        channel.array() -= channel.mean();
        channel /= std::sqrt(channel.array().square().mean());
      }
      return steps;
    };
    std::iota(labels.begin(), labels.end(), 0);
    std::generate_n(std::back_inserter(references), labels.size(), walk);
    std::generate_n(std::back_inserter(queries), program.integer("queries"), walk);
  }
};

}  // namespace bench

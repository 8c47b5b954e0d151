// k-NN on nanoflann's kd-tree: built and searched on all cores, or searched one query at a time.
#include <omp.h>

#include <nanoflann.hpp>

#include "../harness/program.hpp"
#include "vote.hpp"

using bench::Index;

template <class Scalar>
struct Points {
  const bench::Rows<Scalar>& X;

  std::size_t kdtree_get_point_count() const { return X.rows(); }
  Scalar kdtree_get_pt(std::size_t row, std::size_t column) const { return X(row, column); }
  bool kdtree_get_bbox(auto& /*box*/) const { return false; }
};

template <class Scalar, class Metric, int Features = -1>
void race(const bench::Program& program, const bench::Data<Scalar>& data) {
  using Distance = typename Metric::template traits<Scalar, Points<Scalar>>::distance_t;
  using Tree = nanoflann::KDTreeSingleIndexAdaptor<Distance, Points<Scalar>, Features>;
  const Points<Scalar> points{data.X};
  const nanoflann::KDTreeSingleIndexAdaptorParams settings(16, {}, omp_get_max_threads());
  const int k = program.integer("k");

  const auto classify = [&](const Tree& tree, Index row) {
    thread_local std::vector<std::uint32_t> neighbors(k);
    thread_local std::vector<Scalar> distances(k);
    tree.knnSearch(data.Q.row(row).data(), k, neighbors.data(), distances.data());
    return bench::vote(neighbors, data.y);
  };
  if (program.is("calls", "single")) {
    const Tree tree(data.X.cols(), points, settings);
    program.time_each(data.Q.rows(), [&](Index row) { return classify(tree, row); });
    return;
  }
  program.answer("labels", program.time([&] {
    const Tree tree(data.X.cols(), points, settings);
    bench::Labels labels(data.Q.rows());
#pragma omp parallel for schedule(dynamic, 64)
    for (Index row = 0; row < data.Q.rows(); ++row) labels[row] = classify(tree, row);
    return labels;
  }));
}

template <class Scalar>
void race(const bench::Program& program) {
  const auto data = program.data<Scalar>();
  if (program.is("metric", "manhattan")) {
    race<Scalar, nanoflann::metric_L1>(program, data);
  } else if (data.X.cols() == 3) {  // nanoflann's own advice for point clouds
    race<Scalar, nanoflann::metric_L2_Simple, 3>(program, data);
  } else {
    race<Scalar, nanoflann::metric_L2>(program, data);
  }
}

int main(int argc, char** argv) {
  const bench::Program program(argc, argv);
  program.is("scalar", "double") ? race<double>(program) : race<float>(program);
}

// Every index against a plain sort of canonical distances, on data that is hard on screens.
#include <discern/indexes/auto.hpp>
#include <discern/indexes/buckets.hpp>
#include <string>

#include "support/catch.hpp"
#include "support/data.hpp"
#include "support/threads.hpp"

namespace exactness_test {

using namespace discern;
using Eigen::MatrixXd;

constexpr Index query_rows = 11;

struct Case {
  std::string name;
  MatrixXd rows;  ///< The last few are the queries.
};

std::vector<Case> hard_cases(Index rows, Index cols, double tiny) {
  const MatrixXd noise = support::noise(rows + query_rows, cols, rows);
  const MatrixXd flat = support::noise(rows + query_rows, 3, 2).lazyProduct(support::noise(3, cols, 3)) + 0.01 * noise;
  MatrixXd outliers = flat;
  outliers.row(5) *= 1e12;
  outliers.row(rows) *= 1e6;
  MatrixXd unscaled = noise;
  unscaled.col(0) *= 1e4;
  MatrixXd repeated = flat;
  for (Index row = 0; row < repeated.rows(); ++row) {
    repeated.row(row) = flat.row(row % 7);
  }
  MatrixXd some_repeated = noise.array().round() + 9;
  some_repeated.middleRows(1, rows / 3).rowwise() = some_repeated.row(rows).eval();
  return {{"noise", noise},
          {"few dimensions", flat},
          {"far from the origin", flat.array() + 30000},
          {"integer codes", noise.array().round() + 9},
          {"heavy tails", noise.array().cube().cube()},
          {"outliers", outliers},
          {"unscaled", unscaled},
          {"repeated rows", repeated},
          {"some repeated rows", some_repeated},
          {"tiny", flat * tiny},
          {"huge", flat / tiny}};
}

template <Real T>
class Oracle {
 public:
  template <class M>
  Oracle(const MatrixXd& all, const M& metric)
      : X(all.topRows(all.rows() - query_rows).cast<T>()),
        Q(all.bottomRows(query_rows).cast<T>()),
        sorted_(query_rows) {
    Q.row(1) = X.row(X.rows() / 2);
    for (Index query = 0; query < query_rows; ++query) {
      for (Index row = 0; row < X.rows(); ++row) {
        sorted_[query].push_back({metric.distance(Row<T>(&Q(query, 0), Q.cols()), Row<T>(&X(row, 0), X.cols())), row});
      }
      std::sort(sorted_[query].begin(), sorted_[query].end());
    }
  }

  template <class SearchIndex>
  bool agrees_with(const SearchIndex& index) const {
    const double radius = std::max<T>(0, sorted_[2][std::min<Index>(9, X.rows() - 1)].distance);
    return is_nearest(index.search(Q, 1)) && is_nearest(index.search(Q, std::min<Index>(7, X.rows()))) &&
           is_nearest(index.search(Q.topRows(2), std::min<Index>(140, X.rows()))) &&
           is_nearest(index.search(Q.topRows(2), std::min<Index>(40, X.rows()))) &&
           is_within(index.within(Q, radius), radius);
  }

  RowMatrix<T> X;
  RowMatrix<T> Q;

 private:
  bool is_nearest(const Neighbors<T>& found) const {
    bool same = true;
    for (Index i = 0; i < found.indices.size(); ++i) {
      same = same && sorted_[i / found.indices.cols()][i % found.indices.cols()] ==
                         Neighbor<T>{found.distances(i), found.indices(i)};
    }
    return same;
  }

  bool is_within(const std::vector<std::vector<Neighbor<T>>>& found, double radius) const {
    auto expected = sorted_;
    for (auto& list : expected) {
      std::erase_if(list, [&](const Neighbor<T>& neighbor) { return neighbor.distance > radius; });
    }
    return found == expected;
  }

  std::vector<std::vector<Neighbor<T>>> sorted_;
};

template <Real T>
constexpr double tiny = std::same_as<T, float> ? 1e-25 : 1e-200;

template <Real T, class M>
void check_all_indexes(const M& metric, Index rows, Index cols) {
  for (const auto& [name, all] : hard_cases(rows, cols, tiny<T>)) {
    INFO(name << ", " << rows << " x " << cols);
    const Oracle<T> oracle(all, metric);
    CHECK(oracle.agrees_with(make_index(BruteForce{}, oracle.X, metric)));
    CHECK(oracle.agrees_with(make_index(Auto{}, oracle.X, metric)));
    CHECK(oracle.agrees_with(make_index(KdTree{.leaf_size = cols % 2 == 0 ? 32 : 3}, oracle.X, metric)));
    CHECK(oracle.agrees_with(make_index(Buckets{}, oracle.X, metric)));
  }
}

TEMPLATE_TEST_CASE("every index is exact under the Euclidean metric", "", float, double) {
  for (const auto& [rows, cols] : {std::pair{1, 1}, {33, 1}, {1500, 2}, {700, 3}, {300, 18}, {1100, 37}}) {
    check_all_indexes<TestType>(Euclidean{}, std::max(rows, 6), cols);
  }
}

TEST_CASE("every index is exact under the other norms") {
  check_all_indexes<float>(Manhattan{}, 600, 4);
  check_all_indexes<float>(Manhattan{}, 1100, 35);
  check_all_indexes<double>(Chebyshev{}, 400, 19);
  for (const double p : {0.5, 3.0, 7.5, 300.0, detail::infinity<double>}) {
    check_all_indexes<float>(Minkowski{.p = p}, 270, 3);
  }
}

TEST_CASE("every index is exact under the metrics that transform the data") {
  const MatrixXd mixing = support::noise(5, 5);
  check_all_indexes<double>(Mahalanobis{mixing.lazyProduct(mixing.transpose())}, 400, 5);
  check_all_indexes<float>(Cosine{}, 400, 4);
  check_all_indexes<float>(Cosine{}, 1100, 33);
}

/// An index that builds one kind of searcher without a trial.
template <class Searcher>
struct Forced {
  Searcher build(const auto& points, const auto& metric) const { return {points, metric, Monitor{}}; }
};

template <Real T>
struct ForcedProjection {
  detail::ProjectedSearcher<T, Euclidean> build(const Samples<T>& points, const Euclidean& metric) const {
    detail::Embedding<T, Euclidean> embedding(points, metric);
    embedding.project(points, points.cols() / 4 + 3, {});
    return {points, embedding, Monitor{}, Index{32}, Index{2}};
  }
};

template <Real T>
using ForcedCodes = Forced<detail::EmbeddedSearcher<T, Euclidean, detail::Codes>>;

TEMPLATE_TEST_CASE("the code, byte and projection screens are exact even where a trial would refuse them", "", float,
                   double) {
  using T = TestType;
  for (const Index cols : {5, 150}) {
    for (const auto& [name, all] : hard_cases(150, cols, tiny<T>)) {
      INFO(name << ", " << cols << " features");
      const Oracle<T> oracle(all, Euclidean{});
      CHECK(oracle.agrees_with(make_index(ForcedCodes<T>{}, oracle.X)));
      CHECK(oracle.agrees_with(make_index(ForcedProjection<T>{}, oracle.X)));
      const Oracle<T> manhattan(all, Manhattan{});
      CHECK(manhattan.agrees_with(make_index(Forced<detail::ByteSearcher<T>>{}, manhattan.X, Manhattan{})));
    }
  }
}

TEST_CASE("bytes are exact for rows at the ends of the range, and for constant ones") {
  const MatrixXd noise = support::noise(40 + query_rows, 9).array().tanh();
  for (const double scale : {3e38, 3e37, 1e-43, 0.0}) {
    const Oracle<float> oracle(scale * noise, Manhattan{});
    CHECK(oracle.agrees_with(make_index(Forced<detail::ByteSearcher<float>>{}, oracle.X, Manhattan{})));
  }
}

TEST_CASE("codes do not overflow where all features are equally large") {
  const MatrixXd signs =
      support::noise(40 + query_rows, 1).cwiseSign().replicate(1, 300) + 0.01 * support::noise(40 + query_rows, 300);
  const Oracle<float> oracle(signs, Euclidean{});
  CHECK(oracle.agrees_with(make_index(ForcedCodes<float>{}, oracle.X)));
}

TEST_CASE("codes do not saturate where the features of one product hold all of a row's length") {
  MatrixXd rows = 0.03 * support::noise(40 + query_rows, 8);
  for (const Index feature : {0, 1, 4, 5}) {
    rows.col(feature) += support::noise(rows.rows(), 1).cwiseSign();
  }
  rows.topRows(24) *= 0.01;  // The centre is then at the origin.
  const Oracle<float> oracle(rows, Euclidean{});
  CHECK(oracle.agrees_with(make_index(ForcedCodes<float>{}, oracle.X)));
}

TEST_CASE("codes and bytes are exact for many queries and several stretches of rows") {
  // The rows drift, so each stretch is nearer to the queries than the one before.
  Eigen::MatrixXf X = support::noise(9001, 13).cast<float>();
  X.col(0) += Eigen::VectorXf::LinSpaced(X.rows(), 0, 20);
  const auto same = [&](const auto& screened, const auto& metric) {
    const auto found = make_index(screened, X, metric).search(X.bottomRows(37), 4);
    return found.indices == make_index(KdTree{}, X, metric).search(X.bottomRows(37), 4).indices;
  };
  CHECK(same(ForcedCodes<float>{}, Euclidean{}));
  CHECK(same(Forced<detail::ByteSearcher<float>>{}, Manhattan{}));
}

TEMPLATE_TEST_CASE("the Kullback-Leibler tile is exact", "", float, double) {
  for (const auto& [name, all] : hard_cases(200, 9, tiny<TestType>)) {
    INFO(name);
    MatrixXd rows = all.cwiseAbs();
    rows.col(2) = (support::noise(rows.rows(), 1).array() > 0).select(rows.col(2), 0.0);
    for (const bool normalized : {false, true}) {
      const Oracle<TestType> oracle(normalized ? MatrixXd(rows.array().colwise() / rows.rowwise().sum().array()) : rows,
                                    KullbackLeibler{});
      CHECK(oracle.agrees_with(make_index(Auto{}, oracle.X, KullbackLeibler{})));
    }
  }
}

TEMPLATE_TEST_CASE("queries that share a walk through the tree find what they find alone", "", float, double) {
  for (const auto& [name, all] : hard_cases(1200, 20, tiny<TestType>)) {
    INFO(name);
    const RowMatrix<TestType> X = all.template cast<TestType>();
    const auto tree = make_index(KdTree{.leaf_size = 8}, X.bottomRows(1000));
    const auto together = support::with_threads(1, [&] { return tree.search(X.topRows(150), 3); });
    bool same = true;
    for (Index query = 0; query < 150; ++query) {
      same = same && tree.search(X.row(query), 3).indices == together.indices.row(query);
    }
    CHECK(same);
  }
}

TEST_CASE("the width of buckets and the size of leaves change no answer") {
  const Oracle<double> oracle(support::noise(900, 3), Euclidean{});
  for (const double width : {1e-300, 1e-6, 0.05, 0.7, 1e9}) {
    CHECK(oracle.agrees_with(make_index(Buckets{.width = width}, oracle.X)));
  }
  for (const Index leaf_size : {1, 2, 31, 50, 64, 100000}) {
    CHECK(oracle.agrees_with(make_index(KdTree{.leaf_size = leaf_size}, oracle.X)));
  }
}

}  // namespace exactness_test

#include <discern/indexes/auto.hpp>
#include <discern/indexes/buckets.hpp>
#include <memory>
#include <stop_token>
#include <thread>

#include "support/allocations.hpp"
#include "support/catch.hpp"
#include "support/data.hpp"
#include "support/threads.hpp"

namespace search_test {

using namespace discern;
using Eigen::MatrixXd;
using support::column;
using Found = RowMatrix<Index>;

template <class Check>
void for_each_index(const Check& check) {
  check(BruteForce{});
  check(KdTree{});
  check(KdTree{.leaf_size = 1});
  check(Buckets{});
  check(Buckets{.width = 0.3});
  check(Auto{});
}

TEMPLATE_TEST_CASE("distances are exact far from the origin", "", float, double) {
  const TestType offset = std::same_as<TestType, float> ? 30000 : 1e9;
  const Matrix<TestType> X{{offset + 3}, {offset + 1}, {offset}};
  for_each_index([&](const auto& index) {
    const auto found = make_index(index, X).search(X.bottomRows(1), 3);
    CHECK((found.indices == Found{{2, 1, 0}} && found.distances == RowMatrix<TestType>{{0, 1, 3}}));
  });
}

TEST_CASE("a query gets the same bits alone and in a batch") {
  const MatrixXd X = 1e9 + Eigen::VectorXd::LinSpaced(100, 0, 99).array() / 7;
  for_each_index([&](const auto& policy) {
    const auto index = make_index(policy, X);
    const auto batch = index.search(X, 3);
    bool same = true;
    for (Index row = 0; row < 100; ++row) {
      const auto alone = index.search(X.row(row), 3);
      same = same && alone.indices == batch.indices.row(row) && alone.distances == batch.distances.row(row) &&
             alone.indices(0) == row && alone.distances(0) == 0;
    }
    CHECK(same);
  });
}

TEST_CASE("equally near rows come in the order of their numbers") {
  const MatrixXd X = MatrixXd{{1, 0}, {0, 1}, {-1, 0}, {0, -1}}.replicate(50, 1);
  for_each_index([&](const auto& index) {
    CHECK((make_index(index, X).search(MatrixXd{{0, 0}}, 3).indices == Found{{0, 1, 2}}));
    CHECK((make_index(index, column({0.0, -0.0}).replicate(150, 1).eval()).search(column({1}), 3).indices ==
           Found{{0, 1, 2}}));
  });
}

TEST_CASE("400,000 rows with two values build and search") {
  MatrixXd X = MatrixXd::Constant(400000, 1, 5);
  X.bottomRows(200000).setConstant(7);
  const auto check = [&](const auto& index) {
    const auto found = make_index(index, X).search(column({6.5}), 3);
    CHECK((found.indices == Found{{200000, 200001, 200002}} && found.distances.isConstant(0.5, 0)));
  };
  check(BruteForce{});
  check(KdTree{});
  check(Buckets{});
}

TEST_CASE("equal rows are measured once, and each keeps its number") {
  const MatrixXd X = column({4, 1, 2}).replicate(200, 1);
  int calls = 0;
  const auto counting = [&](const auto& a, const auto& b) { return ++calls, std::abs(a[0] - b[0]); };
  const auto index = make_index(BruteForce{}, X, counting);
  CHECK((index.search(column({3}), 4).indices == Found{{0, 2, 3, 5}}));
  CHECK(calls == 3);
  CHECK(index.within(column({1}), 0.5)[0].size() == 200);
  CHECK(index.points().matrix() == X);
}

TEST_CASE("building an index stops on request") {
  std::stop_source source;
  source.request_stop();
  const Monitor monitor({}, source.get_token());
  const MatrixXd X = support::noise(300, 2);
  const auto check = [&](const auto& index) {
    CHECK_THROWS_WITH(detail::build_index(index, Samples<double>(X), Euclidean{}, monitor), "stopped on request");
  };
  for_each_index(check);
  CHECK_THROWS_WITH(detail::build_index(Auto{}, Samples<double>(X), KullbackLeibler{}, monitor), "stopped on request");
}

TEST_CASE("a query that the metric cannot take is named by its row") {
  const auto index = make_index(Auto{}, column({1}), KullbackLeibler{});
  MatrixXd Q = MatrixXd::Ones(1000, 1);
  Q(777) = Q(900) = -1;
  CHECK_THROWS_WITH(index.search(Q, 1), mentions("negative") && mentions("(query 777)"));
  CHECK_THROWS_WITH(index.within(Q, 1), mentions("(query 777)"));
}

TEST_CASE("an index refuses what it cannot answer") {
  for_each_index([&](const auto& index) {
    CHECK_THROWS_WITH(make_index(index, column({1, 2, 3})).search(column({0}), 4),
                      mentions("k = 4") && mentions("3 rows"));
    CHECK_THROWS_WITH(make_index(index, MatrixXd(0, 1)), mentions("no training rows"));
  });
  const auto index = make_index(Auto{}, column({1, 2, 3}));
  CHECK_THROWS_WITH(index.search(column({0}), 0), mentions("k = 0"));
  CHECK_THROWS_WITH(index.within(column({0}), -1), mentions("-1"));
  CHECK_THROWS_WITH(index.search(MatrixXd{{0, 0}}, 1), mentions("2 features"));
  CHECK_THROWS_WITH(make_index(KdTree{.leaf_size = 0}, column({1})), mentions("leaf_size = 0"));
  CHECK_THROWS_WITH(make_index(Buckets{.width = -2}, column({1})), mentions("width = -2"));
  CHECK_THROWS_WITH(make_index(Auto{}, Eigen::MatrixXf{{1}, {0}}, Cosine{}), mentions("zeros") && mentions("row 1"));
}

TEST_CASE("Mahalanobis neighbours have distances, not their squares") {
  for_each_index([&](const auto& index) {
    const auto found = make_index(index, MatrixXd{{5, 0}, {0, 1}}, Mahalanobis{MatrixXd{{100, 0}, {0, 1}}})
                           .search(MatrixXd{{0, 0}}, 2);
    CHECK((found.indices == Found{{0, 1}} && found.distances.isApprox(RowMatrix<double>{{0.5, 1}})));
  });
}

TEST_CASE("an index owns its rows, whatever their layout") {
  auto X = std::make_unique<MatrixXd>(column({0, 5}));
  const auto index = make_index(Auto{}, 2 * *X);
  X->setZero();
  X.reset();
  CHECK(index.within(column({9}), 1)[0] == std::vector<Neighbor<double>>{{1, 1}});

  const MatrixXd square{{0, 1}, {5, 9}};
  const MatrixXd frame{{7, 7, 7}, {7, 0, 1}, {7, 5, 9}};
  const auto check = [](const auto& rows) {
    const auto found = make_index(Auto{}, rows).search(MatrixXd{{5, 8}}, 1);
    CHECK((found.indices(0) == 1 && found.distances(0) == 1));
  };
  check(square);
  check(RowMatrix<double>(square));
  check(frame.bottomRightCorner(2, 2));
}

TEST_CASE("any callable is a metric, and what it throws reaches the caller") {
  const MatrixXd X = support::noise(50, 3);
  const auto own = [](const auto& a, const auto& b) { return (a - b).cwiseAbs().maxCoeff(); };
  CHECK((make_index(Auto{}, X, own).search(X, 4).indices == make_index(Auto{}, X, Chebyshev{}).search(X, 4).indices));
  const auto broken = [](const auto& a, const auto& b) {
    return a[0] == b[0] ? throw std::domain_error("same") : std::nan("");
  };
  CHECK_THROWS_AS(make_index(BruteForce{}, X, broken).search(X, 1), std::domain_error);
  CHECK_THROWS_WITH(make_index(BruteForce{}, X, broken).search(2 * X, 1), mentions("NaN"));
  static_assert(!IndexFor<KdTree, decltype(own)> && !IndexFor<Buckets, KullbackLeibler> && IndexFor<KdTree, Cosine>);
}

/// An index as a user would write it. It skips the rows whose first feature alone is too far away.
struct FirstFeatureFilter {
  template <Real T>
  struct Searcher {
    RowMatrix<T> points;

    void search(const Rows<T>& queries, std::span<Shortlist<T>> lists) const {
      for (Index query = 0; query < queries.rows(); ++query) {
        for (Index row = 0; row < points.rows(); ++row) {
          if (std::abs(points(row, 0) - queries(query, 0)) <= lists[query].bound()) {
            lists[query].offer(row, Euclidean{}(queries.row(query), points.row(row)));
          }
        }
      }
    }
  };

  template <Real T>
  Searcher<T> build(const Samples<T>& points, const Euclidean& /*metric*/) const {
    return {points.matrix()};
  }
};

TEST_CASE("Auto is exact when it is built for a k that nears or passes the number of distinct rows") {
  const MatrixXd X =
      support::noise(1100, 40) * Eigen::VectorXd::LinSpaced(40, 1, 0).array().pow(30).matrix().asDiagonal();
  const MatrixXd twice = X.replicate(2, 1);
  for (const Index k : {100, 1500}) {
    const auto index = detail::build_index(Auto{}, Samples<double>(twice), Euclidean{}, {}, k);
    CHECK((index.search(X.topRows(3), k).indices == make_index(BruteForce{}, twice).search(X.topRows(3), k).indices));
  }
}

TEST_CASE("a user's index gives the same answers") {
  const MatrixXd X = support::noise(200, 3);
  const auto own = make_index(FirstFeatureFilter{}, X);
  const auto built_in = make_index(Auto{}, X);
  CHECK((own.search(X, 5).distances == built_in.search(X, 5).distances));
  CHECK(own.within(X, 0.5) == built_in.within(X, 0.5));
}

#ifdef SUPPORT_COUNTS_ALLOCATIONS
TEST_CASE("an index takes at most one and a half times its rows, and 12 bytes for each") {
  // A copy allocates exactly what the index holds. k-NN adds 4 bytes for each row's class.
  const auto check = [](const auto& policy, const Eigen::MatrixXf& X) {
    const auto index = make_index(policy, X);
    const auto bytes =
        static_cast<double>(support::bytes_allocated_by([&] { CHECK(decltype(index)(index).rows() == X.rows()); }));
    CHECK(bytes >= 4.0 * static_cast<double>(X.size()));
    CHECK(bytes <= static_cast<double>(6 * X.size() + 12 * X.rows()));
  };
  for (const Index cols : {1, 3, 12, 17, 32, 100}) {
    const Eigen::MatrixXf noise = support::noise(4100, cols).cast<float>();
    check(Auto{}, noise);
    check(Auto{}, noise.col(0).replicate(1, cols) + 0.01F * noise);
    check(KdTree{}, noise);
    check(Buckets{}, noise);
  }
}

TEST_CASE("a search needs little memory beyond its result") {
  const Eigen::MatrixXf X = support::noise(300, 2).cast<float>();
  const Eigen::MatrixXf Q = X.replicate(40, 1);
  const auto index = make_index(Auto{}, X);
  std::size_t bytes = 0;
  std::thread([&] {
    support::with_threads(1, [&] { bytes = support::bytes_allocated_by([&] { (void)index.search(Q, 100); }); });
  }).join();
  CHECK(bytes < 12000 * 100 * 12 + (12 << 20));
}
#endif

}  // namespace search_test

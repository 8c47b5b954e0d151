#include <discern/clustering/gaussian_mixture.hpp>
#include <string>

#include "support/catch.hpp"
#include "support/data.hpp"

namespace clustering_saving_test {

using namespace discern;
using Eigen::MatrixXd;
using Clusters = KMeansModel<double>;
using Mixture = GaussianMixtureModel<double>;

template <class M, class... Fields>
M read_as(Index features, const Fields&... fields) {
  Writer out;
  out.put(fields...);
  const std::string bytes = std::move(out).bytes();
  Reader in(bytes, "the file");
  M model = M::read_from(in, {features, 0});
  CHECK(in.remaining() == 0);
  return model;
}

TEST_CASE("k-means comes back from its record bit for bit") {
  const MatrixXd X = support::blobs(60, 3, 4, 3).X;
  const auto model = fit(KMeans{.k = 4}, X);
  const auto loaded = read_as<Clusters>(3, model);
  CHECK((loaded.centers() == model.centers() && loaded.assignments() == model.assignments()));
  CHECK((loaded.inertia() == model.inertia() && loaded.report().iterations == model.report().iterations));
  CHECK((loaded.predict(X) == model.assignments() && loaded.predict_one(X.row(5)) == model.assignments()[5]));
}

TEMPLATE_TEST_CASE("a mixture comes back from its record bit for bit", "", float, double) {
  Matrix<TestType> X = support::blobs(90, 4, 2, 3).X.cast<TestType>();
  X.col(2).setConstant(7);
  const Matrix<TestType> Q = X.array() + 0.25F;
  for (const Covariance form : {Covariance::full, Covariance::tied, Covariance::diagonal, Covariance::spherical}) {
    const auto model = fit(GaussianMixture{.components = 2, .covariance = form}, X);
    const auto loaded = read_as<GaussianMixtureModel<TestType>>(4, model);
    CHECK((loaded.log_density(Q) == model.log_density(Q) && loaded.responsibilities(Q) == model.responsibilities(Q)));
    CHECK((loaded.covariance(1) == model.covariance(1) && loaded.sample(5) == model.sample(5)));
    CHECK((loaded.bic() == model.bic() && loaded.report().objective == model.report().objective));
  }
}

TEST_CASE("a damaged record of k-means is refused") {
  const MatrixXd centers{{0, 1}, {2, 3}};
  const std::vector labels{0, 1};
  CHECK(read_as<Clusters>(2, centers, std::vector<int>(), Report{}).assignments().empty());
  CHECK_THROWS_WITH(read_as<Clusters>(3, centers, labels, Report{}), mentions("a centre has the wrong size"));
  CHECK_THROWS_WITH(read_as<Clusters>(2, centers / 0.0, labels, Report{}), mentions("not finite"));
  CHECK_THROWS_WITH(read_as<Clusters>(2, centers, std::vector{0, 2}, Report{}), mentions("an assignment"));
  CHECK_THROWS_WITH(read_as<Clusters>(2, centers, labels, Report{.objective = -1}), mentions("report"));
}

TEST_CASE("a damaged record of a mixture is refused") {
  const auto read = [](Covariance form, double weight, const MatrixXd& spread, double constant_variance = 1) {
    return read_as<Mixture>(2, form, support::column({weight}), MatrixXd{{0, 0}}, spread, constant_variance, Report{},
                            0.0);
  };
  CHECK((read(Covariance::diagonal, 1, MatrixXd{{0.5, 0}}, 9).covariance(0) == MatrixXd{{4, 0}, {0, 9}}));
  CHECK_THROWS_WITH(read(Covariance::diagonal, 1, MatrixXd{{1, 0}}, 0), mentions("density"));
  CHECK_THROWS_WITH(read(Covariance::diagonal, 0, MatrixXd{{1, 1}}), mentions("weight"));
  CHECK_THROWS_WITH(read(Covariance::diagonal, 2, MatrixXd{{1, 1}}), mentions("sum to 1"));
  CHECK_THROWS_WITH(read(Covariance::diagonal, 1, MatrixXd{{1, -1}}), mentions("negative"));
  CHECK_THROWS_WITH(read(Covariance::full, 1, MatrixXd{{1, 1}}), mentions("wrong size"));
  CHECK_THROWS_WITH(read(Covariance::tied, 1, MatrixXd{{1, 1}, {0, 1}}), mentions("not triangular"));
}

}  // namespace clustering_saving_test

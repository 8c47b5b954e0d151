#include <discern/metrics/mahalanobis.hpp>
#include <discern/nearest/k_nearest_means.hpp>
#include <discern/nearest/knn.hpp>
#include <discern/nearest/nearest_mean.hpp>

#include "methods.hpp"

namespace tool {

using namespace discern;

const Family nearest_methods{
    {"nearest neighbour", NearestNeighbor{}},
    {"5-NN", Knn{.k = 5}},
    {"5-NN, Manhattan", Knn{.k = 5, .metric = Manhattan{}}},
    {"15-NN, distance votes", Knn{.k = 15, .vote = Vote::distance}},
    {"nearest mean", NearestMean{}},
    {"nearest mean, Mahalanobis", NearestMean{.metric = Mahalanobis{}}},
    {"k nearest means", KNearestMeans{}},
    {"k nearest means, 8 a class", KNearestMeans{.means = 8}},
};

}  // namespace tool

#include <discern/metrics/mahalanobis.hpp>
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
};

}  // namespace tool

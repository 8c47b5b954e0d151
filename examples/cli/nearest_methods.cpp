#include <discern/metrics/mahalanobis.hpp>
#include <discern/nearest/k_nearest_means.hpp>
#include <discern/nearest/knn.hpp>
#include <discern/nearest/nearest_mean.hpp>

#include "classifier.hpp"
#include "methods.hpp"

namespace tool {

using namespace discern;

const Family nearest_methods{
    {.name = "knn",
     .options = {{"k", "The neighbours that vote", "5", {"1", "3", "5", "7", "9", "11", "15", "19", "25", "35", "51"}},
                 {"vote", "Their weights", "uniform", {"uniform", "distance"}, {"uniform", "distance"}},
                 {"metric", "The distance", "euclidean", {"euclidean", "manhattan"}, {"euclidean", "manhattan"}}},
     .presets = {{"nearest neighbour", {{"k", "1"}}},
                 {"5-NN"},
                 {"5-NN, Manhattan", {{"metric", "manhattan"}}},
                 {"15-NN, distance votes", {{"k", "15"}, {"vote", "distance"}}}},
     .make = [](const Settings& s) -> Classifier {
       const Vote vote = s.at("vote") == "distance" ? Vote::distance : Vote::uniform;
       if (s.at("metric") == "manhattan") return Knn{.k = s.whole("k"), .metric = Manhattan{}, .vote = vote};
       return Knn{.k = s.whole("k"), .vote = vote};
     }},

    {.name = "nearest-mean",
     .options = {{"metric", "The distance", "euclidean", {"euclidean", "mahalanobis"}, {"euclidean", "mahalanobis"}}},
     .presets = {{"nearest mean"}, {"nearest mean, Mahalanobis", {{"metric", "mahalanobis"}}}},
     .make = [](const Settings& s) -> Classifier {
       if (s.at("metric") == "mahalanobis") return NearestMean{.metric = Mahalanobis{}};
       return NearestMean{};
     }},

    {.name = "k-nearest-means",
     .options = {{"means", "In each class", "", {"1", "2", "4", "8", "16", "32"}}},
     .presets = {{"k nearest means"}, {"k nearest means, 8 a class", {{"means", "8"}}}},
     .make = [](const Settings& s) -> Classifier {
       return KNearestMeans{.means = s.contains("means") ? ClassCounts(s.whole("means")) : ClassCounts()};
     }},
};

}  // namespace tool

// error: BoxBoundedMetric
#include <discern/nearest/knn.hpp>

const discern::Knn<discern::KullbackLeibler, discern::KdTree> trainer{};

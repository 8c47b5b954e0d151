#include <discern/discern.hpp>

#include "methods.hpp"

namespace tool {

using namespace discern;

const Family bayes_methods{
    {"Bayes, naive", Bayes{.density = Gaussian{.covariance = Covariance::diagonal}}},
    {"Bayes, tied (LDA)", Bayes{.density = Gaussian{.covariance = Covariance::tied}}},
    {"Bayes, full (QDA)", Bayes{}},
    {"Bayes, mixtures", Bayes{.density = GaussianMixture{.max_components = 4}}},
    {"Bayes, Parzen", Bayes{.density = Parzen{}}},
};

}  // namespace tool

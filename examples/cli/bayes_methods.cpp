#include <discern/bayes/bayes.hpp>
#include <discern/bayes/mixture_likelihoods.hpp>
#include <discern/bayes/multinomial.hpp>
#include <discern/bayes/parzen.hpp>

#include "classifier.hpp"
#include "methods.hpp"

namespace tool {

using namespace discern;

const Family bayes_methods{
    {.name = "bayes",
     .options = {{"covariance", "Of each class", "full", {"diagonal", "tied", "full"}, {"diagonal", "tied", "full"}},
                 {"shrinkage", "Towards the diagonal, from 0 to 1", "", {"0.001", "0.01", "0.1", "0.3", "0.7"}}},
     .presets = {{"Bayes, naive", {{"covariance", "diagonal"}}},
                 {"Bayes, tied (LDA)", {{"covariance", "tied"}}},
                 {"Bayes, full (QDA)"}},
     .make = [](const Settings& s) -> Classifier {
       const std::map<std::string, Covariance> forms{
           {"diagonal", Covariance::diagonal}, {"tied", Covariance::tied}, {"full", Covariance::full}};
       return Bayes{.density = Gaussian{forms.at(s.at("covariance")), s.number_if_set("shrinkage")}};
     }},

    {.name = "mixtures",
     .options = {{"components", "The most Gaussians in a class", "4", {"1", "2", "4", "8"}}},
     .presets = {{"Bayes, mixtures"}},
     .make = [](const Settings& s) -> Classifier {
       return Bayes{.density = GaussianMixture{.max_components = s.whole("components")}};
     }},

    {.name = "parzen",
     .options = {{"bandwidth", "The width of the window", "", {"0.05", "0.1", "0.2", "0.4", "0.8", "1.6"}}},
     .presets = {{"Bayes, Parzen"}},
     .make = [](const Settings& s) -> Classifier { return Bayes{.density = Parzen{s.number_if_set("bandwidth")}}; },
     .most_rows = 100'000},

    {.name = "multinomial",
     .options = {{"smoothing", "Added to every count", "1", {"0.01", "0.1", "1", "10"}}},
     .make = [](const Settings& s) -> Classifier { return Bayes{.density = Multinomial{s.number("smoothing")}}; },
     .on_counts = true},
};

}  // namespace tool

#include <discern/linear/least_squares.hpp>
#include <discern/linear/linear_svm.hpp>
#include <discern/linear/logistic.hpp>
#include <discern/linear/perceptron.hpp>

#include "classifier.hpp"
#include "methods.hpp"

namespace tool {

using namespace discern;

const Option linear_c{
    "c", "Larger fits the training rows more closely", "1", {"0.001", "0.01", "0.1", "1", "10", "100"}};

const Family linear_methods{
    {.name = "least-squares",
     .options = {{"ridge", "Larger shrinks the weights", "0", {"0", "0.1", "1", "10", "100", "1000"}}},
     .presets = {{"least squares"}},
     .make = [](const Settings& s) -> Classifier { return LeastSquares{.ridge = s.number("ridge")}; }},

    {.name = "perceptron",
     .presets = {{"perceptron"}},
     .make = [](const Settings& /*s*/) -> Classifier { return Perceptron{}; }},

    {.name = "logistic",
     .options = {linear_c},
     .presets = {{"logistic regression"}},
     .make = [](const Settings& s) -> Classifier { return Logistic{.c = s.number("c")}; }},

    {.name = "linear-svm",
     .options = {linear_c},
     .presets = {{"linear SVM"}},
     .make = [](const Settings& s) -> Classifier { return LinearSvm{.c = s.number("c")}; }},
};

}  // namespace tool

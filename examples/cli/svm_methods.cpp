#include <discern/svm/svm.hpp>

#include "classifier.hpp"
#include "methods.hpp"

namespace tool {

using namespace discern;

const Family svm_methods{
    {.name = "svm",
     .options = {{"c", "Larger fits the training rows more closely", "1", {"0.25", "1", "4", "16", "64"}},
                 {.name = "gamma",
                  .meaning = "Larger narrows the RBF kernel",
                  .grid = {"0.0625", "0.25", "1", "2", "4", "8"},
                  .per_variance = true}},
     .presets = {{"SVM, RBF"}, {"SVM, RBF, C = 10", {{"c", "10"}}}},
     .make = [](const Settings& s) -> Classifier {
       return Svm{.kernel = Rbf{s.number_if_set("gamma")}, .c = s.number("c")};
     },
     .needs_tuning = true,
     .most_rows = 50'000},
};

}  // namespace tool

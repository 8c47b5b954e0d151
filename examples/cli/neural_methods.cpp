#include <algorithm>
#include <discern/neural/mlp.hpp>

#include "classifier.hpp"
#include "methods.hpp"

namespace tool {

using namespace discern;

/// The library's defaults train for long. A higher rate and fewer epochs come close in a fraction of the time.
struct QuickMlp {
  Mlp mlp;

  auto train(const TrainingSet<double>& data) const {
    Mlp bounded = mlp;
    bounded.max_epochs = mlp.max_epochs.value_or(std::clamp<Index>(200'000 / data.rows(), 30, 400));
    return bounded.train(data);
  }
};

const Family neural_methods{
    {.name = "mlp",
     .options = {{"hidden", "The units of the hidden layer", "128"},
                 {"l2", "Larger smooths the boundary", "0.0001", {"0.00001", "0.0001", "0.003", "0.03"}},
                 {"rate", "The size of a step", "0.005"},
                 {"epochs", "The most passes over the rows"}},
     .presets = {{"MLP, 128 hidden units"}},
     .make = [](const Settings& s) -> Classifier {
       Mlp mlp{.hidden = {s.whole("hidden")}, .l2 = s.number("l2"), .learning_rate = s.number("rate")};
       if (s.contains("epochs")) mlp.max_epochs = s.whole("epochs");
       return QuickMlp{mlp};
     }},
};

}  // namespace tool

#include <discern/neural/mlp.hpp>

#include "classifier.hpp"
#include "methods.hpp"

namespace tool {

using namespace discern;

const Family neural_methods{
    {.name = "mlp",
     .options = {{"hidden", "The units of the hidden layer", "128", {"32", "128"}},
                 {"l2", "Larger smooths the boundary", "0.0001", {"0.0001", "0.003", "0.1"}}},
     .presets = {{"MLP, 128 hidden units"}},
     .make = [](const Settings& s) -> Classifier { return Mlp{.hidden = {s.whole("hidden")}, .l2 = s.number("l2")}; }},
};

}  // namespace tool

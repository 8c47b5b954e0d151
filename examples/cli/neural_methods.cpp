#include <discern/discern.hpp>

#include "methods.hpp"

namespace tool {

using namespace discern;

const Family neural_methods{
    {"MLP, 128 hidden units", Mlp{.hidden = {128}}},
};

}  // namespace tool

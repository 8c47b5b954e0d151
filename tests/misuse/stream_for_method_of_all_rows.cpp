// error: StreamTrainer
#include <discern/core/batches.hpp>
#include <discern/io/dataset.hpp>
#include <discern/nearest/knn.hpp>

int main() { (void)discern::fit(discern::Knn{}, std::vector<discern::Dataset<>>{}); }

// error: ProbabilisticScorer
#include <discern/nearest/nearest_mean.hpp>

using namespace discern;

void ask(const Model<NearestMean<>>& model, const Eigen::MatrixXd& Q) { (void)model.probabilities(Q); }

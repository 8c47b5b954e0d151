// error: predict_one
#include <discern/nearest/nearest_mean.hpp>
#include <vector>
using namespace discern;
void ask(const Model<NearestMean<>>& model, const std::vector<double>& x) { (void)model.predict(x); }

// error: SavableModel
#include <discern/io/model_file.hpp>
#include <discern/nearest/nearest_mean.hpp>

using namespace discern;

struct Gap {
  double operator()(Row<double> a, Row<double> b) const { return (a - b).norm(); }
};

void keep(const Model<NearestMean<Gap>>& model) { save(model, "model.discern"); }

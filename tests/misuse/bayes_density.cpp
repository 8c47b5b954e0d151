// error: ClassDensity
#include <discern/bayes/bayes.hpp>

struct NoDensity {};

const discern::Bayes<NoDensity> bayes{};

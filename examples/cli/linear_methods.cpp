#include <discern/linear/least_squares.hpp>
#include <discern/linear/linear_svm.hpp>
#include <discern/linear/logistic.hpp>
#include <discern/linear/perceptron.hpp>

#include "methods.hpp"

namespace tool {

using namespace discern;

const Family linear_methods{
    {"least squares", LeastSquares{}},
    {"perceptron", Perceptron{}},
    {"logistic regression", Logistic{}},
    {"linear SVM", LinearSvm{}},
};

}  // namespace tool

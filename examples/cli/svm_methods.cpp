#include <discern/svm/svm.hpp>

#include "methods.hpp"

namespace tool {

using namespace discern;

const Family svm_methods{
    {"SVM, RBF", Svm{}},
    {"SVM, RBF, C = 10", Svm{.c = 10}},
};

}  // namespace tool

#pragma once

/// \file
/// The whole library. Each header below also compiles alone.

#include <discern/bayes/bayes.hpp>
#include <discern/bayes/decision_theory.hpp>
#include <discern/clustering/gaussian_mixture.hpp>
#include <discern/clustering/k_means.hpp>
#include <discern/core/fit.hpp>
#include <discern/core/sequences.hpp>
#include <discern/core/sparse.hpp>
#include <discern/decision/min_risk.hpp>
#include <discern/decision/minimax.hpp>
#include <discern/decision/neyman_pearson.hpp>
#include <discern/decision/reject.hpp>
#include <discern/evaluation/vc_bound.hpp>
#include <discern/features/polynomial.hpp>
#include <discern/io/libsvm_data.hpp>
#include <discern/io/libsvm_model.hpp>
#include <discern/linear/hyperplane.hpp>
#include <discern/linear/least_squares.hpp>
#include <discern/linear/linear_svm.hpp>
#include <discern/linear/logistic.hpp>
#include <discern/linear/perceptron.hpp>
#include <discern/metrics/dtw.hpp>
#include <discern/neural/mlp.hpp>
#include <discern/semisupervised/label_propagation.hpp>
#include <discern/semisupervised/self_training.hpp>
#include <discern/svm/mercer.hpp>
#include <discern/svm/svm.hpp>

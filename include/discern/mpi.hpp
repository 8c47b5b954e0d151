#pragma once

/// \file
/// Fitting, searching and tuning on the ranks of an MPI communicator. Only this header needs MPI.

#include <discern/mpi/fit.hpp>
#include <discern/mpi/replicated.hpp>
#include <discern/mpi/search.hpp>

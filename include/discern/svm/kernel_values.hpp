#pragma once

#include <bit>
#include <discern/simd/gather.hpp>
#include <discern/simd/powers_of_two.hpp>
#include <discern/simd/tile.hpp>
#include <discern/svm/kernels.hpp>
#include <discern/svm/row_store.hpp>
#include <numeric>
#include <span>

namespace discern::detail {

/// The arguments of a kernel's outer function for one row: slope * sums + shift, and for RBF + shifts.
template <Real T>
struct KernelArguments {
  const T* sums;
  T slope;
  T shift;
  const T* shifts;
};

}  // namespace discern::detail

#define DISCERN_KERNELS "discern/svm/kernel_values.inl"
#include <discern/simd/for_each_target.hpp>

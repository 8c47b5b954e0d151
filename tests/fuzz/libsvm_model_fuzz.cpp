// The input is read as a LIBSVM model, which then predicts, and as a file of ranges.
#include <cstddef>
#include <cstdint>
#include <discern/io/libsvm_model.hpp>
#include <discern/io/libsvm_ranges.hpp>
#include <string>

#include "attempt.hpp"
#include "support/temporary_file.hpp"

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace discern;
  const TemporaryFile file(std::string(data, data + size));
  const Eigen::MatrixXd Q{{1, 0, 2}, {0, 3, 1}};
  attempt([&] { (void)read_libsvm_model(file.path()).predict(Q); });
  attempt([&] { (void)read_libsvm_ranges(file.path()).transform(Q); });
  return 0;
}

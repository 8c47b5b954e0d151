// What the sparse reader takes, the dense one and the stream must read alike, unless it is wide.
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <discern/io/libsvm_data.hpp>
#include <optional>
#include <string>

#include "same_rows.hpp"

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace discern;
  const auto source = [&] { return detail::TextSource("input", std::string(data, data + size), 64); };
  std::optional<RowMatrix<double>> expected;
  try {
    const auto sparse = detail::read_libsvm_sparse_from<double, std::string>(source(), {});
    if (sparse.X.cols() > 10'000) return 0;
    expected = sparse.X;
  } catch (const Error&) {
    expected.reset();
  }
  // A faulty file may name a huge index, and describing that many columns would only slow the search.
  const LibsvmLayout layout{.features = expected ? std::nullopt : std::optional<Index>(100), .batch_rows = 3};
  const auto read = [&] { return detail::read_libsvm_from<double, std::string>(source(), layout); };
  const auto columns =
      check_same_rows(read, [&] { return detail::stream_libsvm_from<double, std::string>(source(), layout); });
  if (columns.has_value() != expected.has_value() || (expected && read().X != *expected)) std::abort();
  return 0;
}

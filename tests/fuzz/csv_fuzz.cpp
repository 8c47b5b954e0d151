// The first byte chooses the options. What can be read is then read again for a model with its columns.
#include <cstddef>
#include <cstdint>
#include <discern/io/csv.hpp>
#include <string>

#include "same_rows.hpp"

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace discern;
  if (size == 0) return 0;
  const auto source = [&] { return detail::TextSource("input", std::string(data + 1, data + size), 64); };
  const auto check = [&](const CsvOptions& options) {
    return check_same_rows([&] { return detail::read_csv_from<double>(source(), options); },
                           [&] { return detail::stream_csv_from<double>(source(), options); });
  };
  CsvOptions options{.batch_rows = 3};
  if ((data[0] & 1) != 0) options.missing = Missing::nan;
  if ((data[0] & 2) != 0) options.text = (data[0] & 32) != 0 ? Text::categories_or_skip : Text::categories;
  if ((data[0] & 4) != 0) options.label = no_label;
  if ((data[0] & 8) != 0) options.header = (data[0] & 16) != 0;
  options.like = check(options);
  if (!options.like) options.like = Columns{.feature_names = {"a", "b"}, .categories = {{}, {"p"}}, .label_name = "c"};
  check(options);
  return 0;
}

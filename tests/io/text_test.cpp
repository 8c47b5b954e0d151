#include <discern/io/csv_separator.hpp>
#include <discern/io/text.hpp>
#include <memory>
#include <string>

#include "support/catch.hpp"
#include "support/temporary_file.hpp"

namespace text_test {

using namespace discern::detail;

TEST_CASE("text has plain line ends and no byte-order mark, wherever the blocks end") {
  const TemporaryFile file("\xEF\xBB\xBFone\r\ntwo\r\rthree\n\r\nfour");
  for (std::size_t block_size = 1; block_size < 32; ++block_size) {
    TextReader reader(file.path(), block_size);
    std::string text;
    for (; !reader.at_end(); reader.advance(reader.lines().size())) text += reader.lines();
    text += reader.lines();
    CHECK(text == "one\ntwo\n\nthree\n\nfour\n");
  }
  CHECK(read_text(file.path()) == "one\ntwo\n\nthree\n\nfour\n");
}

TEST_CASE("a file that is absent, a folder or not text is refused by name") {
  CHECK_THROWS_WITH(read_text("absent.csv"), mentions("cannot open absent.csv"));
  CHECK_THROWS_WITH(read_text(DISCERN_EXAMPLE_DATA), mentions("cannot") && mentions(DISCERN_EXAMPLE_DATA));
  CHECK_THROWS_WITH(read_text(TemporaryFile(std::string("\xFF\xFEx\0,\0", 6)).path()), mentions("UTF-16"));
}

TEST_CASE("a line of 64 MiB is read, and one without end is refused before twice that") {
  const auto read_first_line = [](std::size_t mebibytes) {
    TextReader reader("long", std::make_shared<const std::string>(mebibytes << 20, '1'), 1 << 20);
    return reader.top().size();
  };
  CHECK(read_first_line(64) == (64 << 20) + 1);
  CHECK_THROWS_WITH(read_first_line(130), mentions("long has a line of more than 64 MiB"));
}

TEST_CASE("a CSV file with too many columns is refused at its first line") {
  CHECK_THROWS_WITH(sample_records(std::string(most_csv_columns, ',') + "1\n", ','), mentions("2097152 columns"));
}

TEST_CASE("parse_number takes only a whole, finite number") {
  CHECK(parse_number<double>("+7.1E-05") == 7.1e-05);
  CHECK(parse_number<double>("-.5") == -0.5);
  CHECK(parse_number<int>("+1") == 1);
  CHECK(parse_number<float>("1e-60") == 0.0F);
  CHECK(parse_number<double>("-1000E-99999999999999999999") == 0);
  CHECK(parse_number<float>("0." + std::string(70, '0') + "1e+9") == 0.0F);
  CHECK(!parse_number<float>("1" + std::string(70, '0') + "e-9"));
  for (const char* text : {"", "+", "+-1", "1x", " 1", "1,5", "0x10", "nan", "inf", "1e39"}) {
    CHECK_FALSE(parse_number<float>(text));
  }
  CHECK_FALSE(parse_number<int>("3000000000"));
}

TEST_CASE("an excerpt is one short line of whole characters") {
  CHECK(excerpt("a\nb") == "'a...'");
  CHECK(excerpt(std::string(39, 'x') + "é") == "'" + std::string(39, 'x') + "...'");
}

}  // namespace text_test

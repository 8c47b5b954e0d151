#include <discern/io/libsvm_data.hpp>
#include <string>
#include <string_view>
#include <vector>

#include "support/catch.hpp"
#include "support/data.hpp"
#include "support/temporary_file.hpp"

namespace libsvm_data_test {

using namespace discern;
using Strings = std::vector<std::string>;

/// Reads the text with both readers, which must agree.
auto read(std::string_view text, const LibsvmLayout& layout = {}) {
  const TemporaryFile file(text);
  auto dense = read_libsvm(file.path(), layout);
  const auto sparse = read_libsvm_sparse(file.path(), layout);
  REQUIRE(sparse.X.cols() == dense.X.cols());
  CHECK((RowMatrix<double>(sparse.X) == dense.X && sparse.y == dense.y));
  return dense;
}

TEST_CASE("a LIBSVM file reads the same as people really save it") {
  for (const std::string_view text : {
           "1 1:0.5 3:-2\n-1\n100000 2:0.000071\n",
           "\xEF\xBB\xBF+1  1:+.5\t3:-2 \r\n-1.0 \r\n1e5 1:0 2:7.1E-05",
           "# a comment\n\n1.0 qid:4 1:0.5 3:-2 # 4:1\n  -1#\n \n100000 qid:5 2:0.000071 3:1e-999\n\n",
           "1 0:0.5 2:-2\r-1\r100000 1:0.000071\r",
       }) {
    const auto data = read(text);
    REQUIRE(data.X.cols() == 3);
    CHECK(data.X == Eigen::MatrixXd{{0.5, 0, -2}, {0, 0, 0}, {0, 7.1e-5, 0}});
    CHECK(data.y == Strings{"1", "-1", "100000"});
  }
}

TEST_CASE("the training file fixes the first index and the width of a LIBSVM test file") {
  const auto train = read("1 0:7 2:5\n-1\n");
  CHECK(train.X == Eigen::MatrixXd{{7, 0, 5}, {0, 0, 0}});
  CHECK(read("1 1:4\n", train.layout).X == Eigen::MatrixXd{{0, 4, 0}});
  CHECK_THROWS_WITH(read("1 1:4\n1 3:1\n", train.layout), mentions("line 2: index 3") && mentions("3 features"));
  CHECK_THROWS_WITH(read("1 0:4\n", read("1 2:1\n").layout), mentions("line 1") && mentions("first_index"));
  CHECK_THROWS_WITH(read("1 2:4\n1 0:1\n", {.features = 2}), mentions("indices 0 to 2"));
  CHECK_THROWS_WITH(read("1 2:4\n", {.first_index = 2}), mentions("first_index = 2"));
  CHECK_THROWS_WITH(read("1 2:4\n", {.features = -1}), mentions("features = -1"));
}

TEST_CASE("LIBSVM labels are read as strings, ints or doubles") {
  const TemporaryFile whole("+1 1:1\n-0 1:2\n");
  const TemporaryFile real("1 1:1\n2.50 1:2\n");
  CHECK(read_libsvm<float, int>(whole.path()).y == std::vector{1, 0});
  CHECK(read_libsvm(whole.path()).y == Strings{"1", "0"});
  CHECK(read_libsvm(real.path()).y == Strings{"1", "2.5"});
  CHECK(read_libsvm<float, double>(real.path()).y == std::vector{1.0, 2.5});
  CHECK_THROWS_WITH((read_libsvm<float, int>(real.path())), mentions("line 2") && mentions("not an int"));
}

TEST_CASE("a fault in a LIBSVM file is named with its line") {
  const auto refused = [](const std::string& line, const char* cause) {
    CHECK_THROWS_WITH(read("1 1:1\n\n" + line + "\n"), mentions("line 3") && mentions(cause));
  };
  refused("1 2:1 2:3", "must increase");
  refused("1 1:nan", "'nan' is not a finite number");
  refused("1 1:1,5", "'1,5' is not a finite number");
  refused("1 1:1e999", "too large for a double");
  refused("1 1:", "value is missing");
  refused("1 5", "expected index:value");
  refused("1 -1:5", "from 0 to");
  refused("1 99999999999:5", "from 0 to");
  refused("1:5 2:1", "label is missing");
  refused("1,2 1:5", "Several labels");
  refused("cat 1:5", "the label 'cat'");
  CHECK_THROWS_WITH(read("# nothing\n"), mentions("no samples"));
}

TEST_CASE("a huge index is refused by the dense LIBSVM reader, and costs the sparse one nothing") {
  const TemporaryFile file("1 2000000000:1\n-1 1:1\n");
  CHECK_THROWS_WITH(read_libsvm(file.path()), mentions("2 x 2000000000") && mentions("read_libsvm_sparse"));
  const SparseDataset<double> data = read_libsvm_sparse(file.path());
  CHECK((data.X.cols() == 2'000'000'000 && data.X.coeff(0, 1'999'999'999) == 1));
}

TEST_CASE("a LIBSVM file of many blocks keeps its bits, its order and its line numbers") {
  const Eigen::MatrixXd X = support::noise(12000, 10).cwiseMax(0);
  std::string text;
  for (Index row = 0; row < X.rows(); ++row) {
    text += detail::concat(row);
    for (Index col = 0; col < X.cols(); ++col) text += detail::concat(" ", col + 1, ":", X(row, col));
    text += '\n';
  }
  REQUIRE(text.size() > detail::TextReader::default_block_size);
  const auto data = read(text);
  CHECK((data.X == X && data.y.back() == "11999"));
  CHECK_THROWS_WITH(read(text + "1 x\n"), mentions("line 12001"));
}

}  // namespace libsvm_data_test

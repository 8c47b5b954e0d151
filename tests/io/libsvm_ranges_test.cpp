#include <cstdlib>
#include <discern/io/libsvm_data.hpp>
#include <discern/io/libsvm_ranges.hpp>
#include <string>

#include "support/catch.hpp"
#include "support/data.hpp"
#include "support/full_disk.hpp"
#include "support/temporary_file.hpp"

namespace libsvm_ranges_test {

using namespace discern;
using Eigen::MatrixXd;

LibsvmRanges<> read(const std::string& text, int first_index = 1) {
  return read_libsvm_ranges(TemporaryFile(text).path(), first_index);
}

/// What the real program makes of `X`, saving (`-s`) or restoring (`-r`) the ranges.
MatrixXd svm_scale(const std::string& flags, const TemporaryFile& ranges, const MatrixXd& X) {
  std::string text;
  for (Index row = 0; row < X.rows(); ++row) {
    text += detail::concat(row % 2);
    for (Index j = 0; j < X.cols(); ++j) text += X(row, j) == 0 ? "" : detail::concat(" ", j + 1, ":", X(row, j));
    text += '\n';
  }
  const TemporaryFile data(text);
  const TemporaryFile output;
  const std::string command = detail::concat("svm-scale ", flags, " '", ranges.path().string(), "' '",
                                             data.path().string(), "' >'", output.path().string(), "' 2>/dev/null");
  INFO(command << " needs LIBSVM's programs, which Debian has in libsvm-tools");
  REQUIRE(std::system(command.c_str()) == 0);
  return read_libsvm(output.path(), {.first_index = 1, .features = X.cols()}).X;
}

TEST_CASE("scaling to a range maps the extremes onto the bounds, and does not clamp") {
  const MatrixXd X{{-1, 1, 5}, {1, -1, 5}, {0, 2, 5}, {0, -2, 5}, {99, 99, 99}};
  const auto scaling = fit(ScaleToRange{.lower = 0, .upper = 4}, X, {.weights = {1, 1, 1, 1, 0}});
  CHECK(scaling.transform(MatrixXd{{-1, 2, 5}, {2, 0, 6}}) == MatrixXd{{0, 4, 0}, {6, 2, 0}});
  CHECK_THROWS_WITH(fit(ScaleToRange{.lower = 1}, X), mentions("lower = 1"));

  const TemporaryFile file;
  write_libsvm_ranges(fit(ScaleToRange{}, X.topRows(4)), file.path());
  CHECK(detail::read_text(file.path()) == "x\n-1 1\n1 -1 1\n2 -2 2\n");
  CHECK_THROWS_WITH(write_libsvm_ranges(scaling, file.path() / "below"), mentions("cannot write"));
}

TEST_CASE("range files pass between here and svm-scale") {
  MatrixXd X = (100 * support::noise(40, 5)).cwiseMax(0);
  X.col(1).setConstant(3);
  X.col(4).setConstant(-1);
  const MatrixXd Q = (200 * support::noise(20, 5, 2)).cwiseMin(0);
  const auto ours = fit(ScaleToRange{.lower = -2, .upper = 3}, X);
  const TemporaryFile theirs;
  const TemporaryFile written;
  write_libsvm_ranges(ours, written.path());

  CHECK(svm_scale("-l -2 -u 3 -y 0 5 -s", theirs, X).isApprox(ours.transform(X), 1e-5));  // It prints six digits.
  CHECK(svm_scale("-r", written, Q).isApprox(ours.transform(Q), 1e-5));
  CHECK(read_libsvm_ranges(theirs.path()).transform(Q) == ours.transform(Q));
  CHECK(read_libsvm_ranges(written.path()).transform(Q) == ours.transform(Q));
}

TEST_CASE("a full disk leaves an old range file whole") {
  const TemporaryFile file("x\n0 1\n");
  const auto scaling = fit(ScaleToRange{}, MatrixXd{{1, 2, 3}, {4, 5, 6}});
  CHECK_THROWS_WITH((FullDisk(10), write_libsvm_ranges(scaling, file.path())), mentions("cannot write"));
  CHECK(contents_of(file.path()) == "x\n0 1\n");
}

TEST_CASE("a range file scales samples of any width") {
  const auto ranges = read("\xEF\xBB\xBFx\r\n-1  1\r\n\r\n1 0 4\r\n3 -4 4e0");
  CHECK(ranges.transform(MatrixXd{{1.0}}) == MatrixXd{{-0.5, 0, 0}});
  CHECK(ranges.transform(MatrixXd{{4, 7, 2, 7}}) == MatrixXd{{1, 0, 0.5, 0}});
  CHECK(read("x\n0 1\n1 0 4\n", 0).transform(MatrixXd{{2, 2}}) == MatrixXd{{0, 0.5}});
  CHECK(read("x\n0 1\n").transform(MatrixXd{{2, 2}}) == MatrixXd{{0, 0}});
}

TEST_CASE("a fault in a range file is named") {
  CHECK_THROWS_WITH(read("x\n"), mentions("ends before"));
  CHECK_THROWS_WITH(read("1 1:2\n"), mentions("line 1") && mentions("'x'"));
  CHECK_THROWS_WITH(read("x\n1 1\n"), mentions("line 2") && mentions("both 1"));
  CHECK_THROWS_WITH(read("x\n0 1\n1 2\n"), mentions("line 3") && mentions("upper end is missing"));
  CHECK_THROWS_WITH(read("x\n0 1\n1 2 3 4\n"), mentions("'4' follows"));
  CHECK_THROWS_WITH(read("x\n0 1\n1 3 2\n"), mentions("lies above"));
  CHECK_THROWS_WITH(read("x\n0 1\n2 0 1\n2 0 1\n"), mentions("line 4") && mentions("must increase"));
  CHECK_THROWS_WITH(read("x\n0 1\n2000000000 0 1\n"), mentions("past the limit"));
}

}  // namespace libsvm_ranges_test

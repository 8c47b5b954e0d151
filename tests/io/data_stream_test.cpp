#include <unistd.h>

#include <array>
#include <discern/core/batches.hpp>
#include <string>

#include "io/tables.hpp"
#include "support/catch.hpp"

namespace data_stream_test {

using namespace discern;
using namespace tables;

static_assert(LabelledBatchSource<DataStream<>>);

/// A pipe that holds a short text.
class Pipe {
 public:
  explicit Pipe(std::string_view text) {
    REQUIRE(pipe(ends_.data()) == 0);
    REQUIRE(write(ends_[1], text.data(), text.size()) == std::ssize(text));
    close(ends_[1]);
  }
  Pipe(const Pipe&) = delete;
  Pipe& operator=(const Pipe&) = delete;
  ~Pipe() { close(ends_[0]); }

  [[nodiscard]] std::string path() const { return detail::concat("/dev/fd/", ends_[0]); }

 private:
  std::array<int, 2> ends_{};
};

Dataset<> joined(const DataStream<>& batches) {
  Dataset<> all;
  for (const Dataset<>& batch : batches) {
    all.X.conservativeResize(all.X.rows() + batch.X.rows(), batch.X.cols());
    all.X.bottomRows(batch.X.rows()) = batch.X;
    all.y.insert(all.y.end(), batch.y.begin(), batch.y.end());
    all.weights.insert(all.weights.end(), batch.weights.begin(), batch.weights.end());
    all.weights.resize(all.X.rows(), 1.0);
    all.unlabelled_rows += batch.unlabelled_rows;
  }
  return all;
}

/// The same table in each format. It takes several pieces.
Strings long_files() {
  Strings texts{"x,hue,c\n", "@relation r\n@attribute x real\n@attribute hue {red,blue}\n@attribute c real\n@data\n",
                ""};
  for (int row = 0; row < 5000; ++row) {
    const std::string cells =
        detail::concat(row * 0.25, row < 4000 ? ",red," : ",blue,", row % 997 == 5 ? "?" : detail::concat(row % 12));
    texts[0] += cells + "\n";
    texts[1] += cells + (row % 1300 == 7 ? ",{3}\n" : "\n");
    texts[2] += detail::concat(row % 12, " 1:", row * 0.25, row < 4000 ? "\n" : " 3:1\n");
  }
  return texts;
}

TEST_CASE("a stream's batches hold the whole file's rows, pass after pass, in each format") {
  for (const std::string& text : long_files()) {
    const TemporaryFile file(text);
    CsvOptions options{.missing = Missing::nan, .text = Text::categories};
    auto whole = DataFile(file.path()).read(options);
    whole.weights.resize(whole.X.rows(), 1.0);
    for (const Index batch_rows : {0, 7, 2000}) {
      CAPTURE(text.substr(0, 9), batch_rows);
      options.batch_rows = batch_rows;
      const DataStream<> batches = DataFile(file.path()).stream(options);
      CHECK(batches.columns() == columns_of(whole));
      CHECK(batches.begin()->X.rows() == (batch_rows > 0 ? batch_rows : whole.X.rows()));
      const Dataset<> all = joined(batches);
      CHECK(has_rows(all, whole.X, whole.y));
      CHECK((all.weights == whole.weights && all.unlabelled_rows == whole.unlabelled_rows));
    }
  }
}

TEST_CASE("batches reuse their memory, and wide rows make short batches") {
  const TemporaryFile file(repeated("1 1:1\n", 30));
  auto batch = stream_libsvm(file.path(), {.batch_rows = 10}).begin();
  const double* const memory = batch->X.data();
  CHECK((++batch)->X.data() == memory);
  CHECK(stream_libsvm(file.path(), {.first_index = 1, .features = 50'000}).begin()->X.rows() == 10);
  CHECK_THROWS_WITH(stream_libsvm(file.path(), {.batch_rows = -1}), mentions("batch_rows = -1"));
}

TEST_CASE("a stream refuses what the whole file's reader refuses, in the same words") {
  for (const std::string& text :
       {"x,c\n" + repeated("1,a\n", 20) + "1,\n", "400,410,class\n" + repeated("1,2,a\n", 20), std::string("x,c\n"),
        repeated("1 1:1\n", 20) + "1 2:1 1:1\n", std::string("1 2000000000:1\n"),
        std::string("@attribute x real\n@attribute c {a}\n@data\n1,a\n2,b\n")}) {
    const TemporaryFile file(text);
    std::string message = "the whole file was not refused";
    try {
      (void)DataFile(file.path()).read();
    } catch (const Error& error) {
      message = error.what();
    }
    CHECK_THROWS_WITH(joined(DataFile(file.path()).stream({.batch_rows = 3})), message);
  }
}

TEST_CASE("a pipe is read whole in each format, also where that takes several passes") {
  const Table X{{1, 1}, {2, 0}};
  for (const std::string_view text :
       {"x,hue,c\n1,red,1\n2,blue,2\n", "1 1:1 2:1\n2 1:2\n",
        "@attribute x real\n@attribute y real\n@attribute c real\n@data\n1,1,1\n2,0,2\n"}) {
    CHECK(has_rows(DataFile(Pipe(text).path()).read({.text = Text::categories}), X, {"1", "2"}));
  }
}

TEST_CASE("a pipe gives a stream one pass, and a clear error where it needs more") {
  const DataStream<> batches = stream_csv(Pipe("x,c\n1,a\n2,b\n").path(), {.text = Text::categories});
  CHECK(has_rows(joined(batches), Table{{1.0}, {2.0}}, {"a", "b"}));
  CHECK_THROWS_WITH(batches.begin(), mentions("can be read only once"));

  CHECK(joined(stream_libsvm(Pipe("1 1:1\n").path(), {.first_index = 1, .features = 2})).X.cols() == 2);
  CHECK(joined(stream_arff(Pipe("@attribute x real\n@attribute c {a}\n@data\n1,a\n").path())).y == Strings{"a"});
  CHECK_THROWS_WITH(stream_libsvm(Pipe("1 1:1\n").path()), mentions("finding its width"));
  CHECK_THROWS_WITH(stream_csv(Pipe("x,c\nred,a\n").path(), {.text = Text::categories}),
                    mentions("finding its categories"));
}

TEST_CASE("a file's format is told from its content") {
  const auto format = [](std::string_view text) { return format_of(TemporaryFile(text).path()); };
  CHECK(format("% about\n\n@RELATION r\n") == Format::arff);
  CHECK(format("# about\n-1\n+1 qid:3 2:1\n") == Format::libsvm);
  for (const std::string_view text : {"1 2 3\n", "% fat,c\n1,a\n", "@x,@y\n", "1,12:30,a\n", ""}) {
    CHECK(format(text) == Format::csv);
  }
  CHECK_THROWS_WITH(read_any("1 1:1\n", {.ignore = {0}}), mentions("is a LIBSVM file"));
  CHECK_THROWS_WITH(read_any("@relation r\n", {.separator = ';'}), mentions("is an ARFF file"));
}

}  // namespace data_stream_test

// A report as one self-contained HTML page: no script, and nothing to fetch.
//
// Every string is plain text, which the page escapes. A number that is NaN stands for "none".
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace tool::report {

class Html;

/// The few facts that a reader should see first.
struct Summary {
  struct Fact {
    std::string name{};   ///< Such as "Accuracy".
    std::string value{};  ///< Such as "97.3%".
  };
  std::vector<Fact> facts{};
};

/// What the tool did to the data, or found odd in it.
struct Notes {
  std::vector<std::string> lines{};
};

/// What a score measures, and so how it is written.
struct Quantity {
  std::string name = "Accuracy";
  bool percent = true;  ///< Whether 0.5 reads as 50.0%.
  bool higher_is_better = true;
};

/// Methods in the order given, which is best first.
struct Ranking {
  enum class Outcome { finished, dropped, failed };
  struct Entry {
    std::string method{};
    double score = 0;      ///< Unused if the method failed.
    double deviation = 0;  ///< Of the score, between folds.
    Outcome outcome = Outcome::finished;
    std::string remark{};  ///< Why it failed, or when it was dropped from the race.
  };
  std::vector<Entry> entries{};
  Quantity quantity{};
};

struct ConfusionMatrix {
  std::vector<std::string> classes{};
  std::vector<std::vector<double>> counts{};  ///< By true class, then by predicted class.
};

/// A curve for each class against the rest. Long curves are thinned.
struct RocCurves {
  struct Curve {
    std::string name{};
    std::vector<double> false_positive_rates{};  ///< Rising from 0 to 1.
    std::vector<double> true_positive_rates{};
    double area = 0;
  };
  std::vector<Curve> curves{};
};

/// Rows as points in a plane, over the regions that a model gives to each class. Many points are thinned.
struct Regions {
  struct Axis {
    std::string name{};  ///< Such as "First principal component (73% of the variance)".
    double low = 0;      ///< Where the grid of cells starts.
    double high = 1;
  };
  struct Point {
    double x = 0;
    double y = 0;
    std::size_t group = 0;  ///< A position in `groups`.
  };
  std::vector<std::string> groups{};  ///< The names of the classes or clusters.
  Axis x{};
  std::optional<Axis> y{};  ///< None for one feature: `cells` is then one row, and each group's points get a lane.
  /// The group at the centre of each cell, in rows from `y.low` up, each from `x.low`. May be empty; 160 columns by
  /// 100 rows look smooth.
  std::vector<std::vector<std::size_t>> cells{};
  std::vector<Point> points{};
  bool clusters = false;  ///< Whether the groups are clusters, which changes the wording.
};

/// The score of each setting tried: a heat map for two options, and a line for one.
struct Tuning {
  struct Option {
    std::string name{};
    std::vector<std::string> values{};
  };
  Option across{};
  std::optional<Option> down{};
  std::vector<double> scores{};  ///< Row by row: `across` changes fastest. NaN where a setting failed.
  std::size_t best = 0;          ///< A position in `scores`.
  Quantity quantity{};
};

/// How well each number of clusters fits.
struct Elbow {
  enum class Criterion { inertia, bic };
  std::vector<double> values{};  ///< For k = 1, 2, and so on.
  std::size_t chosen_k = 1;
  Criterion criterion = Criterion::inertia;
};

/// The first cell of each row names it, and the rest are aligned as numbers.
struct TextTable {
  std::string heading{};
  std::string guide{};  ///< One sentence on how to read it.
  std::vector<std::string> columns{};
  std::vector<std::vector<std::string>> rows{};
};

/// Shows figures in the order added. A figure with nothing in it is left out, and one whose sizes disagree throws a
/// `std::logic_error`.
class Page {
 public:
  explicit Page(std::string_view title, std::string_view subtitle = {});

  void add(const Summary& summary);
  void add(const Notes& notes);
  void add(const Ranking& ranking);
  void add(const ConfusionMatrix& matrix);
  void add(const RocCurves& roc);
  void add(const Regions& regions);
  void add(const Tuning& tuning);
  void add(const Elbow& elbow);
  void add(const TextTable& table);

  /// The whole document, in UTF-8.
  [[nodiscard]] std::string html() const;

 private:
  void add_section(std::string_view heading, std::string_view guide, const Html& figure);

  std::string title_;
  std::string body_;
};

}  // namespace tool::report

#pragma once

#include <algorithm>
#include <discern/core/fit.hpp>
#include <discern/core/row_source.hpp>
#include <map>
#include <optional>
#include <ranges>
#include <utility>
#include <vector>

/// \file
/// `fit` on data that comes in batches.

namespace discern {
namespace detail {

template <class Source>
using BatchOf = std::ranges::range_value_t<const Source>;

}  // namespace detail

/// Rows that come in batches, and come again each time that the range is iterated: what `stream_csv` returns, a
/// `std::vector<Dataset<>>`, or a view that loads one file after another.
///
/// A batch has a dense matrix `X`. It may have labels `y`, and `weights`, which are all 1 if there are none.
template <class Source>
concept BatchSource =
    std::ranges::input_range<const Source> && DenseMatrix<std::remove_cvref_t<decltype(detail::BatchOf<Source>::X)>>;

template <class Source>
concept LabelledBatchSource = BatchSource<Source> && Labels<std::remove_cvref_t<decltype(detail::BatchOf<Source>::y)>>;

/// A classifier that needs only sums over rows, and so never all rows at once.
template <class T, class Scalar = double>
concept StreamTrainer = detail::Trains<T, TrainingStream<Scalar>>;

/// A method without labels that needs only sums over rows.
template <class T, class Scalar = double>
concept StreamLearner = detail::Learns<T, TrainingStream<Scalar>>;

namespace detail {

template <BatchSource Source>
using BatchScalar = typename std::remove_cvref_t<decltype(BatchOf<Source>::X)>::Scalar;

/// Some of a stream's rows, or none, checked. The first is called `first`.
template <Real T>
TrainingSet<T> checked_part(Samples<T> X, const Numbers& weights, const Monitor& monitor, Index first) {
  X.check_finite(first);
  if (!weights.empty()) {
    check_each_weight(weights, X.rows(), first);
  }
  return {.X = std::move(X), .weights = weights, .monitor = monitor};
}

/// Gives a part its classes, and leaves out its rows of weight 0. Returns the label of each class.
template <Real T, Labels List>
std::vector<LabelOf<List>> label_part(TrainingSet<T>& part, const List& y, Index first) {
  auto [labels, codes] = encode_labels(y);
  require(std::ssize(codes) == part.rows(), "there are ", codes.size(), " labels for the ", part.rows(),
          " rows from row ", first);
  part.y = std::move(codes);
  part.classes = static_cast<int>(labels.size());
  return std::ranges::count(part.weights, 0.0) > 0 ? pick(labels, drop_weightless_rows(part)) : std::move(labels);
}

/// The labels that a stream has shown. They are numbered as they arrive until `close`, and then in sorted order.
template <class Label>
class LabelBook {
 public:
  /// Turns a part's own class numbers, which are positions in `labels`, into the book's.
  template <Real T>
  void enter(const std::vector<Label>& labels, TrainingSet<T>& part) {
    std::vector<int> numbers;
    for (const Label& label : labels) {
      const auto [entry, is_new] = numbers_.try_emplace(label, static_cast<int>(numbers_.size()));
      require(!is_new || !closed_, "the source has changed since its first pass: it has a new label");
      numbers.push_back(entry->second);
    }
    std::ranges::for_each(part.y, [&](int& number) { number = numbers[number]; });
    part.classes = static_cast<int>(numbers_.size());
  }

  /// Returns the number that each of the sorted labels had.
  std::vector<int> close() {
    closed_ = true;
    std::vector<int> arrivals;
    for (auto& [label, number] : numbers_) {
      arrivals.push_back(std::exchange(number, static_cast<int>(arrivals.size())));
    }
    return arrivals;
  }

  std::vector<Label> sorted() const {
    std::vector<Label> labels;
    for (const auto& entry : numbers_) {
      labels.push_back(entry.first);
    }
    return labels;
  }

 private:
  std::map<Label, int> numbers_;
  bool closed_ = false;
};

/// Makes checked parts of a source's batches. With a `Label` of `std::nullptr_t` it ignores their labels.
template <BatchSource Source, class Label>
class BatchReader {
 public:
  using Scalar = BatchScalar<Source>;
  using Stream = TrainingStream<Scalar>;

  BatchReader(const Source& source, const FitOptions& options, bool missing_allowed)
      : source_(source),
        begun_(std::ranges::begin(source)),
        monitor_(options.progress, options.stop),
        missing_allowed_(missing_allowed) {
    require(options.weights.empty(), "weights cannot be given beside a source: give its batches a member `weights`");
    for (auto& batch = *begun_; batch != std::ranges::end(source); ++batch) {
      if (const auto& first = *batch; first.X.rows() > 0) {
        features_ = first.X.cols();
        require(features_ > 0, "the training rows have no features");
        return;
      }
    }
    fail("there are no training rows");
  }

  /// It refers to this reader.
  Stream stream() {
    return {[this](typename Stream::Visit visit) { return pass(visit); }, features_, monitor_};
  }

  std::vector<Label> classes() const { return book_.sorted(); }

 private:
  static constexpr bool labelled = !std::same_as<Label, std::nullptr_t>;

  Census pass(typename Stream::Visit visit) {
    Census census;
    Index read = 0;
    double weight = 0;
    // The first pass goes on from the batch that gave the width, so that a source which needs one pass begins once.
    auto batch = rows_ == 0 ? std::move(*begun_) : std::ranges::begin(source_);
    for (; batch != std::ranges::end(source_); ++batch) {
      const auto& current = *batch;
      const TrainingSet<Scalar> part = part_of(current, read);
      read += current.X.rows();
      census.class_weights.resize(part.classes);
      std::ranges::transform(part.class_weights(), census.class_weights, census.class_weights.begin(), std::plus{});
      weight += part.total_weight();
      if (part.rows() > 0) {
        visit(part, census.rows);
      }
      census.rows += part.rows();
      monitor_.update({.stage = "rows", .done = read, .total = std::max(rows_, rows_ > 0 ? read : 0)});
    }
    check_total_weight(weight);
    require(rows_ == 0 || read == rows_, "the source has changed since its first pass: it had ", rows_,
            " rows, and now has ", read);
    rows_ = read;
    if constexpr (labelled) {
      census.arrivals = book_.close();
      census.class_weights = pick(census.class_weights, census.arrivals);
    }
    return census;
  }

  /// `first` is the number of the batch's first row in the source.
  template <class Given>
  TrainingSet<Scalar> part_of(const Given& batch, Index first) {
    require(batch.X.rows() == 0 || batch.X.cols() == features_, "row ", first, " has ", batch.X.cols(),
            " features, but the rows before it have ", features_);
    Numbers weights;
    if constexpr (requires { batch.weights; }) {
      weights = batch.weights;
    }
    auto part =
        checked_part(Samples<Scalar>(batch.X).with_missing(missing_allowed_), weights, monitor_.silent(), first);
    if constexpr (labelled) {
      book_.enter(label_part(part, batch.y, first), part);
    }
    return part;
  }

  const Source& source_;
  std::optional<std::ranges::iterator_t<const Source>> begun_;
  Monitor monitor_;
  bool missing_allowed_;
  Index features_ = 0;
  Index rows_ = 0;  ///< In the source, once a pass has counted them.
  LabelBook<std::conditional_t<labelled, Label, int>> book_;
};

}  // namespace detail

/// Fits a classifier to a source's batches, of which it holds one at a time. The labels are found on the way.
template <class T, LabelledBatchSource Source>
  requires StreamTrainer<T, detail::BatchScalar<Source>>
[[nodiscard]] auto fit(const T& trainer, const Source& source, const FitOptions& options = {}) {
  using Label = LabelOf<std::remove_cvref_t<decltype(detail::BatchOf<Source>::y)>>;
  detail::BatchReader<Source, Label> reader(source, options, detail::takes_missing(trainer));
  const auto data = reader.stream();
  auto scorer = detail::with_progress(data.monitor, [&] { return trainer.train(data); });
  class_count(data);  // A method that made no pass has left the labels unread.
  return detail::make_model(std::move(scorer), reader.classes(), data.features());
}

/// The same for a method that needs no labels.
template <class T, BatchSource Source>
  requires StreamLearner<T, detail::BatchScalar<Source>>
[[nodiscard]] auto fit(const T& learner, const Source& source, const FitOptions& options = {}) {
  detail::BatchReader<Source, std::nullptr_t> reader(source, options, detail::takes_missing(learner));
  const auto data = reader.stream();
  return detail::with_progress(data.monitor, [&] { return learner.learn(data); });
}

/// \cond
template <class T, BatchSource Source,
          detail::Misuse Cause = "this is no StreamTrainer or StreamLearner: it needs all rows at once">
  requires(!StreamLearner<T, detail::BatchScalar<Source>> && !StreamTrainer<T, detail::BatchScalar<Source>>) &&
              detail::Method<T>
auto fit(const T&, const Source&, const FitOptions& = {}) = delete;
/// \endcond

}  // namespace discern

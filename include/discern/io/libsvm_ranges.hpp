#pragma once

#include <algorithm>
#include <discern/core/error.hpp>
#include <discern/features/scale_to_range.hpp>
#include <discern/io/libsvm_line.hpp>
#include <discern/io/replace_file.hpp>
#include <discern/io/text.hpp>
#include <filesystem>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace discern {

/// The scaling of a range file. Like svm-scale, it takes samples of any width, since the file does not record one.
template <Real T = double>
class LibsvmRanges : public TransformModel<RangeScaling<T>> {
 public:
  using TransformModel<RangeScaling<T>>::TransformModel;

  /// Missing features count as 0 and are scaled. Features beyond the file's last become 0.
  template <DenseMatrix Input>
  Matrix<T> transform(const Input& X) const {
    using Fixed = TransformModel<RangeScaling<T>>;
    const Index listed = this->features();
    if (X.cols() < listed) {
      RowMatrix<typename Input::Scalar> padded = RowMatrix<typename Input::Scalar>::Zero(X.rows(), listed);
      padded.leftCols(X.cols()) = X;
      return Fixed::transform(padded);
    }
    Matrix<T> scaled = Fixed::transform(X.leftCols(listed));
    scaled.conservativeResizeLike(Matrix<T>::Zero(X.rows(), X.cols()));
    return scaled;
  }
};

namespace detail {

class RangeFileParser {
 public:
  explicit RangeFileParser(const std::filesystem::path& path) : name_(path.string()), contents_(read_text(path)) {}

  template <class = void>
  FeatureRanges parse(int first_index) {
    constexpr int most_features = 1 << 24;
    LibsvmLine line = needed_line();
    std::string_view section = line.word();
    if (section == "y") {  // The range of a regression's targets.
      last_pair(needed_line());
      last_pair(needed_line());
      line = needed_line();
      section = line.word();
    }
    if (section != "x" || !line.at_end()) line.refuse("expected the line 'x' of a range file, as svm-scale -s writes");
    line = needed_line();
    const auto [lower, upper] = last_pair(line);
    if (lower == upper) line.refuse("the lower and the upper bound are both ", lower);

    std::vector<double> minima;
    std::vector<double> maxima;
    while (!(line = next_line()).at_end()) {
      const int index = line.number<int>("the index");
      if (index < first_index + std::ssize(minima)) line.refuse("indices must increase, from ", first_index, " on");
      if (index > most_features) line.refuse("index ", index, " is past the limit of ", most_features, " features");
      const auto [least, largest] = last_pair(line);
      minima.resize(index - first_index);
      maxima.resize(index - first_index);
      minima.push_back(least);
      maxima.push_back(largest);
    }
    return {lower, upper, Row<double>(minima.data(), std::ssize(minima)),
            Row<double>(maxima.data(), std::ssize(maxima))};
  }

 private:
  /// The next line that is not blank, or a blank one at the end of the file.
  LibsvmLine next_line() {
    while (true) {
      const LibsvmLine line(text_, take_line(rest_));
      if (!line.at_end() || rest_.empty()) return line;
    }
  }

  LibsvmLine needed_line() {
    const LibsvmLine line = next_line();
    require(!line.at_end(), name_, " ends before the bounds of a range file");
    return line;
  }

  static std::pair<double, double> last_pair(LibsvmLine line) {
    const auto low = line.number<double>("the lower end");
    const auto high = line.number<double>("the upper end");
    if (!line.at_end()) line.refuse(excerpt(line.word()), " follows the upper end");
    if (low > high) line.refuse("the lower end ", low, " lies above the upper end ", high);
    return {low, high};
  }

  std::string name_;
  std::string contents_;
  LibsvmText text_{name_, contents_};
  std::string_view rest_ = contents_;
};

}  // namespace detail

/// Reads what `svm-scale -s` wrote. `first_index` is the index of column 0 in the data files.
template <Real Scalar = double>
[[nodiscard]] LibsvmRanges<Scalar> read_libsvm_ranges(const std::filesystem::path& path, int first_index = 1) {
  detail::require(first_index == 0 || first_index == 1, "first_index = ", first_index, ", but it must be 0 or 1");
  const RangeScaling<Scalar> scaling(detail::RangeFileParser(path).parse(first_index));
  return {scaling, scaling.outputs()};
}

/// Writes a fitted `ScaleToRange` for `svm-scale -r`, with all digits. Column 0 is index 1.
template <Real Scalar>
void write_libsvm_ranges(const RangeScaling<Scalar>& scaling, const std::filesystem::path& path) {
  const auto& [lower, upper, minima, maxima] = scaling.ranges();
  std::string text = detail::concat("x\n", lower, " ", upper, "\n");
  for (Index j = 0; j < minima.size(); ++j) {
    if (minima(j) < maxima(j)) text += detail::concat(j + 1, " ", minima(j), " ", maxima(j), "\n");
  }
  detail::replace_file(path, {text});
}

}  // namespace discern

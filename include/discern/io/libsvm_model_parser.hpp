#pragma once

#include <algorithm>
#include <discern/core/error.hpp>
#include <discern/core/labels.hpp>
#include <discern/io/libsvm_line.hpp>
#include <discern/io/libsvm_machines.hpp>
#include <discern/io/text.hpp>
#include <filesystem>
#include <map>
#include <numeric>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace discern::detail {

/// Reads a LIBSVM model file. It allocates by what the file holds, never by what its header claims.
template <Real T>
class LibsvmModelParser {
 public:
  explicit LibsvmModelParser(const std::filesystem::path& path)
      : name_(path.string()), bytes_(read_text(path)), text_{name_, bytes_}, rest_(bytes_) {
    find_header_lines();
    read_header();
    read_vectors();
  }
  LibsvmModelParser(const LibsvmModelParser&) = delete;
  LibsvmModelParser& operator=(const LibsvmModelParser&) = delete;

  const LibsvmHeader& header() const { return header_; }

  /// The file's machines, for queries whose column 0 has the index `first_index`.
  Machines<T> machines(std::optional<int> first_index) const {
    // A precomputed kernel's data files start with each row's number, at index 0.
    const int least = !header_.formula || std::ranges::count(indices_, 0) > 0 ? 0 : 1;
    const int first = first_index.value_or(least);
    require(first == 0 || first == 1, "first_index = ", first, ", but it must be 0 or 1");
    require(first <= least || !header_.formula, name_, " has an index 0, so its first_index cannot be 1");
    std::vector<int> columns = indices_;
    std::ranges::for_each(columns, [&](int& index) { index -= first; });
    const Index features = columns.empty() ? 0 : std::ranges::max(columns) + 1;

    const int classes = header_.size();
    Machines<T> all{{0}, {}, {Storage::sparse, features}, {classes - 1, std::ssize(starts_) - 1}, rho_};
    for (int label = 0, joined = 0; label < classes; ++label, all.starts.push_back(joined)) {
      const int own = static_cast<int>(std::ranges::find(header_.classes, label) - header_.classes.begin());
      const Index start = std::accumulate(counts_.begin(), counts_.begin() + own, Index{0});
      for (Index vector = start; vector < start + counts_[own]; ++vector, ++joined) {
        copy_coefficients(own, vector, all.coefficients, joined);
        const Index entry = starts_[vector];
        if (header_.formula) {
          all.vectors.push({values_.data() + entry, columns.data() + entry, starts_[vector + 1] - entry});
        } else {
          all.rows.push_back(indices_[entry] - first);
        }
      }
    }
    for (const auto [one, other] : class_pairs(classes)) {
      all.biases[header_.machine(one, other)] = -header_.sign(one, other) * rho_[pair_number(classes, one, other)];
    }
    return all;
  }

 private:
  void find_header_lines() {
    constexpr std::string_view keys[]{"svm_type",          "kernel_type", "degree", "gamma", "coef0", "nr_class",
                                      "total_sv",          "rho",         "label",  "probA", "probB", "nr_sv",
                                      "prob_density_marks"};
    while (!rest_.empty()) {
      LibsvmLine line(text_, take_line(rest_));
      const std::string_view key = line.word();
      if (key == "SV") return;
      if (key.empty()) continue;
      if (key == "solver_type") line.refuse("this is a LIBLINEAR model, not a LIBSVM model");
      if (std::ranges::count(keys, key) == 0) line.refuse(excerpt(key), " is no key of a LIBSVM model file");
      if (!lines_.emplace(key, line).second) line.refuse(key, " is given twice");
    }
    fail(name_, " has no line 'SV': it is cut short, or is no LIBSVM model file");
  }

  /// What follows a key on its line.
  LibsvmLine after(std::string_view key) const {
    require(lines_.contains(key), name_, " has no line '", key, "'");
    return lines_.at(key);
  }

  template <class Number>
  std::vector<Number> numbers(std::string_view key, Index count) const {
    LibsvmLine line = after(key);
    std::vector<Number> found;
    while (!line.at_end()) found.push_back(line.number<Number>(key));
    if (std::ssize(found) != count) line.refuse(key, " has ", found.size(), " values, but should have ", count);
    return found;
  }

  template <class Number>
  Number at_least(Number least, std::string_view key) const {
    const Number value = numbers<Number>(key, 1)[0];
    if (value < least) after(key).refuse(key, " is ", value, ", but must be at least ", least);
    return value;
  }

  std::optional<KernelFormula> read_formula() const {
    using Kind = KernelFormula::Kind;
    const std::string_view name = after("kernel_type").word();
    if (name == "precomputed") return std::nullopt;
    const auto found = std::ranges::find(libsvm_kernel_names, name);
    if (found == libsvm_kernel_names.end()) after("kernel_type").refuse("the kernel ", excerpt(name), " is unknown");
    KernelFormula formula{static_cast<Kind>(found - libsvm_kernel_names.begin())};
    if (formula.kind != Kind::linear) formula.gamma = at_least(0.0, "gamma");
    if (!formula.ignores_shifts()) formula.offset = numbers<double>("coef0", 1)[0];
    if (formula.kind == Kind::polynomial) formula.degree = at_least(0, "degree");
    return formula.degree == 0 ? KernelFormula{Kind::polynomial, 0, 1, 1} : formula;
  }

  void read_header() {
    if (const std::string_view type = after("svm_type").word(); type != "c_svc" && type != "nu_svc") {
      after("svm_type").refuse("the model is of type ", excerpt(type), ", but only c_svc and nu_svc are classifiers");
    }
    header_.formula = read_formula();
    const Index classes = at_least(1, "nr_class");
    header_.labels = numbers<int>("label", classes);
    auto [sorted, codes] = encode_labels(header_.labels);
    if (std::ssize(sorted) != classes) after("label").refuse("a label is given twice");
    header_.classes = std::move(codes);
    rho_ = numbers<double>("rho", classes * (classes - 1) / 2);
    if (lines_.contains("probA") || lines_.contains("probB")) {
      header_.prob_a = numbers<double>("probA", std::ssize(rho_));
      header_.prob_b = numbers<double>("probB", std::ssize(rho_));
    }
    counts_ = numbers<int>("nr_sv", classes);
    total_ = at_least(0, "total_sv");
    if (std::ranges::min(counts_) < 0 || std::accumulate(counts_.begin(), counts_.end(), Index{0}) != total_) {
      after("nr_sv").refuse("nr_sv must be counts that add up to total_sv, which is ", total_);
    }
  }

  void read_vectors() {
    while (!rest_.empty()) {
      LibsvmLine line(text_, take_line(rest_));
      if (line.at_end()) continue;
      if (std::ssize(starts_) > total_) line.refuse("there are more support vectors than total_sv = ", total_);
      for (int rival = 1; rival < header_.size(); ++rival) {
        coefficients_.push_back(line.number<double>("the coefficient"));
      }
      if (header_.formula) {
        line.for_each_entry<T>([&](int index, T value) {
          indices_.push_back(index);
          values_.push_back(value);
        });
      } else {
        const std::string_view word = line.word();
        const double row = word.starts_with("0:") ? line.number_in<double>(word.substr(2), "the row number") : 0;
        if (row < 1 || row > LibsvmLine::largest_index) line.refuse("expected 0:ROW, but found ", excerpt(word));
        indices_.push_back(static_cast<int>(row));
      }
      starts_.push_back(std::ssize(indices_));
    }
    require(std::ssize(starts_) > total_, name_, " is cut short: it has ", starts_.size() - 1, " of its ", total_,
            " support vectors");
  }

  void copy_coefficients(int own, Index vector, RowMatrix<double>& to, Index column) const {
    const double* from = coefficients_.data() + vector * (header_.size() - 1);
    for (int rival = 0; rival < header_.size(); ++rival) {
      if (rival != own) to(header_.coefficient_row(own, rival), column) = header_.sign(own, rival) * *from++;
    }
  }

  std::string name_;
  std::string bytes_;
  LibsvmText text_;
  std::string_view rest_;
  std::map<std::string_view, LibsvmLine> lines_;

  LibsvmHeader header_;
  std::vector<double> rho_;
  std::vector<int> counts_;  ///< Of support vectors, at each place.
  Index total_ = 0;

  std::vector<double> coefficients_;
  std::vector<Index> starts_{0};  ///< Of each support vector's entries, and their end.
  std::vector<int> indices_;      ///< For a precomputed kernel, each vector's row number: the index of its values.
  std::vector<T> values_;
};

}  // namespace discern::detail

// The C++ side of a race: a program's options, its data, its clock and its answers. race.py is the other side.
#pragma once

#include <sys/time.h>

#include <Eigen/Core>
#include <algorithm>
#include <array>
#include <chrono>
#include <cstdint>
#include <fstream>
#include <iostream>
#include <map>
#include <span>
#include <string>
#include <vector>

namespace bench {

using Eigen::Index;
using Labels = std::vector<int>;

template <class Scalar>
using Rows = Eigen::Matrix<Scalar, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

template <class Scalar>
struct Data {
  Rows<Scalar> X;
  Labels y;
  Rows<Scalar> Q;
};

class Program {
 public:
  /// Every argument is NAME=VALUE.
  Program(int argc, char** argv) {
    for (const std::string word : std::span(argv + 1, argv + argc)) {
      const auto equals = word.find('=');
      options_[word.substr(0, equals)] = word.substr(equals + 1);
    }
  }

  bool has(const std::string& name) const { return options_.contains(name); }
  bool is(const std::string& name, const std::string& value) const { return has(name) && text(name) == value; }
  const std::string& text(const std::string& name) const { return options_.at(name); }
  double number(const std::string& name) const { return std::stod(text(name)); }
  int integer(const std::string& name) const { return std::stoi(text(name)); }

  /// The row's data set. The option `queries` keeps only the first queries.
  template <class Scalar = float>
  Data<Scalar> data() const {
    const auto y = read<int>(".train.i32");
    const auto Q = read<float>(".test.f32");
    return {read<float>(".train.f32").cast<Scalar>(), Labels(y.data(), y.data() + y.size()),
            Q.topRows(has("queries") ? integer("queries") : Q.rows()).template cast<Scalar>()};
  }

  /// Reports the best time of `call` and returns its value. The alarm ends the program if the
  /// first run misses the deadline.
  template <class Call>
  auto time(const Call& call, const std::string& phase = "") const {
    set_alarm(number("deadline"));
    double best = 0;
    double spent = 0;
    for (int run = 1;; ++run) {
      const auto start = std::chrono::steady_clock::now();
      auto value = call();
      const double seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
      set_alarm(0);
      best = run == 1 ? seconds : std::min(best, seconds);
      spent += seconds;
      if (run == integer("runs") || spent >= number("budget")) {
        std::cout << best << ' ' << phase << '\n';
        return value;
      }
    }
  }

  /// Times `classify(row)` on each query in turn, and answers with the labels.
  template <class Classify>
  void time_each(Index queries, const Classify& classify) const {
    answer("labels", time([&] {
             Labels labels(queries);
             for (Index row = 0; row < queries; ++row) labels[row] = classify(row);
             return labels;
           }));
  }

  template <class Derived>
  void answer(const std::string& name, const Eigen::DenseBase<Derived>& values) const {
    const Rows<double>& array = values.template cast<double>();
    const Shape shape{array.rows(), array.cols()};
    std::ofstream file;
    file.exceptions(std::ios::failbit | std::ios::badbit);
    file.open(text("output") + "/" + name + ".f64", std::ios::binary);
    file.write(reinterpret_cast<const char*>(shape.data()), sizeof shape);
    file.write(reinterpret_cast<const char*>(array.data()), array.size() * Index{sizeof(double)});
  }

  template <class T>
  void answer(const std::string& name, const std::vector<T>& values) const {
    answer(name, Eigen::VectorX<T>::Map(values.data(), std::ssize(values)));
  }

 private:
  using Shape = std::array<std::int64_t, 2>;

  template <class T>
  Rows<T> read(const std::string& suffix) const {
    std::ifstream file;
    file.exceptions(std::ios::failbit | std::ios::badbit);
    file.open(text("data") + suffix, std::ios::binary);
    Shape shape{};
    file.read(reinterpret_cast<char*>(shape.data()), sizeof shape);
    Rows<T> array(shape[0], shape[1]);
    file.read(reinterpret_cast<char*>(array.data()), array.size() * Index{sizeof(T)});
    return array;
  }

  static void set_alarm(double seconds) {
    const auto microseconds = static_cast<long>(seconds * 1e6);
    const itimerval timer{.it_interval = {}, .it_value = {microseconds / 1'000'000, microseconds % 1'000'000}};
    setitimer(ITIMER_REAL, &timer, nullptr);
  }

  std::map<std::string, std::string> options_;
};

}  // namespace bench

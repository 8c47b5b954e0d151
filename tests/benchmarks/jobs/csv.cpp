#include <discern/io/csv.hpp>

#include "../harness/program.hpp"

int main(int argc, char** argv) {
  const bench::Program program(argc, argv);
  const std::string path = program.text("scratch") + "/table.csv";
  {
    // The peers read this file too. Each number has the fewest digits that give its float back.
    const auto data = program.data();
    std::string text;
    for (bench::Index column = 0; column < data.X.cols(); ++column) text += "x" + std::to_string(column) + ",";
    text += "class\n";
    for (bench::Index row = 0; row < data.X.rows(); ++row) {
      for (const float value : data.X.row(row)) text += discern::detail::concat(value, ',');
      text += std::to_string(data.y[row]) + "\n";
    }
    std::ofstream(path, std::ios::binary) << text;
  }
  const auto table = program.time([&] { return discern::read_csv<float>(path); });
  bench::Labels labels;
  for (const std::string& label : table.y) labels.push_back(std::stoi(label));
  program.answer("X", table.X);
  program.answer("labels", labels);
}

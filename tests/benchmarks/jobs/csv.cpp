#include <discern/io/csv.hpp>

#include "../harness/csv_text.hpp"
#include "../harness/program.hpp"

int main(int argc, char** argv) {
  const bench::Program program(argc, argv);
  const std::string path = program.text("scratch") + "/table.csv";
  {
    const auto data = program.data();  // The peers read this file too.
    std::ofstream(path, std::ios::binary) << bench::csv_header(data) << bench::csv_rows(data, data.X.rows());
  }
  const auto table = program.time([&] { return discern::read_csv<float>(path); });
  bench::Labels labels;
  for (const std::string& label : table.y) labels.push_back(std::stoi(label));
  program.answer("X", table.X);
  program.answer("labels", labels);
}

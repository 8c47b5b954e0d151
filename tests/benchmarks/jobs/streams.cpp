#include <discern/bayes/bayes.hpp>
#include <discern/clustering/k_means.hpp>
#include <discern/core/batches.hpp>
#include <discern/io/csv.hpp>

#include "../harness/csv_text.hpp"
#include "../harness/program.hpp"

using namespace discern;

/// Counts the passes over a source.
template <class Source>
struct Counted {
  Source source;
  mutable int passes = 0;

  auto begin() const {
    ++passes;
    return source.begin();
  }
  auto end() const { return source.end(); }
};

double peak_mebibytes() {
  std::ifstream status("/proc/self/status");
  std::string word;
  while (status >> word && word != "VmHWM:") continue;
  status >> word;
  return std::stod(word) / 1024;
}

int main(int argc, char** argv) {
  const bench::Program program(argc, argv);
  const std::string path = program.text("scratch") + "/large.csv";
  const std::string small = program.text("scratch") + "/small.csv";
  double copies = 0;
  {
    // The large file repeats the small one's rows, so it must give the models of those rows with a weight.
    const auto data = program.data();
    const std::string rows = bench::csv_rows(data, 20'000);
    std::ofstream(small, std::ios::binary) << bench::csv_header(data) << rows;
    std::ofstream file(path, std::ios::binary);
    for (file << bench::csv_header(data); file.tellp() < Index{2} << 30; ++copies) file << rows;
  }
  std::ofstream("/proc/self/clear_refs") << 5;  // The peak of memory starts again from here.

  const Counted<decltype(stream_csv(path))> batches{stream_csv(path)};
  std::vector<double> seconds_per_pass;
  const auto time_passes = [&](const std::string& phase, const auto& call) {
    const auto timed = [&] {
      batches.passes = 0;
      const auto start = std::chrono::steady_clock::now();
      auto value = call();
      const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
      return std::pair(std::move(value), taken.count() / batches.passes);
    };
    auto [value, seconds] = program.time(timed, phase);
    seconds_per_pass.push_back(seconds);
    return std::move(value);
  };
  const auto whole = read_csv(small);
  const KMeans means{.k = 16, .start = whole.X.topRows(16), .max_iterations = 2, .tolerance = 0};
  time_passes("reading alone", [&] { return std::ranges::distance(batches.begin(), batches.end()); });
  const auto bayes = time_passes("Bayes", [&] { return fit(Bayes{}, batches); });
  const auto clusters = time_passes("k-means, 2 iterations", [&] { return fit(means, batches); });

  program.answer("seconds_per_pass", seconds_per_pass);
  program.answer("peak", std::vector{peak_mebibytes()});
  program.answer("centers", clusters.centers());
  program.answer("centers_in_memory", fit(means, whole.X).centers());
  const std::vector weights(whole.y.size(), copies);
  program.answer("scores", bayes.scores(whole.X));
  program.answer("scores_in_memory", fit(Bayes{}, whole.X, whole.y, {.weights = weights}).scores(whole.X));
}

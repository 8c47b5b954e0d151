// discern cluster: finds the groups among the rows of one file.
#include <algorithm>
#include <cstdint>
#include <discern/clustering/elbow.hpp>
#include <discern/clustering/gaussian_mixture.hpp>
#include <discern/features/standardize.hpp>
#include <iomanip>
#include <iostream>
#include <limits>
#include <memory>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <vector>

#include "command.hpp"
#include "table.hpp"
#include "terminal.hpp"

namespace tool {
namespace {

using discern::Index;
using Points = discern::RowMatrix<double>;

struct ClusterOptions {
  TableSource source;
  std::optional<int> k;
  int max_k = 10;
  std::string method = "kmeans";
  std::string scale = "auto";
  std::uint64_t seed = 0;
  bool json = false;
  bool assignments = false;
};

/// The rows as they are clustered.
struct Space {
  Points X;
  bool standardized;
  std::optional<discern::Elbow<double>> elbow{};

  const discern::Elbow<double>& find_elbow(const ClusterOptions& options) {
    if (!elbow) elbow = discern::elbow(discern::KMeans{.seed = options.seed}, X, options.max_k);
    return *elbow;
  }
};

/// Standardising mends columns in different units, but blows up a column of noise beside one that holds the groups.
/// So the file's own units win if they show more groups.
Space choose_space(const Points& X, const ClusterOptions& options) {
  Space raw{X, false};
  if (options.scale == "none") return raw;
  Space standard{discern::fit(discern::Standardize{}, X).transform(X), true};
  if (options.scale == "auto" && raw.find_elbow(options).k > standard.find_elbow(options).k) return raw;
  return standard;
}

struct Clusters {
  Index k;
  std::vector<int> assignments;
  std::string measure;  ///< The name of `objective`.
  double objective;
  std::vector<double> inertias{};  ///< For each k that the elbow tried.
};

Clusters find_clusters(Space& space, const ClusterOptions& options) {
  using namespace discern;
  if (options.method == "mixture") {
    const auto model =
        fit(GaussianMixture{.components = options.k, .max_components = options.max_k, .seed = options.seed}, space.X);
    return {model.components(), model.predict(space.X), "bic", model.bic()};
  }
  if (options.k) {
    const auto model = fit(KMeans{.k = *options.k, .seed = options.seed}, space.X);
    return {*options.k, model.assignments(), "inertia", model.inertia()};
  }
  const Elbow<double>& found = space.find_elbow(options);
  return {found.k, found.model.assignments(), "inertia", found.model.inertia(), found.inertias};
}

/// Each cluster's number of rows, and their mean in the file's units.
struct Summary {
  Eigen::VectorXi sizes;
  Points means;

  Summary(const Points& X, const Clusters& clusters)
      : sizes(Eigen::VectorXi::Zero(clusters.k)), means(Points::Zero(clusters.k, X.cols())) {
    for (Index row = 0; row < X.rows(); ++row) {
      const int cluster = clusters.assignments[row];
      means.row(cluster) += (X.row(row) - means.row(cluster)) / ++sizes(cluster);
    }
  }
};

void print_clusters_as_json(const Table& table, const Space& space, const Clusters& clusters,
                            const ClusterOptions& options) {
  using Json = nlohmann::ordered_json;
  const Summary summary(table.data.X, clusters);
  Json report{{"rows", table.data.X.rows()},
              {"features", table.data.feature_names},
              {"notes", table.notes},
              {"standardized", space.standardized},
              {"method", options.method},
              {"k", clusters.k},
              {clusters.measure, clusters.objective}};
  if (!clusters.inertias.empty()) report["inertias"] = clusters.inertias;
  for (Index cluster = 0; cluster < clusters.k; ++cluster) {
    const auto mean = summary.means.row(cluster);
    report["clusters"].push_back({{"rows", summary.sizes(cluster)}, {"mean", std::vector(mean.begin(), mean.end())}});
  }
  report["assignments"] = clusters.assignments;
  std::cout << report.dump(2, ' ', false, Json::error_handler_t::replace) << '\n';
}

void print_clusters(const Table& table, const Space& space, const Clusters& clusters, const ClusterOptions& options) {
  const auto chosen_by = options.k ? "" : options.method == "mixture" ? ", by the least BIC" : ", at the elbow";
  std::cout << table.data.X.rows() << " rows, " << table.data.X.cols() << " features, "
            << (space.standardized ? "standardised" : "in their own units") << '\n'
            << options.method << ": k = " << clusters.k << chosen_by << "; " << clusters.measure << ' '
            << clusters.objective << "\n\n";

  // The names come last, so that their widths on the screen cannot upset the columns.
  const auto print_line = [](const auto& values, const std::string& name) {
    for (const auto value : values) std::cout << std::setw(13) << value;
    std::cout << "  " << printable(name) << '\n';
  };
  const Summary summary(table.data.X, clusters);
  print_line(Eigen::VectorXi::LinSpaced(clusters.k, 0, static_cast<int>(clusters.k) - 1), "cluster");
  print_line(summary.sizes, "rows");
  for (Index feature = 0; feature < summary.means.cols(); ++feature) {
    print_line(summary.means.col(feature), "mean " + table.data.feature_names[feature]);
  }

  if (!clusters.inertias.empty()) std::cout << "\n  k      inertia\n";
  for (Index k = 1; k <= std::ssize(clusters.inertias); ++k) {
    std::cout << std::setw(3) << k << std::setw(13) << clusters.inertias[k - 1]
              << (k == clusters.k ? "  elbow\n" : "\n");
  }
}

void cluster(const ClusterOptions& options) {
  Table table = read_samples(options.source);
  Space space = choose_space(table.data.X, options);
  const Clusters clusters = find_clusters(space, options);
  if (!options.k && clusters.k == options.max_k) table.notes.emplace_back("there may be more clusters (see --max-k)");
  for (const std::string& note : table.notes) tell(note);
  if (options.assignments) {
    for (const int assignment : clusters.assignments) std::cout << assignment << '\n';
  } else {
    (options.json ? print_clusters_as_json : print_clusters)(table, space, clusters, options);
  }
}

void define_cluster(CLI::App& command) {
  const auto options = std::make_shared<ClusterOptions>();
  const auto positive = CLI::Range(1, std::numeric_limits<int>::max()).description("");
  command.description("Find the groups among the rows");
  add_table_options(command, options->source);
  command.get_option("--label")->description(
      "A column of classes, which is left out (default: the last, if it is text)");
  command.add_option("--k", options->k, "The number of clusters (default: found)")->check(positive);
  command.add_option("--max-k", options->max_k, "The most clusters to look for")
      ->check(positive)
      ->capture_default_str();
  command.add_option("--method", options->method, "k-means, or a Gaussian mixture")
      ->check(CLI::IsMember({"kmeans", "mixture"}))
      ->capture_default_str();
  command
      .add_option("--scale", options->scale, "Whether to standardise the features; auto does unless that hides groups")
      ->check(CLI::IsMember({"auto", "standard", "none"}))
      ->capture_default_str();
  command.add_option("--seed", options->seed, "The seed that draws the starts")->capture_default_str();
  command.add_flag("--json", options->json, "Print JSON instead of tables");
  command.add_flag("--assignments", options->assignments, "Print only each row's cluster")->excludes("--json");
  command.callback([options] { cluster(*options); });
}

const Command cluster_command("cluster", define_cluster);

}  // namespace
}  // namespace tool

// discern cluster: finds the groups among the rows of one file.
#include <cmath>
#include <cstdint>
#include <discern/clustering/elbow.hpp>
#include <discern/clustering/gaussian_mixture.hpp>
#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "command.hpp"
#include "figures.hpp"
#include "options.hpp"
#include "output.hpp"
#include "plane.hpp"
#include "results.hpp"
#include "table.hpp"
#include "terminal.hpp"

namespace tool {
namespace {

struct ClusterOptions {
  Source source;
  std::optional<int> k;
  int max_k = 10;
  std::string method = "kmeans";
  std::string scale = "auto";
  std::uint64_t seed = 0;
  ResultOptions results;
  bool assignments = false;
};

/// The rows as they are clustered.
struct Space {
  Points X;
  bool standardized;
  discern::FitOptions fit_options;
  std::optional<discern::Elbow<double>> elbow{};

  const discern::Elbow<double>& find_elbow(const ClusterOptions& options) {
    if (!elbow) elbow = discern::elbow(discern::KMeans{.seed = options.seed}, X, options.max_k, fit_options);
    return *elbow;
  }
};

/// Standardising mends columns in different units, but blows up a column of noise beside one that holds the groups.
/// So the file's own units win if they show more groups.
Space choose_space(const Data& data, const ClusterOptions& options) {
  const discern::FitOptions fit_options{.weights = data.weights, .progress = progress_of("clustering")};
  Space raw{prepared_features(data, false), false, fit_options};
  if (options.scale == "none") return raw;
  Space standard{prepared_features(data), true, fit_options};
  if (options.scale == "auto" && raw.find_elbow(options).k > standard.find_elbow(options).k) return raw;
  return standard;
}

struct Clusters {
  Index k;
  std::vector<int> assignments;
  std::string measure;  ///< The name of `objective`.
  double objective;
  Grouping group_of;
  std::vector<double> inertias{};  ///< For each k that the elbow tried.
};

Grouping grouping_by(auto model) {
  return [model = std::move(model)](const Points& X) {
    const std::vector<int> clusters = model.predict(X);
    return std::vector<std::size_t>(clusters.begin(), clusters.end());
  };
}

Clusters find_clusters(Space& space, const ClusterOptions& options) {
  if (options.method == "mixture") {
    const discern::GaussianMixture mixture{
        .components = options.k, .max_components = options.max_k, .seed = options.seed};
    const auto model = discern::fit(mixture, space.X, space.fit_options);
    return {model.components(), model.predict(space.X), "bic", model.bic(), grouping_by(model)};
  }
  if (options.k) {
    const auto model = discern::fit(discern::KMeans{.k = *options.k, .seed = options.seed}, space.X, space.fit_options);
    return {*options.k, model.assignments(), "inertia", model.inertia(), grouping_by(model)};
  }
  const auto& [k, inertias, model] = space.find_elbow(options);
  return {k, model.assignments(), "inertia", model.inertia(), grouping_by(model), inertias};
}

/// Each cluster's number of rows, and their mean in the file's units. For a category that is the share of the rows.
struct Profile {
  Eigen::VectorXi sizes;
  Strings names;
  std::vector<Eigen::VectorXd> means;  ///< For each name.

  Profile(const Data& data, const Clusters& clusters) : sizes(Eigen::VectorXi::Zero(clusters.k)) {
    for (const int cluster : clusters.assignments) ++sizes(cluster);
    for (Index feature = 0; feature < data.X.cols(); ++feature) {
      const std::string& name = data.feature_names[feature];
      const auto values = data.X.col(feature).array();
      if (!is_categorical(data.categories, feature)) {
        add(name, values, clusters);
        continue;
      }
      for (double position = 0; const std::string& category : data.categories[feature]) {
        add(concat(name, " = ", category), (values == position++).cast<double>(), clusters);
      }
    }
  }

  /// Missing values do not count, and a cluster with no other has a mean of NaN.
  void add(const std::string& name, const Eigen::ArrayXd& values, const Clusters& clusters) {
    Eigen::ArrayXd known = Eigen::ArrayXd::Zero(clusters.k);
    Eigen::ArrayXd mean = known;
    for (Index row = 0; row < values.size(); ++row) {
      const int cluster = clusters.assignments[row];
      if (!std::isnan(values(row))) mean(cluster) += (values(row) - mean(cluster)) / ++known(cluster);
    }
    names.push_back(name);
    means.emplace_back((known > 0).select(mean, std::nan("")));
  }

  /// With a column for each cluster.
  std::vector<Strings> lines() const {
    std::vector<Strings> all{{"cluster"}, {"rows"}};
    for (const std::string& name : names) all.push_back({"mean " + name});
    for (Index cluster = 0; cluster < sizes.size(); ++cluster) {
      all[0].push_back(concat(cluster));
      all[1].push_back(concat(sizes(cluster)));
      for (std::size_t i = 0; i < means.size(); ++i) all[i + 2].push_back(rounded(means[i](cluster)));
    }
    return all;
  }
};

Json clusters_as_json(const Table& table, const Space& space, const Clusters& clusters, const ClusterOptions& options) {
  const Profile profile(table.data, clusters);
  Json json{{"rows", table.rows},
            {"features", profile.names},
            {"notes", table.notes.lines},
            {"standardized", space.standardized},
            {"method", options.method},
            {"k", clusters.k},
            {clusters.measure, clusters.objective}};
  if (!clusters.inertias.empty()) json["inertias"] = clusters.inertias;
  for (Index cluster = 0; cluster < clusters.k; ++cluster) {
    Json entry{{"rows", profile.sizes(cluster)}};
    for (const Eigen::VectorXd& mean : profile.means) entry["mean"].push_back(mean(cluster));
    json["clusters"].push_back(entry);
  }
  json["assignments"] = clusters.assignments;
  return json;
}

std::string describe_space(const Table& table, const Space& space) {
  return concat(counted(table.rows, "row"), ", ", counted(table.data.X.cols(), "feature"), ", ",
                space.standardized ? "standardised" : "in their own units");
}

std::string clusters_as_text(const Table& table, const Space& space, const Clusters& clusters,
                             const ClusterOptions& options) {
  const auto chosen_by = options.k ? "" : options.method == "mixture" ? ", by the least BIC" : ", at the elbow";
  const std::string text = concat(describe_space(table, space), '\n', options.method, ": k = ", clusters.k, chosen_by,
                                  "; ", clusters.measure, ' ', rounded(clusters.objective), "\n\n",
                                  aligned(Profile(table.data, clusters).lines()));
  std::vector<Strings> curve{{"k", "inertia"}};
  for (Index k = 1; k <= std::ssize(clusters.inertias); ++k) {
    curve.push_back({concat(k, k == clusters.k ? " (elbow)" : ""), rounded(clusters.inertias[k - 1])});
  }
  return clusters.inertias.empty() ? text : concat(text, '\n', aligned(curve));
}

void write_cluster_report(const Table& table, const Space& space, const Clusters& clusters,
                          const ClusterOptions& options) {
  report::Page page("Clusters in " + file_name(options.source.file), describe_space(table, space));
  page.add(report::Summary{
      {{"Clusters", concat(clusters.k)}, {"Method", options.method == "mixture" ? "Gaussian mixture" : "k-means"}}});
  page.add(report::Notes{table.notes.lines});
  page.add(report::Elbow{clusters.inertias, static_cast<std::size_t>(clusters.k)});

  const std::vector<std::size_t> groups(clusters.assignments.begin(), clusters.assignments.end());
  report::Regions regions = regions_in_plane({.X = space.X}, space.X, groups, clusters.group_of);
  for (Index cluster = 0; cluster < clusters.k; ++cluster) regions.groups.push_back(concat("cluster ", cluster));
  regions.clusters = true;
  page.add(regions);

  const std::vector<Strings> lines = Profile(table.data, clusters).lines();
  page.add(report::TextTable{
      "Each cluster", "The means are in the file's own units.", lines[0], {lines.begin() + 1, lines.end()}});
  write_page(page, options.results.report);
}

void cluster(const ClusterOptions& options) {
  check_outputs({options.results.report}, {options.source.file});
  Table table = read_samples(options.source);
  Space space = choose_space(table.data, options);
  const Clusters clusters = find_clusters(space, options);
  if (!options.k && clusters.k == options.max_k) table.notes.add("there may be more clusters (see --max-k)");
  if (!options.results.report.empty()) write_cluster_report(table, space, clusters, options);
  if (options.assignments) {
    std::string lines;
    for (const int assignment : clusters.assignments) lines += concat(assignment, '\n');
    print(lines);
  } else if (options.results.json) {
    print(clusters_as_json(table, space, clusters, options));
  } else {
    print(clusters_as_text(table, space, clusters, options));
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
  add_result_options(command, options->results);
  command.add_flag("--assignments", options->assignments, "Print only each row's cluster")->excludes("--json");
  add_examples(command, {"cluster iris.csv --report groups.html", "cluster iris.csv --k 3 --assignments"});
  command.callback([options] { cluster(*options); });
}

const Command cluster_command("cluster", define_cluster);

}  // namespace
}  // namespace tool

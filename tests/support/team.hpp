// A team of threads, which stands in for the ranks of an MPI job.
#pragma once

#include <algorithm>
#include <barrier>
#include <discern/core/row_source.hpp>
#include <future>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "support/batches.hpp"
#include "support/threads.hpp"

namespace support {

/// The rows, cut before each of the ascending `cuts`. A repeated cut gives a share without rows.
inline std::vector<Piece> in_shares(const Eigen::MatrixXd& X, const std::vector<int>& y, std::vector<Eigen::Index> cuts,
                                    const std::vector<double>& weights = {}) {
  cuts.push_back(X.rows());
  std::vector<Piece> shares;
  Eigen::Index first = 0;
  for (const Eigen::Index end : cuts) {
    const auto slice = [&]<class T>(const std::vector<T>& all) {
      return all.empty() ? all : std::vector<T>(all.begin() + first, all.begin() + end);
    };
    shares.push_back({X.middleRows(first, end - first), slice(y), slice(weights)});
    first = end;
  }
  return shares;
}

/// Where the members leave their messages. One who has left makes the others' next call throw, so nothing hangs.
class Exchange {
 public:
  explicit Exchange(std::size_t members) : messages_(members), meeting_(static_cast<std::ptrdiff_t>(members)) {}

  std::string all_reduce(int rank, std::string own, discern::Team::Join join) {
    messages_[rank] = std::move(own);
    meeting_.arrive_and_wait();
    const auto all = messages_;
    meeting_.arrive_and_wait();
    messages_[rank].reset();
    if (std::ranges::count(all, std::optional<std::string>()) > 0) {
      throw Abandoned{};
    }
    std::string joined = all[0].value_or("");
    for (std::size_t i = 1; i < all.size(); ++i) {
      joined = join(joined, all[i].value_or(""));
    }
    return joined;
  }

  void leave() { meeting_.arrive_and_drop(); }

  struct Abandoned {};

 private:
  std::vector<std::optional<std::string>> messages_;
  std::barrier<> meeting_;
};

/// Calls `work(const TrainingStream<double>&)` on one thread for each share, and returns the results by rank. The
/// labels, if any, are class numbers. If members throw, the lowest one's exception reaches the caller.
template <class Work>
auto fit_on_team(const std::vector<Piece>& shares, const Work& work) {
  using Stream = discern::TrainingStream<double>;
  using Result = decltype(work(std::declval<const Stream&>()));
  discern::detail::Census census;
  std::vector<Eigen::Index> firsts;
  for (const Piece& share : shares) {
    firsts.push_back(std::exchange(census.rows, census.rows + share.X.rows()));
    for (std::size_t row = 0; row < share.y.size(); ++row) {
      census.class_weights.resize(std::max<std::size_t>(census.class_weights.size(), share.y[row] + 1));
      census.class_weights[share.y[row]] += share.weights.empty() ? 1 : share.weights[row];
    }
  }
  const auto classes = static_cast<int>(census.class_weights.size());
  const auto size = static_cast<int>(shares.size());
  census.arrivals = discern::detail::positions(classes);
  Exchange exchange(shares.size());
  const auto member = [&](int rank) {
    struct Leave {
      Exchange& exchange;
      ~Leave() { exchange.leave(); }
    } const leave{exchange};
    const Piece& share = shares[rank];
    const Stream data({discern::Samples<double>(share.X), share.y, classes, share.weights}, firsts[rank], census,
                      discern::Team(rank, size, [&, rank](std::string own, discern::Team::Join join) {
                        return exchange.all_reduce(rank, std::move(own), join);
                      }));
    return with_threads(1, [&] { return work(data); });
  };
  std::vector<std::future<Result>> running;
  running.reserve(size);
  for (int rank = 0; rank < size; ++rank) {
    running.push_back(std::async(std::launch::async, member, rank));
  }
  std::vector<Result> results;
  for (auto& result : running) {
    try {
      results.push_back(result.get());
    } catch (const Exchange::Abandoned&) {
      continue;  // Another member's exception tells why.
    }
  }
  discern::detail::require(std::ssize(results) == size, "the members of the team did not make the same calls");
  return results;
}

}  // namespace support

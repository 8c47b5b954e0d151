#pragma once

#include <discern/core/error.hpp>
#include <discern/core/matrix.hpp>
#include <functional>
#include <stop_token>
#include <string_view>
#include <thread>
#include <tuple>
#include <utility>

namespace discern {

/// How far a long call has come.
struct Progress {
  std::string_view stage{};  ///< What is being counted, such as "folds". Valid during the callback.
  Index done = 0;
  Index total = 0;  ///< The most that `done` can reach, or 0 if that is not known.
};

using ProgressCallback = std::function<void(const Progress&)>;

/// How an iterative method ended.
struct Report {
  Index iterations = 0;
  double objective = 0;
  bool converged = false;

  static auto fields(auto& self) { return std::tie(self.iterations, self.objective, self.converged); }
};

/// A method's line to its caller: progress goes out, and a request to stop comes in.
class Monitor {
 public:
  Monitor() = default;
  Monitor(ProgressCallback progress, std::stop_token stop) : progress_(std::move(progress)), stop_(std::move(stop)) {}

  /// Throws if a stop was requested.
  void check_stop() const { detail::require(!stop_.stop_requested(), "stopped on request"); }

  /// Safe on any thread: only the one that made the monitor passes the progress on. Throws if a stop was requested.
  void update(const Progress& progress) const {
    if (progress_ && std::this_thread::get_id() == caller_) {
      progress_(progress);
    }
    check_stop();
  }

  /// The same stop request with no progress, for a fit inside a fit.
  Monitor silent() const { return {{}, stop_}; }

 private:
  ProgressCallback progress_;
  std::stop_token stop_;
  std::thread::id caller_ = std::this_thread::get_id();
};

}  // namespace discern

#pragma once

#include <discern/core/error.hpp>
#include <discern/core/function_ref.hpp>
#include <discern/core/progress.hpp>
#include <discern/core/team.hpp>
#include <discern/core/training_set.hpp>
#include <functional>
#include <memory>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

namespace discern {
namespace detail {

/// What only a whole pass over a stream, or all members of a team together, can tell.
struct Census {
  Index rows = 0;
  std::vector<double> class_weights{};  ///< In the order of the model's classes.
  std::vector<int> arrivals{};          ///< For each class, the number that it had in the first pass.
};

}  // namespace detail

/// Training rows that are not all in this process's memory: batches that are read again for each pass, or one share
/// for each member of a team. Each part keeps the promises of a `TrainingSet`, except that it may lack classes.
///
/// Nothing is read twice to learn the rows and classes if the method's first pass does not need them: ask for `rows()`
/// or `class_weights()` after that pass.
template <Real T>
class TrainingStream {
 public:
  using Scalar = T;
  using Part = TrainingSet<T>;
  /// Gets a part with at least one row, and the number of that row among all.
  using Visit = detail::FunctionRef<void(const Part& part, Index first)>;
  /// Makes one pass. The first numbers the classes as they arrive, and later ones as the model does.
  using Pass = std::function<detail::Census(Visit)>;

  Monitor monitor;

  /// Batches that `pass` reads.
  TrainingStream(Pass pass, Index features, Monitor caller)
      : monitor(std::move(caller)),
        pass_(std::move(pass)),
        census_(std::make_shared<std::optional<detail::Census>>()),
        features_(features) {}

  /// This member's share, which may have no rows. Its first is row `first` of the team's.
  TrainingStream(Part share, Index first, detail::Census census, Team team)
      : monitor(share.monitor),
        census_(std::make_shared<std::optional<detail::Census>>(std::move(census))),
        features_(share.features()),
        resident_(std::make_shared<const Part>(std::move(share))),
        first_(first),
        team_(std::move(team)) {}

  Index features() const { return features_; }
  Index rows() const { return census().rows; }
  std::vector<double> class_weights() const { return census().class_weights; }
  void require_two_classes(std::string_view method) const {
    detail::require_two_classes(std::ssize(census().class_weights), method);
  }

  const Team& team() const { return team_; }
  /// This process's rows if they stay in memory, so that a method may keep something for each; or else null.
  const Part* resident() const { return resident_.get(); }

  /// One pass over this process's parts.
  void for_each_part(Visit visit) const {
    if (needs_classes_) {
      census();
    }
    discover_classes(visit);
  }

  /// The same rows for work that does not look at their classes, which spares the pass that finds those.
  TrainingStream ignoring_labels() const {
    TrainingStream same = *this;
    same.needs_classes_ = false;
    return same;
  }

  /// One pass in which the classes may be numbered as they arrive, so that `part.classes` grows. Returns, for each of
  /// the model's classes, the number that it had.
  std::vector<int> discover_classes(Visit visit) const {
    if (!census_->has_value()) {
      return census_->emplace(pass_(visit)).arrivals;
    }
    if (!resident_) {
      pass_(visit);
    } else if (resident_->rows() > 0) {
      visit(*resident_, first_);
    }
    return detail::positions(static_cast<int>(census().class_weights.size()));
  }

  /// The same rows, each part described by the `features` that `describe` gives it.
  TrainingStream with_features(Index features, std::function<Samples<T>(const Part&)> describe) const {
    TrainingStream described = *this;
    described.features_ = features;
    if (resident_) {
      described.resident_ = std::make_shared<const Part>(resident_->with_features(describe(*resident_)));
    } else {
      described.pass_ = [pass = pass_, describe = std::move(describe)](Visit visit) {
        return pass([&](const Part& part, Index first) { visit(part.with_features(describe(part)), first); });
      };
    }
    return described;
  }

 private:
  const detail::Census& census() const {
    std::optional<detail::Census>& known = *census_;
    return known ? *known : known.emplace(pass_([](const Part& /*part*/, Index /*first*/) {}));
  }

  Pass pass_;
  std::shared_ptr<std::optional<detail::Census>> census_;  ///< Shared with the streams made from this one.
  Index features_;
  std::shared_ptr<const Part> resident_;
  Index first_ = 0;
  Team team_;
  bool needs_classes_ = true;
};

}  // namespace discern

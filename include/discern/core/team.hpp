#pragma once

#include <discern/core/archive.hpp>
#include <discern/core/function_ref.hpp>
#include <functional>
#include <source_location>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace discern {

/// The processes that work on one job: by default only this one, or the ranks of an MPI communicator.
///
/// Every member makes the same calls in the same order, and none from inside a parallel loop. If a member has failed,
/// the others' next call throws.
class Team {
 public:
  /// Joins the bytes of lower ranks with those of higher ones.
  using Join = detail::FunctionRef<std::string(std::string_view lower, std::string_view higher)>;
  /// Joins all members' bytes in an order that depends on the team's size alone, and gives each the result.
  using AllReduce = std::function<std::string(std::string own, Join)>;

  Team() = default;
  Team(int rank, int size, AllReduce all_reduce) : rank_(rank), size_(size), all_reduce_(std::move(all_reduce)) {}

  int rank() const { return rank_; }
  int size() const { return size_; }

  /// Replaces each member's `sum` by the sum of all, with the same bits everywhere. A `Sum` has `+=`, and is a value in
  /// the sense of core/archive.hpp. Members that its `fields` leave out must be the same for all.
  template <class Sum>
  void merge(Sum& sum) const {
    if (size_ == 1) {
      return;
    }
    const auto decoded = [&](std::string_view bytes) {
      Sum other = sum;
      Reader(bytes, "a message").read(other);
      return other;
    };
    sum = decoded(reduce(detail::bytes_of(sum), [&](std::string_view lower, std::string_view higher) {
      Sum both = decoded(lower);
      both += decoded(higher);
      return detail::bytes_of(both);
    }));
  }

  /// Every member's value, by rank.
  template <class Value>
  std::vector<Value> gather(Value own) const {
    std::vector<Value> all(size_);
    if (size_ == 1) {
      all[0] = std::move(own);
      return all;
    }
    const std::string bytes = reduce(detail::bytes_of(own), [](std::string_view lower, std::string_view higher) {
      return detail::concat(lower, higher);
    });
    Reader in(bytes, "a message");
    for (Value& value : all) {
      in.read(value);
    }
    return all;
  }

 private:
  /// Each message ends in a hash of its caller's name, type included. So members that are out of step get an error, and
  /// do not take one sum for another.
  std::string reduce(std::string own, Join join, std::source_location caller = std::source_location::current()) const {
    const std::string mark = detail::bytes_of(std::hash<std::string_view>{}(caller.function_name()));
    const auto unmarked = [&](std::string_view bytes) {
      detail::require(bytes.ends_with(mark), "they send different kinds of message");
      return bytes.substr(0, bytes.size() - mark.size());
    };
    std::string all = all_reduce_(std::move(own) + mark, [&](std::string_view lower, std::string_view higher) {
      return join(unmarked(lower), unmarked(higher)) + mark;
    });
    all.resize(unmarked(all).size());
    return all;
  }

  int rank_ = 0;
  int size_ = 1;
  AllReduce all_reduce_;
};

}  // namespace discern

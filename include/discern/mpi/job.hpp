#pragma once

#include <mpi.h>

#include <algorithm>
#include <discern/core/archive.hpp>
#include <discern/core/error.hpp>
#include <discern/core/team.hpp>
#include <exception>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

/// \file
/// The only code that calls MPI. All traffic is one operation: messages are joined up a binomial tree, and the result
/// is broadcast. A rank that fails sends its failure in place of its next message, so no other waits for it in vain.

namespace discern::detail {

/// One collective call of the library, on a communicator of its own.
class MpiJob {
 public:
  /// MPI counts in `int`, so longer messages go in pieces of `piece_bytes`.
  explicit MpiJob(MPI_Comm communicator, Index piece_bytes = Index{1} << 30) : piece_bytes_(piece_bytes) {
    int started = 0;
    int ended = 0;
    int between_groups = 0;
    MPI_Initialized(&started);
    MPI_Finalized(&ended);
    require(started != 0 && ended == 0, "MPI is not running: call discern::mpi between MPI_Init and MPI_Finalize");
    require(communicator != MPI_COMM_NULL, "the communicator is MPI_COMM_NULL");
    check(MPI_Comm_test_inter(communicator, &between_groups));
    require(between_groups == 0, "the communicator joins two groups, but must be that of one");
    check(MPI_Comm_dup(communicator, &communicator_));
    MPI_Comm_rank(communicator_, &rank_);
    MPI_Comm_size(communicator_, &size_);
  }
  MpiJob(const MpiJob&) = delete;
  MpiJob& operator=(const MpiJob&) = delete;
  ~MpiJob() { MPI_Comm_free(&communicator_); }

  /// Returns `work(team)` on every rank, or throws the same `Error` on every rank.
  template <class Work>
  auto run(const Work& work) {
    const Team team(rank_, size_, [this](std::string own, Team::Join join) {
      return exchange({State::working, std::move(own)}, join);
    });
    const auto keep_lower = [](std::string_view lower, std::string_view /*higher*/) { return std::string(lower); };
    std::optional<decltype(work(team))> result;
    Message last{State::finished, ""};
    try {
      result.emplace(work(team));
    } catch (const std::exception& error) {
      last = {State::failed_everywhere, error.what(), rank_};
    } catch (...) {
      last = {State::failed_everywhere, "an exception of unknown type was thrown", rank_};
    }
    exchange(std::move(last), keep_lower);
    return std::move(*result);  // NOLINT(bugprone-unchecked-optional-access): a failure makes the exchange throw.
  }

 private:
  enum class State { working, finished, failed, failed_everywhere };

  /// What some consecutive ranks have to say.
  struct Message {
    State state;
    std::string bytes;  ///< The text of a failure.
    int culprit = 0;

    bool is_failure() const { return state >= State::failed; }
  };

  /// Once a failure is known to all, no rank sends anything more.
  std::string exchange(Message message, Team::Join join) {
    if (!failure_) {
      for (Index step = 1; step < size_ && rank_ % step == 0; step *= 2) {
        if (rank_ % (2 * step) != 0) {
          transfer(message, [&](void* data, int count) {
            return MPI_Send(data, count, MPI_BYTE, static_cast<int>(rank_ - step), 0, communicator_);
          });
        } else if (rank_ + step < size_) {
          Message higher{};
          transfer(higher, [&](void* data, int count) {
            return MPI_Recv(data, count, MPI_BYTE, static_cast<int>(rank_ + step), 0, communicator_, MPI_STATUS_IGNORE);
          });
          message = joined(std::move(message), std::move(higher), join);
        }
      }
      transfer(message, [&](void* data, int count) { return MPI_Bcast(data, count, MPI_BYTE, 0, communicator_); });
      if (!message.is_failure()) {
        return std::move(message.bytes);
      }
      failure_ = message.state == State::failed ? concat("rank ", message.culprit, ": ", message.bytes) : message.bytes;
    }
    fail(*failure_);
  }

  Message joined(Message lower, Message higher, Team::Join join) const {
    if (lower.is_failure() || higher.is_failure()) {
      const bool alike = lower.state == higher.state && lower.bytes == higher.bytes;
      Message first = std::move(lower.is_failure() ? lower : higher);
      first.state = alike ? first.state : State::failed;
      return first;
    }
    try {
      require(lower.state == higher.state, "one has finished while another goes on");
      return {lower.state, join(lower.bytes, higher.bytes)};
    } catch (const std::exception& error) {
      return {State::failed, concat("the ranks are out of step, but all need the same options: ", error.what()), rank_};
    }
  }

  /// Sends or receives a message through `move(data, count)`: a head of 24 bytes, and then the pieces.
  void transfer(Message& message, FunctionRef<int(void*, int)> move) const {
    Index head[]{static_cast<Index>(message.state), message.culprit, std::ssize(message.bytes)};
    check(move(head, sizeof head));
    message.state = static_cast<State>(head[0]);
    message.culprit = static_cast<int>(head[1]);
    message.bytes.resize(head[2]);
    for (Index first = 0; first < head[2]; first += piece_bytes_) {
      check(move(&message.bytes[first], static_cast<int>(std::min(piece_bytes_, head[2] - first))));
    }
  }

  /// MPI aborts on its own errors, unless the user's communicator asks for their codes.
  static void check(int code) { require(code == MPI_SUCCESS, "an MPI call failed with the code ", code); }

  Index piece_bytes_;
  MPI_Comm communicator_ = MPI_COMM_NULL;
  int rank_ = 0;
  int size_ = 1;
  std::optional<std::string> failure_;
};

/// Throws, on every member, unless all have the same bytes. `complaint` follows "rank 2 and rank 0".
inline void require_same(const Team& team, std::string_view bytes, std::string_view complaint) {
  const std::vector<std::size_t> hashes = team.gather(std::hash<std::string_view>{}(bytes));
  const auto odd = std::ranges::find_if(hashes, [&](std::size_t hash) { return hash != hashes[0]; });
  require(odd == hashes.end(), "rank ", odd - hashes.begin(), " and rank 0 ", complaint);
}

/// Each member computes the model from the same sums, so it differs only if the members do.
template <class Part>
void require_same_model([[maybe_unused]] const Team& team, [[maybe_unused]] const Part& part) {
  if constexpr (Savable<Part>) {
    require_same(team, bytes_of(part),
                 "reach different models. Give all ranks the same options, and on unlike processors one DISCERN_ISA");
  }
}

}  // namespace discern::detail

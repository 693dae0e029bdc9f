#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace couplet::sweep {

/// A source or data file that a result depends on, and the `digest` of its text.
struct Input {
  std::string path;
  std::uint64_t digest = 0;

  auto operator<=>(const Input&) const = default;
  template <class Archive>
  void serialize(Archive& archive) {
    archive(path, digest);
  }
};

/// What became of one case.
struct Outcome {
  std::uint32_t number = 0;  ///< From 0.
  std::uint8_t status = 0;   ///< The exit status that `simulate` would have had.
  std::string message;       ///< Why it failed or ended early, or else its first warning.
  bool has_warning = false;
  double time = 0;  ///< The time that the run reached.
  /// The final, least and greatest value of each column; NaN for one that this case's model does not have.
  std::vector<double> extremes;
  std::vector<double> rows;         ///< If they are wanted: each a time and the columns.
  std::vector<Input> later_inputs;  ///< The files that were read after the sweep had been planned.

  template <class Archive>
  void serialize(Archive& archive) {
    archive(number, status, message, has_warning, time, extremes, rows, later_inputs);
  }
};

/// What a worker process sends to the leader.
struct Report {
  std::vector<Outcome> outcomes;
  std::uint32_t idle_threads = 0;  ///< If there are any, it waits for an `Order`.
  bool is_last = false;

  template <class Archive>
  void serialize(Archive& archive) {
    archive(outcomes, idle_threads, is_last);
  }
};

/// The cases that the leader sends to a worker process; none when there are no more.
struct Order {
  std::uint64_t sweep = 0;  ///< The sweep's digest, by which the worker checks that it sees the same files.
  std::vector<std::uint32_t> cases;

  template <class Archive>
  void serialize(Archive& archive) {
    archive(sweep, cases);
  }
};

// For the three types above.
template <class T>
[[nodiscard]] std::string pack(const T& value);
template <class T>
[[nodiscard]] T unpack(const std::string& bytes);

}  // namespace couplet::sweep

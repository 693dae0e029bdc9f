#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace couplet {

/// What an input does between two rows. A smooth one is Akima's curve. An Integer or a Boolean always holds.
enum class Interpolation : std::uint8_t { linear, hold, smooth };

/// The course of a top-level input, for `Model::drive`.
struct Input {
  std::string name;
  std::vector<double> times;  ///< They must not fall. Two equal ones make a jump.
  std::vector<double> values;
  Interpolation interpolation = Interpolation::linear;
};

/// What may be stated of a CSV file, as by `--decimal`, `--time-format` and `--column`. What is left empty is found
/// from the file.
struct TableFormat {
  char decimal = 0;
  std::string time;  ///< A unit such as "ms", an order such as "dmy", or "h:m" or "m:s".
  /// For a name, or for "time", the heading of its column.
  std::vector<std::pair<std::string, std::string>> headings;
  /// The instant that dates count from, in nanoseconds since 1970. By default the earliest row's.
  std::optional<std::int64_t> origin;
};

/// The columns of numbers in a CSV file, over its time.
struct TimeSeries {
  std::vector<double> times;  ///< In seconds.
  std::vector<std::string> names;
  std::vector<std::string> units;            ///< One for each name; may be empty.
  std::vector<std::vector<double>> columns;  ///< One for each name. A gap is NaN.
  std::optional<std::int64_t> origin;        ///< If the file has dates: the instant of time 0.
};

/// Reads a file as the program's commands do. Throws `Error`.
[[nodiscard]] TimeSeries read_time_series(const std::string& path, const TableFormat& format = {});

namespace state {
struct RunState;
}

/// All that it takes to go on with a run: states, discrete values, clocks, contacts and the histories of delays. It is
/// immutable, and copies share it. Failures throw `Error`.
class SavedState {
 public:
  /// For Couplet's own use.
  explicit SavedState(std::shared_ptr<const state::RunState> contents) : contents_(std::move(contents)) {}
  [[nodiscard]] const state::RunState& contents() const { return *contents_; }

  [[nodiscard]] static SavedState read(const std::string& path);
  /// The file appears whole or not at all.
  void write(const std::string& path) const;
  /// What such a file holds.
  [[nodiscard]] static SavedState from_text(const std::string& text);
  [[nodiscard]] std::string text() const;

  [[nodiscard]] double time() const;
  /// If the run's inputs had dates: the `TableFormat::origin` for those that it goes on with.
  [[nodiscard]] std::optional<std::int64_t> origin() const;

 private:
  std::shared_ptr<const state::RunState> contents_;
};

}  // namespace couplet

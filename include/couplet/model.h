#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "error.h"
#include "linear_model.h"
#include "settings.h"

namespace couplet {

/// Something that happened at an instant: a `when` fired, a contact changed, or an equation switched branches.
struct Event {
  double time = 0;
  std::string kind;      ///< As in the file of `--events`, such as "when" or "impact".
  std::string instance;  ///< The component; empty for the model itself.
  std::string file;      ///< With `line`: the place of the relation.
  std::size_t line = 0;
  std::optional<double> impulse;
};

/// What a simulation has cost, and what its check has found.
struct SolverStatistics {
  double seconds = 0;  ///< For initializing and solving, with the check; not for compiling or storing the rows.
  std::uint64_t steps = 0;
  std::uint64_t events = 0;
  std::optional<double> estimated_error;  ///< Of a checked run, as a fraction of each variable's range.
  std::optional<double> accurate_until;   ///< If that holds only up to a time.
};

/// The rows of a simulation.
struct Result {
  std::vector<double> times;
  std::vector<std::string> names;
  std::vector<std::vector<double>> columns;  ///< One for each name, with a value for each time.
  std::optional<std::string> termination;    ///< If the model ended the run early, its message.
  std::vector<std::string> units;            ///< One for each name, as it is written in the model; may be empty.
  std::vector<Event> events;                 ///< If `Settings::records_events` is set.
  SolverStatistics statistics;
  std::optional<SavedState> state;  ///< At the end, if `Settings::saves_state` is set.

  [[nodiscard]] const std::vector<double>& operator[](std::string_view name) const;
};

/// The values of variables at one instant.
struct Point {
  double time = 0;
  std::vector<std::string> names;
  std::vector<double> values;

  [[nodiscard]] double operator[](std::string_view name) const;
};

struct SteadyState : Point {
  double run_time = 0;      ///< For how long the model was simulated on the way; 0 if Newton's method sufficed.
  bool is_isolated = true;  ///< If not, there are others next to it, and the initial values decide among them.
};

/// What the model says of one scalar variable or parameter.
struct NameInfo {
  enum class Kind : std::uint8_t {
    variable,
    input,
    output,
    parameter
  };  ///< Inputs and outputs are the top-level ones.

  std::string name;
  Kind kind = Kind::variable;
  std::string unit;
  std::string description;
};

class ModelHandle;

/// A component or an analysis, with the values that have been set on it. Every failure throws `Error`, and leaves the
/// model fit for use. One thread at a time may use a model; different models are independent.
class Model {
 public:
  /// `path` is a file, a folder or a library. `name` may be empty where there is one obvious choice.
  explicit Model(const std::string& path, const std::string& name = {}, const std::vector<std::string>& libraries = {});
  /// Reads `text` as a file `<text>` in the current folder, outside any library.
  [[nodiscard]] static Model from_text(const std::string& text, const std::string& name = {},
                                       const std::vector<std::string>& libraries = {});
  /// For Couplet's own commands, which read the files and print the messages themselves.
  explicit Model(ModelHandle& handle);
  Model(Model&&) noexcept;
  Model& operator=(Model&&) noexcept;
  ~Model();

  /// Sets a parameter at any depth, a top-level input, or with `x.initial` the initial value of `x`. A wrong name shows
  /// when the model is next used. Once a Real parameter or initial value has been set, further numbers for it usually
  /// need no new compilation.
  void set(const std::string& name, double value);
  /// Likewise, to an expression in the model's language.
  void set(const std::string& name, const std::string& expression);
  /// Lets a top-level input follow a table. Unless an analysis states a span, that of the tables is the default.
  void drive(const Input& input);
  /// Likewise for each input that has a column in a CSV file, as `--input` does. Returns their names.
  std::vector<std::string> drive_from_file(const std::string& path, Interpolation interpolation = Interpolation::linear,
                                           const TableFormat& format = {});
  /// Takes back a `set` or a `drive`.
  void unset(const std::string& name);
  /// The names and expressions that have been set. Setting them in this order gives the same model.
  [[nodiscard]] std::vector<std::pair<std::string, std::string>> overrides() const;

  /// Of the component or the analysis, with its library and namespace.
  [[nodiscard]] std::string name() const;
  [[nodiscard]] std::vector<std::string> variables();
  /// The names and values of those that are not structural.
  [[nodiscard]] Point parameters();
  /// The variables, and then the parameters.
  [[nodiscard]] std::vector<NameInfo> describe();

  /// From now on, each run calls `progress` after each step, on the caller's thread, with the time that it has reached.
  /// That time goes back when a check repeats the run. If `progress` returns false, the call that is under way throws
  /// an `Error` of the kind `cancelled`.
  void on_progress(std::function<bool(double time)> progress);

  [[nodiscard]] Result simulate(const Settings& settings = {});
  /// Hands over the rows that the last `simulate` had when it failed or was cancelled.
  [[nodiscard]] Result partial_result();
  /// The values at the start. Of the settings, the start, the tolerances and the variables count.
  [[nodiscard]] Point initialize(const Settings& settings = {});
  [[nodiscard]] SteadyState steady(const SteadySettings& settings = {});
  [[nodiscard]] LinearModel linearize(const LinearSettings& settings = {});

  /// Those of the last call, and then its notes, as the program would print them.
  [[nodiscard]] std::string warnings() const;
  /// The same in their parts.
  [[nodiscard]] std::vector<Message> messages() const;
  /// How often the model has been compiled.
  [[nodiscard]] std::size_t compilations() const;

  /// For Couplet's own analyses: forgets the messages of the last call, and gives what they work on.
  [[nodiscard]] ModelHandle& begin_request();

 private:
  struct State;
  explicit Model(std::unique_ptr<State> state);
  std::unique_ptr<State> state_;
};

}  // namespace couplet

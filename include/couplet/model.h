#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "error.h"
#include "linear_model.h"
#include "settings.h"

namespace couplet {

/// The rows of a simulation.
struct Result {
  std::vector<double> times;
  std::vector<std::string> names;
  std::vector<std::vector<double>> columns;  ///< One for each name, with a value for each time.
  std::optional<std::string> termination;    ///< If the model ended the run early, its message.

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

class ModelHandle;

/// A component or an analysis, with the values that have been set on it. Every failure throws `Error`, and leaves the
/// model fit for use. One thread at a time may use a model; different models are independent.
class Model {
 public:
  /// `path` is a file, a folder or a library. `name` may be empty where there is one obvious choice.
  explicit Model(const std::string& path, const std::string& name = {}, const std::vector<std::string>& libraries = {});
  /// For Couplet's own commands, which read the files and print the messages themselves.
  explicit Model(ModelHandle& handle);
  Model(Model&&) noexcept;
  Model& operator=(Model&&) noexcept;
  ~Model();

  /// Sets a parameter at any depth, or a top-level input. A wrong name shows when the model is next used.
  /// Once a Real parameter has been set, further numbers for it usually need no new compilation to `simulate`.
  void set(const std::string& name, double value);
  /// Likewise, to an expression in the model's language.
  void set(const std::string& name, const std::string& expression);
  /// Takes back a `set`.
  void unset(const std::string& name);

  [[nodiscard]] std::vector<std::string> variables();
  /// The names and values of those that are not structural.
  [[nodiscard]] Point parameters();

  [[nodiscard]] Result simulate(const Settings& settings = {});
  /// The values at the start. Of the settings, the start, the tolerances and the variables count.
  [[nodiscard]] Point initialize(const Settings& settings = {});
  [[nodiscard]] SteadyState steady(const SteadySettings& settings = {});
  [[nodiscard]] LinearModel linearize(const LinearSettings& settings = {});

  /// Those of the last call, and then its notes, as the program would print them.
  [[nodiscard]] std::string warnings() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace couplet

#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "model.h"

namespace couplet {

/// What is left empty comes from the analysis, or has its default.
struct CoSimulationSettings {
  std::optional<double> start;
  std::optional<double> rtol;
  std::optional<double> atol;
  std::map<std::string, double> inputs;  ///< At the start; the others are 0.
};

/// A run that its caller moves on in time, setting inputs and reading variables in between, as with an FMU. The inputs
/// are the top-level ones that have no equation, and are constant over each step. The run is not checked.
///
/// It has the parameters that the model had when it began. The model must outlive it, gets its warnings, and must not
/// be used by another thread meanwhile. After a failure of the solver, every call fails.
class CoSimulation {
 public:
  explicit CoSimulation(Model& model, const CoSimulationSettings& settings = {});
  CoSimulation(CoSimulation&&) noexcept;
  CoSimulation& operator=(CoSimulation&&) noexcept;
  ~CoSimulation();

  [[nodiscard]] const std::vector<std::string>& inputs() const;
  /// The inputs among them.
  [[nodiscard]] const std::vector<std::string>& variables() const;
  [[nodiscard]] double time() const;
  /// If the model has ended the run, its message.
  [[nodiscard]] std::optional<std::string> termination() const;

  /// Inputs that are set with no other call in between change in one event.
  void set(const std::string& input, double value);
  [[nodiscard]] double get(const std::string& variable);
  /// Goes on to `time`, unless the model ends the run before. After a cancellation it can go on from `time()`.
  void advance_to(double time);

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace couplet

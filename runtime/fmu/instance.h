#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include "runtime/serialize/serialized_model.h"
#include "runtime/simulate/simulation.h"

namespace couplet::fmu {

/// The numbers are those of both versions of the standard.
enum class Status : int { ok = 0, warning = 1, discard = 2, error = 3 };  // NOLINT(performance-enum-size)

using Reference = std::uint32_t;
using Type = runtime::Signal::Type;

/// One co-simulation, in terms that FMI 2 and FMI 3 share. Instances share nothing that changes.
/// The members throw; `call` turns that into a status.
class Instance {
 public:
  using Log = std::function<void(Status, const char* category, const std::string& message)>;

  /// Null, with a message, if the token is that of another FMU.
  static Instance* create(const char* token, const Log& log) noexcept;

  template <class Action>
  static Status call(void* instance, Action action) noexcept {
    if (instance == nullptr) return Status::error;
    Instance& self = *static_cast<Instance*>(instance);
    return self.guarded([&] { action(self); });
  }

  void set_experiment(std::optional<double> tolerance, double start, std::optional<double> stop);
  void enter_initialization();
  void exit_initialization();
  /// It ends short if the model ends the run.
  void step(double from, double length);
  void terminate();
  void reset();

  template <class Value>
  void get(Type type, std::span<const Reference> references, Value* values) {
    for (const Reference reference : references) *values++ = static_cast<Value>(value_of(signal(reference, type)));
  }
  template <class Value>
  void set(Type type, std::span<const Reference> references, const Value* values) {
    for (const Reference reference : references) assign(signal(reference, type), static_cast<double>(*values++));
  }

  [[nodiscard]] double time() const { return time_; }
  [[nodiscard]] bool has_ended() const { return simulation_ && simulation_->terminating_branch(); }

 private:
  enum class Phase : std::uint8_t { instantiated, initializing, stepping, terminated, failed };

  explicit Instance(Log log);
  Status guarded(const std::function<void()>& action) noexcept;
  void require(bool is_allowed) const;
  [[nodiscard]] const runtime::Signal& signal(Reference reference, Type type) const;
  [[nodiscard]] double value_of(const runtime::Signal& signal);
  void assign(const runtime::Signal& signal, double value);
  void bring_up_to_date();

  Log log_;
  const runtime::SerializedModel& serialized_;
  runtime::Model model_ = serialized_.model;
  runtime::Schedule everything_;
  runtime::Listener listener_;
  runtime::RunStatistics statistics_;

  Phase phase_ = Phase::instantiated;
  bool has_warned_ = false;  ///< In the present call.
  runtime::RunSettings settings_;
  std::optional<double> stop_;
  double time_ = 0;
  std::vector<double> cells_;
  std::vector<double> inputs_;  ///< For each discrete slot.
  std::vector<runtime::Simulation::Assignment> changed_inputs_;
  std::unique_ptr<runtime::Simulation> simulation_;
  const std::vector<double>* values_ = nullptr;  ///< Null while they are out of date.
};

/// For the functions that the standard wants to exist although the model description does not offer them.
inline Status unsupported(void* instance, const char* function) {
  return Instance::call(
      instance, [&](Instance&) { throw std::runtime_error(std::string("this FMU does not support ") + function); });
}

}  // namespace couplet::fmu

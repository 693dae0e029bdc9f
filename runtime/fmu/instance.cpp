#include "runtime/fmu/instance.h"

#include <algorithm>
#include <cmath>

#include "runtime/dae/tangent.h"
#include "runtime/fmu/linked_model.h"
#include "runtime/fmu/messages.h"

namespace couplet::fmu {
namespace {

/// Near the rounding error of a double.
constexpr double least_tolerance = 1e-15;

using runtime::Signal;
using Role = Signal::Role;

/// Importers add up their steps, so their times carry rounding errors.
bool is_same_time(double first, double second, double step) {
  constexpr double share_of_step = 1e-6;
  constexpr double share_of_time = 1e-12;
  return std::abs(first - second) <= share_of_step * step + share_of_time * std::abs(first);
}

}  // namespace

Instance* Instance::create(const char* token, const Log& log) noexcept {
  try {
    if (token != nullptr && token == linked_model().token) return new Instance(log);
    log(Status::error, "logStatusError", "the token is not that of this FMU's modelDescription.xml");
  } catch (const std::exception& error) {
    log(Status::error, "logStatusError", error.what());
  }
  return nullptr;
}

Instance::Instance(Log log) : log_(std::move(log)), serialized_(linked_model()), everything_(whole_schedule(model_)) {
  listener_.warning = [this](const runtime::RunDiagnostic& diagnostic) {
    has_warned_ = true;
    log_(Status::warning, "logStatusWarning", diagnostic_text(serialized_, diagnostic));
  };
  listener_.event = [](const runtime::Event&) {};
  reset();
}

Status Instance::guarded(const std::function<void()>& action) noexcept {
  has_warned_ = false;
  try {
    action();
    return has_warned_ ? Status::warning : Status::ok;
  } catch (const runtime::RunFailure& failure) {
    log_(Status::error, "logStatusError", diagnostic_text(serialized_, failure.diagnostic));
  } catch (const std::exception& error) {
    log_(Status::error, "logStatusError", error.what());
  }
  phase_ = Phase::failed;
  return Status::error;
}

void Instance::require(bool is_allowed) const {
  if (phase_ == Phase::failed) throw std::runtime_error("after an error, the instance must be reset");
  if (!is_allowed) throw std::runtime_error("the standard does not allow this call in the present state");
}

void Instance::reset() {
  simulation_.reset();
  values_ = nullptr;
  phase_ = Phase::instantiated;
  settings_ = serialized_.settings;
  settings_.stop = runtime::infinity;  // that of the export is only a suggestion to the importer
  settings_.threads = 1;               // the process is the importer's
  stop_.reset();
  time_ = settings_.start;
  cells_ = serialized_.parameters.cells;
  const auto discretes = serialized_.model.start_values.begin() + model_.first_discrete();
  inputs_.assign(discretes, discretes + model_.discrete_count);
  changed_inputs_.clear();
}

void Instance::set_experiment(std::optional<double> tolerance, double start, std::optional<double> stop) {
  require(phase_ == Phase::instantiated);
  if (tolerance && !(*tolerance >= least_tolerance && *tolerance < 1)) {
    throw std::runtime_error("the tolerance must be at least 1e-15 and below 1");
  }
  if (!std::isfinite(start) || !(stop.value_or(start) >= start)) {
    throw std::runtime_error("the start time must be finite, and the stop time must not come before it");
  }
  const runtime::RunSettings& given = serialized_.settings;
  settings_.rtol = tolerance.value_or(given.rtol);
  settings_.atol = given.atol * (settings_.rtol / given.rtol);
  settings_.is_checked = given.is_checked && !tolerance;
  time_ = settings_.start = start;
  stop_ = stop;
  settings_.stop = stop > start ? *stop : runtime::infinity;
  simulation_.reset();
}

void Instance::enter_initialization() {
  require(phase_ == Phase::instantiated);
  phase_ = Phase::initializing;
}

void Instance::exit_initialization() {
  require(phase_ == Phase::initializing);
  bring_up_to_date();
  phase_ = Phase::stepping;
}

void Instance::terminate() {
  require(phase_ == Phase::stepping);
  phase_ = Phase::terminated;
}

void Instance::step(double from, double length) {
  require(phase_ == Phase::stepping);
  if (has_ended()) return;
  if (!(length >= 0 && std::isfinite(length)) || !is_same_time(time_, from, length)) {
    throw std::runtime_error("a step must go forward from time " + number_text(time_));
  }
  double end = from + length;
  if (stop_ && is_same_time(*stop_, end, length)) end = *stop_;
  if (stop_ && end > *stop_) throw std::runtime_error("the step passes the stop time, " + number_text(*stop_));
  bring_up_to_date();
  values_ = nullptr;
  simulation_->advance_to(end);
  time_ = has_ended() ? simulation_->time() : end;
}

void Instance::bring_up_to_date() {
  if (!simulation_) {
    if (const auto* broken = serialized_.parameters.run(cells_))
      throw std::runtime_error(premise_text(serialized_, cells_, *broken));
    serialized_.parameters.apply(cells_, model_);
    std::vector<double> start_values = model_.start_values;
    std::ranges::copy(inputs_, start_values.begin() + model_.first_discrete());
    for (const auto [cell, slot] : serialized_.parameters.start_values)
      start_values[slot] = cells_[cell];  // discrete ones too
    simulation_ =
        std::make_unique<runtime::Simulation>(model_, settings_, std::move(start_values), listener_, statistics_);
    values_ = nullptr;
  } else if (!changed_inputs_.empty()) {
    simulation_->assign(changed_inputs_);
    values_ = nullptr;
  }
  changed_inputs_.clear();
}

const Signal& Instance::signal(Reference reference, Type type) const {
  if (reference < serialized_.signals.size() && serialized_.signals[reference].type == type)
    return serialized_.signals[reference];
  throw std::runtime_error("no variable of this type has the value reference " + std::to_string(reference));
}

double Instance::value_of(const Signal& signal) {
  if (signal.role == Role::time) return time_;
  if (signal.role == Role::input) return inputs_[signal.place - model_.first_discrete()];
  if (signal.role == Role::calculated && !simulation_) serialized_.parameters.run(cells_);
  if (signal.is_cell()) return cells_[signal.place];
  require(true);
  bring_up_to_date();
  if (values_ == nullptr) values_ = &simulation_->evaluate(everything_);
  const double value = runtime::Output{signal.place, signal.negated}.value_in(values_->data());
  if (!std::isfinite(value)) throw runtime::RunFailure{trace_not_finite(model_, *values_, signal.place)};
  return value;
}

void Instance::assign(const Signal& signal, double value) {
  require(phase_ != Phase::terminated);
  const auto refuse = [&](const char* reason) { throw std::runtime_error('`' + signal.name + "` " + reason); };
  if (signal.role != Role::parameter && signal.role != Role::input) refuse("is computed, and cannot be set");
  if (!std::isfinite(value)) refuse("must be finite");
  if (signal.type == Type::boolean) value = value != 0 ? 1 : 0;
  double& kept =
      signal.role == Role::parameter ? cells_[signal.place] : inputs_[signal.place - model_.first_discrete()];
  if (kept == value) return;
  if (phase_ != Phase::stepping) {
    simulation_.reset();
  } else if (signal.role == Role::parameter) {
    refuse("can only be set before the initialization ends");
  } else {
    changed_inputs_.push_back({signal.place, value});
  }
  kept = value;
}

}  // namespace couplet::fmu

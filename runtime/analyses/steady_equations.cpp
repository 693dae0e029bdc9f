#include "runtime/analyses/steady_equations.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "runtime/dae/tangent.h"

namespace couplet::runtime {
namespace {

/// With this factor on the rates, the derivatives by the values vanish beside those by the rates. So one assembly gives
/// M.
constexpr double dominant_rate = 0x1p300;
/// Up to this size, the factors of the pencil take milliseconds.
constexpr std::size_t largest_cheap_pencil = 500;

}  // namespace

SteadyEquations::SteadyEquations(const Model& model, std::vector<double> point, Tolerance tolerance, FactorCache& cache,
                                 const SteadyConditions& conditions, std::vector<Motion> motions)
    : model_(model),
      data_(model.program, std::move(point)),
      cache_(cache),
      conditions_(conditions),
      motions_(std::move(motions)),
      dynamics_(model, data_, tolerance),
      unknowns_(model.unknown_count),
      is_moving_(data_.values.size()) {
  std::iota(unknowns_.begin(), unknowns_.end(), 0);
  for (const Update& update : sampled_) unknowns_.push_back(update.target);
  unknowns_.insert(unknowns_.end(), conditions.freed.begin(), conditions.freed.end());
  for (const auto& held : conditions.held) data_.values[held.target] = held.value;
  crossings_ = model.schedule(model.crossing_results(), Crossings::live);
  std::fill_n(data_.values.begin() + model.rate_slot(0), model.unknown_count, 0.0);
  build();
  for (const Motion& motion : motions_) {
    unknowns_[motion.leader] = model.rate_slot(motion.leader);
    data_.values[unknowns_[motion.leader]] = motion.speed;
    for (const auto& [state, share] : motion.shares) is_moving_[state] = true;
  }
}

void SteadyEquations::build() {
  const std::span<const Equality> continuous = dynamics_.residuals().equalities();
  std::vector<Equality> equalities(continuous.begin(), continuous.end());
  for (const auto [discrete, next] : sampled_) equalities.push_back({discrete, next});
  for (const auto& held : conditions_.held) equalities.push_back({held.slot, held.target});
  std::vector<Jacobian::Column> columns;
  columns.reserve(unknowns_.size());
  for (const Slot slot : unknowns_)
    columns.push_back({slot, dynamics_.is_state(slot) ? model_.rate_slot(slot) : no_slot});
  residuals_.emplace(model_.program, data_, std::move(equalities));
  jacobian_.emplace(model_.program, residuals_->schedule(), data_.values.size(), columns, residuals_->equalities());
  if (!model_.groups.empty()) cache_.entries.clear();
}

void SteadyEquations::follow_leaders() {
  std::vector<double> speeds;
  speeds.reserve(motions_.size());
  for (const Motion& motion : motions_) speeds.push_back(data_.values[model_.rate_slot(motion.leader)]);
  for (const Motion& motion : motions_) {
    for (const auto& [state, share] : motion.shares) data_.values[model_.rate_slot(state)] = 0;
  }
  for (std::size_t k = 0; k < motions_.size(); ++k) {
    for (const auto& [state, share] : motions_[k].shares) data_.values[model_.rate_slot(state)] += share * speeds[k];
  }
}

/// Gives each leader's column to its rate, in one row of J and of M.
void SteadyEquations::exchange_leaders(UncertainRow& by_values, UncertainRow& by_rates) {
  for (const Motion& motion : motions_) {
    Uncertain slope;
    for (const auto& [column, inertia] : by_rates) {
      if (const auto share = motion.shares.find(column); share != motion.shares.end())
        slope.subtract_product({-share->second}, inertia, source_);
    }
    const auto is_leader = [&](const UncertainEntry& entry) { return entry.column == motion.leader; };
    std::erase_if(by_values, is_leader);
    std::erase_if(by_rates, is_leader);
    if (!slope.is_exact_zero()) by_values.push_back({motion.leader, slope});
  }
}

bool SteadyEquations::has_memory(Slot slot) const {
  return model_.is_discrete(slot) || (dynamics_.is_state(slot) && !is_moving_[slot]);
}

bool SteadyEquations::is_constant(Slot slot) const {
  return slot < model_.explicit_rates.size() &&
         runtime::is_constant(model_, data_.values, {slot, model_.explicit_rates[slot]});
}

void SteadyEquations::update_crossings() {
  follow_leaders();
  crossings_.evaluate(data_.values.data());
  fire_branches(model_, clocks_, data_.values);
}

bool SteadyEquations::residuals(std::vector<double>& result) {
  follow_leaders();
  result.assign(jacobian_->matrix().pattern.size(), 0);
  return residuals_->compute(result.data());
}

std::vector<Uncertain> SteadyEquations::uncertain_residuals() {
  std::vector<double> plain;
  if (!residuals(plain)) return {};
  residuals_->differentiate();
  rounding_ = estimate_rounding(model_, residuals_->schedule(), data_, source_);
  std::vector<Uncertain> result(plain.size());
  for (std::size_t k = 0; k < unknowns_.size(); ++k) {
    const auto [left, right] = residuals_->equalities()[k];
    result[k] = {plain[k], source_.draw(epsilon * plain[k])};
    result[k].add_errors(rounding_.values[left]);
    result[k].subtract_product({1}, {0, rounding_.values[right]}, source_);
  }
  return result;
}

bool SteadyEquations::factor() {
  const SparseMatrix& matrix = jacobian_->matrix();
  const auto assembled = [&](const std::vector<double>& partials, double rate_factor) {
    jacobian_->assemble(partials.data(), rate_factor);
    return matrix.values;
  };
  const std::vector<double> by_values = assembled(data_.partials, 0);
  const std::vector<double> by_rates = assembled(data_.partials, dominant_rate);
  std::vector<double> entries = by_values;
  entries.insert(entries.end(), by_rates.begin(), by_rates.end());
  if (entries == cache_.entries) return true;
  cache_.entries.clear();
  if (!std::ranges::all_of(entries, [](double entry) { return std::isfinite(entry); })) return false;

  std::array<std::vector<double>, error_samples> disturbed;
  for (std::size_t sample = 0; sample < error_samples; ++sample) {
    disturbed[sample] = assembled(disturbed_partials(data_, rounding_, sample), 0);
  }
  UncertainMatrix j(matrix.pattern.size());
  UncertainMatrix m(j.size());
  for (graph::Index row = 0; row < j.size(); ++row) {
    for (auto edge = matrix.pattern.starts[row]; edge < matrix.pattern.starts[row + 1]; ++edge) {
      const graph::Index column = matrix.pattern.columns[edge];
      Uncertain entry{by_values[edge], source_.draw(epsilon * by_values[edge] / 2)};
      for (std::size_t sample = 0; sample < error_samples; ++sample) {
        entry.errors[sample] += (disturbed[sample][edge] - by_values[edge]) / error_magnification;
      }
      if (!entry.is_exact_zero()) j[row].push_back({column, entry});
      const double inertia = (by_rates[edge] - by_values[edge]) / dominant_rate;
      if (inertia != 0) m[row].push_back({column, {inertia, source_.draw(epsilon * inertia)}});
    }
    if (row >= model_.unknown_count && row < model_.unknown_count + sampled_.size()) m[row].push_back({row, {1}});
    exchange_leaders(j[row], m[row]);
  }
  const bool is_regular = j.size() > largest_cheap_pencil && cache_.factors.factor_regular(j);
  if (!is_regular && !cache_.factors.factor(j, m)) return false;
  cache_.entries = std::move(entries);
  return true;
}

std::vector<Uncertain> SteadyEquations::linearize() {
  update_crossings();
  if (dynamics_.choose_states()) {
    if (!motions_.empty()) return {};  // they are in terms of the old states
    build();
  }
  std::vector<Uncertain> result = uncertain_residuals();
  if (result.empty() || !factor()) return {};
  return result;
}

bool SteadyEquations::ticks_are_idle(const std::vector<double>& resolutions) const {
  if (clocks_.empty()) return true;
  if (std::ranges::any_of(clocks_, [&](Clock clock) { return residuals_->schedule().needs(clock.count); }))
    return false;
  std::vector<double> values = data_.values;
  const Schedule everything = whole_schedule(model_);
  everything.evaluate(values.data());
  // Where rounding leaves an unknown beside the solution, a high gain passes that on.
  std::vector<double> allowed = resolutions;
  for (const auto [discrete, next] : sampled_) allowed[discrete] += 2 * std::abs(values[next] - values[discrete]);
  const auto stays = [&](Slot slot, Slot next) {
    return std::abs(values[next] - values[slot]) <= allowed[slot] + noise_margin * epsilon * std::abs(values[slot]);
  };
  for (const std::span<const Clock> ticking : tick_cases(clocks_)) {
    fire_branches(model_, ticking, values);
    everything.evaluate(values.data());
    for (const auto [discrete, next] : model_.discretes) {
      if (!stays(discrete, next)) return false;
    }
    for (const WhenBranch& branch : model_.branches) {
      for (const Reinit& reinit : branch.reinits) {
        if (values[branch.fired] != 0 && !stays(reinit.variable, reinit.value)) return false;
      }
    }
  }
  return true;
}

std::vector<double> SteadyEquations::point() const {
  std::vector<double> values = data_.values;
  fire_branches(model_, {}, values);
  return values;
}

}  // namespace couplet::runtime

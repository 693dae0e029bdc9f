#include "runtime/simulate/growth_rates.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "runtime/core/sweeps.h"
#include "runtime/linear/spectral_abscissa.h"

namespace couplet::runtime {
namespace {

constexpr int balancing_sweeps = 3;
/// A comparison is on its threshold if its input is within this share of its range.
constexpr double threshold_share = 1e-4;

/// Changes the units of the states, so that each row is about as large as its column (Osborne 1960). Returns an upper
/// bound on the real parts of the eigenvalues (Gershgorin).
double balance(std::size_t size, std::vector<double>& matrix) {
  double bound = -infinity;
  for (int sweep = 0; sweep <= balancing_sweeps; ++sweep) {
    for (std::size_t k = 0; k < size; ++k) {
      double column = 0;
      double row = 0;
      for (std::size_t other = 0; other < size; ++other) {
        column += other != k ? std::abs(matrix[(k * size) + other]) : 0;
        row += other != k ? std::abs(matrix[(other * size) + k]) : 0;
      }
      if (sweep == balancing_sweeps) bound = std::max(bound, matrix[k * (size + 1)] + row);
      const double factor = std::sqrt(row / column);
      for (std::size_t other = 0; sweep < balancing_sweeps && std::isnormal(factor) && other < size; ++other) {
        matrix[(k * size) + other] *= factor;
        matrix[(other * size) + k] /= factor;
      }
    }
  }
  return bound;
}

double abscissa_of(std::size_t size, std::vector<double> matrix) {
  const double bound = balance(size, matrix);
  if (!std::isfinite(bound)) return 0;
  return bound <= 0 || size == 1 ? bound : spectral_abscissa(size, matrix);
}

}  // namespace

GrowthRates::GrowthRates(const Model& model, RunData& data, Dynamics& dynamics)
    : model_(model), data_(data), dynamics_(dynamics), rates_(model.unknown_count), changes_(data.values.size()) {
  for (Slot k = 0; k < model.unknown_count; ++k) rates_[k] = model.computed_rate(k);
  for (const StateGroup& group : model.groups) {
    for (std::size_t k = 0; k < group.candidates.size(); ++k) rates_[group.candidates[k]] = group.rates[k];
  }
  std::vector<Slot> wanted = model.crossing_inputs();
  wanted.insert(wanted.end(), rates_.begin(), rates_.end());
  schedule_ = model.schedule(wanted);
}

void GrowthRates::move_to_point() {
  data_.evaluate(schedule_);
  has_partials_ = false;
}

/// Column by column; 0 where the rates cannot be found.
std::vector<double> GrowthRates::jacobian(const FeedbackLoop& loop, std::span<const Slot> states) {
  std::vector<Slot> rates(states.size());
  std::ranges::transform(states, rates.begin(), [&](Slot state) { return rates_[state]; });
  std::vector<double> matrix;
  if (loop.has_implicit_part) {
    Tangent tangent(model_, data_, dynamics_, {states.begin(), states.end()}, rates);
    if (!tangent.prepare()) return std::vector<double>(states.size() * states.size());
    for (std::size_t column = 0; column < states.size(); ++column) {
      std::vector<double> unit(states.size());
      unit[column] = 1;
      std::ranges::copy(tangent.respond(unit), std::back_inserter(matrix));
    }
    return matrix;
  }
  // Only the loop's own rows are swept, so that all loops together cost about as much as one of the whole model.
  if (!std::exchange(has_partials_, true)) data_.differentiate(schedule_);
  for (const Slot state : states) {
    changes_[state] = 1;
    for (const Row row : loop.rows) {
      double sum = 0;
      if (schedule_.needs(model_.program.target(row))) {
        for_each_partial(model_.program, row, data_.partials.data(),
                         [&](Slot input, double partial) { sum += partial * changes_[input]; });
      }
      changes_[model_.program.target(row)] = sum;
    }
    for (const Slot rate : rates) matrix.push_back(changes_[rate]);
    changes_[state] = 0;
  }
  for (const Row row : loop.rows) changes_[model_.program.target(row)] = 0;
  return matrix;
}

double GrowthRates::largest(const FeedbackLoop& loop, std::span<const Slot> states) {
  return abscissa_of(states.size(), jacobian(loop, states));
}

double GrowthRates::with_feedback(const FeedbackLoop& loop, std::span<const Slot> all, double rate) {
  const std::vector<double> whole = jacobian(loop, all);
  std::vector<double> shifted = whole;
  for (std::size_t k = 0; k < all.size(); ++k) shifted[k * (all.size() + 1)] -= rate;
  return abscissa_of(all.size(), std::move(shifted)) < 0 ? abscissa_of(all.size(), whole) : rate;
}

bool GrowthRates::rests_on_switch(const FeedbackLoop& loop, std::span<const Slot> states,
                                  std::span<const double> least_jumps) {
  std::vector<double>& values = data_.values;
  const auto evaluate = [&] {
    for (const Row row : loop.rows) model_.program.evaluate(row, values.data());
  };
  for (const ZeroCrossing* item : loop.crossings) {
    const double result = values[item->result];
    if (result == ZeroCrossing::within_band) return true;
    const auto [range, rounding] = data_.crossing_scales[item - model_.crossings.data()];
    for (const bool upward : {false, true}) {
      if (!(std::abs(values[item->input] - item->threshold(upward, values.data())) <=
            (threshold_share * range) + rounding))
        continue;
      if (loop.has_implicit_part) return true;
      std::vector<double> before;
      for (const Slot state : states) before.push_back(values[rates_[state]]);
      values[item->result] = item->kind < ZeroCrossing::Kind::floor ? 1 - result : result + (upward ? 1 : -1);
      evaluate();
      bool jumps = false;
      for (std::size_t k = 0; k < states.size(); ++k)
        jumps |= std::abs(values[rates_[states[k]]] - before[k]) > least_jumps[k];
      values[item->result] = result;
      evaluate();
      if (jumps) return true;
    }
  }
  return false;
}

}  // namespace couplet::runtime

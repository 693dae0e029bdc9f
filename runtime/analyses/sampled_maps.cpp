#include "runtime/analyses/sampled_maps.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <utility>

#include "runtime/analyses/slopes.h"
#include "runtime/control/matrices.h"
#include "runtime/core/sweeps.h"

namespace couplet::runtime {
namespace {

/// In the common period of all clocks.
constexpr double most_ticks = 2000;
/// Ticks closer than this part of the common period are one.
constexpr double same_tick = 1e-9;

}  // namespace

std::vector<Tick> ticks_in_period(const Model& model, std::span<const Clock> clocks, std::vector<double> values) {
  const Schedule everything = whole_schedule(model);
  std::vector<double> partials(model.program.table.size());
  values[model.time_slot()] = values[model.time_remainder_slot()] = 0;
  everything.evaluate(values.data());
  everything.differentiate(values.data(), partials.data());
  std::vector<double> by_time(values.size());
  by_time[model.time_slot()] = 1;
  propagate_changes(model.program, everything, partials.data(), by_time.data());
  std::vector<double> frequencies;
  std::vector<double> phases;
  for (const Clock& clock : clocks) {
    const Slot counted = model.program.inputs(model.row_of(clock.count))[0];
    const Slot elapsed = model.program.inputs(model.row_of(counted)).back();
    frequencies.push_back(by_time[elapsed]);
    phases.push_back(std::ceil(values[elapsed] - same_tick) - values[elapsed]);
  }
  const double slowest = std::ranges::min(frequencies);
  const double total = std::accumulate(frequencies.begin(), frequencies.end(), 0.0);
  double period = 1 / slowest;
  const auto fits = [&](double frequency) { return std::abs(std::remainder(period * frequency, 1)) <= same_tick; };
  while (period * total <= most_ticks && !std::ranges::all_of(frequencies, fits)) period += 1 / slowest;
  if (!(period * total <= most_ticks)) return {};

  std::multimap<double, std::size_t> times;
  for (std::size_t clock = 0; clock < clocks.size(); ++clock) {
    for (int k = 0; k < std::lround(period * frequencies[clock]); ++k)
      times.emplace((phases[clock] + k) / frequencies[clock], clock);
  }
  std::vector<Tick> ticks;
  double last = times.rbegin()->first - period;
  for (const auto& [time, clock] : times) {
    if (ticks.empty() || time - last > same_tick * period) ticks.push_back({time - std::exchange(last, time), {}});
    ticks.back().clocks.push_back(clock);
  }
  const auto leader = static_cast<std::size_t>(std::ranges::min_element(frequencies) - frequencies.begin());
  std::ranges::rotate(ticks, std::ranges::find_if(
                                 ticks, [&](const Tick& tick) { return std::ranges::count(tick.clocks, leader) > 0; }));
  return ticks;
}

std::vector<Clock> Tick::among(std::span<const Clock> all) const {
  std::vector<Clock> ticking(clocks.size());
  std::ranges::transform(clocks, ticking.begin(), [&](std::size_t index) { return all[index]; });
  return ticking;
}

const Matrix& Flows::over(double wait) {
  if (std::abs(wait - wait_) > same_tick * wait) increment_ = flow(scaled(generator_, wait_ = wait));
  return increment_;
}

SampledMaps::SampledMaps(const Model& model, std::vector<double> point, std::size_t most_sampled,
                         std::vector<LinearRequest::Input> inputs, const std::vector<Output>& readings)
    : model_(model),
      data_(model.program, point),
      point_(std::move(point)),
      dynamics_(model, data_, slope_tolerance),
      clocks_(clocks_of(model)),
      inputs_(std::move(inputs)),
      sampled_(sampled_values(model, clocks_, point_, slots_of(readings, &Output::slot))) {
  if (sampled_.size() > most_sampled)
    throw NoLinearModel{NoLinearModel::Reason::too_large, static_cast<std::uint32_t>(most_sampled)};
  for (const State state : states_of(model, dynamics_)) {
    coordinates_.push_back(state.value);
    effects_.push_back(state.rate);
  }
  first_previous_ = state_count_ = coordinates_.size();
  for (const auto [discrete, next] : sampled_) {
    coordinates_.push_back(discrete);
    effects_.push_back(next);
    if (std::ranges::count(model.discretes, discrete, &Update::target) > 0) ++first_previous_;
  }
  for (const auto& input : inputs_) coordinates_.push_back(input.value);
  for (const WhenBranch& branch : model.branches) {
    for (const Reinit& reinit : branch.reinits) effects_.push_back(reinit.value);
  }
  const std::size_t first_reading = effects_.size();
  for (const Output reading : readings) effects_.push_back(reading.slot);
  pass_first_ticks();

  generator_ = slopes({});
  for (std::size_t k = 0; k < readings.size(); ++k)
    readings_.push_back(scaled({generator_[first_reading + k]}, readings[k].negated ? -1 : 1)[0]);
  generator_.resize(state_count_);
  generator_.resize(coordinates_.size(), std::vector<double>(coordinates_.size()));
}

/// Those that follow an unknown or an input, at once or at later ticks.
std::vector<bool> SampledMaps::driven_slots() const {
  std::vector<bool> is_driven(point_.size());
  std::fill_n(is_driven.begin(), model_.time_slot(), true);
  for (const auto& input : inputs_) is_driven[input.value] = true;
  for (bool has_spread = true; std::exchange(has_spread, false);) {
    for (Row row = 0; row < model_.program.size(); ++row)
      is_driven[model_.program.target(row)] = model_.program.reads_any(row, is_driven);
    for (const auto [discrete, next] : sampled_) {
      if (is_driven[next] && !is_driven[discrete]) has_spread = is_driven[discrete] = true;
    }
  }
  return is_driven;
}

// A clock's first ticks are special, since its delays still have their initial values. The flags that say so are set
// as they will be from then on.
void SampledMaps::pass_first_ticks() {
  const std::vector<bool> is_driven = driven_slots();
  const Schedule everything = whole_schedule(model_);
  std::vector<double> values;
  for (bool has_changed = true; std::exchange(has_changed, false);) {
    values = point_;
    fire_branches(model_, clocks_, values);
    everything.evaluate(values.data());
    for (const auto [discrete, next] : sampled_) {
      if (is_driven[discrete] || point_[discrete] != 0 || values[next] != 1) continue;
      point_[discrete] = 1;
      has_changed = true;
    }
  }
  std::vector<Slot> wanted = slots_of(model_.branches, &WhenBranch::edge);
  for (std::size_t k = 0; k < effects_.size(); ++k) {
    if (k >= first_input() || is_driven[coordinates_[k]]) wanted.push_back(effects_[k]);
  }
  const Schedule reading = model_.schedule(wanted, Crossings::live);
  for (std::size_t k = state_count_; k < first_previous_; ++k) {
    const Slot discrete = coordinates_[k];
    if (!is_driven[discrete] && values[effects_[k]] != point_[discrete] && reading.needs(discrete))
      counters_.push_back(discrete);
  }
}

/// Of the effects by the coordinates.
Matrix SampledMaps::slopes(std::span<const Clock> ticking) {
  std::ranges::copy(point_, data_.values.begin());
  fire_branches(model_, ticking, data_.values);
  whole_schedule(model_).evaluate(data_.values.data());
  std::vector<Slot> causes = coordinates_;
  for (const auto& input : inputs_) causes.insert(causes.end(), {input.slope, input.bend});
  Tangent tangent(model_, data_, dynamics_, causes, effects_);
  if (!tangent.prepare()) throw NoLinearModel{NoLinearModel::Reason::singular, tangent.singular_slot()};
  std::vector<CornerSides::Cause> moving;
  for (const Slot slot : std::span(coordinates_).first(first_input())) {
    // A held 0 or 1 may be a condition, which any displacement would flip.
    if (!model_.is_discrete(slot) || (point_[slot] != 0 && point_[slot] != 1))
      moving.push_back({slot, std::abs(point_[slot])});
  }
  for (const auto& input : inputs_) moving.push_back({input.value, std::abs(point_[input.signal])});
  Slopes found = find_slopes(model_, data_, dynamics_, tangent, causes, effects_, moving);
  for (const std::size_t row : found.kinks) {
    if (std::ranges::count(kinks_, effects_[row]) == 0) kinks_.push_back(effects_[row]);
  }
  for (std::size_t row = 0; row < effects_.size(); ++row) {
    for (std::size_t column = coordinates_.size(); column < causes.size(); ++column) {
      if (std::abs(found.table[row][column]) <= least_rate_dependence * largest_magnitude(found.table[row])) continue;
      const auto input = static_cast<std::uint32_t>((column - coordinates_.size()) / 2);
      throw NoLinearModel{NoLinearModel::Reason::input_rate, input, {effects_[row]}};
    }
    found.table[row].resize(coordinates_.size());
  }
  return std::move(found.table);
}

SampledMaps::Jump SampledMaps::tick(std::span<const Clock> ticking, const std::vector<bool>& has_moved) {
  const Matrix table = slopes(ticking);
  Matrix before = identity_matrix(coordinates_.size());
  Matrix after = before;
  // A `pre` of sampled values alone is still what the last tick has left. So it carries the memory of a controller, in
  // no more coordinates than that has states.
  const auto is_stale = [&](const std::vector<double>& row) {
    for (std::size_t k = 0; k < row.size(); ++k) {
      const bool moves = k < first_input() ? k < state_count_ || k >= first_previous_ : has_moved[k - first_input()];
      if (moves && row[k] != 0) return true;
    }
    return false;
  };
  for (std::size_t k = first_previous_; k < first_input(); ++k) {
    after[k] = table[k];
    if (is_stale(table[k])) before[k] = table[k];
  }
  return {std::move(before), product(after, product(reinits(table), assignments(table)))};
}

/// Each assignment is put into the others, so that they hold together.
Matrix SampledMaps::assignments(const Matrix& table) const {
  Matrix map = identity_matrix(coordinates_.size());
  for (std::size_t k = state_count_; k < first_previous_; ++k) map[k] = table[k];
  for (std::size_t k = state_count_; k < first_previous_; ++k) {
    const double pivot = 1 - std::exchange(map[k][k], 0);
    if (pivot == 0) throw NoLinearModel{NoLinearModel::Reason::singular, coordinates_[k]};
    for (double& entry : map[k]) entry /= pivot;
    for (std::size_t other = state_count_; other < first_previous_; ++other) {
      const double factor = std::exchange(map[other][k], 0);
      for (std::size_t j = 0; factor != 0 && j < map.size(); ++j) map[other][j] += factor * map[k][j];
    }
  }
  return map;
}

/// Of the branches that the last `slopes` has fired.
Matrix SampledMaps::reinits(const Matrix& table) const {
  Matrix map = identity_matrix(coordinates_.size());
  std::size_t row = first_input();
  for (std::uint32_t index = 0; index < model_.branches.size(); ++index) {
    for (const Reinit& reinit : model_.branches[index].reinits) {
      const std::size_t source = row++;
      if (data_.values[model_.branches[index].fired] == 0) continue;
      const auto state =
          static_cast<std::size_t>(std::ranges::find(coordinates_, reinit.variable) - coordinates_.begin());
      if (state >= state_count_) throw NoLinearModel{NoLinearModel::Reason::reset, index};
      map[state] = table[source];
    }
  }
  return map;
}

}  // namespace couplet::runtime

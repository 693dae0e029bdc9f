// The discrete-time model of a sampled system: the product of its ticks and of the flows between them.

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "runtime/analyses/sampled_maps.h"
#include "runtime/analyses/sampled_paths.h"
#include "runtime/analyses/slopes.h"
#include "runtime/control/matrices.h"

namespace couplet::runtime {
namespace {

/// The maps are dense in all of them, though few end up as states.
constexpr std::size_t most_sampled_values = 1000;
/// A signal that a tick changes by less than this part has stayed as it was.
constexpr double same_signal = 1e-9;

bool any_nonzero(std::span<const double> entries) { return largest_magnitude(entries) != 0; }

/// Refuses a part that samples by anything but a periodic clock. Returns the discrete values that are read.
std::vector<Slot> require_periodic_sampling(const Model& model, std::vector<double>& point,
                                            const LinearRequest& request) {
  RunData data(model.program, point);
  Dynamics dynamics(model, data, slope_tolerance);
  dynamics.implicit_part().refine();
  const Schedule everything = whole_schedule(model);
  data.evaluate(everything);
  data.differentiate(everything);
  point = data.values;
  SignalEnds ends{states_of(model, dynamics), slots_of(request.inputs, &LinearRequest::Input::value),
                  slots_of(request.outputs, &Output::slot), request.openings};
  for (const State state : ends.states) ends.effects.push_back(state.rate);
  const std::vector<Clock> clocks = clocks_of(model);
  ends.ignored_ticks = slots_of(clocks, &Clock::count);
  std::vector<double> at_tick = point;
  fire_branches(model, clocks, at_tick);
  for (const std::uint32_t branch : request.clocks) {
    if (at_tick[model.branches[branch].fired] == 0) ends.conditional_ticks.push_back(model.branches[branch].fired);
  }
  DiscreteParts parts = find_discrete_parts(model, data, dynamics, ends);
  if (!parts.sampled.empty()) throw NoLinearModel{NoLinearModel::Reason::sampled, 0, std::move(parts.sampled)};
  if (!parts.resetting.empty()) throw NoLinearModel{NoLinearModel::Reason::reset, parts.resetting[0]};
  if (clocks.empty()) throw NoLinearModel{NoLinearModel::Reason::no_period, 0};
  return std::move(parts.read);
}

/// The outputs, and then the signal of each input.
std::vector<Output> readings_of(const LinearRequest& request) {
  std::vector<Output> readings = request.outputs;
  for (const auto& input : request.inputs) readings.push_back({input.signal, false});
  return readings;
}

/// Its maps have a row for each coordinate. Their columns are the coordinates at the start of the period, at which the
/// inputs are still those of the last one, and then the new inputs.
class SampledLinearizer {
 public:
  SampledLinearizer(const Model& model, const std::vector<double>& point, const LinearRequest& request)
      : model_(model),
        point_(point),
        request_(request),
        maps_(model, point, most_sampled_values, request.inputs, readings_of(request)) {}

  Linearization run(const std::vector<Slot>& read_discretes) {
    classify_signals();
    choose_clocks();
    const std::vector<Tick> ticks = ticks_in_period(model_, clocks_, point_);
    if (ticks.empty())
      throw NoLinearModel{NoLinearModel::Reason::no_period, static_cast<std::uint32_t>(clocks_.size())};
    pass_period(ticks);
    read_matrices();
    result_.values = point_;
    result_.kinks = maps_.kinks();
    result_.discrete_signals = maps_.counters();
    for (const Slot slot : read_discretes) {
      if (std::ranges::count(maps_.coordinates(), slot) == 0) result_.discrete_signals.push_back(slot);
    }
    return std::move(result_);
  }

 private:
  [[nodiscard]] std::size_t signal_of(std::size_t input) const { return request_.outputs.size() + input; }
  [[nodiscard]] bool is_held(std::size_t reading) const { return ticks_[reading] && !flows_[reading]; }

  /// A signal *flows* if it follows a state, and *ticks* if it follows a sampled value. An input inherits both.
  void classify_signals() {
    const Matrix& readings = maps_.readings();
    for (const std::span<const double> row : readings) {
      flows_.push_back(any_nonzero(row.first(maps_.state_count())));
      ticks_.push_back(any_nonzero(row.first(maps_.first_input()).subspan(maps_.state_count())));
    }
    for (std::size_t input = 0; input < input_count_; ++input) {
      if (request_.is_clocked[input]) ticks_[signal_of(input)] = true;
    }
    for (bool has_spread = true; std::exchange(has_spread, false);) {
      for (std::size_t row = 0; row < readings.size(); ++row) {
        for (std::size_t input = 0; input < input_count_; ++input) {
          if (readings[row][maps_.first_input() + input] == 0) continue;
          if (flows_[signal_of(input)] && !flows_[row]) has_spread = flows_[row] = true;
          if (ticks_[signal_of(input)] && !ticks_[row]) has_spread = ticks_[row] = true;
        }
      }
    }
    for (std::size_t input = 0; input < input_count_; ++input) comes_early_.push_back(!is_held(signal_of(input)));
  }

  Matrix whole_tick(std::span<const Clock> ticking) {
    const auto [catch_up, rest] = maps_.tick(ticking, comes_early_);
    return product(rest, catch_up);
  }

  /// Finds the coordinates that act on a state or an output, and the clocks that move one of those.
  void choose_clocks() {
    std::vector<Matrix> maps{maps_.generator()};
    for (const std::span<const Clock> ticking : tick_cases(maps_.clocks())) maps.push_back(whole_tick(ticking));
    std::vector<std::size_t> relevant;
    const auto add = [&](std::size_t coordinate) {
      if (!is_relevant_[coordinate]) relevant.push_back(coordinate);
      is_relevant_[coordinate] = true;
    };
    const auto add_sources = [&](const std::vector<double>& row) {
      for (std::size_t k = 0; k < size_; ++k) {
        if (row[k] != 0) add(k);
      }
    };
    const std::size_t first = request_.has_dummy_state ? 1 : 0;
    const bool wants_all = maps_.state_count() == first && request_.outputs.empty();
    for (std::size_t k = first; k < (wants_all ? size_ : maps_.state_count()); ++k) add(k);
    for (std::size_t k = 0; k < request_.outputs.size(); ++k) add_sources(maps_.readings()[k]);
    for (std::size_t next = 0; next < relevant.size();) {
      const std::size_t coordinate = relevant[next++];
      for (const Matrix& map : maps) add_sources(map[coordinate]);
    }
    if (maps_.clocks().size() > 1) {
      const Matrix idle = whole_tick({});
      for (std::size_t clock = 0; clock < maps_.clocks().size(); ++clock) {
        const Matrix& own = maps[maps.size() - maps_.clocks().size() + clock];
        if (std::ranges::any_of(relevant, [&](std::size_t k) { return own[k] != idle[k]; }))
          clocks_.push_back(maps_.clocks()[clock]);
      }
    }
    if (clocks_.empty()) clocks_ = maps_.clocks();
  }

  void apply_inputs(bool early) {
    for (std::size_t input = 0; input < input_count_; ++input) {
      if (comes_early_[input] != early) continue;
      map_[maps_.first_input() + input].assign(size_ + input_count_, 0);
      map_[maps_.first_input() + input][size_ + input] = 1;
    }
  }

  /// Marks the inputs that reach a state or an assigned value through this map.
  void note_actions(const Matrix& map) {
    for (std::size_t row = 0; row < maps_.first_previous(); ++row) {
      for (std::size_t input = 0; is_relevant_[row] && input < input_count_; ++input) {
        if (map[row][maps_.first_input() + input] != 0) acts_later_[input] = true;
      }
    }
  }

  void pass_period(const std::vector<Tick>& ticks) {
    map_ = identity_matrix(size_ + input_count_);
    map_.resize(size_);
    apply_inputs(true);
    readings_ = product(maps_.readings(), map_);
    const auto [catch_up, rest] = maps_.tick(ticks[0].among(clocks_), comes_early_);
    map_ = product(catch_up, map_);
    apply_inputs(false);
    map_ = product(rest, map_);
    const Matrix after_tick = product(maps_.readings(), map_);
    for (std::size_t row = 0; row < readings_.size(); ++row) {
      if (is_held(row)) readings_[row] = after_tick[row];
    }

    note_actions(maps_.generator());
    std::vector<bool> changes_later = flows_;
    std::map<std::vector<std::size_t>, Matrix> jumps;
    Flows flows(maps_.generator());
    for (std::size_t next = 1; next <= ticks.size(); ++next) {
      const Tick& tick = ticks[next % ticks.size()];
      map_ = sum(product(flows.over(tick.wait), map_), map_);
      result_.period += tick.wait;
      if (next == ticks.size()) break;
      const auto [jump, is_new] = jumps.try_emplace(tick.clocks);
      if (is_new) note_actions(jump->second = whole_tick(tick.among(clocks_)));
      map_ = product(jump->second, map_);
      const Matrix changes = sum(product(maps_.readings(), map_), after_tick, -1);
      for (std::size_t row = 0; row < changes.size(); ++row) {
        if (largest_magnitude(changes[row]) > same_signal * largest_magnitude(after_tick[row]))
          changes_later[row] = true;
      }
    }
    for (std::uint32_t input = 0; input < input_count_; ++input) {
      if (changes_later[signal_of(input)] && acts_later_[input]) result_.unsynchronized.push_back(input);
    }
    readings_.resize(request_.outputs.size());
  }

  /// The states, and the other coordinates that both get a value and pass it on.
  [[nodiscard]] std::vector<std::size_t> lasting_coordinates() const {
    std::vector<std::size_t> kept;
    for (std::size_t k = 0; k < size_; ++k) {
      if (is_relevant_[k]) kept.push_back(k);
    }
    for (std::size_t before = 0; std::exchange(before, kept.size()) != kept.size();) {
      const std::vector<std::size_t> others = kept;
      std::erase_if(kept, [&](std::size_t k) {
        const bool is_set = any_nonzero(std::span(map_[k]).subspan(size_)) ||
                            std::ranges::any_of(others, [&](std::size_t other) { return map_[k][other] != 0; });
        const bool is_read = std::ranges::any_of(readings_, [&](const auto& row) { return row[k] != 0; }) ||
                             std::ranges::any_of(others, [&](std::size_t other) { return map_[other][k] != 0; });
        return k >= maps_.state_count() && !(is_set && is_read);
      });
    }
    return kept;
  }

  void read_matrices() {
    const std::vector<std::size_t> kept = lasting_coordinates();
    const auto read_row = [&](const std::vector<double>& row, Matrix& by_states, Matrix& by_inputs) {
      std::vector<double>& entries = by_states.emplace_back();
      for (const std::size_t k : kept) entries.push_back(row[k]);
      by_inputs.emplace_back(row.begin() + static_cast<std::ptrdiff_t>(size_), row.end());
    };
    for (const std::size_t k : kept) {
      if (!std::isfinite(largest_magnitude(map_[k])))
        throw NoLinearModel{NoLinearModel::Reason::unbounded, maps_.coordinates()[k]};
      read_row(map_[k], result_.a, result_.b);
      result_.own_states.push_back(maps_.coordinates()[k]);
    }
    for (const std::vector<double>& row : readings_) read_row(row, result_.c, result_.d);
    result_.e = zero_matrix(kept.size(), input_count_);
  }

  const Model& model_;
  const std::vector<double>& point_;
  const LinearRequest& request_;
  SampledMaps maps_;
  std::size_t size_ = maps_.coordinates().size();
  std::size_t input_count_ = request_.inputs.size();
  std::vector<bool> flows_, ticks_;  ///< For each reading.
  std::vector<bool> comes_early_;    ///< For each input: samplers see it at the first tick.
  std::vector<bool> acts_later_ = std::vector<bool>(input_count_);
  std::vector<bool> is_relevant_ = std::vector<bool>(size_);
  std::vector<Clock> clocks_;
  Matrix map_, readings_;
  Linearization result_;
};

}  // namespace

Linearization linearize_sampled(const Model& model, std::vector<double> point, const LinearRequest& request) {
  const std::vector<Slot> read_discretes = require_periodic_sampling(model, point, request);
  return SampledLinearizer(model, point, request).run(read_discretes);
}

}  // namespace couplet::runtime

#include "runtime/analyses/clocks.h"

#include <algorithm>

namespace couplet::runtime {

std::vector<Clock> clocks_of(const Model& model) {
  std::vector<Clock> clocks;
  clocks.reserve(model.starts.size());
  for (const Update& start : model.starts) {
    clocks.push_back({std::ranges::find(model.previous, start.target, &Update::target)->next, start.target});
  }
  return clocks;
}

std::vector<std::span<const Clock>> tick_cases(std::span<const Clock> clocks) {
  std::vector<std::span<const Clock>> cases{clocks};
  for (std::size_t k = 0; clocks.size() > 1 && k < clocks.size(); ++k) cases.push_back(clocks.subspan(k, 1));
  return cases;
}

void fire_branches(const Model& model, std::span<const Clock> ticking, std::vector<double>& values) {
  std::vector<Slot> edges;
  for (const WhenBranch& branch : model.branches) {
    values[branch.fired] = 0;
    edges.push_back(branch.edge);
  }
  if (ticking.empty()) return;
  std::vector<double> at_tick = values;
  for (const auto [count, done] : ticking) {
    at_tick[count] = std::max(at_tick[count], 0.0);
    at_tick[done] = at_tick[count] - 1;
  }
  const Schedule schedule = model.schedule(edges);
  // The second pass is for the `if` blocks inside a branch, which wait for it to fire.
  for (int pass = 0; pass < 2; ++pass) {
    schedule.evaluate(at_tick.data());
    for (const WhenBranch& branch : model.branches) {
      if (at_tick[branch.edge] != 0) values[branch.fired] = at_tick[branch.fired] = 1;
    }
  }
}

std::vector<Update> sampled_values(const Model& model, std::span<const Clock> clocks, std::vector<double> point,
                                   std::span<const Slot> readings) {
  if (clocks.empty()) return {};
  std::vector<bool> follows_tick(point.size());
  for (const std::span<const Clock> ticking : tick_cases(clocks)) {
    fire_branches(model, ticking, point);
    for (const WhenBranch& branch : model.branches) {
      if (point[branch.fired] != 0) follows_tick[branch.fired] = true;
    }
  }
  for (Row row = 0; row < model.program.size(); ++row) {
    follows_tick[model.program.target(row)] = model.program.reads_any(row, follows_tick);
  }
  std::vector<Update> sampled;
  std::vector<Slot> wanted = slots_of(model.constraints);
  wanted.insert(wanted.end(), model.explicit_rates.begin(), model.explicit_rates.end());
  wanted.insert(wanted.end(), readings.begin(), readings.end());
  for (const WhenBranch& branch : model.branches) {
    for (const Reinit& reinit : branch.reinits) {
      if (follows_tick[branch.fired]) wanted.push_back(reinit.value);
    }
  }
  for (const Update& update : model.discretes) {
    if (!follows_tick[update.next]) continue;
    sampled.push_back(update);
    wanted.push_back(update.next);
  }
  std::vector<bool> is_taken(point.size());
  for (const Clock& clock : clocks) is_taken[clock.done] = true;
  for (std::size_t known = 0; known < wanted.size();) {
    known = wanted.size();
    const Schedule schedule = model.schedule(wanted, Crossings::live);
    for (const Update& update : model.previous) {
      if (is_taken[update.target] || !schedule.needs(update.target)) continue;
      is_taken[update.target] = true;
      sampled.push_back(update);
      wanted.push_back(update.next);
    }
  }
  return sampled;
}

}  // namespace couplet::runtime

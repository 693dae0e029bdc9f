#include "runtime/events/zeno.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

namespace couplet::runtime {
namespace {

RunFailure pile_up(double time, Slot trigger, std::optional<std::uint32_t> branch) {
  if (!branch) return {{RunDiagnostic::Kind::chattering, time, {{trigger, 0}}}};
  return {{RunDiagnostic::Kind::pile_up, time, {{trigger, 0}}, {{{EquationRef::Kind::branch, *branch}}}}};
}

}  // namespace

ZenoDetector::ZenoDetector(const Model& model, RunData& data, Dynamics& dynamics, Tolerance tolerance)
    : model_(model), data_(data), dynamics_(dynamics), tolerance_(tolerance), firings_(model.branches.size()) {
  if (model.previous.empty()) return;
  std::vector<Slot> slots(model.previous.size());
  std::ranges::transform(model.previous, slots.begin(), &Update::next);
  const Schedule remembered = model.schedule(slots);
  slots.clear();
  for (const ZeroCrossing& item : model.crossings) {
    if (item.kind > ZeroCrossing::Kind::less_equal || item.affine_in_time || !remembered.needs(item.held)) continue;
    triggers_.push_back(item);
    slots.push_back(item.input);
  }
  inputs_ = model.schedule(slots);
}

void ZenoDetector::count(std::uint32_t branch) {
  const double now = values_[model_.time_slot()];
  Firings& firings = firings_[branch];
  const double interval = now - firings.last;
  if (interval == 0) return;
  firings = {now, interval, interval < 0.9999 * firings.interval ? firings.shrinking + 1 : 0};
  if (firings.shrinking > 8 && interval < 1e-9 * std::abs(now)) {
    throw pile_up(now, model_.branches[branch].edge, branch);
  }
}

// The rate of an algebraic unknown is not at hand, so what reads one gets none.
void ZenoDetector::find_rates() {
  const Program& program = model_.program;
  dynamics_.update_rates();
  inputs_.differentiate(values_.data(), data_.partials.data());
  rates_.resize(model_.first_invariant());
  terms_.resize(model_.first_invariant());
  for (Slot slot = 0; slot < model_.unknown_count; ++slot) {
    const bool is_algebraic = slot >= model_.state_count && slot < model_.state_count + model_.algebraic_count;
    rates_[slot] = is_algebraic ? std::numeric_limits<double>::quiet_NaN() : values_[model_.rate_slot(slot)];
    rates_[model_.rate_slot(slot)] = std::numeric_limits<double>::quiet_NaN();
    terms_[slot] = std::abs(rates_[slot]);
  }
  rates_[model_.time_slot()] = terms_[model_.time_slot()] = 1;
  for (const Row row : inputs_.rows()) {
    const Slot target = model_.first_target() + row;
    rates_[target] = terms_[target] = 0;
    const double* partial = &data_.partials[program.row_starts[row]];
    for (const Slot input : program.inputs(row)) {
      if (*++partial == 0) continue;
      rates_[target] += *partial * rates_[input];
      terms_[target] += std::abs(*partial) * terms_[input];
    }
  }
}

bool ZenoDetector::is_near(const ZeroCrossing& item) const {
  return std::abs(values_[item.input]) <= tolerance_.absolute;
}

bool ZenoDetector::has_returned(const Rebound& rebound) const {
  return rebound.item.result(values_[rebound.item.input], values_.data()) != rebound.result;
}

void ZenoDetector::follow(std::span<const Slot> changed, std::optional<std::uint32_t> branch) {
  if (triggers_.empty()) return;
  inputs_.evaluate(values_.data());
  std::erase_if(pending_, [&](const Rebound& rebound) { return has_returned(rebound) || !is_near(rebound.item); });
  bool has_rates = false;
  for (const ZeroCrossing& item : triggers_) {
    if (!is_near(item) || !std::ranges::binary_search(changed, item.held)) continue;
    if (!std::exchange(has_rates, true)) find_rates();
    const double backward = values_[item.held] != 0 ? rates_[item.input] : -rates_[item.input];
    if (backward > 1e-12 * terms_[item.input]) {
      pending_.push_back({item, values_[item.held], values_[model_.time_slot()], branch});
    }
  }
}

void ZenoDetector::check() {
  if (pending_.empty()) return;
  inputs_.evaluate(values_.data());
  std::erase_if(pending_, [&](const Rebound& rebound) { return has_returned(rebound); });
  for (const Rebound& rebound : pending_) {
    if (!is_near(rebound.item)) throw pile_up(rebound.time, rebound.item.held, rebound.branch);
  }
}

}  // namespace couplet::runtime

#include "runtime/modes/modes.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace couplet::runtime {
namespace {

/// Making a mode can cost as much as eight events without it. So each reuse of a mode earns the credit for an eighth of
/// a new one, and few are made where none recurs. A run starts with enough credit for a three-phase bridge.
constexpr double first_credit = 128;
constexpr double most_credit = 4096;
constexpr double credit_of_use = 1.0 / 8;
constexpr double credit_of_refusal = 1.0 / 128;
/// About 100 MB. Past that, all are forgotten.
constexpr std::size_t most_stored_terms = 2'000'000;

constexpr auto bits_of = [](double number) { return std::bit_cast<std::uint64_t>(number); };

}  // namespace

Modes::Modes(const Model& model, RunData& data)
    : data_(data), plan_(model), specializer_(model, plan_), credit_(first_credit) {}

void Modes::clear() {
  entries_.clear();
  last_.reset();
  evaluated_ = nullptr;
  stored_terms_ = 0;
}

bool Modes::matches(const Entry& entry) const {
  return std::ranges::equal(entry.key, plan_.key, {}, bits_of, [&](Slot slot) { return bits_of(data_.values[slot]); });
}

const std::shared_ptr<Modes::Entry>& Modes::find() {
  if (!last_ || !matches(*last_)) last_ = look_up();
  return last_;
}

std::shared_ptr<Modes::Entry> Modes::look_up() {
  std::uint64_t hash = 0;
  for (const Slot slot : plan_.key) hash = std::rotl(hash, 11) + bits_of(data_.values[slot]);
  for (auto found = entries_.find(hash); found != entries_.end() && found->first == hash; ++found) {
    if (!matches(*found->second)) continue;
    if (!found->second->mode) return nullptr;
    credit_ = std::min(credit_ + credit_of_use, most_credit);
    return found->second;
  }
  return build(hash);
}

std::shared_ptr<Modes::Entry> Modes::build(std::uint64_t hash) {
  if (credit_ < 1) {
    credit_ += credit_of_refusal;
    return nullptr;
  }
  --credit_;
  evaluated_ = nullptr;
  if (stored_terms_ > most_stored_terms) clear();
  auto entry = std::make_shared<Entry>();
  for (const Slot slot : plan_.key) entry->key.push_back(data_.values[slot]);
  entry->mode = specializer_.specialize(data_.values.data());
  entries_.emplace(hash, entry);
  stored_terms_ += entry->key.size() + 1;
  if (!entry->mode) return nullptr;
  entry->mode->memory = &memory_;
  stored_terms_ += entry->mode->terms.size() + entry->mode->size;
  nodes_.resize(std::max<std::size_t>(nodes_.size(), entry->mode->size));
  return entry;
}

const double* Modes::evaluate_inputs(const Mode& mode) {
  const double* values = data_.values.data();
  if (&mode == evaluated_ && mode.has_loaded(values, nodes_.data())) return nodes_.data();
  evaluated_ = &mode;
  mode.load(values, nodes_.data());
  mode.evaluate(Mode::Part::inputs, Mode::Part::inputs, values, nodes_.data());
  return nodes_.data();
}

bool Modes::solve(const Mode& mode) {
  if (mode.implicit.empty()) return true;
  if (!mode.holds(evaluate_inputs(mode))) return false;
  mode.evaluate(Mode::Part::rates, Mode::Part::implicit, data_.values.data(), nodes_.data());
  if (!std::ranges::all_of(mode.implicit, [&](NodeId node) { return std::isfinite(nodes_[node]); })) return false;
  for (std::size_t k = 0; k < mode.implicit.size(); ++k) data_.values[plan_.implicit[k]] = nodes_[mode.implicit[k]];
  return true;
}

}  // namespace couplet::runtime

#include "runtime/parts/submodel.h"

#include <algorithm>
#include <bit>
#include <unordered_map>

#include "runtime/model/model_items.h"

namespace couplet::runtime {
namespace {

/// The first kernels of each submodel.
constexpr std::array arithmetic{Op::add, Op::subtract, Op::multiply, Op::divide};

std::uint32_t place_in(std::span<const std::uint32_t> ascending, std::uint32_t number) {
  return static_cast<std::uint32_t>(std::ranges::lower_bound(ascending, number) - ascending.begin());
}

std::uint64_t bits_of(double value) { return std::bit_cast<std::uint64_t>(value); }

bool compute_alike(const Kernel& a, const Kernel& b) {
  const auto same = [](const Instruction& x, const Instruction& y) {
    return x.op == y.op && x.operands == y.operands && bits_of(x.constant) == bits_of(y.constant);
  };
  return a.varying == b.varying && a.width == b.width && a.is_crossing == b.is_crossing && a.is_share == b.is_share &&
         std::ranges::equal(a.tape, b.tape, same);
}

/// A kernel for a strip of rows relies on the strides of its slots, which a submodel changes. So each kernel maps to
/// the first that computes the same, which is the general one.
std::vector<std::uint32_t> plain_kernels_of(const Program& program) {
  std::vector<std::uint32_t> plain;
  for (const Kernel& kernel : program.kernels) {
    const auto first =
        std::ranges::find_if(program.kernels, [&](const Kernel& other) { return compute_alike(kernel, other); });
    plain.push_back(static_cast<std::uint32_t>(first - program.kernels.begin()));
  }
  return plain;
}

}  // namespace

void Submodel::copy_back(std::span<const double> own, std::span<double> whole) const {
  for (Slot slot = 0; slot < model.first_parameter(); ++slot) {
    if (slot < first_frozen || slot >= model.first_target()) whole[slots[slot]] = own[slot];
  }
}

Slot Submodel::own_unknown(Slot unknown) const {
  return place_in(std::span(slots).first(model.unknown_count), unknown);
}

RunDiagnostic Submodel::in_terms_of(const Model& whole, RunDiagnostic diagnostic) const {
  for (RunDiagnostic::Variable& variable : diagnostic.variables) {
    if (variable.slot != no_slot) variable.slot = slots[variable.slot];
  }
  for (RunDiagnostic::Equation& equation : diagnostic.equations) {
    std::uint32_t& index = equation.which.index;
    switch (equation.which.kind) {
      case EquationRef::Kind::row: index = whole.row_of(slots[model.program.target(index)]); break;
      case EquationRef::Kind::constraint: index = constraints[index]; break;
      case EquationRef::Kind::initial_condition: index = initial_conditions[index]; break;
      case EquationRef::Kind::branch: index = branches[index]; break;
      case EquationRef::Kind::contact: index = contacts[index]; break;
    }
  }
  return diagnostic;
}

Event Submodel::in_terms_of(const Model& whole, Event event) const {
  switch (event.kind) {
    case Event::Kind::when: event.index = branches[event.index]; break;
    case Event::Kind::switched:
    case Event::Kind::slide:
    case Event::Kind::slide_end: event.index = whole.row_of(slots[model.program.target(event.index)]); break;
    case Event::Kind::impact:
    case Event::Kind::impulse:
    case Event::Kind::rest:
    case Event::Kind::lift_off: event.index = contacts[event.index]; break;
  }
  return event;
}

void Submodel::renew_kernels(const Model& whole) {
  for (std::size_t k = 0; k < kernels.size(); ++k) {
    model.program.kernels[arithmetic.size() + k].evaluate = whole.program.kernels[kernels[k]].evaluate;
  }
}

SubmodelMaker::SubmodelMaker(const Model& whole)
    : whole_(whole), plain_kernels_(plain_kernels_of(whole.program)), own_slots_(whole.start_values.size(), no_slot) {
  // An item whose key is a parameter goes with the time, and so into every submodel.
  graph::Adjacency slots;
  for_each_list([&](auto list) {
    for (const auto& item : whole.*list) {
      const Slot slot = first_slot(item);
      slots.add(slot < whole.first_parameter() ? slot : whole.time_slot());
      slots.end_row();
    }
  });
  for (const std::vector<Slot>& family : whole.families) {
    for (const Slot slot : family) slots.add(slot);
    slots.end_row();
  }
  items_ = slots.transposed(whole.first_parameter());
  std::vector<Slot> read = whole.assigned_variables();
  read.insert(read.end(), whole.read_outside.begin(), whole.read_outside.end());
  const Schedule variables = whole.schedule(read);
  is_reported_.resize(whole.first_parameter());
  for (const ZeroCrossing& item : whole.crossings) is_reported_[item.result] = variables.needs(item.result);
}

/// An input of a row cannot be a parameter, so the inputs that are not selected become discrete values that never
/// change.
void SubmodelMaker::freeze_inputs(const Selection& selection, std::span<const double> values, Submodel& part) {
  frozen_.clear();
  const auto freeze = [&](Slot slot, double value) {
    if (frozen_.try_emplace(bits_of(value), part.slots.size()).second) part.slots.push_back(slot);
  };
  const auto read = [&](Slot input) {
    if (own_slots_[input] == no_slot) freeze(input, values[input]);
  };
  auto pruned = selection.pruned_rows.begin();
  for (const Slot target : selection.slots) {
    if (pruned == selection.pruned_rows.end() || pruned->target != target) {
      if (whole_.is_target(target)) std::ranges::for_each(whole_.program.inputs(whole_.row_of(target)), read);
      continue;
    }
    for (const PrunedRow::Step& step : (pruned++)->steps) {
      for (const auto& [kind, index, number] : step.operands) {
        if (kind == PrunedRow::Operand::Kind::number) freeze(target, number);
        if (kind == PrunedRow::Operand::Kind::slot) read(index);
      }
    }
  }
}

void SubmodelMaker::lay_out(const Selection& selection, std::span<const double> values, Submodel& part) {
  const std::span<const Slot> chosen = selection.slots;
  Model& model = part.model;
  model.unknown_count = place_in(chosen, whole_.unknown_count);
  model.state_count = place_in(chosen, whole_.state_count);
  model.algebraic_count = place_in(chosen, whole_.state_count + whole_.algebraic_count) - model.state_count;
  std::vector<Slot>& slots = part.slots;
  slots.assign(chosen.begin(), chosen.begin() + model.unknown_count);
  for (Slot k = 0; k < model.unknown_count; ++k) slots.push_back(whole_.rate_slot(chosen[k]));
  slots.push_back(whole_.time_slot());
  slots.insert(slots.end(), chosen.begin() + place_in(chosen, whole_.first_discrete()),
               chosen.begin() + place_in(chosen, whole_.time_remainder_slot()));
  part.first_frozen = static_cast<Slot>(slots.size());
  const std::span<const Slot> targets = chosen.subspan(place_in(chosen, whole_.first_target()));
  for (const std::span<const Slot> taken : {std::span<const Slot>(slots), targets}) {
    for (const Slot slot : taken) own_slots_[slot] = 0;
  }
  own_slots_[whole_.time_remainder_slot()] = 0;
  freeze_inputs(selection, values, part);
  slots.push_back(whole_.time_remainder_slot());
  model.discrete_count = static_cast<std::uint32_t>(slots.size()) - model.first_discrete();
  auto pruned = selection.pruned_rows.begin();
  for (const Slot target : targets) {
    const bool is_pruned = pruned != selection.pruned_rows.end() && pruned->target == target;
    slots.insert(slots.end(), is_pruned ? (pruned++)->steps.size() : 1, target);
  }
  model.nominals.resize(slots.size());
  for (Slot own = 0; own < slots.size(); ++own) {
    if (own >= part.first_frozen && own < model.time_remainder_slot()) continue;
    if (own + 1 < slots.size() && slots[own + 1] == slots[own] && own >= model.first_target()) continue;
    own_slots_[slots[own]] = own;
    model.nominals[own] = whole_.nominals[slots[own]];
    if (is_reported_[slots[own]]) model.read_outside.push_back(own);
  }
}

Slot SubmodelMaker::own(Slot slot, Submodel& part) {
  if (own_slots_[slot] != no_slot) return own_slots_[slot];
  own_slots_[slot] = static_cast<Slot>(part.slots.size());
  part.slots.push_back(slot);
  if (std::ranges::binary_search(whole_.tables, slot)) {
    part.model.tables.push_back(own_slots_[slot]);
    const std::size_t entries = table_at(&whole_.start_values[slot]).size();
    for (Slot entry = 1; entry <= entries; ++entry) part.slots.push_back(slot + entry);
  }
  return own_slots_[slot];
}

void SubmodelMaker::take_rows(std::span<const PrunedRow> pruned_rows, std::span<const double> values, Submodel& part) {
  const Program& source = whole_.program;
  Program& program = part.model.program;
  std::ranges::transform(arithmetic, std::back_inserter(program.kernels), arithmetic_kernel);
  const auto own_input = [&](Slot slot) {
    return slot < whole_.first_parameter() && own_slots_[slot] == no_slot ? frozen_[bits_of(values[slot])]
                                                                          : own(slot, part);
  };
  std::unordered_map<std::uint32_t, std::uint32_t> own_kernels;
  std::vector<Slot> slots;
  auto pruned = pruned_rows.begin();
  while (part.model.first_parameter() < part.model.nominals.size()) {
    const Slot first = part.model.first_parameter();
    if (pruned != pruned_rows.end() && pruned->target == part.slots[first]) {
      const auto own_operand = [&](const PrunedRow::Operand& operand) {
        using enum PrunedRow::Operand::Kind;
        return operand.kind == step   ? first + operand.index
               : operand.kind == slot ? own_input(operand.index)
                                      : frozen_[bits_of(operand.number)];
      };
      for (const auto& [op, operands] : (pruned++)->steps) {
        program.add_row(static_cast<std::uint32_t>(std::ranges::find(arithmetic, op) - arithmetic.begin()),
                        std::array{part.model.first_parameter(), own_operand(operands[0]), own_operand(operands[1])});
      }
      continue;
    }
    const Row row = whole_.row_of(part.slots[first]);
    const std::uint32_t kernel = plain_kernels_[source.row_kernels[row]];
    const auto [known, is_new] = own_kernels.try_emplace(kernel, program.kernels.size());
    if (is_new) {
      part.kernels.push_back(kernel);
      program.kernels.push_back(source.kernels[kernel]);
    }
    slots.clear();
    std::ranges::transform(source.slots(row), std::back_inserter(slots), own_input);
    program.add_row(known->second, slots);
  }
}

void SubmodelMaker::take_items(Submodel& part) {
  Model& model = part.model;
  std::vector<std::uint32_t> numbers;
  for (Slot slot = 0; slot < model.first_parameter(); ++slot) {
    if (own_slots_[part.slots[slot]] == slot) std::ranges::copy(items_[part.slots[slot]], std::back_inserter(numbers));
  }
  std::ranges::sort(numbers);
  numbers.erase(std::ranges::unique(numbers).begin(), numbers.end());
  auto next = numbers.begin();
  std::size_t first = 0;
  for_each_list([&](auto list) {
    for (; next != numbers.end() && *next < first + (whole_.*list).size(); ++next) {
      for_each_slot((model.*list).emplace_back((whole_.*list)[*next - first]),
                    [&](Slot& slot) { slot = own(slot, part); });
    }
    first += (whole_.*list).size();
  });
  // The contacts are the first list, and the families come after the last.
  part.contacts.assign(numbers.begin(), numbers.begin() + std::ssize(model.contacts));
  model.families.resize(numbers.end() - next);
  for (Slot slot = 0; slot < model.unknown_count; ++slot) {
    for (const std::uint32_t number : items_[part.slots[slot]]) {
      if (number >= first) model.families[place_in({next, numbers.end()}, number)].push_back(slot);
    }
  }
  for (Contact& contact : model.contacts) {
    if (contact.pressed_by != Contact::none) contact.pressed_by = place_in(part.contacts, contact.pressed_by);
  }
  for (StateGroup& group : model.groups) {
    for (std::uint32_t& constraint : group.constraints) constraint = place_in(part.constraints, constraint);
  }
}

void SubmodelMaker::take_branches(Submodel& part) {
  part.model.fires_at_start = whole_.fires_at_start;
  for (const std::uint32_t index : part.branches) {
    const WhenBranch& branch = whole_.branches[index];
    part.model.branches.push_back(
        {own(branch.edge, part), own(branch.fired, part), {}, branch.terminates, branch.warns});
    for (const auto [variable, value, kept] : branch.reinits) {
      if (own_slots_[kept] >= part.model.first_parameter()) continue;
      part.model.branches.back().reinits.push_back({own(variable, part), own(value, part), own(kept, part)});
    }
  }
}

Submodel SubmodelMaker::make(Selection selection, std::span<const double> values) {
  Submodel part{.columns = std::move(selection.columns),
                .constraints = std::move(selection.constraints),
                .initial_conditions = std::move(selection.initial_conditions),
                .branches = std::move(selection.branches)};
  Model& model = part.model;
  lay_out(selection, values, part);
  take_rows(selection.pruned_rows, values, part);
  take_items(part);
  take_branches(part);
  for (Slot state = 0; state < model.state_count && part.slots[state] < whole_.explicit_rates.size(); ++state) {
    model.explicit_rates.push_back(own(whole_.explicit_rates[part.slots[state]], part));
  }
  const auto own_equality = [&](Equality sides) { return Equality{own(sides.left, part), own(sides.right, part)}; };
  for (const std::uint32_t k : part.constraints) model.constraints.push_back(own_equality(whole_.constraints[k]));
  for (const std::uint32_t k : part.initial_conditions) {
    model.initial_conditions.push_back(own_equality(whole_.initial_conditions[k]));
  }
  for (Output& column : part.columns) column.slot = own(column.slot, part);
  model.start_values.reserve(part.slots.size());
  for (const Slot slot : part.slots) {
    model.start_values.push_back(values[slot]);
    own_slots_[slot] = no_slot;
  }
  for (const auto& [bits, slot] : frozen_) model.start_values[slot] = std::bit_cast<double>(bits);
  return part;
}

}  // namespace couplet::runtime

#include "compiler/dyad/relations/replay.h"

#include <algorithm>
#include <bit>

#include "compiler/symbolic/traverse.h"

namespace couplet::dyad {
namespace {

/// Recording costs about as much as two evaluations, so the first instances of a class are only evaluated.
constexpr std::size_t instances_before_recording = 2;
/// Each instance may try all recordings of its class, so a class whose instances all differ gets only a few.
constexpr std::size_t most_variants = 4;

/// Whether a structural value holds no expression and no instance, which could be the recorded instance's own.
bool is_literal(const Value& value) {
  switch (value.kind) {
    case Kind::array: return std::ranges::all_of(value.elements(), is_literal);
    case Kind::record: return std::ranges::all_of(value.record->fields, is_literal, &Record::Field::value);
    case Kind::string:
    case Kind::function: return true;
    default: return value.is_constant();
  }
}

bool is_same_literal(const Value& literal, const Value& other) {
  if (literal.kind != other.kind) return false;
  switch (literal.kind) {
    case Kind::array:
      return literal.array == other.array ||
             (literal.shape() == other.shape() && literal.array->is_row == other.array->is_row &&
              std::ranges::equal(literal.elements(), other.elements(), is_same_literal));
    case Kind::record:
      return literal.record == other.record ||
             (literal.record->type == other.record->type &&
              std::ranges::equal(literal.record->fields, other.record->fields, is_same_literal, &Record::Field::value,
                                 &Record::Field::value));
    case Kind::string: return literal.string == other.string;
    case Kind::function: return literal.function == other.function;
    default:
      return other.is_constant() &&
             std::bit_cast<std::uint64_t>(literal.number) == std::bit_cast<std::uint64_t>(other.number);
  }
}

/// Whether neither holds the other. Otherwise one member could be read both as the instance's own and through an
/// `outer`.
bool are_apart(const Instance& a, const Instance& b) {
  const auto is_within = [](const Instance* inner, const Instance& whole) {
    while (inner != nullptr && inner != &whole) inner = inner->parent;
    return inner != nullptr;
  };
  return !is_within(&a, b) && !is_within(&b, a);
}

}  // namespace

void Replay::enter(const Instance& instance) {
  playing_ = recording_ = nullptr;
  Recordings& known = classes_[instance.type];
  if (++known.instances <= instances_before_recording) return;
  for (const Recording& variant : known.variants) {
    if (!fits(variant, instance)) continue;
    playing_ = &variant;
    next_script_ = 0;
    return;
  }
  if (known.variants.size() == most_variants) return;
  recording_ = &known.variants.emplace_back();
  owners_.assign(1, &instance);
  leaves_.clear();
  owner_numbers_ = {{&instance, 0}};
  recorded_members_.clear();
  variable_registers_.clear();
  parameter_registers_.clear();
}

bool Replay::fits(const Recording& recording, const Instance& instance) {
  owners_.assign(1, &instance);
  leaves_.clear();
  for (const Read& read : recording.reads) {
    // A member that is not declared yet, or faulty, is absent here.
    const Value& value = owners_[read.owner]->members[read.member].value;
    if (read.is_folded) {
      if (!is_same_literal(read.value, value)) return false;
      continue;
    }
    if (value.kind != read.value.kind || (value.kind == Kind::array && value.array->shape != read.value.array->shape))
      return false;
    const Value* recorded = read.value.elements().data();
    for (const Value& element : value.elements()) {
      if (element.kind != Kind::instance) {
        leaves_.push_back(element.expr);
      } else if (instance_of(element).type == instance_of(*recorded++).type) {
        owners_.push_back(&instance_of(element));
      } else {
        return false;
      }
    }
  }
  return true;
}

bool Replay::play(const syntax::Equation& equation, std::vector<Sides>& sides) {
  // The equations come in the order of the scripts, except where an `if` goes another way.
  const std::vector<Script>& scripts = playing_->scripts;
  const auto script = std::ranges::find(scripts.begin() + next_script_, scripts.end(), &equation, &Script::equation);
  if (script == scripts.end()) return false;
  next_script_ = script - scripts.begin() + 1;
  results_.clear();
  const auto in = [&](Register at) { return at < script->first ? leaves_[at] : results_[at - script->first]; };
  for (const auto& [kind, op, fields] : script->steps) {
    if (kind == Step::Kind::shared) {
      results_.push_back(static_cast<ExprId>(fields[0]));
    } else if (kind == Step::Kind::derivative) {
      results_.push_back(graph_.variable(graph_[in(fields[0])].derivative().variable, fields[1]));
    } else {
      std::array<ExprId, 3> operands{};
      for (std::size_t k = 0; k < arity(op); ++k) operands[k] = in(fields[k]);
      results_.push_back(graph_.apply(op, operands[0], operands[1], operands[2]));
    }
  }
  for (const auto& [left, right] : script->sides) sides.push_back({in(left), in(right)});
  instances_.builder().report.spend(script->cost, equation.lhs->span);
  instances_.builder().algebra.check_graph(equation.lhs->span);
  return true;
}

/// Returns whether what was read can stand in a recording.
bool Replay::record_read(const Instance& owner, std::uint32_t index) {
  while (owner.members[index].value.kind == Kind::absent) index = owner.type->members[index].alternative;
  const Member& member = owner.type->members[index];
  const Value& value = owner.members[index].value;
  if (recorded_members_.contains(&owner.members[index])) return true;
  // What an `outer` means is the same for all instances, but whether it exists may not be.
  if (member.declaration->kind == syntax::DeclarationKind::outer) {
    return member.declaration->condition == nullptr && are_apart(instance_of(value), *owners_[0]);
  }
  const bool is_folded = InstanceTree::is_folded(owner, member, *member.type);
  if (value.kind == Kind::path || (is_folded && !is_literal(value))) return false;
  // Any other owner is an `outer` or a part of one, and so are its variables and parameters.
  const auto number = owner_numbers_.find(&owner);
  if (number == owner_numbers_.end()) return true;
  recorded_members_.insert(&owner.members[index]);
  recording_->reads.push_back({number->second, index, is_folded, value});
  if (is_folded) return true;
  for (const Value& element : value.elements()) {
    if (element.kind == Kind::instance) {
      owner_numbers_.emplace(&instance_of(element), owners_.size());
      owners_.push_back(&instance_of(element));
      continue;
    }
    const Node leaf = graph_[element.expr];
    if (leaf.op == Op::variable) variable_registers_.emplace(leaf.derivative().variable, leaves_.size());
    if (leaf.op == Op::parameter) parameter_registers_.emplace(leaf.parameter(), leaves_.size());
    leaves_.push_back(element.expr);
  }
  return true;
}

void Replay::record(const syntax::Equation& equation, const Evaluator::Trace& trace, std::span<const Sides> sides,
                    std::size_t cost) {
  const auto is_apart = [&](const Instance* outer) { return are_apart(*outer, *owners_[0]); };
  if (!trace.is_pure || !std::ranges::all_of(trace.outers, is_apart)) return;
  for (const auto& [owner, index] : trace.members) {
    if (!record_read(*owner, index)) return;
  }
  Script& script = recording_->scripts.emplace_back(Script{&equation, cost, static_cast<Register>(leaves_.size())});
  const auto add = [&](const Step& step) {
    script.steps.push_back(step);
    return static_cast<Register>(script.first + script.steps.size() - 1);
  };
  std::unordered_map<ExprId, Register> registers;
  const auto register_for = [&](ExprId id) {
    const Node node = graph_[id];
    if (node.op == Op::parameter && parameter_registers_.contains(node.parameter()))
      return parameter_registers_.at(node.parameter());
    if (node.op == Op::variable && variable_registers_.contains(node.derivative().variable)) {
      const auto [variable, order] = node.derivative();
      const Register own = variable_registers_.at(variable);
      return order == 0 ? own : add({Step::Kind::derivative, node.op, {own, order}});
    }
    if (arity(node.op) == 0) return add({Step::Kind::shared, node.op, {index_of(id)}});
    Step step{Step::Kind::operation, node.op};
    for (std::size_t k = 0; k < arity(node.op); ++k) step.fields[k] = registers.at(node.fields[k]);
    return add(step);
  };
  std::vector<ExprId> stack;
  for (const auto& [left, right] : sides) {
    for (const ExprId side : {left, right}) {
      visit_operands_first(
          graph_, side, stack, [&](ExprId id) { return registers.contains(id); },
          [&](ExprId id) { registers.emplace(id, register_for(id)); });
    }
    script.sides.emplace_back(registers.at(left), registers.at(right));
  }
}

}  // namespace couplet::dyad

#include "runtime/modes/mode_graph.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>

namespace couplet::runtime {
namespace {

using Value = ModeGraph::Value;
using enum ModeGraph::Motion;

/// Up to this exponent a whole power is a product, which has a series at 0 too.
constexpr double highest_product = 16;

bool is(Value value, double number) { return value.motion == constant && value.number == number; }

}  // namespace

void ModeGraph::reset(const Model& model, const double* values) {
  state_count_ = model.state_count;
  values_ = values;
  numbered_ = 0;
  forms_.clear();
  sum_nodes_.clear();
  operations_.clear();
  nodes_.clear();
  for (Slot state = 0; state < state_count_; ++state)
    add({.op = Op::parameter, .motion = general, .number = values[state]});
  add({.op = Op::time, .motion = timed, .number = values[model.time_slot()]});
  constants_ = {
      {std::bit_cast<std::uint64_t>(1.0), add({.op = Op::constant, .motion = Motion::constant, .number = 1})}};
}

NodeId ModeGraph::add(const Node& node) {
  nodes_.push_back(node);
  return static_cast<NodeId>(nodes_.size() - 1);
}

Value ModeGraph::discrete(Slot slot) {
  return leaf(add({.op = Op::discrete, .motion = still, .operands = {slot}, .number = values_[slot]}));
}
Value ModeGraph::unknown() { return leaf(add({Op::parameter, unsolved})); }

FormId ModeGraph::form_of(Value value) {
  return value.motion == Motion::constant ? forms_.single(one(), value.number) : value.form;
}

NodeId ModeGraph::node_of(Value value) {
  if (value.motion == Motion::constant) {
    const auto [known, is_new] = constants_.try_emplace(std::bit_cast<std::uint64_t>(value.number));
    if (is_new) known->second = add({.op = Op::constant, .motion = Motion::constant, .number = value.number});
    return known->second;
  }
  const std::span<const AffineForms::Term> terms = forms_[value.form];
  if (terms.size() == 1 && terms[0].value == 1) return terms[0].node;
  sum_nodes_.resize(forms_.count(), no_slot);
  if (sum_nodes_[value.form] == no_slot) sum_nodes_[value.form] = add({Op::variable, value.motion, {}, value.form});
  return sum_nodes_[value.form];
}

Value ModeGraph::sum(FormId form) {
  Value result{Motion::constant, form};
  for (const AffineForms::Term& term : forms_[form]) {
    result.motion = std::max(result.motion, nodes_[term.node].motion);
    if (term.node == one()) result.number = static_cast<double>(term.value);
  }
  return result;
}

Value ModeGraph::operation(Op op, Motion motion, Value a, Value b, Value c) {
  const std::array operands{node_of(a), arity(op) > 1 ? node_of(b) : one(), arity(op) > 2 ? node_of(c) : one()};
  const auto [known, is_new] = operations_.try_emplace({op, operands[0], operands[1], operands[2]});
  if (is_new) known->second = add({op, motion, operands});
  return leaf(known->second);
}

FormId ModeGraph::tangent_of(Value value) {
  if (value.motion <= still) return AffineForms::zero;
  const FormId own = nodes_[node_of(value)].form;
  return own != AffineForms::zero ? own : value.form;
}

/// A product has its constant in `b`.
Value ModeGraph::linear(Op op, Value a, Value b) {
  const bool is_sum = op == Op::add || op == Op::subtract;
  if (op != Op::negate && is(b, is_sum ? 0 : 1)) return a;
  if (op == Op::add && is(a, 0)) return b;
  if (op == Op::multiply && is(b, 0)) return b;
  const auto combine = [&](FormId left, FormId right) {
    if (is_sum) return forms_.combine(left, op == Op::add ? 1 : -1, right);
    const long double number = op == Op::negate ? -1 : b.number;
    return forms_.combine(AffineForms::zero, op == Op::divide ? 1 / number : number, left);
  };
  const Motion motion = std::max(a.motion, b.motion);
  if (motion > timed) return sum(combine(form_of(a), is_sum ? form_of(b) : AffineForms::zero));
  const FormId tangent = combine(tangent_of(a), tangent_of(b));
  const Value result = operation(op, tangent == AffineForms::zero ? still : timed, a, b);
  nodes_[node_of(result)].form = tangent;
  return result;
}

Value ModeGraph::apply(Op op, Value a, Value b, Value c) {
  if (op >= Op::select && a.motion == Motion::constant) return a.number != 0 ? b : c;
  if (op == Op::multiply && a.motion == Motion::constant) std::swap(a, b);
  const Motion motion = std::max({a.motion, b.motion, c.motion});
  if (motion == Motion::constant) return constant(compute(op, a.number, b.number));
  if (motion == unsupported) return {};
  if (op == Op::no_event) return a;
  const bool is_scaled = (op == Op::multiply || op == Op::divide) && b.motion == Motion::constant;
  if (is_scaled || op == Op::negate || op == Op::add || op == Op::subtract) return linear(op, a, b);
  if (op == Op::multiply && a.motion < unsolved) std::swap(a, b);
  if ((op == Op::multiply || op == Op::divide) && a.motion == unsolved && b.motion < unsolved)
    return scale_unknowns(a, op == Op::divide ? apply(op, constant(1), b) : b);
  if (motion == unsolved) return {};
  if (op >= Op::select) return operation(Op::select, std::max({still, b.motion, c.motion}), a, b, c);
  return motion == still ? operation(op, still, a, b) : nonlinear(op, motion, a, b);
}

Value ModeGraph::nonlinear(Op op, Motion motion, Value a, Value b) {
  if (is_correction(op)) return operation(op, still, a, b);
  switch (op) {
    case Op::multiply: return a.motion == still ? operation(op, motion, b, a) : operation(op, motion, a, b);
    case Op::divide: {
      if (b.motion != still) return operation(op, motion, a, b);
      const NodeId reciprocal = node_of(apply(op, constant(1), b));
      const Value result = operation(op, motion, a, b);
      nodes_[node_of(result)].slope = reciprocal;
      return result;
    }
    case Op::less:
    case Op::less_equal: return operation(op, still, apply(Op::subtract, a, b), constant(0));
    case Op::abs: return apply(Op::select, apply(Op::less, a), apply(Op::negate, a), a);
    case Op::min: return apply(Op::select, apply(Op::less, a, b), a, b);
    case Op::max: return apply(Op::select, apply(Op::less, a, b), b, a);
    case Op::hypot: return apply(Op::sqrt, apply(Op::add, apply(Op::multiply, a, a), apply(Op::multiply, b, b)));
    case Op::power: return power(a, b);
    default: return op >= Op::sqrt && op <= Op::atanh ? function(op, a, b) : Value();
  }
}

Value ModeGraph::power(Value base, Value exponent) {
  if (exponent.motion > still) return apply(Op::exp, apply(Op::multiply, exponent, apply(Op::log, base)));
  const double count = std::abs(exponent.number);
  if (exponent.motion == still || count != std::floor(count) || count > highest_product)
    return function(Op::power, base, exponent);
  Value result = constant(1);
  for (auto bits = static_cast<unsigned>(count); bits != 0; bits /= 2) {
    if (bits % 2 != 0) result = apply(Op::multiply, result, base);
    if (bits > 1) base = apply(Op::multiply, base, base);
  }
  return exponent.number < 0 ? apply(Op::divide, constant(1), result) : result;
}

Value ModeGraph::function(Op op, Value a, Value b) {
  const Value result = operation(op, a.motion, a, b);
  const NodeId node = node_of(result);
  if (nodes_[node].slope != no_slot) return result;
  // This ends the recursion: the derivative of a sine is a cosine, whose derivative is this sine again.
  nodes_[node].slope = node;
  const NodeId slope = node_of(slope_of(op, a, b, result));
  nodes_[node].slope = slope;
  return result;
}

Value ModeGraph::slope_of(Op op, Value a, Value b, Value result) {
  using std::numbers::pi;
  const auto times = [&](double factor, Value x) { return apply(Op::multiply, x, constant(factor)); };
  const auto over = [&](double factor, Value x) { return apply(Op::divide, constant(factor), x); };
  const auto quadratic = [&](double offset, double factor, Value x) {
    return apply(Op::add, constant(offset), times(factor, apply(Op::multiply, x, x)));
  };
  switch (op) {
    case Op::sqrt: return over(0.5, result);
    case Op::cbrt: return apply(Op::divide, times(1.0 / 3, result), a);
    case Op::power: return apply(Op::divide, apply(Op::multiply, b, result), a);
    case Op::exp: return result;
    case Op::expm1: return apply(Op::exp, a);
    case Op::log: return over(1, a);
    case Op::log2: return over(std::numbers::log2e, a);
    case Op::log10: return over(std::numbers::log10e, a);
    case Op::log1p: return over(1, apply(Op::add, a, constant(1)));
    case Op::erf: return times(2 * std::numbers::inv_sqrtpi, apply(Op::exp, quadratic(0, -1, a)));
    case Op::erfc: return times(-2 * std::numbers::inv_sqrtpi, apply(Op::exp, quadratic(0, -1, a)));
    case Op::sin: return apply(Op::cos, a);
    case Op::cos: return times(-1, apply(Op::sin, a));
    case Op::sind: return times(pi / 180, apply(Op::cosd, a));
    case Op::cosd: return times(-pi / 180, apply(Op::sind, a));
    case Op::sinpi: return times(pi, apply(Op::cospi, a));
    case Op::cospi: return times(-pi, apply(Op::sinpi, a));
    case Op::tan: return quadratic(1, 1, result);
    case Op::asin: return over(1, apply(Op::sqrt, quadratic(1, -1, a)));
    case Op::acos: return over(-1, apply(Op::sqrt, quadratic(1, -1, a)));
    case Op::atan: return over(1, quadratic(1, 1, a));
    case Op::sinh: return apply(Op::cosh, a);
    case Op::cosh: return apply(Op::sinh, a);
    case Op::tanh: return quadratic(1, -1, result);
    case Op::asinh: return over(1, apply(Op::sqrt, quadratic(1, 1, a)));
    case Op::acosh: return over(1, apply(Op::sqrt, quadratic(-1, 1, a)));
    default: return over(1, quadratic(1, -1, a));  // atanh
  }
}

Value ModeGraph::apply_to_table(Op op, Value position, Slot table) {
  if (position.motion == Motion::constant)
    return constant(compute_on_table(op, position.number, table_at(values_ + table)));
  if (position.motion != still) return {};
  const NodeId operand = node_of(position);
  return leaf(add({op, still, {operand, table, one()}}));
}

Value ModeGraph::scale_unknowns(Value affine, Value coefficient) {
  FormId known = affine.form;
  FormId scaled = AffineForms::zero;
  for (std::size_t k = 0; k < forms_[affine.form].size(); ++k) {
    const AffineForms::Term term = forms_[affine.form][k];
    const Node node = nodes_[term.node];
    if (node.motion != unsolved) continue;
    const bool is_product = node.op == Op::multiply;
    const Value whole = is_product ? apply(Op::multiply, leaf(node.operands[0]), coefficient) : coefficient;
    const Value product = operation(Op::multiply, unsolved, whole, leaf(is_product ? node.operands[1] : term.node));
    known = forms_.substitute(known, term.node, AffineForms::zero);
    scaled = forms_.combine(scaled, {term.value, term.size}, product.form);
  }
  return apply(Op::add, sum(scaled), apply(Op::multiply, sum(known), coefficient));
}

double ModeGraph::number_of(Value value) {
  const NodeId wanted = node_of(value);
  for (; numbered_ <= wanted; ++numbered_) {
    Node& node = nodes_[numbered_];
    const auto [a, b, c] = node.operands;
    if (node.op == Op::variable) {
      for (const AffineForms::Term& term : forms_[node.form])
        node.number += static_cast<double>(term.value) * nodes_[term.node].number;
    } else if (reads_table(node.op)) {
      node.number = compute_on_table(node.op, nodes_[a].number, table_at(values_ + b));
    } else if (arity(node.op) > 0) {
      node.number = compute(node.op, nodes_[a].number, nodes_[b].number, nodes_[c].number);
    }
  }
  return nodes_[wanted].number;
}

}  // namespace couplet::runtime

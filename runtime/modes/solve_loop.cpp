#include "runtime/modes/solve_loop.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <tuple>
#include <utility>

namespace couplet::runtime {
namespace {

using Motion = ModeGraph::Motion;
using Term = AffineForms::Term;
using Value = ModeGraph::Value;

/// The parameters have only the digits of a double, so a singular system may keep a pivot of some last digits.
constexpr double least_constant_pivot = 1e-13;
/// A pivot that varies is computed in doubles. It must be this fraction of its terms, and may shrink to the second
/// fraction of itself, which leaves it 8 digits.
constexpr double least_varying_pivot = 1e-4;
constexpr double most_shrinking = 1e-4;
/// A pivot is stable if it is this fraction of the largest in its row.
constexpr double stable_share = 0.1;
/// Eliminating unknowns with varying coefficients takes a cubic number of products of series in each step.
constexpr std::size_t most_varying_unknowns = 6;

class LoopSolver {
 public:
  LoopSolver(ModeGraph& graph, NodeId first, std::size_t count)
      : graph_(graph), first_(first), varies_(count), solution_(count) {}

  bool load(std::span<const Value> residuals) {
    for (const Value residual : residuals) {
      if (residual.motion != Motion::unsolved) return false;
      equations_.push_back(residual.form);
      for (const Term& term : forms_[residual.form]) {
        if (is_product(term.node)) varies_[unknown_in(term.node)] = true;
      }
    }
    for (std::size_t k = 0; k < varies_.size(); ++k) {
      if (varies_[k]) varying_.push_back(k);
    }
    return varying_.size() <= most_varying_unknowns;
  }

  bool eliminate_constants(std::size_t most_terms) {
    while (equations_.size() > varying_.size()) {
      std::optional<Choice> best;
      for (std::size_t row = 0; row < equations_.size(); ++row) {
        const std::optional<Choice> choice = choice_in(row);
        if (choice && (!best || choice->cost < best->cost)) best = choice;
      }
      if (!best || forms_.term_count() > most_terms) return false;
      const auto [value, size, node] = best->pivot;
      const AffineForms::Weight factor{-1 / value, static_cast<double>(size / (value * value))};
      const FormId solved = forms_.combine(AffineForms::zero, factor, equations_[best->row], node);
      eliminated_.emplace_back(node - first_, solved);
      equations_.erase(equations_.begin() + static_cast<std::ptrdiff_t>(best->row));
      for (FormId& equation : equations_) equation = forms_.substitute(equation, node, solved);
    }
    return true;
  }

  bool eliminate_varying(std::vector<Mode::Pivot>& pivots) {
    std::vector<std::vector<Entry>> rows;
    rows.reserve(equations_.size());
    for (const FormId equation : equations_) rows.push_back(entries_of(equation));
    std::vector<std::size_t> columns;
    for (std::size_t row = 0; row < rows.size(); ++row) {
      const auto magnitude = [&](const Entry& entry) { return std::abs(graph_.number_of(entry.value)); };
      const std::size_t column =
          std::ranges::max_element(rows[row].begin(), rows[row].end() - 1, {}, magnitude) - rows[row].begin();
      const Entry pivot = std::exchange(rows[row][column], {});
      if (!(magnitude(pivot) > least_varying_pivot * pivot.size)) return false;
      columns.push_back(column);
      if (pivot.value.motion != Motion::constant)
        pivots.push_back({graph_.node_of(pivot.value), most_shrinking * graph_.number_of(pivot.value)});
      const Value reciprocal = graph_.apply(Op::divide, ModeGraph::constant(-1), pivot.value);
      for (Entry& entry : rows[row]) entry = {times(entry.value, reciprocal), entry.size / magnitude(pivot)};
      for (std::size_t below = row + 1; below < rows.size(); ++below) {
        const Entry factor = std::exchange(rows[below][column], {});
        for (std::size_t k = 0; k < rows[row].size(); ++k) {
          rows[below][k] = {plus(rows[below][k].value, times(factor.value, rows[row][k].value)),
                            rows[below][k].size + magnitude(factor) * rows[row][k].size};
        }
      }
    }
    for (std::size_t row = rows.size(); row-- > 0;) {
      Value& value = solution_[varying_[columns[row]]] = rows[row].back().value;
      for (std::size_t later = row + 1; later < rows.size(); ++later)
        value = plus(value, times(rows[row][columns[later]].value, solution_[varying_[columns[later]]]));
    }
    return true;
  }

  std::vector<Value> substitute_back(std::size_t most_terms) {
    for (auto step = eliminated_.rbegin(); step != eliminated_.rend(); ++step) {
      FormId form = step->second;
      for (std::size_t k = 0; k < forms_[step->second].size(); ++k) {
        const NodeId node = forms_[step->second][k].node;
        if (!is_unsolved(node)) continue;
        const Value unknown = solution_[unknown_in(node)];
        const Value value = is_product(node) ? times(unknown, graph_.leaf(graph_.nodes()[node].operands[0])) : unknown;
        form = forms_.substitute(form, node, graph_.form_of(value));
      }
      if (forms_.term_count() > most_terms) return {};
      solution_[step->first] = graph_.sum(form);
    }
    return std::move(solution_);
  }

 private:
  struct Choice {
    std::size_t row;
    Term pivot;
    /// How far it is from stable, whether it spreads a varying coefficient, and the fill.
    std::tuple<double, bool, std::size_t> cost;
  };
  struct Entry {
    Value value = ModeGraph::constant(0);
    double size = 0;  ///< The sum of the magnitudes that it was added up from.
  };

  [[nodiscard]] bool is_unsolved(NodeId node) const { return graph_.nodes()[node].motion == Motion::unsolved; }
  [[nodiscard]] bool is_product(NodeId node) const { return is_unsolved(node) && node >= first_ + varies_.size(); }
  [[nodiscard]] std::size_t unknown_in(NodeId node) const {
    return (is_product(node) ? graph_.nodes()[node].operands[1] : node) - first_;
  }
  Value times(Value a, Value b) { return graph_.apply(Op::multiply, a, b); }
  Value plus(Value a, Value b) { return graph_.apply(Op::add, a, b); }

  [[nodiscard]] std::optional<Choice> choice_in(std::size_t row) const {
    std::optional<Term> pivot;
    long double largest = 0;
    bool has_product = false;
    std::size_t count = 0;
    for (const Term& term : forms_[equations_[row]]) {
      if (term.node < first_ || !is_unsolved(term.node)) continue;
      ++count;
      has_product |= is_product(term.node);
      if (is_product(term.node)) continue;
      largest = std::max(largest, std::abs(term.value));
      const bool is_eligible = !varies_[term.node - first_] && std::abs(term.value) > least_constant_pivot * term.size;
      if (is_eligible && (!pivot || std::abs(term.value) > std::abs(pivot->value))) pivot = term;
    }
    if (!pivot) return std::nullopt;
    const auto shortfall = static_cast<double>(stable_share * largest / std::abs(pivot->value));
    return Choice{row, *pivot, {std::max(shortfall, 1.0), has_product, count}};
  }

  /// The coefficient of each varying unknown, and then the rest.
  std::vector<Entry> entries_of(FormId equation) {
    std::vector<Entry> entries(varying_.size() + 1);
    FormId rest = equation;
    for (std::size_t k = 0; k < forms_[equation].size(); ++k) {
      const Term term = forms_[equation][k];
      if (!is_unsolved(term.node)) continue;
      rest = forms_.substitute(rest, term.node, AffineForms::zero);
      const Value coefficient =
          is_product(term.node) ? graph_.leaf(graph_.nodes()[term.node].operands[0]) : ModeGraph::constant(1);
      Entry& entry = entries[std::ranges::find(varying_, unknown_in(term.node)) - varying_.begin()];
      entry.value = plus(entry.value, times(coefficient, ModeGraph::constant(static_cast<double>(term.value))));
      entry.size += std::abs(static_cast<double>(term.value) * graph_.number_of(coefficient));
    }
    entries.back().value = graph_.sum(rest);
    return entries;
  }

  ModeGraph& graph_;
  AffineForms& forms_ = graph_.forms();
  NodeId first_;
  std::vector<bool> varies_;  ///< For each unknown, whether a coefficient of it does.
  std::vector<std::size_t> varying_;
  std::vector<FormId> equations_;
  std::vector<std::pair<std::size_t, FormId>> eliminated_;
  std::vector<Value> solution_;
};

}  // namespace

std::vector<Value> solve_loop(ModeGraph& graph, std::span<const Value> residuals, NodeId first, std::size_t most_terms,
                              std::vector<Mode::Pivot>& pivots) {
  LoopSolver solver(graph, first, residuals.size());
  if (!solver.load(residuals) || !solver.eliminate_constants(most_terms) || !solver.eliminate_varying(pivots))
    return {};
  return solver.substitute_back(most_terms);
}

}  // namespace couplet::runtime

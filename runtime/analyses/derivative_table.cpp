#include "runtime/analyses/derivative_table.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "runtime/analyses/linearize.h"
#include "runtime/core/sweeps.h"
#include "runtime/graph/adjacency.h"

namespace couplet::runtime {
namespace {

using graph::Index;
using graph::none;

/// A slot that depends on more causes is wide: it would need as many responses.
constexpr std::size_t most_causes = 32;
/// A reverse sweep passes over the rows that its effect does not read, and so is this much faster than a response.
constexpr std::size_t reverse_speed = 2;

/// Which causes each slot depends on.
class Dependences {
 public:
  Dependences(const Program& program, const Schedule& schedule, std::size_t slot_count, std::span<const Slot> causes)
      : list_of_(slot_count) {
    lists_.end_row();
    for (Index column = 0; column < causes.size(); ++column) store(causes[column], {&column, 1});
    std::vector<Index> merged;
    for (const Row row : schedule.rows()) {
      const std::span<const Slot> inputs = program.inputs(row);
      list_of_[program.target(row)] = none;
      if (std::ranges::any_of(inputs, [&](Slot input) { return is_wide(input); })) continue;
      merged.clear();
      for (const Slot input : inputs) merged.insert(merged.end(), (*this)[input].begin(), (*this)[input].end());
      std::ranges::sort(merged);
      merged.erase(std::ranges::unique(merged).begin(), merged.end());
      if (merged.size() <= most_causes) store(program.target(row), merged);
    }
  }

  [[nodiscard]] bool is_wide(Slot slot) const { return list_of_[slot] == none; }
  /// Empty if it is wide.
  [[nodiscard]] std::span<const Index> operator[](Slot slot) const {
    return lists_[is_wide(slot) ? 0 : list_of_[slot]];
  }

 private:
  void store(Slot slot, std::span<const Index> columns) {
    list_of_[slot] = lists_.size();
    lists_.columns.insert(lists_.columns.end(), columns.begin(), columns.end());
    lists_.end_row();
  }

  graph::Adjacency lists_;
  std::vector<Index> list_of_;
};

/// Greedily, so that the columns of a group share no row.
std::vector<std::vector<Index>> group_columns(const graph::Adjacency& pattern, const graph::Adjacency& rows_of) {
  std::vector<std::vector<Index>> groups;
  std::vector<Index> group_of(rows_of.size(), none);
  std::vector<Index> last_barred(rows_of.size(), none);
  for (Index column = 0; column < rows_of.size(); ++column) {
    for (const Index row : rows_of[column]) {
      for (const Index other : pattern[row]) {
        if (group_of[other] != none) last_barred[group_of[other]] = column;
      }
    }
    Index group = 0;
    while (last_barred[group] == column) ++group;
    if (group == groups.size()) groups.emplace_back();
    groups[group_of[column] = group].push_back(column);
  }
  return groups;
}

std::vector<double> respond_to(Tangent& tangent, std::size_t cause_count, std::span<const Index> columns) {
  std::vector<double> changes(cause_count);
  for (const Index column : columns) changes[column] = 1;
  return tangent.respond(changes);
}

/// False if that would take longer than a response for each cause.
bool fill_sparsely(const Model& model, const RunData& data, Tangent& tangent, std::span<const Slot> causes,
                   std::span<const Slot> effects, Matrix& table) {
  const Dependences dependences(model.program, tangent.schedule(), data.values.size(), causes);
  const auto wide_count = std::ranges::count_if(effects, [&](Slot effect) { return dependences.is_wide(effect); });
  if (causes.size() <= most_causes || std::cmp_greater(wide_count, reverse_speed * causes.size())) return false;
  std::vector<double> adjoints(data.values.size());
  graph::Adjacency pattern;
  for (const Slot effect : effects) {
    if (dependences.is_wide(effect)) {
      std::fill_n(adjoints.begin(), model.first_parameter(), 0.0);
      adjoints[effect] = 1;
      propagate_adjoints(model.program, tangent.schedule(), data.partials.data(), adjoints.data());
      std::ranges::transform(causes, table[pattern.size()].begin(), [&](Slot cause) { return adjoints[cause]; });
    }
    for (const Index column : dependences[effect]) pattern.add(column);
    pattern.end_row();
  }
  const graph::Adjacency rows_of = pattern.transposed(static_cast<Index>(causes.size()));
  for (const std::vector<Index>& group : group_columns(pattern, rows_of)) {
    const std::vector<double> response = respond_to(tangent, causes.size(), group);
    for (const Index column : group) {
      for (const Index row : rows_of[column]) table[row][column] = response[row];
    }
  }
  return true;
}

}  // namespace

Matrix derivative_table(const Model& model, const RunData& data, Tangent& tangent, std::span<const Slot> causes,
                        std::span<const Slot> effects) {
  Matrix table(effects.size(), std::vector<double>(causes.size()));
  if (!model.constraints.empty() || !fill_sparsely(model, data, tangent, causes, effects, table)) {
    for (Index column = 0; column < causes.size(); ++column) {
      const std::vector<double> response = respond_to(tangent, causes.size(), {&column, 1});
      for (std::size_t row = 0; row < effects.size(); ++row) table[row][column] = response[row];
    }
  }
  for (std::size_t row = 0; row < effects.size(); ++row) {
    const auto is_finite = [value = data.values[effects[row]]](double slope) { return std::isfinite(slope + value); };
    if (!std::ranges::all_of(table[row], is_finite))
      throw NoLinearModel{NoLinearModel::Reason::unbounded, effects[row]};
  }
  return table;
}

}  // namespace couplet::runtime

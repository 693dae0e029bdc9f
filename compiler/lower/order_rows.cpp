#include "compiler/lower/order_rows.h"

#include <deque>

#include "runtime/graph/adjacency.h"

namespace couplet {

std::vector<std::uint32_t> order_rows(const Rows& rows, std::span<const Cell> residual_cells) {
  const auto count = static_cast<std::uint32_t>(rows.rows.size());
  std::vector<std::uint32_t> producers(rows.cell_count, graph::none);
  graph::Adjacency needs;
  needs.starts.reserve(count + 1);
  needs.columns.reserve(rows.operands.size());
  for (std::uint32_t row = 0; row < count; ++row) {
    for (const Cell input : rows.inputs(row)) {
      if (producers[input] != graph::none) needs.add(producers[input]);
    }
    needs.end_row();
    producers[rows.target(row)] = row;
  }
  std::vector<bool> in_residuals(count);
  for (const Cell cell : residual_cells) {
    if (producers[cell] != graph::none) in_residuals[producers[cell]] = true;
  }
  std::vector<std::uint32_t> waiting(count);
  for (std::uint32_t row = count; row-- > 0;) {
    waiting[row] = static_cast<std::uint32_t>(needs[row].size());
    for (const std::uint32_t needed : needs[row]) in_residuals[needed] = in_residuals[needed] || in_residuals[row];
  }

  const graph::Adjacency users = needs.transposed(count);
  std::vector<std::uint32_t> order;
  order.reserve(count);
  std::vector<std::vector<std::uint32_t>> ready(rows.shapes.size());
  std::deque<std::uint32_t> ready_shapes;
  for (const bool is_residual_phase : {true, false}) {
    const auto release = [&](std::uint32_t row) {
      if (waiting[row] > 0 || in_residuals[row] != is_residual_phase) return;
      const std::uint32_t shape = rows.rows[row].shape;
      if (ready[shape].empty()) ready_shapes.push_back(shape);
      ready[shape].push_back(row);
    };
    for (std::uint32_t row = 0; row < count; ++row) release(row);
    for (; !ready_shapes.empty(); ready_shapes.pop_front()) {
      // Rows of this shape that become ready meanwhile join the run.
      std::vector<std::uint32_t>& run = ready[ready_shapes.front()];
      for (std::size_t next = 0; next < run.size();) {
        order.push_back(run[next++]);
        for (const std::uint32_t user : users[order.back()]) {
          --waiting[user];
          release(user);
        }
      }
      run.clear();
    }
  }
  return order;
}

}  // namespace couplet

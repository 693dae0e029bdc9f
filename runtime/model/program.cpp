#include "runtime/model/program.h"

#include <algorithm>

namespace couplet::runtime {
namespace {

/// A shorter run is not worth a second thread.
constexpr std::uint32_t shortest_divisible_run = 2048;

bool has_independent_rows(const Schedule::Run& run, const Slot* table) {
  const std::uint32_t width = run.kernel->width;
  const std::span slots(table + run.start, std::size_t{run.count} * width);
  bool is_independent = true;
  for (std::uint32_t row = 0; row < run.count && is_independent; ++row) {
    is_independent = slots[std::size_t{row} * width] == slots.front() + row;
    for (const Slot input : slots.subspan(std::size_t{row} * width + 1, run.kernel->varying)) {
      is_independent &= input - slots.front() >= run.count;
    }
  }
  return is_independent;
}

}  // namespace

Schedule::Schedule(const Program& program, std::size_t slot_count, std::span<const Slot> wanted, Crossings mode)
    : table_(program.table.data()), needed_(slot_count) {
  for (const Slot slot : wanted) needed_[slot] = true;
  for (Row row = wanted.empty() ? 0 : program.size(); row-- > 0;) {
    if (!needed_[program.target(row)] || (mode == Crossings::held && program.kernel(row).is_crossing)) continue;
    rows_.push_back(row);
    for (const Slot input : program.inputs(row)) needed_[input] = true;
  }
  std::ranges::reverse(rows_);
  Row next = 0;
  for (std::uint32_t place = 0; place < rows_.size(); ++place) {
    const Row row = rows_[place];
    const Kernel* kernel = &program.kernel(row);
    if (runs_.empty() || row != next || runs_.back().kernel != kernel) {
      runs_.push_back({kernel, program.row_starts[row], 0, place});
    }
    ++runs_.back().count;
    next = row + 1;
  }
  for (Run& run : runs_) run.is_divisible = run.count >= shortest_divisible_run && has_independent_rows(run, table_);
}

}  // namespace couplet::runtime

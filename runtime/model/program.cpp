#include "runtime/model/program.h"

#include <algorithm>

namespace couplet::runtime {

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
  for (const Row row : rows_) {
    const Kernel* kernel = &program.kernel(row);
    if (runs_.empty() || row != next || runs_.back().kernel != kernel) {
      runs_.push_back({kernel, program.row_starts[row], 0});
    }
    ++runs_.back().count;
    next = row + 1;
  }
}

}  // namespace couplet::runtime

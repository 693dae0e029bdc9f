#include "runtime/contact/islands.h"

#include <tuple>

#include "runtime/core/sweeps.h"
#include "runtime/graph/disjoint_sets.h"

namespace couplet::runtime {
namespace {

/// The slots that the forces act on. For the unknowns, one response to all forces shows that, with pseudo-random sizes
/// that do not cancel. Rows go by their partials instead, since the terms of a constraint cancel by design.
std::vector<bool> reached_slots(const Model& model, const RunData& data, Tangent& tangent,
                                std::span<const std::uint32_t> contacts) {
  std::vector<double> forces(model.contacts.size());
  for (const std::uint32_t index : contacts) forces[index] = pattern_at(index, 0);
  std::ignore = tangent.respond(forces);
  std::vector<bool> is_reached(data.values.size());
  for (Slot slot = 0; slot < model.first_target(); ++slot) is_reached[slot] = tangent.changes()[slot] != 0;
  for (const Row row : tangent.schedule().rows()) {
    for_each_partial(model.program, row, data.partials.data(), [&](Slot input, double) {
      if (is_reached[input]) is_reached[model.program.target(row)] = true;
    });
  }
  return is_reached;
}

}  // namespace

std::vector<std::uint32_t> find_islands(const Model& model, const RunData& data, Tangent& tangent,
                                        std::span<const std::uint32_t> contacts) {
  const std::vector<bool> is_reached = reached_slots(model, data, tangent, contacts);
  graph::DisjointSets sets(data.values.size());
  // A row that leads to nothing of interest, such as the acceleration of a gap that is wide open, joins nothing.
  std::vector<bool> matters(data.values.size());
  const auto attach = [&](Slot slot, Slot to) {
    if (!is_reached[slot]) return;
    matters[slot] = true;
    if (is_reached[to]) sets.join(slot, to);
  };
  for (const auto [left, right] : model.constraints) {
    attach(left, right);
    attach(right, left);
  }
  for (const std::uint32_t index : contacts) {
    const Contact& contact = model.contacts[index];
    for (const Slot slot :
         {contact.acceleration, contact.force, contact.limit, model.contacts[index + contact.other_axis].applied}) {
      attach(slot, contact.applied);
    }
  }
  const std::vector<Row>& rows = tangent.schedule().rows();
  for (std::size_t place = rows.size(); place-- > 0;) {
    const Slot target = model.program.target(rows[place]);
    if (!matters[target]) continue;
    for_each_partial(model.program, rows[place], data.partials.data(),
                     [&](Slot input, double) { attach(input, target); });
  }
  std::vector<std::uint32_t> islands;
  islands.reserve(contacts.size());
  for (const std::uint32_t index : contacts) islands.push_back(sets.find(model.contacts[index].applied));
  return islands;
}

}  // namespace couplet::runtime

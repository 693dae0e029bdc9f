#pragma once

#include <span>
#include <vector>

#include "runtime/dae/tangent.h"

namespace couplet::runtime {

/// Finding the islands costs about as much as the responses to this many forces.
inline constexpr std::size_t contacts_worth_islands = 4;

/// Sorts some contacts into islands: no force in one changes an acceleration, a force, a limit or an unknown of another
/// at this instant. So one substitution gives the responses to one force of each island. Springs and dampers join no
/// islands, since they act only through the states.
///
/// Needs:    a prepared `tangent` whose causes are the `applied` forces of all contacts.
/// Promises: for each of the `contacts`, a number that it shares with those of its island.
/// Cost:     one response, and two sweeps over its rows.
[[nodiscard]] std::vector<std::uint32_t> find_islands(const Model& model, const RunData& data, Tangent& tangent,
                                                      std::span<const std::uint32_t> contacts);

}  // namespace couplet::runtime

#include "runtime/parts/removable_contacts.h"

#include <algorithm>

#include "runtime/parts/vanishing_terms.h"

namespace couplet::runtime {
namespace {

using Member = RemovableContact::Member;

/// If a gap reads the states along more paths, as it does far along a chain of joints, its interval bounds are too wide
/// to be of use.
constexpr std::uint32_t most_paths = 256;

/// The unknown that the slot is, or is the negative of.
Slot unknown_behind(const Model& model, Slot slot) {
  while (model.is_target(slot)) {
    const Kernel& kernel = model.program.kernel(model.row_of(slot));
    const auto only_passes = [](const Instruction& step) { return step.op == Op::variable || step.op == Op::negate; };
    if (kernel.varying != 1 || !std::ranges::all_of(kernel.tape, only_passes)) break;
    slot = model.program.inputs(model.row_of(slot))[0];
  }
  return model.is_algebraic(slot) ? slot : no_slot;
}

/// Finds the force, the constraint and the zero crossings of each contact. Only these read its `applied`, `low` and
/// `high`.
std::vector<Member> members_of(const Model& model) {
  std::vector<Member> members;
  std::vector<std::uint32_t> owners(model.start_values.size(), Contact::none);
  for (const Contact& item : model.contacts) {
    const auto index = static_cast<std::uint32_t>(members.size());
    owners[item.applied] = owners[item.low] = owners[item.high] = index;
    members.push_back({index, item.load == Contact::Load::inertia ? unknown_behind(model, item.force) : no_slot});
  }
  for (Row row = 0; row < model.program.size(); ++row) {
    std::uint32_t& owner = owners[model.program.target(row)];
    for (const Slot input : model.program.inputs(row)) owner = std::min(owner, owners[input]);
  }
  for (const ZeroCrossing& item : model.crossings) {
    if (owners[item.result] != Contact::none) members[owners[item.result]].crossings.push_back(item.result);
  }
  std::vector<int> constraints(members.size());
  for (std::uint32_t k = 0; k < model.constraints.size(); ++k) {
    const std::uint32_t owner = owners[model.constraints[k].left];
    if (owner == Contact::none) continue;
    members[owner].constraint = k;
    ++constraints[owner];
  }
  std::vector<int> users(model.unknown_count);
  for (const Member& member : members) {
    if (member.force != no_slot) ++users[member.force];
  }
  for (Member& member : members) {
    if (member.force != no_slot && (constraints[member.contact] != 1 || users[member.force] != 1))
      member.force = no_slot;
  }
  return members;
}

/// For each slot, along how many paths it reads the states; more than `most_paths` if it reads anything else.
std::vector<std::uint32_t> paths_to_states(const Model& model) {
  std::vector<std::uint32_t> paths(model.start_values.size(), most_paths + 1);
  for (Slot slot = 0; slot < model.unknown_count; ++slot) {
    if (!model.is_algebraic(slot)) paths[slot] = 1;
  }
  for (Row row = 0; row < model.program.size(); ++row) {
    if (model.program.kernel(row).is_crossing) continue;
    std::uint32_t sum = 0;
    for (const Slot input : model.program.inputs(row)) sum += paths[input];
    paths[model.program.target(row)] = std::min(sum, most_paths + 1);
  }
  return paths;
}

}  // namespace

std::vector<RemovableContact> removable_contacts(const Model& model) {
  std::vector<Member> members = members_of(model);
  const std::vector<std::uint32_t> paths = paths_to_states(model);
  std::vector<RemovableContact> found;
  found.reserve(members.size());
  for (const Contact& item : model.contacts) {
    found.push_back({item.gap});
    if (!item.is_friction && paths[item.gap] <= most_paths)
      found.back().members.push_back(std::move(members[found.size() - 1]));
  }
  for (std::uint32_t index = 0; index < members.size(); ++index) {
    const std::uint32_t presser = model.contacts[index].pressed_by;
    if (presser == Contact::none || found[presser].members.empty()) continue;
    found[presser].members.push_back(std::move(members[index]));
  }
  std::erase_if(found, [](const RemovableContact& item) {
    return item.members.empty() || std::ranges::count(item.members, no_slot, &Member::force) > 0;
  });
  return found;
}

std::vector<bool> vanishing_slots(const Model& model, std::span<const RemovableContact> contacts) {
  std::vector<bool> is_zero(model.first_parameter());
  for (const RemovableContact& item : contacts) {
    for (const Member& member : item.members) is_zero[member.force] = true;
  }
  const Program& program = model.program;
  const auto has_vanished = [&](Slot input) { return bool{is_zero[input]}; };
  VanishingTerms terms(program);
  for (Row row = 0; row < program.size(); ++row) {
    const Kernel& kernel = program.kernel(row);
    if (kernel.is_crossing || kernel.is_share) continue;
    if (!program.reads_any(row, is_zero)) continue;
    terms.examine(row, has_vanished);
    is_zero[program.target(row)] = terms.is_zero();
  }
  return is_zero;
}

}  // namespace couplet::runtime

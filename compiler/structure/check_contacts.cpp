#include "compiler/structure/check_contacts.h"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_map>

#include "compiler/structure/explain/model_wording.h"
#include "runtime/graph/disjoint_sets.h"

namespace couplet {

bool check_contacts(const FlatModel& model, const EventExpressions& events, const EquationTable& equations,
                    const Differentiation& differentiation, OccurrenceFinder& find, Diagnostics& diags) {
  if (model.contacts.empty()) return true;
  // `tied` joins the highest derivatives that share an equation other than a contact's. `determined` has the one that
  // each contact's equation is matched to.
  std::unordered_map<EqId, graph::Index> determined;
  for (const Contact& contact : model.contacts) determined[contact.equation] = 0;
  graph::DisjointSets tied(model.variables.size());
  for (std::uint32_t equation = 0; equation < differentiation.leading.size(); ++equation) {
    const graph::Index matched = differentiation.matching.column_of(equation);
    if (const auto own = determined.find(equations[equation].source); own != determined.end()) {
      own->second = matched;
      continue;
    }
    for (const graph::Index variable : differentiation.leading[equation]) tied.join(matched, variable);
  }
  const auto sets_in = [&](ExprId expression) {
    std::vector<std::uint32_t> sets;
    for (const Occurrence& occurrence : find(expression)) {
      const auto [variable, order] = occurrence.derivative;
      if (order == differentiation.highest_orders[variable]) sets.push_back(tied.find(index_of(variable)));
    }
    return sets;
  };

  for (std::size_t k = 0; k < model.contacts.size(); ++k) {
    const Contact& contact = model.contacts[k];
    if (contact.load == Contact::Load::damper) continue;
    // Behind a spring, the speed must act on the rate of the force.
    const bool has_spring = contact.load == Contact::Load::spring;
    const auto& motion = events.contacts[k];
    const std::vector<std::uint32_t> pushed = sets_in(has_spring ? motion.rate : motion.contact.force);
    const auto is_pushed = [&](std::uint32_t set) { return std::ranges::count(pushed, set) > 0; };
    if (std::ranges::any_of(sets_in(motion.acceleration), is_pushed)) continue;
    const bool force_is_free = !has_spring && is_pushed(tied.find(determined[contact.equation]));
    if (contact.is_friction && force_is_free) continue;
    const std::string force = contact_phrase(model, contact, &Contact::force);
    const std::string gap = contact_phrase(model, contact, &Contact::gap);
    if (force_is_free) {
      diags
          .error("contact-powerless", place_of(model, contact.origin),
                 fmt::format("{} has no effect on {}", force, gap))
          .help("the force must appear in the equation of motion of something that the gap moves with");
    } else if (has_spring) {
      diags.error("contact-without-mass", contact.origin.span, fmt::format("nothing relates {} to {}", force, gap))
          .help("put a mass, a spring or a damper where the force acts");
    } else {
      diags
          .error("contact-without-mass", contact.origin.span,
                 fmt::format("{} must act on {} through a mass or an inertia", force, gap))
          .help("the force must set an acceleration: put a mass or an inertia where it acts");
    }
    return false;
  }
  return true;
}

}  // namespace couplet

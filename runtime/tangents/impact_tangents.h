#pragma once

#include <vector>

#include "runtime/dae/follower.h"
#include "runtime/tangents/tangents.h"

namespace couplet::runtime {

/// Carries the tangents through an impact. Returns the changes of the impulses, by member and then by direction.
///
/// The states jump along the response of their rates to the contact forces. Its derivative needs no second
/// derivatives of the model: the rates are affine in the forces, so it is the difference of the tangents of the rates
/// under two loads. The changes of the impulses follow from the law that each member has met.
///
/// Needs: the run's point after the impact, with the members open. It changes that point.
/// Fails: by `Refusal`, if redundant contacts would come to disagree.
/// Cost:  about 16 solutions of the model, each with a sweep for every direction and every member.
std::vector<double> follow_impact(Tangents& tangents, const ImpactRecord& impact);

/// Removes the changes of the rates of closed contacts and of friction that sticks, by impulses as in an inelastic
/// impact. A small speed there would die out in a short time. It changes the run's point.
void stop_closed_contacts(Tangents& tangents);

}  // namespace couplet::runtime

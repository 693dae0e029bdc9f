// Random linkages that are drawn closed: with every joint at 0, the vectors of each loop add up to 0.
#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "tests/properties/random_model.h"

namespace couplet::harness {
namespace {

using Vector = std::vector<double>;

Vector operator-(Vector a, const Vector& b) {
  for (std::size_t k = 0; k < a.size(); ++k) a[k] -= b[k];
  return a;
}

void shuffle(std::vector<std::string>& lines) {
  for (int k = static_cast<int>(lines.size()); k > 1; --k) std::swap(lines[k - 1], lines[pick(0, k - 1)]);
}

/// A frame, and where it is drawn.
struct Tip {
  std::string frame;
  Vector place;
};

class Linkage {
 public:
  explicit Linkage(std::size_t dimensions)
      : dimensions_(dimensions),
        library_(dimensions == 2 ? "MultibodyComponents.PlanarMechanics." : "MultibodyComponents.") {
    add("World", "");
  }

  [[nodiscard]] Vector pick_place() const {
    Vector place(dimensions_);
    for (double& entry : place) entry = size_ * pick_between(-1, 1);
    return place;
  }

  /// Often one of the world's, since zeros change which variables the compiler iterates on.
  [[nodiscard]] Vector pick_axis() const {
    if (pick(0, 3) == 0) return pick_place();
    Vector axis(dimensions_);
    axis[pick(0, static_cast<int>(dimensions_) - 1)] = 1;
    return axis;
  }

  std::string add(const std::string& type, const std::string& arguments) {
    std::string name = fmt::format("part{}", rig_.declarations.size());
    rig_.declarations.push_back(fmt::format("{} = {}{}({})", name, library_, type, arguments));
    return name;
  }

  void join(const std::string& a, const std::string& b) {
    rig_.relations.push_back(fmt::format("connect({}, {})", a, b));
  }

  /// A part with two frames, either way round.
  Tip attach(const Tip& tip, const std::string& name, bool is_reversed, const Vector& place) {
    join(tip.frame, name + (is_reversed ? ".frame_b" : ".frame_a"));
    return {name + (is_reversed ? ".frame_a" : ".frame_b"), place};
  }

  Tip ground(const Vector& place) { return {add("Fixed", fmt::format("r = {}", place)) + ".frame_b", place}; }

  Tip link(const Tip& tip, const Vector& to) {
    const bool is_reversed = pick(0, 3) == 0;
    const Vector along = is_reversed ? tip.place - to : to - tip.place;
    return attach(tip, add("BodyShape", fmt::format("r = {}", along)), is_reversed, to);
  }

  /// A hinge or a slider. An input is one that sets a freedom of the linkage.
  Tip joint(const Tip& tip, bool slides, std::string arguments, bool is_input = false) {
    const char* coordinate = slides ? "s" : "phi";
    if (is_input && pick(0, 1) == 0) {
      arguments += fmt::format("{}{}(initial = 0)", arguments.empty() ? "" : ", ", coordinate);
    }
    const std::string name = add(slides ? "Prismatic" : "Revolute", arguments);
    coordinates.push_back(fmt::format("{}.{}", name, coordinate));
    return attach(tip, name, pick(0, 3) == 0, tip.place);
  }

  Tip spatial_joint(const Tip& tip, const Vector& axis, bool is_input = false) {
    return joint(tip, pick(0, 3) == 0, fmt::format("n = {}", axis), is_input);
  }

  /// Holds the tip by a rod from a slider, which a drive keeps at 0.
  void prop(const Tip& tip) {
    const Tip foot = ground(pick_place());
    const std::string jack = add("Prismatic", fmt::format("n = {}", pick_axis()));
    rig_.declarations.push_back(fmt::format(
        "lift = TranslationalComponents.Sources.Position({})",
        pick(0, 2) == 0 ? "ref_type = TranslationalComponents.Sources.ReferenceType.Exact()" : "v(initial = 0)"));
    rig_.relations.emplace_back("lift.s_ref = 0");
    join("lift.flange", jack + ".axis");
    join("lift.support", jack + ".support");
    const std::string rod = add("SphericalSpherical", fmt::format("r_0 = {}", tip.place - foot.place));
    join(attach(attach(foot, jack, false, foot.place), rod, false, tip.place).frame, tip.frame);
  }

  void check() {
    shuffle(rig_.declarations);
    shuffle(rig_.relations);
    RC_LOG(rig_.text("Rig"));
    const ScratchFolder folder;
    const Point start = Model(folder.write("rig.dyad", rig_.text("Rig")), "Rig").initialize();
    for (const std::string& coordinate : coordinates) {
      RC_LOG(fmt::format("{} = {}", coordinate, start[coordinate]));
      RC_ASSERT(std::abs(start[coordinate]) < 1e-7);
    }
  }

  std::vector<std::string> coordinates;

 private:
  std::size_t dimensions_;
  std::string library_;
  double size_ = std::pow(10, pick_between(-1.5, 1));
  ComponentText rig_;
};

/// Two links and three joints, of which one may slide, from the tip to the ground. Returns a tip on the first link.
Tip add_planar_dyad(Linkage& linkage, Tip tip) {
  const int slider = pick(0, 5);
  const auto joint = [&](int number) {
    const bool slides = number == slider;
    tip = linkage.joint(tip, slides, slides ? fmt::format("r = {}", linkage.pick_axis()) : "");
  };
  joint(0);
  const Tip coupler = linkage.link(tip, linkage.pick_place());
  tip = linkage.link(tip, linkage.pick_place());
  joint(1);
  tip = linkage.link(tip, linkage.pick_place());
  joint(2);
  // A part of the ground that is turned, so that not every absolute angle is 0.
  const double angle = pick(0, 1) * pick_between(-3, 3);
  tip = linkage.attach(tip, linkage.add("FixedRotation", fmt::format("alpha = {}", angle)), false, tip.place);
  linkage.join(tip.frame, linkage.add("Fixed", fmt::format("r = {}, phi = {}", tip.place, angle)) + ".frame_b");
  return coupler;
}

TEST_CASE("planar linkages of up to three loops start as drawn") {
  CHECK(rc::check([] {
    Linkage linkage(2);
    Tip tip = linkage.ground(linkage.pick_place());
    for (int cranks = pick(1, 2); cranks > 0; --cranks) {
      tip = linkage.link(linkage.joint(tip, false, "", true), linkage.pick_place());
    }
    for (int loops = pick(1, 3); loops > 0; --loops) tip = add_planar_dyad(linkage, tip);
    linkage.check();
  }));
}

TEST_CASE("a four-bar whose rocker is drawn at its dead point starts as drawn") {
  CHECK(rc::check([] {
    Linkage linkage(2);
    const Vector pin = linkage.pick_place();
    const double stretch = pick(0, 1) == 0 ? pick_between(1.5, 3) : pick_between(-2, 0.5);
    Tip tip = linkage.ground({0, 0});
    for (const Vector& place : {pin, Vector{stretch * pin[0], stretch * pin[1]}, linkage.pick_place()}) {
      tip = linkage.link(linkage.joint(tip, false, ""), place);
    }
    linkage.join(linkage.joint(tip, false, "").frame, linkage.ground(tip.place).frame);
    linkage.check();
  }));
}

/// Each of these closes a loop from the tip to the ground, adds no freedom, and returns a tip that moves.
Tip close_by_rod(Linkage& linkage, const Tip& tip) {
  const Tip foot = linkage.ground(linkage.pick_place());
  const Tip rocker = linkage.link(linkage.spatial_joint(foot, linkage.pick_axis()), linkage.pick_place());
  const Vector along = rocker.place - tip.place;
  const std::string rod =
      pick(0, 1) == 0
          ? linkage.add("SphericalSpherical", fmt::format("r_0 = {}", along))
          : linkage.add("UniversalSpherical", fmt::format("n1_a = {}, rRod_ia = {}", linkage.pick_place(), along));
  linkage.join(linkage.attach(tip, rod, false, rocker.place).frame, rocker.frame);
  return linkage.link(rocker, linkage.pick_place());
}

Tip close_by_assembly(Linkage& linkage, const Tip& tip) {
  const Tip foot = linkage.ground(linkage.pick_place());
  const Vector knee = linkage.pick_place();
  const bool slides = pick(0, 2) == 0;
  const Vector first_axis = linkage.pick_place();
  const std::string pair = linkage.add(slides ? "JointUSP" : "JointUSR",
                                       fmt::format("n1_a = {}, rRod1_ia = {}, rRod2_ib = {}, n_b = {}", first_axis,
                                                   knee - tip.place, knee - foot.place, linkage.pick_axis()));
  linkage.coordinates.push_back(pair + (slides ? ".axis.s" : ".axis.phi"));
  linkage.join(linkage.attach(tip, pair, false, foot.place).frame, foot.frame);
  return linkage.link({pair + ".frame_ia", tip.place}, linkage.pick_place());
}

Tip close_by_ball(Linkage& linkage, const Tip& tip) {
  Tip arm = linkage.ground(linkage.pick_place());
  for (int count = 3; count > 0; --count) {
    arm = linkage.spatial_joint(arm, count == 3 ? linkage.pick_axis() : linkage.pick_place());
    arm = linkage.link(arm, count == 1 ? tip.place : linkage.pick_place());
  }
  const std::string ball = linkage.add("Spherical", "orientation_state = MultibodyComponents.OrientationState.None()");
  linkage.join(linkage.attach(tip, ball, false, tip.place).frame, arm.frame);
  return linkage.link(arm, linkage.pick_place());
}

Tip close_in_plane(Linkage& linkage, const Tip& tip) {
  const std::string axis = fmt::format("n = {}", linkage.pick_axis());
  const Tip crank = linkage.link(linkage.joint(tip, false, axis, true), linkage.pick_place());
  const Tip coupler = linkage.link(linkage.joint(crank, false, axis), linkage.pick_place());
  const Tip foot = linkage.link(tip, linkage.pick_place());
  const Tip rocker = linkage.link(linkage.joint(foot, false, axis), coupler.place);
  const std::string pin = linkage.add("RevolutePlanarLoopConstraint", axis);
  linkage.join(linkage.attach(coupler, pin, false, coupler.place).frame, rocker.frame);
  return linkage.link(coupler, linkage.pick_place());
}

TEST_CASE("spatial linkages start as drawn, whether free or propped") {
  CHECK(rc::check([] {
    Linkage linkage(3);
    const bool is_propped = pick(0, 1) == 0;
    Tip tip = linkage.ground(linkage.pick_place());
    if (!is_propped && pick(0, 3) == 0) {
      tip = close_in_plane(linkage, tip);
    } else {
      tip = linkage.spatial_joint(tip, linkage.pick_axis(), !is_propped);
      tip = linkage.link(tip, linkage.pick_place());
    }
    for (int loops = pick(1, 2); loops > 0; --loops) {
      const int kind = pick(0, 2);
      tip = (kind == 0 ? close_by_rod : kind == 1 ? close_by_assembly : close_by_ball)(linkage, tip);
    }
    if (is_propped) linkage.prop(tip);
    linkage.check();
  }));
}

}  // namespace
}  // namespace couplet::harness

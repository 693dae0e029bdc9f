#include "runtime/tangents/impact_tangents.h"

#include <algorithm>
#include <cmath>

#include "runtime/tangents/condition_tangents.h"

namespace couplet::runtime {
namespace {

/// The jump is integrated in more steps until it is within this share of the true one. Speeds change linearly and work
/// quadratically, so one step is usually exact.
constexpr double jump_agreement = 1e-7;
constexpr int most_jump_steps = 16;
/// Redundant contacts agree if their rates change alike to this share of the largest change of a state. The errors of
/// the integration are in those changes.
constexpr double redundant_agreement = 1e-5;

/// The directions are those of the run, and then one for a unit impulse of each member.
class ImpactTangents {
 public:
  ImpactTangents(Tangents& narrow, const ImpactRecord& impact)
      : narrow_(narrow), wide_(narrow.widened(impact.members.size())), impact_(impact) {}

  std::vector<double> run() {
    move_to_start();
    const Point start = point();
    wide_.linearize();
    wide_.complete();
    for (const ImpactRecord::Member& member : members_) note_aim(member);
    const Point end = jump(start);
    after_.restore();
    put_changes(end);
    for (const ImpactRecord::Member& member : members_) std::ranges::fill(wide_[contact(member).applied], 0);
    wide_.linearize();
    wide_.complete();
    return solve_laws(laws());
  }

 private:
  /// For each state its value, and then its changes.
  using Point = std::vector<double>;
  using Row = std::vector<double>;

  [[nodiscard]] const Contact& contact(const ImpactRecord::Member& member) const {
    return model_.contacts[member.contact];
  }

  void move_to_start() {
    std::ranges::copy(impact_.before, values_.begin());
    wide_.solve_point();
  }

  [[nodiscard]] Point point() const {
    Point result;
    for (const State state : states_) {
      result.push_back(values_[state.value]);
      result.insert(result.end(), wide_[state.value].begin(), wide_[state.value].end());
    }
    return result;
  }

  void put_changes(const Point& point) {
    for (std::size_t k = 0; k < states_.size(); ++k) {
      std::copy_n(&point[k * (1 + width_) + 1], width_, wide_[states_[k].value].begin());
    }
  }

  /// Notes the change of the rate that Newton's law asks of a member.
  void note_aim(const ImpactRecord::Member& member) {
    const Contact& item = contact(member);
    Row& aim = aims_.emplace_back(width_);
    const bool is_inelastic = after_[item.impact] != 0 && values_[item.restitution] == 0;
    for (std::size_t direction = 0; direction < first_impulse_; ++direction) {
      const double restitution = wide_[item.restitution][direction];
      if (is_inelastic && restitution != 0) {
        throw wide_.refusal(Refusal::Kind::restitution_zero, direction, {{EquationRef::Kind::contact, member.contact}});
      }
      if (!member.rebounds) continue;
      aim[direction] = -values_[item.restitution] * wide_[item.rate][direction] - restitution * values_[item.rate];
    }
  }

  /// The rates of the states and the limits of friction for each unit of the impulses, as if those were forces.
  Point slope(const Point& at, Point* limits = nullptr) {
    Point result(at.size());
    if (limits != nullptr) limits->assign(members_.size() * (1 + width_), 0);
    for (std::size_t k = 0; k < states_.size(); ++k) values_[states_[k].value] = at[k * (1 + width_)];
    put_changes(at);
    const double pressing = impact_.pressing > 0 ? impact_.pressing : 1;
    for (const double load : {1.0, 2.0}) {
      for (std::size_t k = 0; k < members_.size(); ++k) {
        const Slot applied = contact(members_[k]).applied;
        values_[applied] = after_[applied] + load * pressing * members_[k].impulse;
        wide_[applied][first_impulse_ + k] = load * pressing;
      }
      wide_.solve_point();
      wide_.linearize();
      wide_.complete();
      const double factor = (load == 1 ? -1 : 1) / pressing;
      const auto add = [&](Point& sum, std::size_t place, Slot slot) {
        double* const entries = &sum[place * (1 + width_)];
        entries[0] += factor * values_[slot];
        for (std::size_t direction = 0; direction < width_; ++direction) {
          entries[1 + direction] += factor * wide_[slot][direction];
        }
      };
      for (std::size_t k = 0; k < states_.size(); ++k) add(result, k, states_[k].rate);
      for (std::size_t k = 0; limits != nullptr && k < members_.size(); ++k)
        add(*limits, k, contact(members_[k]).limit);
    }
    return result;
  }

  static Point plus(Point sum, double factor, const Point& term) {
    for (std::size_t k = 0; k < sum.size(); ++k) sum[k] += factor * term[k];
    return sum;
  }

  /// By the classical Runge-Kutta method, as the contact solver does it.
  Point jump(const Point& start) {
    const Point first_slope = slope(start, &limits_);
    if (impact_.pressing == 0) return plus(start, 1, first_slope);
    for (int steps = 1;; steps *= 2) {
      const double h = 1.0 / steps;
      Point x = start;
      for (int step = 0; step < steps; ++step) {
        const Point k1 = step == 0 ? first_slope : slope(x);
        const Point k2 = slope(plus(x, h / 2, k1));
        const Point k3 = slope(plus(x, h / 2, k2));
        const Point k4 = slope(plus(x, h, k3));
        x = plus(plus(plus(plus(x, h / 6, k1), h / 3, k2), h / 3, k3), h / 6, k4);
      }
      double size = 0;
      double miss = 0;
      for (std::size_t k = 0; k < states_.size(); ++k) {
        const double end = after_[states_[k].value];
        size = std::max(size, std::abs(end - start[k * (1 + width_)]));
        miss = std::max(miss, std::abs(end - x[k * (1 + width_)]));
      }
      if (miss <= jump_agreement * size || steps == most_jump_steps) return x;
    }
  }

  /// Of sliding friction, whose impulse is its limit against the direction of the slip.
  [[nodiscard]] Row friction_law(std::size_t place) const {
    const Contact& own = contact(members_[place]);
    const Contact& other = model_.contacts[members_[place].contact + own.other_axis];
    const bool is_planar = own.other_axis != 0;
    const double speed = std::hypot(values_[own.rate], is_planar ? values_[other.rate] : 0);
    Row law(width_);
    if (speed == 0) return law;
    const double along = values_[own.rate] / speed;
    const double across = is_planar ? values_[other.rate] / speed : 0;
    const double* const limit = &limits_[place * (1 + width_)];
    for (std::size_t direction = 0; direction < width_; ++direction) {
      const double turn = across * (across * wide_[own.rate][direction] - along * wide_[other.rate][direction]) / speed;
      law[direction] = along * limit[1 + direction] + limit[0] * turn;
    }
    return law;
  }

  /// For each member, the change of what its law keeps at 0.
  [[nodiscard]] std::vector<Row> laws() const {
    std::vector<Row> result;
    for (std::size_t k = 0; k < members_.size(); ++k) {
      const Contact& item = contact(members_[k]);
      // Friction that the impact does not press can take no impulse, even if it stays still.
      const bool is_idle = item.is_friction && impact_.pressing > 0 && limits_[k * (1 + width_)] == 0;
      if (members_[k].is_held && !is_idle) {
        result.push_back(plus({wide_[item.rate].begin(), wide_[item.rate].end()}, -1, aims_[k]));
      } else {
        result.push_back(item.is_friction ? friction_law(k) : Row(width_));
        result.back()[first_impulse_ + k] += 1;
      }
    }
    return result;
  }

  std::vector<double> solve_laws(const std::vector<Row>& laws) {
    const std::size_t count = members_.size();
    SparseMatrix matrix;
    for (const Row& law : laws) {
      for (graph::Index k = 0; k < count; ++k) matrix.pattern.add(k);
      matrix.pattern.end_row();
      matrix.values.insert(matrix.values.end(), law.end() - static_cast<std::ptrdiff_t>(count), law.end());
    }
    std::vector<double> result(count * first_impulse_);
    std::vector<double> impulses(count);
    for (std::size_t direction = 0; direction < first_impulse_; ++direction) {
      double largest = 0;
      for (const State state : states_) largest = std::max(largest, std::abs(wide_[state.value][direction]));
      std::ranges::transform(laws, impulses.begin(), [&](const Row& law) { return -law[direction]; });
      if (!solve_if_consistent(matrix, impulses, std::vector(count, redundant_agreement * largest))) {
        throw wide_.refusal(Refusal::Kind::coincidence, direction,
                            {{EquationRef::Kind::contact, members_.front().contact},
                             {EquationRef::Kind::contact, members_.back().contact}});
      }
      for (const State state : states_) {
        narrow_[state.value][direction] =
            wide_[state.value][direction] + dot(wide_[state.value].subspan(first_impulse_), impulses);
      }
      for (std::size_t k = 0; k < count; ++k) result[k * first_impulse_ + direction] = impulses[k];
    }
    return result;
  }

  Tangents& narrow_;
  Tangents wide_;
  const ImpactRecord& impact_;
  const std::vector<ImpactRecord::Member>& members_ = impact_.members;
  const Model& model_ = wide_.model;
  std::vector<double>& values_ = wide_.data.values;
  SavedPoint after_{wide_};
  std::vector<State> states_ = states_of(model_, wide_.dynamics);
  std::size_t width_ = wide_.width();
  std::size_t first_impulse_ = narrow_.width();
  std::vector<Row> aims_;
  Point limits_;  ///< For each member, the limit of its friction impulse and then its changes.
};

}  // namespace

std::vector<double> follow_impact(Tangents& tangents, const ImpactRecord& impact) {
  if (impact.is_cut_back) {
    throw tangents.refusal(Refusal::Kind::cut_back_impact, {},
                           {{EquationRef::Kind::contact, impact.members.front().contact}});
  }
  return ImpactTangents(tangents, impact).run();
}

void stop_closed_contacts(Tangents& tangents) {
  const Model& model = tangents.model;
  std::vector<double>& values = tangents.data.values;
  tangents.solve_point();
  ImpactRecord impact{.before = {values.begin(), values.begin() + model.unknown_count}};
  for (std::uint32_t index = 0; index < model.contacts.size(); ++index) {
    const Contact& item = model.contacts[index];
    if (values[item.closed] == 0) continue;
    impact.members.push_back({index, 0, true, false});
    values[item.applied] = values[item.force];
    values[item.closed] = values[item.direction] = values[item.smoothing] = values[item.impact] = 0;
  }
  if (impact.members.empty()) return;
  tangents.solve_point();
  ImpactTangents(tangents, impact).run();
}

}  // namespace couplet::runtime

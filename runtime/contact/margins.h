#pragma once

#include <span>
#include <vector>

#include "runtime/contact/complementarity.h"
#include "runtime/nonlinear/newton.h"

namespace couplet::runtime {

/// For each contact, the gap, speed, acceleration and force below which each counts as 0: a small fraction of the size
/// that it has had in the run, and more than its rounding.
class Margins {
 public:
  struct Of {
    double gap = 0, speed = 0, acceleration = 0, force = 0;
    double lowest_bounce = 0;  ///< The height of the lowest bounce.
    double first_gap = 0;      ///< At the start, when the run has no scale yet and the user's digits may be few.
    double speed_error = 0;    ///< The error in the speed that the relative tolerance allows.
    double length = 0;         ///< The scale of the gap's motion.
    double pace = 0;           ///< The scale of its speed, divided by that length.
  };

  Margins(const Model& model, RunData& data, Tolerance tolerance);

  /// Once in each event that concerns a contact. Like `update`, it needs the contacts' slots evaluated.
  void measure();
  /// After each change within that event.
  void update();
  /// For contacts that act on each other: stopping one gives its speed to others, and with that its rounding.
  /// It takes effect at the next `update`.
  void share_speed(std::span<const std::uint32_t> group, const SquareMatrix& delassus);
  /// The shortest time that the run can resolve now.
  [[nodiscard]] double instant() const { return epsilon * data_.elapsed(); }
  [[nodiscard]] const Of& operator[](std::uint32_t index) const { return margins_[index]; }

 private:
  struct Sizes {
    double gap = 0, speed = 0, acceleration = 0, force = 0;
    double gap_noise = 0, speed_noise = 0;
  };

  [[nodiscard]] double margin(double size, double nominal) const;
  [[nodiscard]] double nominal_of(const Contact& contact) const;

  const Model& model_;
  RunData& data_;
  Tolerance tolerance_;
  Schedule schedule_;
  std::vector<Of> margins_;
  std::vector<Sizes> sizes_;
  std::vector<double> ranges_, noise_;  // bounds for each slot, from those of the unknowns
};

}  // namespace couplet::runtime

// Boxes thrown onto a rough floor, which they end up touching with more corners than they need.
#include <doctest/doctest.h>

#include <array>
#include <numbers>
#include <vector>

#include "tests/properties/promise.h"

namespace couplet::harness {
namespace {

const std::string boxes = COUPLET_SOURCE_DIR "/tests/properties/thrown_boxes.dyad";

constexpr double rest_time = 10;
constexpr double stop_time = 100;
constexpr int rows_per_second = 20;
/// The integration's errors add up over the steps between two rows. Energies and powers are about 10.
constexpr double error_in_tolerances = 100;

void throw_box(Model& box, Dice& dice, double tolerance) {
  for (const char* side : {"a", "b"}) box.set(side, dice.between(0.15, 0.5));
  box.set("mu", dice.between(0.2, 0.9));
  box.set("e", dice.one_in(2) ? 0 : dice.between(0, 0.5));
  box.set("height", dice.between(0.9, 1.5));
  box.set("angle", dice.between(-std::numbers::pi, std::numbers::pi));
  box.set("speed", dice.between(-3, 3));
  box.set("spin", dice.between(-5, 5));
  Settings settings{
      .stop = stop_time, .rtol = tolerance, .atol = tolerance, .variables = {"x", "y", "kinetic", "energy", "power"}};
  for (int row = 0; row <= rest_time * rows_per_second; ++row)
    settings.times.push_back(static_cast<double>(row) / rows_per_second);
  settings.times.push_back(stop_time);
  const Result result = box.simulate(settings);
  CHECK(box.warnings().empty());

  const double error = error_in_tolerances * tolerance;
  const std::vector<double>& energy = result["energy"];
  double gain = 0;
  for (std::size_t row = 1; row < energy.size(); ++row) gain = std::max(gain, energy[row] - energy[row - 1]);
  CHECK(gain <= error);
  CHECK(std::ranges::max(result["power"]) <= error);
  CHECK(result["kinetic"].back() <= tolerance * tolerance);
  for (const char* position : {"x", "y"}) {
    CHECK(std::abs(result[position].back() - result[position].end()[-2]) <= tolerance);
  }
}

TEST_CASE("a box thrown in a plane loses energy, comes to rest and stays there") {
  constexpr std::array tolerances{1.6e-5, 1e-6, 1e-8, 1e-10, 1e-12};
  Model box(boxes, "PlanarBox");
  for (int seed = 0; seed < trials(100); ++seed) {
    CAPTURE(seed);
    Dice dice(seed);
    throw_box(box, dice, tolerances[seed % tolerances.size()]);
  }
}

TEST_CASE("a box thrown in space loses energy, comes to rest and stays there") {
  Model box(boxes, "SpatialBox");
  for (int seed = 0; seed < trials(100); ++seed) {
    CAPTURE(seed);
    Dice dice(seed);
    box.set("c", dice.between(0.15, 0.5));
    box.set("bearing", dice.between(0, 2 * std::numbers::pi));
    for (const char* axis : {"roll", "yaw"}) box.set(axis, dice.between(-5, 5));
    throw_box(box, dice, seed % 20 == 0 ? 1e-8 : 1.6e-5);
  }
}

}  // namespace
}  // namespace couplet::harness

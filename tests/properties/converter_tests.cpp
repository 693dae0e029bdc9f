// Random buck and boost converters over many cycles, against matrix exponentials between located events.

#include <doctest/doctest.h>

#include <Eigen/Core>
#include <array>
#include <unsupported/Eigen/MatrixFunctions>

#include "tests/harness/scratch_folder.h"
#include "tests/properties/promise.h"

namespace couplet::harness {
namespace {

using State = Eigen::Vector3d;  // the coil's current, the capacitor's voltage, and 1

constexpr int cycles = 60;
constexpr double supply = 24;

struct Converter {
  explicit Converter(int seed) : dice(seed) {}

  Dice dice;
  bool is_boost = dice.one_in(2);
  double period = dice.size_between(1e-6, 1e-3);
  double duty = dice.between(0.1, 0.7);
  double load = dice.size_between(1, 1000);
  double inductance = load * period * dice.size_between(0.02, 1);
  double capacitance = period / load * dice.size_between(10, 100);
  double on = load * dice.size_between(1e-6, 1e-2);
  double off = dice.size_between(1e-7, 1e-3) / load;

  [[nodiscard]] std::string text() const {
    return fmt::format(
        "component Rig\n"
        "ground = ElectricalComponents.Analog.Basic.Ground()\n"
        "supply = ElectricalComponents.Analog.Sources.VoltageSource()\n"
        "gate = ElectricalComponents.Analog.Ideal.IdealSwitch(Ron = {0:.17e}, Goff = {1:.17e})\n"
        "diode = ElectricalComponents.Analog.Ideal.IdealDiode(Ron = {0:.17e}, Goff = {1:.17e})\n"
        "coil = ElectricalComponents.Analog.Basic.Inductor(L = {2:.17e}, i(initial = 0))\n"
        "filter = ElectricalComponents.Analog.Basic.Capacitor(C = {3:.17e}, v(initial = 1))\n"
        "load = ElectricalComponents.Analog.Basic.Resistor(R = {4:.17e})\n"
        "relations\nsupply.V = 24\ngate.closed = mod(time, {5:.17e}) < {6:.17e}\n"
        "connect(supply.n, filter.n, load.n, ground.g)\nconnect(filter.p, load.p)\n{7}\nend\n",
        on, off, inductance, capacitance, load, period, duty * period,
        is_boost ? "connect(supply.p, coil.p)\nconnect(coil.n, gate.p, diode.p)\nconnect(gate.n, ground.g)\n"
                   "connect(diode.n, filter.p)"
                 : "connect(supply.p, gate.p)\nconnect(gate.n, diode.n, coil.p)\nconnect(diode.p, ground.g)\n"
                   "connect(coil.n, filter.p)");
  }

  /// The voltages of the middle node and across the diode, as rows that multiply the state.
  [[nodiscard]] std::array<Eigen::RowVector3d, 2> voltages(bool is_closed, bool conducts) const {
    const double gate = is_closed ? 1 / on : off;
    const double diode = conducts ? 1 / on : off;
    const double both = gate + diode;
    if (is_boost) return {Eigen::RowVector3d(1, diode, 0) / both, Eigen::RowVector3d(1, -gate, 0) / both};
    const Eigen::RowVector3d middle = Eigen::RowVector3d(-1, 0, gate * supply) / both;
    return {middle, -middle};
  }

  [[nodiscard]] State after(const State& state, double time, bool is_closed, bool conducts) const {
    const auto [middle, across] = voltages(is_closed, conducts);
    const Eigen::RowVector3d output(0, 1, 0);
    const Eigen::RowVector3d fed =
        is_boost ? Eigen::RowVector3d(across * (conducts ? 1 / on : off)) : Eigen::RowVector3d(1, 0, 0);
    Eigen::Matrix3d rates = Eigen::Matrix3d::Zero();
    rates.row(0) =
        (is_boost ? Eigen::RowVector3d(Eigen::RowVector3d(0, 0, supply) - middle) : middle - output) / inductance;
    rates.row(1) = (fed - output / load) / capacitance;
    return Eigen::Matrix3d(rates * time).exp() * state;
  }

  /// The diode changes at most once in a part of a cycle, but for its answer to the gate.
  [[nodiscard]] State advance(const State& state, double time, bool is_closed) const {
    const auto conducts = [&](const State& at) { return voltages(is_closed, false)[1] * at > 0; };
    const bool first = conducts(state);
    State end = after(state, time, is_closed, first);
    if (conducts(end) == first) return end;
    double early = 0;
    double late = time;
    for (int halving = 0; halving < 36; ++halving) {
      const double middle = (early + late) / 2;
      (conducts(after(state, middle, is_closed, first)) == first ? early : late) = middle;
    }
    return after(after(state, late, is_closed, first), time - late, is_closed, !first);
  }
};

TEST_CASE("converters agree with matrix exponentials") {
  for (int seed = 0; seed < trials(20); ++seed) {
    const Converter converter(seed);
    INFO(fmt::format("seed {}\n{}", seed, converter.text()));
    State state(0, 1, 1);
    for (int cycle = 0; cycle < cycles; ++cycle) {
      state = converter.advance(state, converter.duty * converter.period, true);
      state = converter.advance(state, (1 - converter.duty) * converter.period, false);
    }
    const double rest = converter.duty * converter.period / 2;
    state = converter.advance(state, rest, true);

    const ScratchFolder folder;
    Model model(folder.write("rig.dyad", converter.text()), "Rig");
    const Result result =
        model.simulate({.stop = cycles * converter.period + rest, .rtol = 1e-8, .atol = 1e-8, .points = 2});
    CHECK(model.warnings().empty());
    CHECK(std::abs(result["filter.v"].back() - state[1]) < 1e-6 * state[1]);
    CHECK(std::abs(result["coil.i"].back() - state[0]) < 1e-5 * (std::abs(state[0]) + supply / converter.load));
  }
}

}  // namespace
}  // namespace couplet::harness

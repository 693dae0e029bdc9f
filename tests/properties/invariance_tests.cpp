// A result keeps the promise of accuracy however its model is written: in any units, with any offsets, on any clock.

#include <doctest/doctest.h>
#include <fmt/ranges.h>

#include <numbers>
#include <regex>

#include "tests/harness/scratch_folder.h"
#include "tests/properties/promise.h"

namespace couplet::harness {
namespace {

using std::numbers::pi;

struct Quantity {
  std::string name;
  std::function<double(double)> exact;
  bool is_state = true;  ///< It starts at its exact value.
  bool takes_offset = true;
  bool is_discrete = false;
};

/// A model in plain units, with a closed form. In its text `$x` is a quantity, `D(x)` its rate, `$t` the time, and `#x`
/// the quantity in its own units without its offset.
struct SolvedModel {
  std::string name;
  double span;
  std::vector<Quantity> quantities;
  std::vector<std::string> relations;
  std::vector<double> jumps;  ///< The times at which a quantity may have either value.
};

double bisect(const std::function<double(double)>& rising, double low, double high) {
  for (int halving = 0; halving < 100; ++halving) (rising((low + high) / 2) < 0 ? low : high) = (low + high) / 2;
  return low;
}

SolvedModel oscillator() {
  const double w = std::sqrt(100 - 0.04);
  return {"oscillator",
          10,
          {{"x", [=](double t) { return std::exp(-0.2 * t) * (std::cos(w * t) + 0.2 / w * std::sin(w * t)); }},
           {"v", [=](double t) { return -100 / w * std::exp(-0.2 * t) * std::sin(w * t); }}},
          {"D(x) = $v", "D(v) = -100 * $x - 0.4 * $v"}};
}

SolvedModel diode() {
  const auto current = [](double t) {
    return bisect([=](double i) { return i + 0.005 * std::log1p(i / 1e-9) - 1 - 0.8 * std::sin(t); }, 0, 2);
  };
  return {"diode", 10, {{"i", current, false}}, {"$i = 1e-9 * (exp((1 + 0.8 * sin($t) - $i) / 0.005) - 1)"}};
}

SolvedModel implicit_rate() {
  return {"implicit rate",
          8,
          {{"x", [](double t) { return 1 - std::cos(t); }}, {"z", [](double t) { return std::sin(t); }, false}},
          {"$z + $z^3 = sin($t) + sin($t)^3", "D(x) = $z"}};
}

SolvedModel wax() {
  const auto warmed = [](double t) {
    return bisect([=](double x) { return x + 1 + std::erf((x - 3) / 0.02) - t; }, -1, 20);
  };
  return {"wax", 10, {{"x", warmed}}, {"(1 + 2 * exp(-(($x - 3) / 0.02)^2) / (0.02 * sqrt(pi))) * D(x) = 1"}};
}

SolvedModel pulse() {
  return {"pulse",
          10,
          {{"x", [](double t) { return std::atan((t - 6.3) / 0.001) + std::atan(6.3 / 0.001); }},
           {"y",
            [](double t) {
              return 0.01 * (std::log(std::cosh(std::clamp((t - 4) / 0.01, -30.0, 30.0))) +
                             std::max(0.0, std::abs(t - 4) / 0.01 - 30) -
                             std::log(std::cosh(std::clamp((t - 4.05) / 0.01, -30.0, 30.0))) -
                             std::max(0.0, std::abs(t - 4.05) / 0.01 - 30) + 5);
            }}},
          {"D(x) = 0.001 / (1e-6 + ($t - 6.3)^2)", "D(y) = tanh(($t - 4) / 0.01) - tanh(($t - 4.05) / 0.01)"}};
}

SolvedModel hump() {
  const auto area = [](double t) {
    const double u = std::clamp((2 * t - 13) / 0.1, -1.0, 1.0);
    return 0.05 * (u - u * u * u / 3 + 2.0 / 3);
  };
  return {"hump",
          10,
          {{"s", [](double t) { return 2 * t; }}, {"a", area}},
          {"D(s) = 2", "D(a) = max(0, 1 - (($s - 13) / 0.1)^2)"}};
}

SolvedModel regrowth() {
  return {"regrowth",
          6,
          {{"n", [](double t) { return std::exp(-10 * std::min(t, 6 - t)); }, true, false}},
          {"D(n) = ifelse($t < 3, -10, 10) * $n"}};
}

SolvedModel relay() {
  const auto triangle = [](double t) { return 1 - std::abs(std::fmod(t + 0.5, 2) - 1); };
  SolvedModel solved{
      "relay",
      20,
      {{"x", triangle}, {"u", [](double t) { return std::fmod(t + 0.5, 2) < 1 ? 1.0 : -1.0; }, true, true, true}},
      {"D(x) = $u", "when $x > 1", "u = @u(-1)", "elsewhen $x < 0", "u = @u(1)", "end"}};
  for (int turn = 0; turn < 40; ++turn) solved.jumps.push_back(turn + 0.5);
  return solved;
}

// The burst passes 0.9 at its five highest crests, which lie 0.02 apart around 5.
SolvedModel burst() {
  SolvedModel solved{
      "burst",
      10,
      {},
      {"when exp(-(($t - 5) / 0.15)^2) * cos(100 * pi * ($t - 5)) > 0.9", "n = pre(n) + @n(1) - @n(0)", "end"}};
  for (int crest = -2; crest <= 2; ++crest) {
    const auto excess = [](double t) {
      return std::exp(-std::pow((t - 5) / 0.15, 2)) * std::cos(100 * pi * (t - 5)) - 0.9;
    };
    solved.jumps.push_back(bisect(excess, 5 + 0.02 * crest - 0.005, 5 + 0.02 * crest));
  }
  const auto count = [jumps = solved.jumps](double t) {
    return static_cast<double>(std::ranges::lower_bound(jumps, t) - jumps.begin());
  };
  solved.quantities = {{"n", count, true, true, true}};
  return solved;
}

// It falls for 1, and each flight is half as long as the one before, until it rests at 3.
SolvedModel ball() {
  const auto state = [](double t) -> std::array<double, 2> {
    double launch = -1;
    for (int flight = 0; flight < 50; ++flight) {
      const double speed = std::ldexp(2, -flight);
      if (t < launch + speed) return {(t - launch) * (speed - (t - launch)), speed - 2 * (t - launch)};
      launch += speed;
    }
    return {0, 0};
  };
  SolvedModel solved{"ball",
                     4,
                     {{"h", [=](double t) { return state(t)[0]; }},
                      {"v", [=](double t) { return state(t)[1]; }},
                      {"f", {}, false, false}},
                     {"D(h) = $v", "D(v) = $f - 2", "contact(#h, f, restitution = 0.5)"}};
  for (int flight = 0; flight < 12; ++flight) solved.jumps.push_back(3 - std::ldexp(2, -flight));
  return solved;
}

// It slides to rest at 1, and a force that grows from 2 on breaks it loose at 3.
SolvedModel block() {
  const auto speed = [](double t) { return t < 1 ? 1 - t : t < 3 ? 0 : (t - 3) * (t - 3) / 2; };
  const auto force = [](double t) { return t < 1 ? 1 : std::clamp(t - 2, 0.0, 1.0); };
  return {"block",
          5,
          {{"v", speed}, {"f", force, false, false}},
          {"D(v) = max(0, $t - 2) - $f", "friction(#v, f, @f(1))"},
          {1}};
}

/// One way to write a model down and run it.
class Disguise {
 public:
  Disguise(const SolvedModel& solved, std::uint64_t seed) : solved_(solved) {
    Dice dice(seed);
    for (const Quantity& quantity : solved.quantities) {
      const double scale = dice.one_in(4) ? 1 : dice.size_between(1e-12, 1e12);
      units_.push_back({scale, quantity.takes_offset && dice.one_in(3) ? scale * dice.size_between(10, 1e7) : 0});
    }
    const int clock = dice.pick(0, 2);
    pace_ = clock == 0 ? 1 : dice.size_between(clock == 1 ? 1e-9 : 10, 1e7);
    start_ = clock == 2 || (clock == 0 && dice.one_in(2)) ? 1.7e9 : 0;
    // What has grown again overflows soon after.
    span_ = solved.span * (dice.one_in(2) ? 1 : dice.between(0.7, solved.name == "regrowth" ? 1.05 : 2));
    points_ = dice.one_in(2) ? 501 : dice.pick(2, 60);
    has_clock_state_ = dice.one_in(3);
    idle_states_ = dice.one_in(4) ? dice.pick(1, 200) : 0;
    is_stated_ = dice.one_in(5) && solved.name != "regrowth";
  }

  [[nodiscard]] std::string text() const {
    std::string declarations;
    std::string relations = fmt::format("{}\n", fmt::join(solved_.relations, "\n"));
    const auto replace = [&](const std::string& pattern, const std::string& with) {
      relations = std::regex_replace(relations, std::regex(pattern), with);
    };
    for (std::size_t k = 0; k < units_.size(); ++k) {
      const Quantity& quantity = solved_.quantities[k];
      const auto& name = quantity.name;
      const auto [scale, offset] = units_[k];
      declarations += fmt::format("{}variable {}::Real\n", quantity.is_discrete ? "discrete " : "", name);
      if (quantity.exact) {
        relations += fmt::format("{} {} = {:.17e}\n", quantity.is_state ? "initial" : "guess", name,
                                 scale * quantity.exact(0) + offset);
      }
      replace("\\$" + name, fmt::format("(({} - {:.17e}) / {:.17e})", name, offset, scale));
      replace("#" + name, fmt::format("{} - {:.17e}", name, offset));
      replace("D\\(" + name + "\\)", fmt::format("(der({}) * {:.17e})", name, pace_ / scale));
      replace("@" + name + "\\(([-0-9]+)\\)", fmt::format("($1 * {:.17e} + {:.17e})", scale, offset));
    }
    replace("\\$t", has_clock_state_ ? "clock" : fmt::format("((time - {:.17e}) / {:.17e})", start_, pace_));
    if (has_clock_state_) {
      declarations += "variable clock::Real = initial 0\n";
      relations += fmt::format("der(clock) = {:.17e}\n", 1 / pace_);
    }
    if (idle_states_ > 0) {
      declarations += fmt::format("variable idle::Real[{}] = initial 300\n", idle_states_);
      relations += fmt::format("for k in 1:{}\nder(idle[k]) = (300 - idle[k]) / {:.17e}\nend\n", idle_states_, pace_);
    }
    return fmt::format("component Rig\n{}relations\n{}end\n", declarations, relations);
  }

  [[nodiscard]] Settings settings() const {
    Settings settings{.start = start_, .stop = start_ + pace_ * span_, .points = points_};
    if (is_stated_) settings.rtol = settings.atol = 1e-7;
    for (const Quantity& quantity : solved_.quantities) {
      if (quantity.exact) settings.variables.push_back(quantity.name);
    }
    return settings;
  }

  /// As a fraction of the quantity's range.
  [[nodiscard]] double largest_error(const Result& result, std::size_t k) const {
    const Quantity& quantity = solved_.quantities[k];
    std::vector<double> exact;
    for (int point = 0; point <= 400; ++point) exact.push_back(quantity.exact(span_ * point / 400));
    const auto [lowest, highest] = std::ranges::minmax(exact);
    double error = 0;
    for (std::size_t row = 0; row < result.times.size(); ++row) {
      const double time = (result.times[row] - start_) / pace_;
      if (std::ranges::any_of(solved_.jumps, [&](double jump) { return std::abs(time - jump) < 1e-5; })) continue;
      const double value = (result[quantity.name][row] - units_[k].offset) / units_[k].scale;
      error = std::max(error, std::abs(value - quantity.exact(time)));
    }
    return error / (highest - lowest);
  }

 private:
  struct Unit {
    double scale, offset;
  };

  const SolvedModel& solved_;
  std::vector<Unit> units_;
  double pace_, start_, span_;
  std::size_t points_;
  bool has_clock_state_, is_stated_;
  int idle_states_;
};

void check_disguises(const SolvedModel& solved) {
  const ScratchFolder folder;
  for (int seed = 0; seed < trials(40); ++seed) {
    const Disguise disguise(solved, 1000 * solved.name.size() * solved.relations[0].size() + seed);
    const Settings settings = disguise.settings();
    const std::string text = disguise.text();
    INFO(fmt::format("{} {}: --start {} --stop {} --points {}{}\n{}", solved.name, seed, *settings.start,
                     *settings.stop, *settings.points, settings.rtol ? " --rtol 1e-7 --atol 1e-7" : "", text));
    Model model(folder.write("rig.dyad", text), "Rig");
    Result result;
    CHECK_NOTHROW(result = model.simulate(settings));
    CHECK(model.warnings() == "");
    for (std::size_t k = 0; k < solved.quantities.size(); ++k) {
      if (solved.quantities[k].exact)
        CHECK_MESSAGE(disguise.largest_error(result, k) <= promised_share, solved.quantities[k].name);
    }
  }
}

TEST_CASE("in any disguise: a damped oscillator") { check_disguises(oscillator()); }
TEST_CASE("in any disguise: a diode behind a resistor") { check_disguises(diode()); }
TEST_CASE("in any disguise: a rate that an implicit equation gives") { check_disguises(implicit_rate()); }
TEST_CASE("in any disguise: a latent heat") { check_disguises(wax()); }
TEST_CASE("in any disguise: narrow smooth pulses") { check_disguises(pulse()); }
TEST_CASE("in any disguise: a hump in the road") { check_disguises(hump()); }
TEST_CASE("in any disguise: what dies away and grows again") { check_disguises(regrowth()); }
TEST_CASE("in any disguise: a relay") { check_disguises(relay()); }
TEST_CASE("in any disguise: a count of the crests in a burst") { check_disguises(burst()); }
TEST_CASE("in any disguise: a bouncing ball") { check_disguises(ball()); }
TEST_CASE("in any disguise: a block that sticks and slips") { check_disguises(block()); }

}  // namespace
}  // namespace couplet::harness

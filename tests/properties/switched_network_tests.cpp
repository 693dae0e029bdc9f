// Random networks whose flows stop and whose diodes block. Each must finish, keep its balances, and agree with a run
// that is 1,000 times tighter.

#include <doctest/doctest.h>
#include <fmt/ranges.h>

#include <array>
#include <utility>

#include "tests/harness/scratch_folder.h"
#include "tests/properties/promise.h"

namespace couplet::harness {
namespace {

/// A sum of variables that must be 0.
struct Balance {
  std::vector<std::pair<std::string, double>> terms;
};

struct Network {
  std::string declarations, relations;
  double stop = 0;
  std::vector<std::string> flows;
  /// A flow, and what it passes in a unit of time, are as good as 0 below a millionth of this.
  double typical_flow = 0;
  std::vector<Balance> balances;

  void declare(const std::string& line) { declarations += line + "\n"; }
  void relate(const std::string& line) { relations += line + "\n"; }
};

void check(const Network& network, const std::string& preamble, int seed) {
  constexpr std::size_t rows = 98;  // none falls on a round time, where switches change
  const std::string text =
      fmt::format("{}component Rig\n{}relations\n{}end\n", preamble, network.declarations, network.relations);
  INFO(fmt::format("seed {}: --stop {} --points {}\n{}", seed, network.stop, rows, text));
  const ScratchFolder folder;
  Model model(folder.write("rig.dyad", text), "Rig");
  Result result;
  Result tight;
  CHECK_NOTHROW(result = model.simulate({.stop = network.stop, .points = rows, .variables = network.flows}));
  CHECK_NOTHROW(tight = model.simulate({.stop = network.stop, .rtol = 1e-9, .atol = 1e-9, .points = rows}));
  if (result.times.empty() || tight.times.empty()) return;
  const double negligible = 1e-6 * network.typical_flow;
  for (const std::string& name : network.flows) {
    const auto [lowest, highest] = std::ranges::minmax(tight[name]);
    double error = 0;
    for (std::size_t row = 0; row < rows; ++row)
      error = std::max(error, std::abs(result[name][row] - tight[name][row]));
    CHECK_MESSAGE(error <= promised_share * (highest - lowest) + negligible, name);
  }
  for (const Balance& balance : network.balances) {
    double miss = 0;
    for (std::size_t row = 0; row < rows; ++row) {
      double sum = 0;
      for (const auto& [name, factor] : balance.terms) sum += factor * result[name][row];
      miss = std::max(miss, std::abs(sum));
    }
    CHECK(miss <= negligible);
  }
}

class Pipes : public Network {
 public:
  explicit Pipes(int seed) : dice_(seed) {
    stop = 10;
    typical_flow = dice_.size_between(1e-5, 1);
    const int count = static_cast<int>(nodes_.size());
    add_branch(outside, 0, true);
    for (int node = 1; node < count; ++node) add_branch(dice_.pick(0, node - 1), node);
    add_branch(count - 1, outside);
    for (int more = dice_.pick(0, 3); more > 0; --more) {
      const int from = dice_.pick(0, count);
      add_branch(from - 1, (from + dice_.pick(1, count)) % (count + 1) - 1);
    }
    declare("variable taken::Real = initial 0\nvariable stored::Real");
    relate("der(taken) = " + sum_of(intake_));
    std::string stored = "0";
    for (int node = 0; node < count; ++node) {
      const double capacity = dice_.pick(1, 10) <= 3 ? typical_flow / head_ * dice_.size_between(1e-3, 1) : 0;
      declare(fmt::format("variable p{}::Real{}", node, capacity > 0 ? fmt::format(" = initial {}", ambient_) : ""));
      relate(fmt::format("{} = {}", capacity > 0 ? fmt::format("{} * der(p{})", capacity, node) : "0",
                         sum_of(nodes_[node])));
      if (capacity == 0) balances.push_back(nodes_[node]);
      if (capacity > 0) stored += fmt::format(" + {} * (p{} - {})", capacity, node, ambient_);
    }
    relate("stored = " + stored);
    flows.insert(flows.end(), {"taken", "stored"});
    // Spread over the run, as a flow.
    balances.push_back({{{"taken", 1 / stop}, {"stored", -1 / stop}}});
  }

 private:
  static constexpr int outside = -1;

  static std::string sum_of(const Balance& balance) {
    std::string sum = "0";
    for (const auto& [name, sign] : balance.terms) sum += (sign > 0 ? " + " : " - ") + name;
    return sum;
  }

  [[nodiscard]] std::string pressure(int node) const {
    return node == outside ? fmt::format("{}", ambient_) : fmt::format("p{}", node);
  }

  /// From 0 to 1, and 0 for a while.
  std::string opening() {
    const double from = dice_.between(0, 6);
    const double to = from + dice_.between(1, 3);
    const double frequency = dice_.between(1, 3);
    return std::array{fmt::format("ifelse(time > {} and time < {}, 0, 1)", from, to),
                      fmt::format("clamp(max({} - time, time - {}), 0, 1)", from, to),
                      fmt::format("clamp(time - {}, 0, 1)", from),
                      fmt::format("max(0, sin({} * time))", frequency)}[dice_.pick(0, 3)];
  }

  std::string root_law(const std::string& drop) {
    return std::array{fmt::format("sign({0}) * sqrt(abs({0}) / {1})", drop, head_),
                      fmt::format("ifelse({0} > 0, sqrt(({0}) / {1}), -sqrt(-({0}) / {1}))", drop, head_),
                      fmt::format("sign({0}) * (abs({0}) / {1})^0.54", drop, head_)}[dice_.pick(0, 2)];
  }

  void add_branch(int from, int to, bool is_pump = false) {
    const std::string flow = flows.emplace_back(fmt::format("q{}", flows.size()));
    const std::string drop = pressure(from) + " - " + pressure(to);
    const double size = typical_flow * dice_.size_between(0.2, 5);
    const double lift = head_ * dice_.between(0.3, 1);
    const std::string gate = opening();
    const std::string root = root_law(drop);
    const std::string loss = fmt::format("{1} * {0} * abs({0})", flow, head_ / size / size);
    const std::string orifice = fmt::format("{} = {} * {}", flow, size, root);
    const std::string valve = fmt::format("{} = {} * {} * {}", flow, size, gate, root);
    const std::array laws{fmt::format("{} + {} * ({})^2 = {}", drop, lift, gate, loss),
                          fmt::format("{} = {}", drop, loss),
                          fmt::format("{} = {} * sqrt(max({}, 0) / {})", flow, size, drop, head_),
                          orifice,
                          orifice,
                          valve,
                          valve};
    declare(fmt::format("variable {}::Real", flow));
    relate(laws[is_pump ? 0 : dice_.pick(0, 6)]);
    for (const auto& [node, sign] : {std::pair{from, -1.0}, {to, 1.0}}) {
      (node == outside ? intake_ : nodes_[node]).terms.emplace_back(flow, node == outside ? -sign : sign);
    }
  }

  Dice dice_;
  std::vector<Balance> nodes_ = std::vector<Balance>(dice_.pick(2, 7));
  double ambient_ = dice_.one_in(2) ? 0 : 1e5;
  double head_ = dice_.size_between(1e4, 1e7);
  Balance intake_;
};

TEST_CASE("pipe networks with root laws, pumps that stop and valves that shut") {
  for (int seed = 0; seed < trials(100); ++seed) check(Pipes(seed), "", seed);
}

constexpr const char* junction = R"(component Junction
extends ElectricalComponents.Analog.Interfaces.OnePort
relations
i = 1e-14 * (exp(v / 0.025) - 1)
end
)";

class Circuit : public Network {
 public:
  explicit Circuit(int seed) : dice_(seed) {
    stop = 0.06;
    const int count = dice_.pick(3, 7);
    const double voltage = dice_.size_between(3, 400);
    typical_flow = voltage / impedance_;
    for (int node = 0; node < count; ++node) add_node();
    declare("ground = ElectricalComponents.Analog.Basic.Ground()");
    pins_[0].emplace_back("ground.g");
    const int terminal = add_node();
    relate(fmt::format("{}.V = {} * sin(2 * pi * 50 * time)", add(terminal, 0, "Sources.VoltageSource()"), voltage));
    add_resistor(terminal, 1, 0.01, 1);
    for (int node = 2; node < count; ++node) add_branch(dice_.pick(0, node - 1), node);
    for (int node = 1; node < count; ++node) add_branch(node, (node + dice_.pick(1, count - 1)) % count);
    for (const std::vector<std::string>& pins : pins_) relate(fmt::format("connect({})", fmt::join(pins, ", ")));
  }

 private:
  int add_node() {
    pins_.emplace_back();
    balances.emplace_back();
    return static_cast<int>(pins_.size()) - 1;
  }

  std::string add(int from, int to, const std::string& part) {
    std::string name = fmt::format("e{}", flows.size());
    declare(fmt::format("{} = {}{}", name, part == "Junction()" ? "" : "ElectricalComponents.Analog.", part));
    flows.push_back(name + ".i");
    pins_[from].push_back(name + ".p");
    pins_[to].push_back(name + ".n");
    balances[from].terms.emplace_back(flows.back(), -1);
    balances[to].terms.emplace_back(flows.back(), 1);
    return name;
  }

  void add_resistor(int from, int to, double least, double most) {
    add(from, to, fmt::format("Basic.Resistor(R = {})", impedance_ * dice_.size_between(least, most)));
  }

  void add_branch(int from, int to) {
    if (dice_.one_in(2)) std::swap(from, to);
    const double on = std::array{1e-5, 1e-3, 0.1}[dice_.pick(0, 2)];
    const double off = std::array{0.0, 1e-12, 1e-9, 1e-5}[dice_.pick(0, 3)];
    const int kind = dice_.pick(1, 10);
    if (kind <= 2) {
      add_resistor(from, to, 0.1, 10);
    } else if (kind == 3) {
      const int middle = add_node();
      add_resistor(middle, to, 0.01, 1);
      const double capacitance = dice_.size_between(1e-3, 0.1) / impedance_;
      relate(fmt::format("initial {}.v = 0", add(from, middle, fmt::format("Basic.Capacitor(C = {})", capacitance))));
    } else if (kind == 4) {
      add_resistor(from, to, 1, 100);
      const double inductance = dice_.size_between(1e-4, 1e-2) * impedance_;
      relate(fmt::format("initial {}.i = 0", add(from, to, fmt::format("Basic.Inductor(L = {})", inductance))));
    } else if (kind <= 7) {
      add(from, to, fmt::format("Ideal.IdealDiode(Ron = {}, Goff = {}, Vknee = {})", on, off, 0.7 * dice_.pick(0, 1)));
    } else if (kind <= 9) {
      add(from, to, "Junction()");
    } else {
      const std::string name = add(from, to, fmt::format("Ideal.IdealSwitch(Ron = {}, Goff = {})", on, off));
      const double frequency = dice_.between(200, 2000);
      relate(fmt::format("{}.closed = sin({} * time + {}) > 0", name, frequency, dice_.between(0, 6)));
    }
  }

  Dice dice_;
  double impedance_ = dice_.size_between(1, 1e3);
  std::vector<std::vector<std::string>> pins_;
};

TEST_CASE("circuits of ideal diodes, junctions and switches, with little or no leakage") {
  for (int seed = 0; seed < trials(100); ++seed) check(Circuit(seed), junction, seed);
}

}  // namespace
}  // namespace couplet::harness

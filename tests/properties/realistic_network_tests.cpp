// Linear networks of four domains, with values over their real ranges, keep the promise of accuracy at the default
// settings. The exact solution is a matrix exponential in quadruple precision.

#include <doctest/doctest.h>
#include <fmt/ranges.h>

#include <array>
#include <numbers>

#include "tests/harness/scratch_folder.h"
#include "tests/properties/promise.h"

namespace couplet::harness {
namespace {

#ifdef __SIZEOF_FLOAT128__
using Wide = __float128;
#else
using Wide = long double;
#endif
using Vector = std::vector<Wide>;
using Matrix = std::vector<Vector>;

Wide dot(const Vector& a, const Vector& b) {
  Wide sum = 0;
  for (std::size_t k = 0; k < a.size(); ++k) sum += a[k] * b[k];
  return sum;
}

Vector plus(Vector sum, Wide factor, const Vector& term) {
  for (std::size_t k = 0; k < sum.size(); ++k) sum[k] += factor * term[k];
  return sum;
}

Matrix product(const Matrix& a, const Matrix& b) {
  Matrix result(a.size(), Vector(a.size()));
  for (std::size_t row = 0; row < a.size(); ++row) {
    for (std::size_t k = 0; k < a.size(); ++k) {
      if (a[row][k] != 0) result[row] = plus(std::move(result[row]), a[row][k], b[k]);
    }
  }
  return result;
}

/// `exp(rates t) - 1` for `t = time / 2^k`, from a large `k` down to 0. Leaving out the 1 keeps the slow modes' digits.
std::vector<Matrix> exponentials(const Matrix& rates, double time) {
  double norm = 1;
  for (const Vector& row : rates) {
    for (const Wide entry : row) norm += std::abs(static_cast<double>(entry)) * time;
  }
  const int halvings = std::ilogb(norm) + 20;
  Matrix small = rates;
  for (Vector& row : small) row = plus(Vector(row.size()), std::ldexp(time, -halvings), row);
  Matrix sum = small;
  Matrix term = small;
  Wide factorial = 1;
  for (int order = 2; order <= 6; ++order) {
    term = product(term, small);
    factorial *= order;
    for (std::size_t row = 0; row < sum.size(); ++row) sum[row] = plus(sum[row], 1 / factorial, term[row]);
  }
  std::vector<Matrix> powers{sum};
  for (int doubling = 0; doubling < halvings; ++doubling) {
    Matrix next = product(powers.back(), powers.back());
    for (std::size_t row = 0; row < next.size(); ++row) next[row] = plus(next[row], 2, powers.back()[row]);
    powers.push_back(std::move(next));
  }
  return powers;
}

Vector advanced(const Matrix& exponential, const Vector& state) {
  Vector next = state;
  for (std::size_t row = 0; row < next.size(); ++row) next[row] += dot(exponential[row], state);
  return next;
}

struct Range {
  double least, most;
};

/// Each node has a potential and a capacity, and a branch has a resistance and perhaps an inertia in series.
struct Domain {
  const char* name;
  Range capacity, resistance, inertia, drive;
  double ambient;
};

constexpr std::array domains{
    Domain{"electrical", {1e-12, 1e-3}, {0.1, 1e9}, {1e-9, 1}, {1e-3, 1e3}, 0},
    Domain{"mechanical", {1e-6, 1e4}, {1e-6, 1e3}, {1e-9, 1}, {1e-4, 10}, 0},  // masses, dampers and springs
    Domain{"thermal", {1e-3, 1e7}, {1e-3, 1e3}, {0, 0}, {0.1, 100}, 293.15},
    Domain{"hydraulic", {1e-18, 1e-9}, {1e6, 1e14}, {1e3, 1e9}, {1e3, 3e7}, 101325},  // from a microlitre of oil
};

/// A random network, as a model and as a matrix. Its states are 1, a sine and a cosine, then those of the model.
class Network {
 public:
  Network(const Domain& domain, std::uint64_t seed) : domain_(domain), dice_(seed) {
    const int nodes = dice_.pick(1, 4);
    for (int node = 0; node < nodes; ++node) capacities_.push_back(draw(domain.capacity));
    // The ends of a branch are nodes, or -1 for the source and -2 for the ambient.
    for (int node = 0; node < nodes; ++node) add_branch(node == 0 ? -1 : dice_.pick(0, node - 1), node);
    for (int extra = dice_.pick(0, 3); extra > 0; --extra) {
      const int to = dice_.pick(0, nodes - 1);
      const int from = dice_.pick(-2, nodes - 1);
      if (from != to) add_branch(from, to);
    }
    choose_span();
    write();
  }

  [[nodiscard]] std::string text() const {
    return fmt::format("component Rig\n{}relations\n{}end\n", declarations_, relations_);
  }
  [[nodiscard]] double span() const { return span_; }

  /// For each variable, the largest error as a fraction of its range. The rows must be evenly spaced.
  [[nodiscard]] std::vector<std::pair<std::string, double>> errors(const Result& result) const {
    const std::vector<Matrix> powers = exponentials(rates_, result.times[1]);
    std::vector<Vector> states{start_};
    for (std::size_t row = 1; row < result.times.size(); ++row)
      states.push_back(advanced(powers.back(), states.back()));
    for (const Matrix& power : powers) states.push_back(advanced(power, start_));  // the fast modes at the start
    std::vector<std::pair<std::string, double>> found;
    for (const auto& [name, weights] : outputs_) {
      std::vector<double> exact(states.size());
      std::ranges::transform(states, exact.begin(),
                             [&at = weights](const Vector& state) { return static_cast<double>(dot(at, state)); });
      const auto [lowest, highest] = std::ranges::minmax(exact);
      double error = 0;
      for (std::size_t row = 0; row < result.times.size(); ++row)
        error = std::max(error, std::abs(result[name][row] - exact[row]));
      // A double cannot resolve a range that is lost in the rounding of its terms.
      double terms = 0;
      for (std::size_t k = 0; k < start_.size(); ++k) {
        terms +=
            std::abs(static_cast<double>(weights[k])) * (domain_.ambient + (k < 3 + capacities_.size() ? drive_ : 0));
      }
      found.emplace_back(name, error / std::max(highest - lowest, 1e-10 * terms));
    }
    return found;
  }

 private:
  struct Branch {
    int from, to;
    double resistance, inertia;
  };

  double draw(Range range) { return dice_.size_between(range.least, range.most); }

  void add_branch(int from, int to) {
    Branch branch{from, to, draw(domain_.resistance), 0};
    if (domain_.inertia.most > 0 && dice_.one_in(3)) {
      branch.inertia = draw(domain_.inertia);
      // Real coils and springs have losses: without them, a fast mode would ring for billions of periods.
      const double capacity = std::min(capacities_[to], from >= 0 ? capacities_[from] : HUGE_VAL);
      branch.resistance = std::max(branch.resistance, std::sqrt(branch.inertia / capacity) / 30);
    }
    branches_.push_back(branch);
  }

  /// A few times the time constant of one of the branches.
  void choose_span() {
    const Branch& branch = branches_[dice_.pick(0, static_cast<int>(branches_.size()) - 1)];
    const double capacity = capacities_[branch.to];
    span_ = dice_.size_between(1, 30) * std::max(branch.resistance * capacity, std::sqrt(branch.inertia * capacity));
  }

  [[nodiscard]] Vector unit(std::size_t state, Wide factor = 1) const {
    Vector vector(start_.size());
    vector[state] = factor;
    return vector;
  }

  void write() {
    const std::size_t nodes = capacities_.size();
    start_.resize(3 + nodes + std::ranges::count_if(branches_, [](const Branch& at) { return at.inertia > 0; }));
    start_[0] = start_[2] = 1;
    rates_.assign(start_.size(), Vector(start_.size()));
    drive_ = draw(domain_.drive);
    const double frequency = dice_.one_in(2) ? 0 : 2 * std::numbers::pi * dice_.size_between(0.5, 10) / span_;
    rates_[1][2] = frequency;
    rates_[2][1] = -frequency;
    const auto potential = [&](int node) -> std::pair<std::string, Vector> {
      if (node >= 0) return {fmt::format("p{}", node), unit(3 + node)};
      const Vector ambient = unit(0, domain_.ambient);
      if (node == -2) return {fmt::format("{:.17e}", domain_.ambient), ambient};
      return {fmt::format("({:.17e} + {:.17e} * {})", domain_.ambient, drive_,
                          frequency > 0 ? fmt::format("sin({:.17e} * time)", frequency) : "1"),
              plus(ambient, drive_, unit(frequency > 0 ? 1 : 0))};
    };
    std::vector<std::string> inflows(nodes, "0");
    std::size_t state = 3 + nodes;
    for (std::size_t k = 0; k < branches_.size(); ++k) {
      const auto [from, to, resistance, inertia] = branches_[k];
      const Vector drop = plus(potential(from).second, -1, potential(to).second);
      const Vector flow = inertia > 0 ? unit(state) : plus(Vector(drop.size()), 1 / Wide{resistance}, drop);
      declarations_ += fmt::format("variable q{}::Real{}\n", k, inertia > 0 ? " = initial 0" : "");
      relations_ += fmt::format("{} - {} = {:.17e} * q{}{}\n", potential(from).first, potential(to).first, resistance,
                                k, inertia > 0 ? fmt::format(" + {:.17e} * der(q{})", inertia, k) : "");
      if (inertia > 0) rates_[state++] = plus(Vector(drop.size()), 1 / Wide{inertia}, plus(drop, -resistance, flow));
      outputs_.emplace_back(fmt::format("q{}", k), flow);
      for (const auto& [node, sign] : {std::pair{from, -1}, std::pair{to, 1}}) {
        if (node < 0) continue;
        inflows[node] += fmt::format(" {} q{}", sign > 0 ? '+' : '-', k);
        rates_[3 + node] = plus(rates_[3 + node], sign / Wide{capacities_[node]}, flow);
      }
    }
    for (std::size_t node = 0; node < nodes; ++node) {
      const double first = domain_.ambient + (dice_.one_in(4) ? drive_ * dice_.between(0, 1) : 0);
      start_[3 + node] = first;
      declarations_ += fmt::format("variable p{}::Real = initial {:.17e}\n", node, first);
      relations_ += fmt::format("{:.17e} * der(p{}) = {}\n", capacities_[node], node, inflows[node]);
      outputs_.emplace_back(fmt::format("p{}", node), unit(3 + node));
    }
  }

  const Domain& domain_;
  Dice dice_;
  std::vector<double> capacities_;
  std::vector<Branch> branches_;
  double span_ = 0;
  double drive_ = 0;
  std::string declarations_, relations_;
  Matrix rates_;
  Vector start_;
  std::vector<std::pair<std::string, Vector>> outputs_;
};

TEST_CASE("a thousand realistic networks keep the promise") {
  const ScratchFolder folder;
  for (int seed = 0; seed < trials(1000); ++seed) {
    const Domain& domain = domains[seed % domains.size()];
    const Network network(domain, seed);
    INFO(fmt::format("{} {}: --stop {} --points 51\n{}", domain.name, seed, network.span(), network.text()));
    Model model(folder.write("rig.dyad", network.text()), "Rig");
    Result result;
    CHECK_NOTHROW(result = model.simulate({.stop = network.span(), .points = 51}));
    if (result.times.empty()) continue;
    CHECK(model.warnings() == "");
    for (const std::pair<std::string, double>& error : network.errors(result))
      CHECK_MESSAGE(error.second <= promised_share, error.first);
  }
}

}  // namespace
}  // namespace couplet::harness

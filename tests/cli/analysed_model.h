#pragma once

#include <cmath>
#include <complex>
#include <nlohmann/json.hpp>
#include <sstream>
#include <string>
#include <vector>

#include "tests/cli/project.h"

namespace couplet::harness {

/// Relative to the expected value alone, which `near` is not below 1.
inline bool agrees(std::complex<double> found, std::complex<double> expected, double tolerance = 1e-9) {
  return std::abs(found - expected) <= tolerance * std::abs(expected);
}

/// A component in `m.dyad`, whose first declaration is on line 2.
class AnalysedModel {
 public:
  /// `x=1` in `variables` declares a variable with that initial value, and `x` one without.
  AnalysedModel(const std::string& variables, const std::string& relations, const std::string& declarations = "") {
    std::string text = "component M\n" + declarations + (declarations.empty() ? "" : "\n");
    std::string initial;
    std::istringstream words(variables);
    for (std::string word; words >> word;) {
      text += "variable " + word.substr(0, word.find('=')) + "::Real\n";
      if (contains(word, "=")) initial += "initial " + word + '\n';
    }
    source_ = text + "relations\n" + relations + '\n' + initial + "end\n";
    project_.write("m.dyad", source_);
  }

  /// Runs `steady`, and checks the values.
  void rests_at(const std::vector<std::pair<std::string, double>>& expected, double tolerance = 1e-9) {
    INFO(source_);
    const Outcome outcome = project_.run({"steady", "m.dyad", "-o", "-"});
    messages = outcome.err;
    const Table rest(outcome.out);
    for (const auto& entry : expected) {
      INFO(entry.first, " in\n", outcome.out);
      CHECK(agrees(rest.column(entry.first).at(0), entry.second, tolerance));
    }
  }

  /// Its JSON.
  nlohmann::json linearize(Words flags = {}) {
    INFO(source_);
    flags.insert(flags.begin(), {"linearize", "m.dyad", "-o", "linear.json"});
    messages = project_.run(flags).err;
    return nlohmann::json::parse(project_.read("linear.json"));
  }

  Outcome run(Words arguments, const Ending& expected = success) const {  // NOLINT(modernize-use-nodiscard)
    INFO(source_);
    arguments.insert(arguments.begin() + 1, "m.dyad");
    return project_.run(arguments, expected);
  }

  std::string messages;  ///< Of the last `rests_at` or `linearize`.

 private:
  Project project_;
  std::string source_;
};

}  // namespace couplet::harness

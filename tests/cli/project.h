#pragma once

#include <doctest/doctest.h>

#include <ostream>
#include <string>
#include <utility>

#include "tests/harness/program.h"

namespace couplet::harness {

/// x = exp(-k t), and y[i] = i x.
inline constexpr const char* decay_model = R"(component Decay
  structural parameter n::Integer = 2
  parameter k::Real = 2
  variable x::Real
  variable y::Real[n]
relations
  initial x = 1
  der(x) = -k * x
  for i in 1:n
    y[i] = i * x
  end
end
)";

/// If the search for a steady state ends with a run that fails, a second error says how.
inline const Ending no_steady_state(3, "no-steady-state blow-up? step-too-small?");

/// A folder with `decay.dyad`, in which the program runs.
struct Project : ScratchFolder {
  Project() { write("decay.dyad", decay_model); }

  /// The test fails unless the command ends as given, so a test of a failure must name its codes.
  Outcome run(Words arguments, const Ending& expected = success) const {  // NOLINT(modernize-use-nodiscard)
    arguments.insert(arguments.begin(), couplet_program());
    return checked(arguments, expected);
  }

  /// Likewise for a script, which finds the program as `$0`.
  Outcome shell(const std::string& script, const Ending& expected = success) const {  // NOLINT(modernize-use-nodiscard)
    return checked({"sh", "-c", script, couplet_program()}, expected);
  }

  /// Simulates at a tight tolerance.
  [[nodiscard]] Table table(Words arguments) const {
    arguments.insert(arguments.end(), {"--rtol=1e-9", "--atol=1e-10", "-o", "-"});
    return Table(run(std::move(arguments)).out);
  }

 private:
  [[nodiscard]] Outcome checked(const Words& command, const Ending& expected) const {
    std::string line;
    for (const std::string& word : command) line += word + ' ';
    Outcome outcome = Process(command, path()).wait();
    INFO(line, "\n", outcome.out, outcome.err);
    REQUIRE(outcome.status == expected.status);
    CHECK_MESSAGE(expected.fits(outcome), "the errors should have other codes");
    return outcome;
  }
};

/// `text == Holds{part}` shows both when it fails.
struct Holds {
  std::string part;

  friend bool operator==(const std::string& text, const Holds& holds) { return contains(text, holds.part); }
  friend std::ostream& operator<<(std::ostream& out, const Holds& holds) { return out << "..." << holds.part << "..."; }
};

inline doctest::Approx near(double value) { return doctest::Approx(value).epsilon(1e-6); }

}  // namespace couplet::harness

#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "compiler/dyad/flatten.h"

/// Many runs of one model with different parameters; see docs/sweeps.md.
namespace couplet::sweep {

inline constexpr std::size_t most_cases = 1'000'000;

/// Parameters that change together. Each has a column of expressions, all of one length.
struct Axis {
  std::vector<std::string> names;
  std::vector<std::vector<std::string>> columns;
  std::vector<std::string> labels;  ///< The user's names for the rows, if any.
};

/// Every combination of one row from each axis. The last axis changes fastest.
class Cases {
 public:
  /// Throws `UsageError` past the limit, or if two columns set one parameter.
  explicit Cases(std::vector<Axis> axes);

  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] const std::vector<std::string>& names() const { return names_; }
  [[nodiscard]] const std::vector<Axis>& axes() const { return axes_; }
  /// One for each name.
  [[nodiscard]] std::vector<std::string> values(std::size_t number) const;
  [[nodiscard]] bool has_labels() const { return !axes_.front().labels.empty(); }
  [[nodiscard]] const std::string& label(std::size_t number) const;

 private:
  std::vector<Axis> axes_;
  std::vector<std::string> names_;
  std::size_t size_ = 1;
};

/// The values of a list, a range, `linspace` or `geomspace`. `flag` is all that stands before the text, for messages.
/// Throws `UsageError`.
[[nodiscard]] std::vector<std::string> grid_values(const std::string& flag, const std::string& text);

/// The axes of the `--vary` flags: one for each list or range, and a last one with `samples` rows for all random
/// distributions. A parameter's draws depend only on the seed and its name. Throws `UsageError`.
[[nodiscard]] std::vector<Axis> axes_of(std::span<const Override> varied, std::size_t samples, std::uint32_t seed);

}  // namespace couplet::sweep

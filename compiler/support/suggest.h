#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace couplet {

/// Whether two names differ at most in the case of ASCII letters.
[[nodiscard]] bool equal_but_for_case(std::string_view a, std::string_view b);

/// Finds the name that a misspelt one most likely stands for. Offer it every candidate; the first of equals wins.
/// A candidate counts if it differs by case alone, or by about one edit in three characters.
class Suggestion {
 public:
  explicit Suggestion(std::string_view misspelt) : misspelt_(misspelt) {}

  void consider(std::string_view candidate);

  /// Empty if nothing is close.
  [[nodiscard]] const std::string& best() const { return best_; }
  /// "did you mean `best`?", for `Diagnostic::help`; empty if nothing is close.
  [[nodiscard]] std::string advice() const;

 private:
  std::string misspelt_;
  std::string best_;
  std::size_t best_cost_ = 0;
};

/// The advice of a `Suggestion` that has seen all of `candidates`.
template <class Names>
[[nodiscard]] std::string did_you_mean(std::string_view misspelt, const Names& candidates) {
  Suggestion suggestion(misspelt);
  for (const auto& candidate : candidates) {
    suggestion.consider(candidate);
  }
  return suggestion.advice();
}

}  // namespace couplet

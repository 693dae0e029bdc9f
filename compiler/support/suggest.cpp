#include "compiler/support/suggest.h"

#include <algorithm>
#include <cctype>
#include <vector>

namespace couplet {
namespace {

/// The comparison is quadratic, and nobody types a longer name.
constexpr std::size_t longest_name = 100;

char lower(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c; }

/// Insertions, deletions, replacements and swaps of neighbours; case is ignored.
std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> older(b.size() + 1);
  std::vector<std::size_t> previous(b.size() + 1);
  std::vector<std::size_t> row(b.size() + 1);
  for (std::size_t j = 0; j <= b.size(); ++j) {
    row[j] = j;
  }
  for (std::size_t i = 1; i <= a.size(); ++i) {
    older.swap(previous);
    previous.swap(row);
    row[0] = i;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      const std::size_t replace = previous[j - 1] + (lower(a[i - 1]) == lower(b[j - 1]) ? 0 : 1);
      row[j] = std::min({replace, previous[j] + 1, row[j - 1] + 1});
      if (i > 1 && j > 1 && lower(a[i - 1]) == lower(b[j - 2]) && lower(a[i - 2]) == lower(b[j - 1])) {
        row[j] = std::min(row[j], older[j - 2] + 1);
      }
    }
  }
  return row.back();
}

}  // namespace

void Suggestion::consider(std::string_view candidate) {
  const auto [shorter, longer] = std::minmax({candidate.size(), misspelt_.size()});
  const std::size_t allowed = longer / 3;
  if (longer > longest_name || longer - shorter > allowed || candidate == misspelt_) {
    return;
  }
  const std::size_t cost = edit_distance(misspelt_, candidate);
  if (cost <= allowed && (best_.empty() || cost < best_cost_)) {
    best_ = candidate;
    best_cost_ = cost;
  }
}

std::string Suggestion::advice() const { return best_.empty() ? std::string() : "did you mean `" + best_ + "`?"; }

bool equal_but_for_case(std::string_view a, std::string_view b) {
  return std::ranges::equal(a, b, [](unsigned char x, unsigned char y) { return std::tolower(x) == std::tolower(y); });
}

}  // namespace couplet

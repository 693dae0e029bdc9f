#include "runtime/linear/substitution.h"

#include <algorithm>
#include <numeric>
#include <utility>

namespace couplet::runtime {
namespace {

using graph::Index;
using graph::none;

/// Steps with fewer terms have loops of their own, which are unrolled.
constexpr Index any_length = 5;
/// Steps are reordered only within windows of so many, whose unknowns stay in the first cache.
constexpr Index window = 2048;

/// A shorter run gains nothing from a stride.
constexpr Index shortest_strided_run = 16;

struct Cursor {
  const Index* index;
  const double* coefficient;
  double previous;
  const double* right;
  double* x;
  std::ptrdiff_t offset = 0;  ///< Of all indices.

  [[nodiscard]] std::ptrdiff_t next_index() { return *index++ + offset; }
};

/// All of a step but its link to the one before.
template <Index Terms, bool HasSource>
[[gnu::always_inline]] inline double partial_sum(Index terms, Cursor& at) {
  double sum = HasSource ? *at.coefficient++ * at.right[at.next_index()]
                         : at.x[at.index[Terms < any_length ? Terms : terms] + at.offset];
  const auto term = [&] { return *at.coefficient++ * at.x[at.next_index()]; };
  if constexpr (Terms < any_length) {
#pragma GCC unroll 4
    for (Index k = Terms; k > 0; --k) sum -= term();
    return sum;
  } else {
    // Two sums, since each addition must wait for the one before.
    double other = terms % 2 == 1 ? term() : 0;
    for (Index k = 0; k < terms / 2; ++k) {
      sum -= term();
      other += term();
    }
    return sum - other;
  }
}

/// `begin_step` is called before each.
template <Index Terms, bool HasSource, bool IsChain, class BeginStep>
[[gnu::always_inline]] inline void run_steps(Index steps, Index terms, Cursor& at, BeginStep begin_step) {
  // Two links at a time, so that the second need not wait for the first.
  for (; IsChain && steps >= 2; steps -= 2) {
    begin_step();
    const double first = partial_sum<Terms, HasSource>(terms, at);
    const double first_link = *at.coefficient++;
    double& first_target = at.x[at.next_index()];
    begin_step();
    const double second = partial_sum<Terms, HasSource>(terms, at);
    const double second_link = *at.coefficient++;
    first_target = first - first_link * at.previous;
    at.x[at.next_index()] = at.previous = (second - second_link * first) + (second_link * first_link) * at.previous;
  }
  for (; steps > 0; --steps) {
    begin_step();
    double sum = partial_sum<Terms, HasSource>(terms, at);
    if constexpr (IsChain) sum -= *at.coefficient++ * at.previous;
    at.x[at.next_index()] = at.previous = sum;
  }
}

/// With a stride, each step reads the same indices, which stay in registers, and adds an offset.
template <Index Terms, bool HasSource, bool IsChain>
[[gnu::always_inline]] inline void run_steps(Index steps, Index terms, std::ptrdiff_t stride, Cursor& at) {
  if (stride == 0) {
    at.offset = 0;
    run_steps<Terms, HasSource, IsChain>(steps, terms, at, [] {});
    return;
  }
  at.offset = -stride;
  run_steps<Terms, HasSource, IsChain>(steps, terms, at, [&, first = at.index] {
    at.index = first;
    at.offset += stride;
  });
}

template <bool HasSource, bool IsChain>
[[gnu::always_inline]] inline void run_steps(Index steps, Index terms, std::ptrdiff_t stride, Cursor& at) {
  switch (terms) {
    case 0: run_steps<0, HasSource, IsChain>(steps, terms, stride, at); break;
    case 1: run_steps<1, HasSource, IsChain>(steps, terms, stride, at); break;
    case 2: run_steps<2, HasSource, IsChain>(steps, terms, stride, at); break;
    case 3: run_steps<3, HasSource, IsChain>(steps, terms, stride, at); break;
    case 4: run_steps<4, HasSource, IsChain>(steps, terms, stride, at); break;
    default: run_steps<any_length, HasSource, IsChain>(steps, terms, stride, at);
  }
}

/// For each step, whether a later one of its window must wait for it.
std::vector<bool> awaited_steps(Index size, std::span<const Substitution::Step> steps,
                                std::span<const Index> unknowns) {
  std::vector<Index> written(size, none);
  std::vector<Index> read(size, none);
  std::vector<bool> awaited(steps.size());
  for (auto k = static_cast<Index>(steps.size()); k-- > 0;) {
    const Substitution::Step& step = steps[k];
    const Index here = k / window;
    bool is_awaited = read[step.target] == here || written[step.target] == here;
    for (Index j = step.first; j < step.end; ++j) {
      is_awaited |= written[unknowns[j]] == here;
      read[unknowns[j]] = here;
    }
    written[step.target] = here;
    awaited[k] = is_awaited;
  }
  return awaited;
}

/// For each step, one more than the level of any that must come before it. Those that none waits for come last in their
/// window, where they break no chain.
std::vector<Index> levels_of(Index size, std::span<const Substitution::Step> steps, std::span<const Index> unknowns) {
  const std::vector<bool> awaited = awaited_steps(size, steps, unknowns);
  std::vector<Index> written(size);
  std::vector<Index> read(size);
  std::vector<Index> levels(steps.size());
  Index highest = 0;
  for (std::size_t first = 0; first < steps.size(); first += window) {
    const std::size_t end = std::min(first + window, steps.size());
    const Index lowest = highest;
    for (std::size_t k = first; k < end; ++k) {
      const Substitution::Step& step = steps[k];
      Index level = std::max({lowest, written[step.target], read[step.target]});
      for (Index j = step.first; j < step.end; ++j) level = std::max(level, written[unknowns[j]]);
      levels[k] = written[step.target] = ++level;
      for (Index j = step.first; j < step.end; ++j) read[unknowns[j]] = std::max(read[unknowns[j]], level);
      highest = std::max(highest, level);
    }
    ++highest;
    for (std::size_t k = first; k < end; ++k) levels[k] = awaited[k] ? levels[k] : highest;
  }
  return levels;
}

/// A stable counting sort.
template <class Key>
void sort_by(std::vector<Index>& items, Key key) {
  Index largest = 0;
  for (const Index item : items) largest = std::max(largest, key(item));
  std::vector<Index> starts(largest + 2);
  for (const Index item : items) ++starts[key(item) + 1];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  std::vector<Index> sorted(items.size());
  for (const Index item : items) sorted[starts[key(item)]++] = item;
  items = std::move(sorted);
}

}  // namespace

Substitution::Substitution(Index size, std::span<const Step> steps, std::span<const Index> unknowns) {
  const std::vector<Index> levels = levels_of(size, steps, unknowns);
  std::vector<Index> order(steps.size());
  std::iota(order.begin(), order.end(), 0);
  sort_by(order, [&](Index k) { return 2 * (steps[k].end - steps[k].first) + (steps[k].source == none ? 1 : 0); });
  sort_by(order, [&](Index k) { return levels[k]; });
  indices_.reserve(unknowns.size() + steps.size());
  origins_.reserve(unknowns.size());
  Index previous = none;
  for (const Index k : order) append(steps[k], unknowns, std::exchange(previous, steps[k].target));
  coefficients_.resize(origins_.size());
  find_strides();
}

void Substitution::find_strides() {
  std::vector<Index> kept;
  const Index* next = indices_.data();
  for (Run& run : runs_) {
    const std::size_t width = run.terms + (run.has_source ? 2 : 1);
    const std::span indices(next, run.steps * width);
    next += indices.size();
    if (run.steps >= shortest_strided_run) {
      const Index stride = indices[width] - indices[0];
      const auto follows = [&](Index later, Index earlier) { return later - earlier == stride; };
      if (std::equal(indices.begin() + width, indices.end(), indices.begin(), follows)) {
        run.stride = static_cast<std::int32_t>(stride);
      }
    }
    kept.insert(kept.end(), indices.begin(), run.stride == 0 ? indices.end() : indices.begin() + width);
  }
  indices_ = std::move(kept);
}

void Substitution::append(const Step& step, std::span<const Index> unknowns, Index previous) {
  Run run{1, 0, step.source != none, false};
  if (run.has_source) {
    indices_.push_back(step.source);
    origins_.push_back(step.factor);
  }
  Index link = none;
  for (Index k = step.first; k < step.end; ++k) {
    if (unknowns[k] == previous) {
      link = k;
      continue;
    }
    indices_.push_back(unknowns[k]);
    origins_.push_back(k);
    ++run.terms;
  }
  run.is_chain = link != none;
  if (run.is_chain) origins_.push_back(link);
  indices_.push_back(step.target);
  const bool continues = !runs_.empty() && runs_.back().terms == run.terms &&
                         runs_.back().has_source == run.has_source && runs_.back().is_chain == run.is_chain;
  if (continues) {
    ++runs_.back().steps;
  } else {
    runs_.push_back(run);
  }
}

void Substitution::load(std::span<const double> numbers) {
  for (std::size_t k = 0; k < origins_.size(); ++k) coefficients_[k] = numbers[origins_[k]];
}

void Substitution::run(const double* right, double* solution) const {
  Cursor at{indices_.data(), coefficients_.data(), 0, right, solution};
  for (const auto [steps, terms, has_source, is_chain, stride] : runs_) {
    if (has_source && is_chain) {
      run_steps<true, true>(steps, terms, stride, at);
    } else if (has_source) {
      run_steps<true, false>(steps, terms, stride, at);
    } else if (is_chain) {
      run_steps<false, true>(steps, terms, stride, at);
    } else {
      run_steps<false, false>(steps, terms, stride, at);
    }
  }
}

}  // namespace couplet::runtime

#include "tools/compare/comparison_page.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <set>

#include "compiler/support/counted.h"
#include "tools/report/curves.h"

namespace couplet::compare {
namespace {

constexpr std::size_t most_even_rows = 10'000;
/// The result, the reference, the two edges of the band, and the difference.
constexpr std::size_t series_of_a_pair = 5;
constexpr std::size_t most_first_pairs = 3;

/// The rows of both files, thinned if they are many. Those with the first and the largest differences always stay.
std::vector<double> page_times(std::span<const TracePair> pairs, std::span<const Verdict> verdicts) {
  std::vector<double> all;
  for (const Trace TracePair::* side : {&TracePair::result, &TracePair::reference}) {
    const auto rows = [&](const TracePair& pair) { return (pair.*side).times.size(); };
    const std::vector<double>& times = ((*std::ranges::max_element(pairs, {}, rows)).*side).times;
    all.insert(all.end(), times.begin(), times.end());
  }
  std::ranges::sort(all);
  all.erase(std::ranges::unique(all).begin(), all.end());
  std::set<double> kept;
  for (std::size_t row = 0; row < all.size(); row += all.size() / most_even_rows + 1) kept.insert(all[row]);
  if (!all.empty()) kept.insert(all.back());
  for (const Verdict& verdict : verdicts) {
    if (verdict.first_outside) kept.insert({*verdict.first_outside, verdict.largest_at});
  }
  return {kept.begin(), kept.end()};
}

VarId add_named(FlatModel& names, const std::string& name, const std::string& unit, std::string description) {
  const LabelId label = names.names.add_label(name, {}, {unit, std::move(description)});
  return names.variables.add({.name = names.names.add(NameTree::root, label)});
}

}  // namespace

std::string comparison_page(const std::string& result_path, const std::string& reference_path,
                            std::span<const TracePair> pairs, std::span<const Verdict> verdicts,
                            const std::string& summary) {
  const std::vector<double> times = page_times(pairs, verdicts);
  std::vector<std::size_t> order(pairs.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_partition(order, [&](std::size_t k) { return !verdicts[k].agrees(); });
  order.resize(std::min(order.size(), report::most_page_values / (series_of_a_pair * (times.size() + 1))));
  report::Remarks remarks{.facts = {counted(pairs.size(), "variable")}};
  if (order.size() < pairs.size()) {
    remarks.notes.push_back(
        fmt::format("This page holds {} of the {} variables, those that differ first.", order.size(), pairs.size()));
  }

  // A page takes its names and units from a model.
  FlatModel names{.name = fmt::format("{} against {}", result_path, reference_path)};
  names.names.describe_root(summary);
  std::vector<std::string> picked;
  for (const std::size_t k : order) {
    const std::string difference = pairs[k].name + " \u2212 reference";
    add_named(names, pairs[k].name, pairs[k].unit, verdicts[k].agrees() ? "It agrees." : "It differs.");
    add_named(names, difference, pairs[k].unit, "The result less the reference");
    if (picked.empty() || (!verdicts[k].agrees() && picked.size() < 2 * most_first_pairs))
      picked.insert(picked.end(), {pairs[k].name, difference});
  }

  report::Curves curves(names, times);
  std::vector<double> values(times.size());
  const auto series = [&](const Trace& trace, double shift = 0) {
    std::ranges::transform(times, values.begin(), [&](double time) { return trace.at(time) + shift; });
    return curves.add_series(values.data());
  };
  const std::size_t zero = curves.add_constant(0);
  std::uint32_t next = 0;
  for (const std::size_t k : order) {
    const Trace& reference = pairs[k].reference;
    const double allowed = verdicts[k].allowed;
    const std::size_t middle = series(reference);
    curves.add_variable(VarId{next++}, {series(pairs[k].result), middle},
                        {series(reference, -allowed), middle, series(reference, allowed)});
    curves.add_variable(VarId{next++}, {series(verdicts[k].differences), zero},
                        {curves.add_constant(-allowed), zero, curves.add_constant(allowed)});
  }
  return page_text(names, remarks, report::Content::curves, [&](runtime::JsonWriter& json) {
    json.begin_object().member("picked", picked).key("events").tuple().key("figures").tuple();
    json.member("band", "allowed").key("swept").tuple("File").key("runs").begin_list();
    for (const int number : {1, 2}) {
      json.begin_object().member("number", number).key("values").tuple(number == 1 ? result_path : reference_path);
      json.member("failed", false).end();
    }
    curves.write_members(json.end());
    json.end();
  });
}

}  // namespace couplet::compare

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <deque>

#include "compiler/support/counted.h"
#include "compiler/support/render_diagnostic.h"
#include "tools/compare/comparison_page.h"
#include "tools/compare/trace_pairs.h"
#include "tools/couplet/analyses.h"
#include "tools/report/page.h"
#include "tools/sweep/tables.h"

namespace couplet::cli {
namespace {

using compare::TracePair;
using compare::Verdict;

constexpr std::size_t most_printed_variables = 20;

struct CompareOptions {
  std::string result;
  std::string reference;
  std::vector<std::string> variables;
  compare::Tolerances tolerances;
  TableFormat format;
  std::vector<std::string> outputs;
  bool strict = false;
};

/// Returns whether none is an error.
bool print_messages(const Diagnostics& diags, const SourceFiles& files, bool strict) {
  bool is_clean = true;
  for (Diagnostic diagnostic : diags.all()) {
    if (strict && diagnostic.severity == Severity::warning) diagnostic.severity = Severity::error;
    is_clean = is_clean && diagnostic.severity != Severity::error;
    print_error(render_diagnostic(diagnostic, files, {.colour = errors_have_colour()}));
  }
  return is_clean;
}

std::string remark_on(const TracePair& pair, const Verdict& verdict) {
  if (!verdict.first_uncovered) return verdict.differences.times.empty() ? "the reference has no value to compare" : "";
  if (pair.result.times.empty()) return "the result has no values";
  return fmt::format("the result goes from time {:.9g} to {:.9g}, but the reference has a row at {:.9g}",
                     pair.result.times.front(), pair.result.times.back(), *verdict.first_uncovered);
}

std::vector<std::string> verdict_heading() {
  return {"variable", "status", "largest", "at", "allowed", "rms", "first", "outside", "rows", "message"};
}

sweep::Row verdict_row(const TracePair& pair, const Verdict& verdict) {
  const std::size_t rows = verdict.differences.times.size();
  const auto measured = [&](double value) { return rows > 0 ? value : std::nan(""); };
  return {pair.name,
          verdict.agrees() ? "ok" : "differs",
          measured(verdict.largest),
          verdict.largest_at,
          verdict.allowed,
          measured(verdict.root_mean_square),
          verdict.first_outside.value_or(std::nan("")),
          static_cast<double>(verdict.rows_outside),
          static_cast<double>(rows),
          remark_on(pair, verdict)};
}

std::string verdict_sentence(std::span<const Verdict> verdicts) {
  const auto differing = std::ranges::count(verdicts, false, &Verdict::agrees);
  const std::string all = counted(verdicts.size(), "variable");
  if (differing == 0) return fmt::format("The files agree in {}.", all);
  return fmt::format("The files differ in {} of {}.", differing, all);
}

/// Those that differ come first, and then those that are nearest to their limit.
std::string verdicts_text(std::span<const TracePair> pairs, std::span<const Verdict> verdicts) {
  std::vector<std::size_t> order(pairs.size());
  for (std::size_t k = 0; k < order.size(); ++k) order[k] = k;
  std::ranges::stable_sort(order, std::greater{}, [&](std::size_t k) {
    const Verdict& verdict = verdicts[k];
    return std::pair(!verdict.agrees(), verdict.largest == 0 ? 0 : std::abs(verdict.largest) / verdict.allowed);
  });
  order.resize(std::min(order.size(), most_printed_variables));
  std::vector<sweep::Row> rows;
  rows.reserve(order.size());
  for (const std::size_t k : order) rows.push_back(verdict_row(pairs[k], verdicts[k]));
  std::string text = sweep::aligned_text(verdict_heading(), rows);
  if (rows.size() < pairs.size())
    text += fmt::format("Shown: {} of {}, the worst first. -o FILE.csv writes them all.\n", rows.size(), pairs.size());
  if (std::ranges::any_of(verdicts, &Verdict::is_interpolated))
    text += "Some of these rows were interpolated. A run with `--times REFERENCE` needs none.\n";
  return text + verdict_sentence(verdicts) + '\n';
}

void write_verdicts(const CompareOptions& options, std::span<const TracePair> pairs,
                    std::span<const Verdict> verdicts) {
  std::deque<runtime::OutputFile> pages;
  std::deque<sweep::TableFile> tables;
  for (const std::string& target : options.outputs) {
    if (report::is_page(target)) {
      pages.emplace_back(target);
    } else {
      tables.emplace_back(target, options.result, verdict_heading());
    }
  }
  for (runtime::OutputFile& page : pages)
    page.write(comparison_page(options.result, options.reference, pairs, verdicts, verdict_sentence(verdicts)));
  for (sweep::TableFile& table : tables) {
    for (std::size_t k = 0; k < pairs.size(); ++k) table.add(verdict_row(pairs[k], verdicts[k]));
  }
  for (runtime::OutputFile& page : pages) page.commit();
  for (sweep::TableFile& table : tables) table.commit();
}

ExitStatus run_compare(const CompareOptions& options) {
  if (options.tolerances.stop < options.tolerances.start) throw UsageError("--stop must not come before --start");
  SourceFiles files;
  Diagnostics diags;
  const SourceFile* result = files.load(options.result, diags);
  const SourceFile* reference = files.load(options.reference, diags);
  for (const std::string& target : options.outputs) refuse_overwriting(target, files, diags);
  std::optional<std::vector<TracePair>> pairs;
  if (!diags.has_errors())
    pairs = compare::read_trace_pairs(*result, *reference, options.variables, internal_format(options.format), files,
                                      diags);
  if (!print_messages(diags, files, options.strict) || !pairs) return ExitStatus::wrong_input;

  std::vector<Verdict> verdicts;
  for (const TracePair& pair : *pairs) verdicts.push_back(judge(pair, options.tolerances));
  write_verdicts(options, *pairs, verdicts);
  if (!writes_to_output(options.outputs)) print(verdicts_text(*pairs, verdicts));
  return std::ranges::all_of(verdicts, &Verdict::agrees) ? ExitStatus::done : ExitStatus::wrong_input;
}

double not_negative(std::string_view flag, const std::string& text) {
  const double value = number(flag, text);
  if (value < 0) throw UsageError(fmt::format("{} must not be negative, and `{}` is", flag, text));
  return value;
}

void declare_compare(Flags& flags, CompareOptions& options) {
  compare::Tolerances& tolerances = options.tolerances;
  flags.required("RESULT", options.result, "A result as CSV or JSON, or any table over time");
  flags.required("REFERENCE", options.reference, "Another result, or a measurement");
  flags.value("--var", "NAME", "A column to compare; * is a wildcard; repeats (default all that both have)",
              [&](Text text) { options.variables.push_back(text); });
  flags.value("--rtol", "R", "The difference allowed, as a fraction of the reference's range (default 0.002)",
              [&](Text text) { tolerances.relative = not_negative("--rtol", text); });
  flags.value("--atol", "A", "What is allowed besides (default 0)",
              [&](Text text) { tolerances.absolute = not_negative("--atol", text); });
  flags.value("--time-tolerance", "T", "By how much a value may come early or late (default 0)",
              [&](Text text) { tolerances.time = not_negative("--time-tolerance", text); });
  flags.value("--start", "T", "Compare from this time on",
              [&](Text text) { tolerances.start = number("--start", text); });
  flags.value("--stop", "T", "Compare up to this time", [&](Text text) { tolerances.stop = number("--stop", text); });
  add_table_format(flags, options.format);
  flags.toggle("--strict", options.strict, "Treat warnings as errors");
  flags.value("-o,--output", "FILE", "Write the table to FILE.csv, FILE.json or -, or the report FILE.html; repeats",
              [&](Text text) { options.outputs.push_back(report::is_page(text) ? text : table_target(text)); });
}

const Command compare_command("compare", "Tell where two results, or a result and a measurement, differ",
                              declare_compare, run_compare);

}  // namespace
}  // namespace couplet::cli

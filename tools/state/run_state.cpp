#include "tools/state/run_state.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <set>

#include "compiler/driver/explain_run.h"
#include "compiler/experiment/initial_values.h"
#include "runtime/model/call_rows.h"
#include "runtime/simulate/checkpoint.h"
#include "tools/common/text.h"

namespace couplet::state {
namespace {

using runtime::no_slot;
using runtime::Output;
using runtime::Slot;

constexpr std::size_t most_listed_changes = 5;

/// Visits each variable, and each of its derivatives that the compiled model has.
void for_each_name(const Provenance& stages,
                   const std::function<void(const std::string&, Output, bool is_derivative)>& visit) {
  const auto& [flat, reduced, lowered] = stages;
  std::vector<Slot> slots(reduced.unknowns.size(), no_slot);
  for (Slot slot = 0; slot < lowered.slot_unknowns.size(); ++slot) {
    if (lowered.slot_unknowns[slot] != no_slot) slots[lowered.slot_unknowns[slot]] = slot;
  }
  for (const VarId id : flat.variables.ids()) {
    std::string name = flat.names.text(flat.variables[id].name);
    const Output output = lowered.outputs[id];
    visit(name, output, false);
    const Node root = flat.graph[reduced.values[id].expression];
    if (root.op != Op::variable) continue;
    for (std::uint32_t next = reduced.unknowns.number(root.derivative()) + 1;
         next < slots.size() && reduced.unknowns[next].derivative.variable == root.derivative().variable; ++next) {
      name = fmt::format("der({})", name);
      if (slots[next] != no_slot) visit(name, {slots[next], output.negated}, true);
    }
  }
}

std::string digest_text(std::string_view text) { return fmt::format("{:016x}", digest(text)); }

/// It does not change with the layout of the source, nor with its other relations.
std::string events_digest(const FlatModel& flat, const SourceFiles& files) {
  std::string text;
  for (const Discrete& discrete : flat.discretes) {
    text += fmt::format("{};{};{};", static_cast<int>(discrete.kind), flat.names.text(discrete.origin.instance),
                        files.text(discrete.origin.span));
  }
  std::erase_if(text, [](char c) { return c == ' ' || c == '\t' || c == '\r' || c == '\n'; });
  return digest_text(text);
}

std::string structure_digest(const LoweredModel& lowered) {
  return digest_text(fmt::format("{}{}", lowered.slot_unknowns, lowered.model.crossing_results()));
}

class Restorer {
 public:
  Restorer(const RunState& saved, const CompiledModel& compiled, const runtime::Model& model, Diagnostics& diags)
      : saved_(saved), stages_(compiled.provenance()), model_(model), diags_(diags) {}

  std::shared_ptr<runtime::Checkpoint> run(const InputSpan& inputs, const SourceFiles& files) {
    point_.time = runtime::Time{saved_.time} + saved_.time_offset;
    checkpoint_->start = saved_.start;
    point_.values.assign(model_.first_target(), std::nan(""));
    point_.lowest = point_.highest = std::vector<double>(model_.unknown_count, std::nan(""));
    take_solver_values();
    if (!take_variables() || !take_discretes(files) || !take_delays()) return nullptr;
    if (saved_.origin && inputs.origin && saved_.origin != inputs.origin) {
      refuse("the dates of its inputs count from another instant",
             "read the inputs with the state's `origin` in their format");
      return nullptr;
    }
    note_parameters();
    return checkpoint_;
  }

 private:
  bool refuse(const std::string& reason,
              std::string advice = "a state serves the model that saved it, with the same structural parameters") {
    diags_
        .error("state-mismatch", stages_.flat.definition,
               fmt::format("`{}` cannot go on from this state of `{}`: {}", stages_.flat.name, saved_.model, reason))
        .help(std::move(advice));
    return false;
  }

  void take_solver_values() {
    const bool fits = saved_.structure_digest == structure_digest(stages_.lowered) &&
                      saved_.unknowns.size() == model_.time_slot() && saved_.bands.size() == model_.crossings.size();
    if (!fits) return;
    std::ranges::copy(saved_.unknowns, point_.values.begin());
    for (std::size_t k = 0; k < saved_.bands.size(); ++k) {
      if (model_.crossings[k].band != no_slot) point_.values[model_.crossings[k].band] = saved_.bands[k];
    }
    for (const auto& [crossing, lead, jumps, is_algebraic] : saved_.slides) {
      if (crossing < model_.crossings.size() && model_.crossings[crossing].band != no_slot)
        checkpoint_->slides.push_back({crossing, lead, jumps, is_algebraic});
    }
  }

  bool take_variables() {
    std::set<std::string_view> seen;
    std::vector<std::string> names(model_.unknown_count);
    for_each_name(stages_, [&](const std::string& name, Output output, bool is_derivative) {
      const auto& values = is_derivative ? saved_.derivatives : saved_.variables;
      const auto found = values.find(name);
      if (found != values.end() && !is_derivative) seen.insert(found->first);
      if (output.slot < names.size() && names[output.slot].empty()) names[output.slot] = name;
      if (found == values.end() || output.slot >= model_.time_slot()) return;
      const double sign = output.negated ? -1 : 1;
      point_.values[output.slot] = sign * found->second;
      const auto range = saved_.ranges.find(name);
      if (range == saved_.ranges.end() || output.slot >= model_.unknown_count) return;
      std::tie(point_.lowest[output.slot], point_.highest[output.slot]) =
          std::minmax({sign * range->second.first, sign * range->second.second});
    });
    for (const auto& [name, value] : saved_.variables) {
      if (!seen.contains(name)) return refuse(fmt::format("it has no variable `{}`", name));
    }
    // A model without states has one that the compiler has made up.
    for (Slot slot = 0; slot < model_.unknown_count && stages_.reduced.state_count() > 0; ++slot) {
      if (model_.is_algebraic(slot) || std::isfinite(point_.values[slot])) continue;
      return refuse(names[slot].empty() ? "it has other states" : fmt::format("`{}` has no value there", names[slot]));
    }
    return true;
  }

  bool take_discretes(const SourceFiles& files) {
    if (saved_.events_digest != events_digest(stages_.flat, files) ||
        saved_.discretes.size() != stages_.flat.discretes.size()) {
      return refuse("its `when` blocks, clocks, contacts or delays are not the same");
    }
    std::ranges::copy(saved_.discretes, point_.values.begin() + model_.first_discrete());
    return true;
  }

  bool take_delays() {
    if (saved_.delays.size() != model_.delays.size()) return refuse("its delays are not the same");
    for (std::size_t k = 0; k < saved_.delays.size(); ++k) {
      const auto& [longest, numbers] = saved_.delays[k];
      std::optional<runtime::DelayLines::Record> record = runtime::DelayLines::Record::from_numbers(numbers);
      if (!record) return refuse("the history of a delay is damaged", "save the state again");
      const double needed = model_.start_values[model_.delays[k].longest];
      if (needed > longest && saved_.time - saved_.start > longest) {
        return refuse(fmt::format("a delay of {} needs a longer history than the {} that was saved", needed, longest),
                      "save the state with the longer delay");
      }
      checkpoint_->delays.push_back(std::move(*record));
    }
    return true;
  }

  /// A `--set` that was forgotten would otherwise change the run unnoticed.
  void note_parameters() {
    const FlatModel& flat = stages_.flat;
    std::vector<std::string> changes;
    for (const ParamId id : flat.parameters.ids()) {
      const std::string name = flat.names.text(flat.parameters[id].name);
      const double value = flat.parameter_values[id];
      const auto before = saved_.parameters.find(name);
      if (before != saved_.parameters.end() && runtime::same_result(before->second, value)) continue;
      if (!variable_of_initial(name).empty()) {
        diags_.warning("state-differs", flat.parameters[id].declaration,
                       fmt::format("`{}` has no effect, since the run goes on from a saved state", name));
      } else if (before != saved_.parameters.end()) {
        changes.push_back(fmt::format("`{}` from {} to {}", name, before->second, value));
      }
    }
    if (changes.empty()) return;
    const std::size_t shown = std::min(changes.size(), most_listed_changes);
    diags_.note("state-differs", {},
                fmt::format("since the state was saved, parameters have changed: {}{}",
                            fmt::join(std::span(changes).first(shown), ", "),
                            shown < changes.size() ? fmt::format(", and {} more", changes.size() - shown) : ""));
  }

  const RunState& saved_;
  Provenance stages_;
  const runtime::Model& model_;
  Diagnostics& diags_;
  std::shared_ptr<runtime::Checkpoint> checkpoint_ = std::make_shared<runtime::Checkpoint>();
  runtime::Handover& point_ = checkpoint_->point;
};

}  // namespace

RunState capture(const CompiledModel& model, const RunResult& result, const InputSpan& inputs,
                 const SourceFiles& files) {
  const Provenance stages = model.provenance();
  const FlatModel& flat = stages.flat;
  const runtime::Model& lowered = stages.lowered.model;
  const runtime::Handover& point = result.checkpoint->point;
  const std::vector<double>& values = point.values;
  RunState saved{.model = flat.name,
                 .time = result.time,
                 .time_offset = point.time - runtime::Time{result.time},
                 .start = result.checkpoint->start,
                 .origin = inputs.origin,
                 .events_digest = events_digest(flat, files),
                 .structure_digest = structure_digest(stages.lowered)};
  for (const ParamId id : flat.parameters.ids())
    saved.parameters.emplace(flat.names.text(flat.parameters[id].name), flat.parameter_values[id]);
  std::vector<bool> has_range(lowered.unknown_count);
  for_each_name(stages, [&](const std::string& name, Output output, bool is_derivative) {
    (is_derivative ? saved.derivatives : saved.variables).emplace(name, output.value_in(values.data()));
    if (output.slot >= lowered.unknown_count || has_range[output.slot]) return;
    has_range[output.slot] = true;
    saved.ranges[name] = std::minmax({output.value_in(point.lowest.data()), output.value_in(point.highest.data())});
  });
  const auto discretes = std::span(values).subspan(lowered.first_discrete(), flat.discretes.size());
  saved.discretes.assign(discretes.begin(), discretes.end());
  for (std::size_t k = 0; k < lowered.delays.size(); ++k)
    saved.delays.push_back({values[lowered.delays[k].longest], result.checkpoint->delays[k].numbers()});
  saved.unknowns.assign(values.begin(), values.begin() + lowered.time_slot());
  for (const runtime::ZeroCrossing& item : lowered.crossings)
    saved.bands.push_back(item.band == no_slot ? 0 : values[item.band]);
  for (const auto& [crossing, lead, jumps, is_algebraic] : result.checkpoint->slides)
    saved.slides.push_back({crossing, lead, jumps, is_algebraic});
  return saved;
}

std::optional<runtime::Continuation> prepare(const RunState* from, bool saves, const CompiledModel& model,
                                             const runtime::Model* tuned, const InputSpan& inputs,
                                             const SourceFiles& files, Diagnostics& diags) {
  runtime::Continuation continuation{.saves = saves};
  if (from == nullptr && !saves) return continuation;
  const runtime::Model& lowered = tuned != nullptr ? *tuned : model.provenance().lowered.model;
  if (has_call(lowered.program, lowered.start_values, runtime::has_impure_part)) {
    diags.error("impure-call", model.flat().definition,
                fmt::format("`{}` calls an impure function, whose own state cannot be saved", model.flat().name));
    return std::nullopt;
  }
  if (from != nullptr) continuation.from = Restorer(*from, model, lowered, diags).run(inputs, files);
  return from == nullptr || continuation.from ? std::optional(continuation) : std::nullopt;
}

}  // namespace couplet::state

#include "runtime/runs/recorded_run.h"

#include <algorithm>

#include "runtime/runs/near_contacts_run.h"
#include "runtime/simulate/checkpoint.h"

namespace couplet::runtime {
namespace {

class PlainRun final : public RecordedRun {
 public:
  explicit PlainRun(const RunContext& context)
      : model_(context.model),
        columns_(context.recording.columns),
        simulation_(model_, context.settings, model_.start_values, context.listener, context.statistics,
                    &context.recording) {}
  PlainRun(const RunContext& context, const Checkpoint& from)
      : model_(context.model),
        columns_(context.recording.columns),
        simulation_(model_, context.settings, from, context.listener, context.statistics, &context.recording) {}

  void advance_to(double time, const Progress& progress) override { simulation_.advance_to(time, progress); }
  void set_tolerance(double relative, double absolute) override { simulation_.set_tolerance(relative, absolute); }
  std::vector<double> present_values() override { return present_values_of(simulation_, model_, columns_); }
  std::span<const double> lowest() override { return simulation_.lowest(); }
  std::span<const double> highest() override { return simulation_.highest(); }
  ColumnFloors column_floors() override { return simulation_.column_floors(); }
  std::optional<double> growth_missing_since() override { return simulation_.growth_missing_since(); }
  [[nodiscard]] bool is_undetermined(std::size_t column) const override {
    return simulation_.is_undetermined(columns_[column].slot);
  }
  [[nodiscard]] double time() const override { return simulation_.time(); }
  [[nodiscard]] std::optional<std::uint32_t> terminating_branch() const override {
    return simulation_.terminating_branch();
  }
  std::shared_ptr<const Checkpoint> checkpoint() override {
    return std::make_shared<Checkpoint>(simulation_.checkpoint());
  }

 private:
  const Model& model_;
  std::span<const Output> columns_;
  Simulation simulation_;
};

}  // namespace

std::unique_ptr<RecordedRun> start_run(const RunContext& context) {
  if (std::unique_ptr<RecordedRun> run = start_near_contacts_run(context)) return run;
  return std::make_unique<PlainRun>(context);
}

std::unique_ptr<RecordedRun> start_whole_run(const RunContext& context, const Checkpoint* from) {
  return from != nullptr ? std::make_unique<PlainRun>(context, *from) : std::make_unique<PlainRun>(context);
}

std::vector<double> present_values_of(Simulation& simulation, const Model& model, std::span<const Output> columns) {
  const std::vector<double>& values = simulation.evaluate(model.schedule(slots_of(columns, &Output::slot)));
  std::vector<double> column_values;
  column_values.reserve(columns.size());
  for (const Output column : columns) column_values.push_back(column.value_in(values.data()));
  return column_values;
}

}  // namespace couplet::runtime

#pragma once

#include "include/couplet/co_simulation.h"
#include "include/couplet/control.h"
#include "include/couplet/files.h"
#include "include/couplet/fit.h"
#include "include/couplet/model.h"
#include "include/couplet/sensitivity.h"
#include "include/couplet/sweep.h"

/// `fields(value, visit)` calls `visit(name, field)` for each field of a public struct, under its name in Python.
namespace couplet::python {

// Running a model

void fields(Settings& it, auto visit) {
  visit("start", it.start);
  visit("stop", it.stop);
  visit("rtol", it.rtol);
  visit("atol", it.atol);
  visit("points", it.points);
  visit("times", it.times);
  visit("variables", it.variables);
  visit("events", it.records_events);
  visit("resume", it.resume);
  visit("save_state", it.saves_state);
}

void fields(Trim& it, auto visit) {
  visit("hold", it.held);
  visit("free", it.freed);
  visit("moving", it.moving);
}

void fields(SteadySettings& it, auto visit) {
  visit("time", it.time);
  visit("duration", it.duration);
  visit("rtol", it.rtol);
  visit("atol", it.atol);
  visit("variables", it.variables);
  visit("trim", it.trim);
}

void fields(LinearSettings& it, auto visit) {
  visit("inputs", it.inputs);
  visit("outputs", it.outputs);
  visit("states", it.states);
  visit("openings", it.openings);
  visit("start", it.start);
  visit("time", it.time);
  visit("steady", it.steady);
  visit("trim", it.trim);
  visit("loops", it.loops);
  visit("discrete", it.discrete);
  visit("sample_time", it.sample_time);
  visit("rtol", it.rtol);
  visit("atol", it.atol);
}

void fields(FrequencyRange& it, auto visit) {
  visit("lowest", it.lowest);
  visit("highest", it.highest);
  visit("count", it.count);
}

void fields(CoSimulationSettings& it, auto visit) {
  visit("start", it.start);
  visit("rtol", it.rtol);
  visit("atol", it.atol);
  visit("inputs", it.inputs);
}

void fields(SweepAxis& it, auto visit) {
  visit("names", it.names);
  visit("columns", it.columns);
}

void fields(SweepSettings& it, auto visit) {
  fields(static_cast<Settings&>(it), visit);
  visit("threads", it.threads);
  visit("trajectories", it.keeps_rows);
}

void fields(FmuSettings& it, auto visit) {
  fields(static_cast<Settings&>(it), visit);
  visit("fmi", it.fmi_version);
}

// What that gives

void fields(Message& it, auto visit) {
  visit("severity", it.severity);
  visit("code", it.code);
  visit("summary", it.summary);
  visit("advice", it.advice);
  visit("text", it.text);
  visit("file", it.file);
  visit("line", it.line);
  visit("column", it.column);
}

void fields(NameInfo& it, auto visit) {
  visit("name", it.name);
  visit("kind", it.kind);
  visit("unit", it.unit);
  visit("description", it.description);
}

void fields(Event& it, auto visit) {
  visit("time", it.time);
  visit("kind", it.kind);
  visit("instance", it.instance);
  visit("file", it.file);
  visit("line", it.line);
  visit("impulse", it.impulse);
}

void fields(SolverStatistics& it, auto visit) {
  visit("seconds", it.seconds);
  visit("steps", it.steps);
  visit("events", it.events);
  visit("estimated_error", it.estimated_error);
  visit("accurate_until", it.accurate_until);
}

void fields(Result& it, auto visit) {
  visit("times", it.times);
  visit("names", it.names);
  visit("columns", it.columns);
  visit("termination", it.termination);
  visit("units", it.units);
  visit("events", it.events);
  visit("statistics", it.statistics);
  visit("state", it.state);
}

void fields(Point& it, auto visit) {
  visit("time", it.time);
  visit("names", it.names);
  visit("values", it.values);
}

void fields(SteadyState& it, auto visit) {
  fields(static_cast<Point&>(it), visit);
  visit("run_time", it.run_time);
  visit("is_isolated", it.is_isolated);
}

void fields(LinearModel& it, auto visit) {
  visit("model", it.model);
  visit("states", it.states);
  visit("inputs", it.inputs);
  visit("outputs", it.outputs);
  visit("A", it.a);
  visit("B", it.b);
  visit("C", it.c);
  visit("D", it.d);
  visit("time", it.time);
  visit("state_values", it.state_values);
  visit("input_values", it.input_values);
  visit("output_values", it.output_values);
  visit("sample_time", it.sample_time);
}

void fields(FrequencyResponse::Channel& it, auto visit) {
  visit("magnitudes", it.magnitudes);
  visit("phases", it.phases);
}

void fields(FrequencyResponse& it, auto visit) {
  visit("frequencies", it.frequencies);
  visit("channels", it.channels);
}

void fields(SweepResult::Case& it, auto visit) {
  visit("has_failed", it.has_failed);
  visit("time", it.time);
  visit("message", it.message);
}

void fields(SweepResult& it, auto visit) {
  visit("cases", it.cases);
  visit("names", it.names);
  visit("units", it.units);
  visit("finals", it.finals);
  visit("minima", it.minima);
  visit("maxima", it.maxima);
  visit("runs", it.runs);
}

// Data and fitting

void fields(Input& it, auto visit) {
  visit("name", it.name);
  visit("times", it.times);
  visit("values", it.values);
  visit("interpolation", it.interpolation);
}

void fields(TableFormat& it, auto visit) {
  visit("decimal", it.decimal);
  visit("time", it.time);
  visit("headings", it.headings);
  visit("origin", it.origin);
}

void fields(TimeSeries& it, auto visit) {
  visit("times", it.times);
  visit("names", it.names);
  visit("units", it.units);
  visit("columns", it.columns);
  visit("origin", it.origin);
}

void fields(Sensitivities& it, auto visit) {
  fields(static_cast<Result&>(it), visit);
  visit("parameters", it.parameters);
  visit("derivatives", it.derivatives);
}

void fields(FitParameter& it, auto visit) {
  visit("name", it.name);
  visit("low", it.low);
  visit("high", it.high);
  visit("start", it.start);
  visit("is_own", it.is_per_experiment);
}

void fields(Measurement& it, auto visit) {
  visit("variable", it.variable);
  visit("values", it.values);
  visit("weights", it.weights);
}

void fields(Experiment& it, auto visit) {
  visit("name", it.name);
  visit("times", it.times);
  visit("measurements", it.measurements);
  visit("settings", it.settings);
  visit("inputs", it.inputs);
  visit("start", it.start);
}

void fields(ExperimentFiles& it, auto visit) {
  visit("data", it.data);
  visit("inputs", it.inputs);
  visit("variables", it.variables);
  visit("interpolation", it.interpolation);
  visit("format", it.format);
}

void fields(FitSettings& it, auto visit) {
  visit("parameters", it.parameters);
  visit("experiments", it.experiments);
  visit("starts", it.starts);
  visit("threads", it.jobs);
  visit("iterations", it.max_iterations);
  visit("rtol", it.rtol);
  visit("atol", it.atol);
}

void fields(FitResult::Estimate& it, auto visit) {
  visit("name", it.name);
  visit("value", it.value);
  visit("standard_error", it.standard_error);
  visit("start", it.start);
  visit("bound", it.bound);
  visit("unit", it.unit);
}

void fields(FitResult::Curve& it, auto visit) {
  visit("experiment", it.experiment);
  visit("variable", it.variable);
  visit("times", it.times);
  visit("measured", it.measured);
  visit("fitted", it.fitted);
  visit("weights", it.weights);
  visit("model_times", it.model_times);
  visit("model_values", it.model_values);
}

void fields(FitResult& it, auto visit) {
  visit("parameters", it.parameters);
  visit("correlation", it.correlation);
  visit("unidentifiable", it.unidentifiable);
  visit("curves", it.curves);
  visit("sum_of_squares", it.sum_of_squares);
  visit("degrees_of_freedom", it.degrees_of_freedom);
  visit("converged", it.converged);
  visit("iterations", it.iterations);
  visit("runs", it.runs);
  visit("failed_runs", it.failed_runs);
}

// Control

void fields(StepRange& it, auto visit) {
  visit("duration", it.duration);
  visit("count", it.count);
}

void fields(StepResponse::Channel& it, auto visit) { visit("values", it.values); }

void fields(StepResponse& it, auto visit) {
  visit("times", it.times);
  visit("channels", it.channels);
}

void fields(Margin& it, auto visit) {
  visit("value", it.value);
  visit("frequency", it.frequency);
}

void fields(Margins& it, auto visit) {
  visit("point", it.point);
  visit("is_stable", it.is_stable);
  visit("gain_increase", it.gain_increase);
  visit("gain_decrease", it.gain_decrease);
  visit("phase", it.phase);
  visit("delay", it.delay);
  visit("disk", it.disk);
  visit("sensitivity_peak", it.sensitivity_peak);
  visit("complementary_peak", it.complementary_peak);
  visit("gain_crossovers", it.gain_crossovers);
  visit("phase_crossovers", it.phase_crossovers);
}

void fields(LoopAnalysis& it, auto visit) {
  visit("loops", it.loops);
  visit("margins", it.margins);
  visit("sensitivity", it.sensitivity);
  visit("complementary", it.complementary);
  visit("peaks", it.peaks);
}

void fields(PidRange& it, auto visit) {
  visit("lowest", it.lowest);
  visit("highest", it.highest);
  visit("guess", it.guess);
}

void fields(PidSettings& it, auto visit) {
  visit("ms", it.ms);
  visit("mt", it.mt);
  visit("mks", it.mks);
  visit("nd", it.nd);
  visit("kp", it.kp);
  visit("ki", it.ki);
  visit("kd", it.kd);
  visit("tf", it.tf);
  visit("filter_order", it.filter_order);
  visit("tune_damping", it.tunes_damping);
  visit("setpoint", it.steps_setpoint);
  visit("target", it.target);
  visit("duration", it.duration);
  visit("time_weighted", it.is_time_weighted);
}

void fields(PidTuning& it, auto visit) {
  visit("kp", it.kp);
  visit("ki", it.ki);
  visit("kd", it.kd);
  visit("tf", it.tf);
  visit("damping", it.damping);
  visit("cost", it.cost);
  visit("margins", it.margins);
  visit("noise_peak", it.noise_peak);
  visit("controller", it.controller);
  visit("loop", it.loop);
  visit("closed_loop", it.closed_loop);
}

}  // namespace couplet::python

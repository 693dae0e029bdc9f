#pragma once

#include "include/couplet/co_simulation.h"
#include "include/couplet/files.h"
#include "include/couplet/model.h"
#include "include/couplet/sweep.h"

/// `fields(value, visit)` calls `visit(name, field)` for each field of a public struct, under its name in Python.
namespace couplet::python {

// Settings

void fields(Settings& it, auto visit) {
  visit("start", it.start);
  visit("stop", it.stop);
  visit("rtol", it.rtol);
  visit("atol", it.atol);
  visit("points", it.points);
  visit("times", it.times);
  visit("variables", it.variables);
  visit("events", it.records_events);
}

void fields(SteadySettings& it, auto visit) {
  visit("time", it.time);
  visit("duration", it.duration);
  visit("rtol", it.rtol);
  visit("atol", it.atol);
  visit("variables", it.variables);
}

void fields(LinearSettings& it, auto visit) {
  visit("inputs", it.inputs);
  visit("outputs", it.outputs);
  visit("states", it.states);
  visit("openings", it.openings);
  visit("start", it.start);
  visit("time", it.time);
  visit("steady", it.steady);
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

// Results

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

}  // namespace couplet::python

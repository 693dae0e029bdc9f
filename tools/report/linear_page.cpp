#include "tools/report/linear_page.h"

#include <fmt/core.h>

#include <algorithm>

#include "compiler/support/counted.h"

namespace couplet::report {
namespace {

/// Of states, inputs or outputs. The page takes time with the cube of this to work out a Bode plot.
constexpr std::size_t largest_with_matrices = 500;

bool has_matrices(const LinearModel& system) {
  return std::max({system.states.size(), system.inputs.size(), system.outputs.size()}) <= largest_with_matrices;
}

void write_view(runtime::JsonWriter& json, const LinearView& view) {
  const LinearModel& system = *view.system;
  const auto write_roots = [&](const LinearView::Roots& roots) {
    json.list(roots, [&](std::complex<double> root) { json.tuple(root.real(), root.imag()); });
  };
  json.begin_object().member("title", view.title).member("sampleTime", system.sample_time);
  json.member("states", system.states).member("inputs", system.inputs).member("outputs", system.outputs).key("poles");
  write_roots(view.poles);
  json.key("zeros").list(view.zeros, write_roots).member("times", view.step.times);
  json.key("steps").list(view.step.channels, [&](const StepResponse::Channel& channel) { json.value(channel.values); });
  if (view.loop) {
    json.key("loop").begin_object().member("sensitivityPeak", view.loop->sensitivity_peak).key("poles");
    write_roots(view.loop->open_poles);
    json.end();
  }
  if (has_matrices(system)) {
    json.key("matrices").begin_object();
    for (const auto& [name, rows] : {std::pair{"A", &system.a}, {"B", &system.b}, {"C", &system.c}, {"D", &system.d}}) {
      json.key(name).begin_list();
      for (const std::vector<double>& row : *rows) {
        for (const double entry : row) json.value(entry);
      }
      json.end();
    }
    json.end();
  }
  json.end();
}

}  // namespace

std::string linear_page(const FlatModel& model, const std::vector<LinearView>& views,
                        const std::vector<std::vector<std::vector<std::string>>>& tables) {
  const LinearModel& system = *views.front().system;
  Remarks remarks{{counted(system.states.size(), "state"), counted(system.inputs.size(), "input"),
                   counted(system.outputs.size(), "output")}};
  if (system.sample_time > 0) remarks.facts.push_back(fmt::format("period {:.9g} s", system.sample_time));
  if (!has_matrices(system)) {
    remarks.notes.push_back(
        fmt::format("With more than {} states, inputs or outputs, this page has no Bode plot and no "
                    "matrices. A .json result holds them.",
                    largest_with_matrices));
  }
  return page_text(model, remarks, Content::linear, [&](runtime::JsonWriter& json) {
    json.begin_object().member("tables", tables);
    json.key("views").list(views, [&](const LinearView& view) { write_view(json, view); }).end();
  });
}

}  // namespace couplet::report

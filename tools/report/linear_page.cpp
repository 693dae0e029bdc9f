#include "tools/report/linear_page.h"

#include <fmt/core.h>

#include <algorithm>

#include "compiler/support/counted.h"

namespace couplet::report {
namespace {

/// Of states, inputs or outputs. The page takes time with the cube of this to work out a Bode plot.
constexpr std::size_t largest_with_matrices = 500;

}  // namespace

std::string linear_page(const FlatModel& model, const LinearSystem& system) {
  Remarks remarks{{counted(system.states.size(), "state"), counted(system.inputs.size(), "input"),
                   counted(system.outputs.size(), "output")}};
  const bool has_matrices =
      std::max({system.states.size(), system.inputs.size(), system.outputs.size()}) <= largest_with_matrices;
  if (!has_matrices) {
    remarks.notes.push_back(
        fmt::format("With more than {} states, inputs or outputs, this page has no Bode plot and no "
                    "matrices. A .json result holds them.",
                    largest_with_matrices));
  }
  return page_text(model, remarks, Content::linear, [&](runtime::JsonWriter& json) {
    json.begin_object()
        .member("states", system.states)
        .member("inputs", system.inputs)
        .member("outputs", system.outputs);
    json.key("poles").list(system.poles, [&](std::complex<double> pole) { json.tuple(pole.real(), pole.imag()); });
    if (has_matrices) {
      json.key("matrices").begin_object();
      json.member("A", system.a).member("B", system.b).member("C", system.c).member("D", system.d).end();
    }
    json.end();
  });
}

}  // namespace couplet::report

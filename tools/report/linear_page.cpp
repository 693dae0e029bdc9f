#include "tools/report/linear_page.h"

#include <fmt/core.h>

#include <algorithm>

#include "compiler/support/counted.h"
#include "runtime/results/result_text.h"
#include "tools/common/text.h"

namespace couplet::report {
namespace {

/// Of states, inputs or outputs. The page takes time with the cube of this to work out a Bode plot.
constexpr std::size_t largest_with_matrices = 500;

}  // namespace

std::string linear_page(const FlatModel& model, const LinearSystem& system) {
  Remarks remarks{{counted(system.states.size(), "state"), counted(system.inputs.size(), "input"),
                   counted(system.outputs.size(), "output")}};
  std::string matrices;
  if (std::max({system.states.size(), system.inputs.size(), system.outputs.size()}) <= largest_with_matrices) {
    matrices = fmt::format(R"(,"matrices":{{"A":{},"B":{},"C":{},"D":{}}})", json_list(system.a, json_number),
                           json_list(system.b, json_number), json_list(system.c, json_number),
                           json_list(system.d, json_number));
  } else {
    remarks.notes.push_back(
        fmt::format("With more than {} states, inputs or outputs, this page has no Bode plot and no "
                    "matrices. A .json result holds them.",
                    largest_with_matrices));
  }
  const auto pole_json = [](std::complex<double> pole) {
    return fmt::format("[{},{}]", json_number(pole.real()), json_number(pole.imag()));
  };
  const auto names = [](const std::vector<std::string>& list) { return json_list(list, runtime::json_string); };
  return page_text(
      model, remarks, Content::linear,
      fmt::format(R"({{"states":{},"inputs":{},"outputs":{},"poles":{}{}}})", names(system.states),
                  names(system.inputs), names(system.outputs), json_list(system.poles, pole_json), matrices));
}

}  // namespace couplet::report

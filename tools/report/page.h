#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "compiler/flat/flat_model.h"
#include "runtime/results/json_writer.h"

/// Reports: single HTML files that need nothing else. The scripts in page/ draw what these writers put in them;
/// page/types.d.ts describes that data.
namespace couplet::report {

/// Whether the name ends in `.html`, in either case.
bool is_page(const std::string& target);

struct Remarks {
  std::vector<std::string> facts;  ///< Shown as badges, such as "19 equations".
  std::vector<std::string> notes;  ///< What is left out, or went wrong.
};

enum class Content : std::uint8_t { curves, curves_and_space, linear, fit };

/// The whole file. `write_data` writes the `TimeData`, the `LinearData` or the `FitData`.
std::string page_text(const FlatModel& model, const Remarks& remarks, Content content,
                      const std::function<void(runtime::JsonWriter&)>& write_data);

}  // namespace couplet::report

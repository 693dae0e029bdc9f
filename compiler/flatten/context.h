#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "compiler/flatten/algebra.h"
#include "compiler/flatten/bounds.h"
#include "compiler/flatten/classes.h"
#include "compiler/flatten/clocks.h"
#include "compiler/flatten/connections.h"
#include "compiler/flatten/evaluator.h"
#include "compiler/flatten/events.h"
#include "compiler/flatten/flat_model.h"
#include "compiler/flatten/instances.h"
#include "compiler/flatten/parameters.h"
#include "compiler/flatten/reporter.h"
#include "compiler/flatten/spanning_trees.h"
#include "compiler/flatten/start_values.h"

namespace couplet::flattening {

enum class Purpose : std::uint8_t {
  simulate,
  check,  ///< What only a surrounding model could supply may be lacking.
};

/// The model under construction, and the parts of the flattener, which all need each other:
/// a size is an expression, an expression names members, and a member has a size.
struct Context {
  Context(Workspace& source, Diagnostics& diags, Purpose goal);

  void add_equation(const Equation& equation);
  /// Reports a side that has been folded to NaN or an infinity.
  void require_finite(const Equation& equation);

  Workspace& workspace;
  Purpose purpose;
  std::array<Symbol, 6> attribute_symbols;  ///< In the order of `Attribute`, after the value.
  FlatModel model;
  /// Where built-ins fold constants, so that the model keeps no trace of it.
  ExprGraph constants{ExprGraph::Zeros::distinct};
  Reporter report;
  Pool kept;     ///< Until the end.
  Pool scratch;  ///< Until the end of the declaration or relation at hand.
  ClassTable classes;
  Algebra algebra;
  Evaluator evaluator;
  InstanceTree instances;
  Connections connections;
  SpanningTrees trees{*this};
  Parameters parameters;
  Bounds bounds{*this};
  StartValues start;
  Events events;
  Clocks clocks;
  /// The arrays read from data files, by the names of the columns, the format and the path.
  std::map<std::vector<std::string>, std::vector<Value>> data_columns;
};

}  // namespace couplet::flattening

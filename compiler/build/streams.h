#pragma once

#include <array>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "compiler/build/connections.h"
#include "compiler/build/values/algebra.h"

namespace couplet::build {

/// Stream variables, as in Modelica: what a flow carries, mixed where several flows meet.
class Streams {
 public:
  Streams(FlatModel& model, Reporter& report, Algebra& algebra, Connections& connections)
      : model_(model), report_(report), algebra_(algebra), connections_(connections) {}

  /// `connector_type` is for messages, and must outlive this object.
  void add(VarId stream, std::string_view connector_type) { streams_.emplace(stream, Stream{connector_type}); }
  /// Names the flow that carries it. One without a flow is an error where three or more connectors meet.
  void set_flow(VarId stream, ExprId flow) { streams_.at(stream).flow = flow; }
  /// States that its flow is never negative, or never positive. A side that sends nothing has no part in a mix.
  void limit_flow(VarId stream, bool is_upper) { streams_.at(stream).is_limited[is_upper ? 1 : 0] = true; }
  [[nodiscard]] bool empty() const { return streams_.empty(); }

  /// After `Connections::close`: adds the equations of the outside ends.
  void close();
  /// The value that arrives at a stream variable's connector.
  ExprId instream(const Value& stream, SourceSpan span);

 private:
  struct Stream {
    std::string_view connector_type;
    ExprId flow = no_id<ExprId>;
    std::array<bool, 2> is_limited{};  ///< Whether its inside end, and its outside end, never sends.
  };

  ExprId flow_of(VarId stream);
  ExprId mix_of_others(End end);
  void mix_set(const std::vector<End>& set);

  FlatModel& model_;
  Reporter& report_;
  Algebra& algebra_;
  Connections& connections_;
  std::unordered_map<VarId, Stream> streams_;
  std::unordered_map<End, std::vector<End>> sets_;
  std::unordered_map<End, ExprId> mixes_;
};

}  // namespace couplet::build

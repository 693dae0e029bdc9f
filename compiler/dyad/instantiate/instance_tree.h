#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "compiler/dyad/compat/leniency.h"
#include "compiler/dyad/instantiate/clock_names.h"
#include "compiler/dyad/instantiate/evaluator.h"
#include "compiler/dyad/instantiate/foreign.h"
#include "compiler/dyad/instantiate/paths.h"
#include "compiler/support/spare_stacks.h"

namespace couplet::dyad {

/// What a modification can set on a number.
enum class Attribute : std::uint8_t { value, initial, guess, nominal, state_priority, min, max };

/// Creates instances, variables and parameters. A member is declared when it is first needed, so declarations may
/// come in any order. A variable or an ordinary parameter then gets only its leaves in the graph; `bind_members` gives
/// it its value and attributes later.
///
/// The tree, the `Evaluator` and `MergedModifiers` call each other, since a size is an expression, an expression names
/// members, and a member has a size. No other part of the front end is in that cycle.
class InstanceTree {
 public:
  InstanceTree(Workspace& workspace, ModelBuilder& builder, ClassTable& classes, Leniency& leniency);

  ModelBuilder& builder() { return build_; }
  Evaluator& evaluator() { return evaluator_; }
  Leniency& leniency() { return leniency_; }
  Paths& paths() { return paths_; }
  ClockNames& clocks() { return clocks_; }
  /// It is made when the model first names something of Modelica's.
  Foreign& foreign() { return *(foreign_ != nullptr ? foreign_ : foreign_ = make_foreign()); }
  [[nodiscard]] bool is_mixed() const { return foreign_ != nullptr; }
  std::function<std::unique_ptr<Foreign>()> make_foreign;
  /// The name of an attribute other than the value.
  [[nodiscard]] Symbol symbol_of(Attribute attribute) const {
    return attribute_symbols_[static_cast<std::size_t>(attribute) - 1];
  }

  /// The model. Its address is fixed from the start, so that overrides can be read in it.
  Instance& root() { return *root_; }
  /// The analysis around it, if there is one; likewise.
  Instance& analysis() { return *analysis_; }
  void create_root(const Definition& component, Layers overrides);
  /// Creates an analysis, whose `model` becomes the root.
  void create_analysis(const Class& type, Layers own_overrides, std::vector<Layer> model_overrides);
  /// Declares all members of the root, at all depths. If some wait for a path, it calls `join_paths` for the instances
  /// that exist so far, and goes on.
  void expand(void (*join_paths)(InstanceTree&));
  /// After all relations: `expand` has passed over the sources that `Leniency` may leave out. This leaves out those
  /// that nothing has read, and reports what the others lack.
  void settle_unset_sources();
  /// After `expand`: every instance, each before its own members.
  [[nodiscard]] const std::vector<Instance*>& all() const { return all_; }
  /// After `expand`: the classes of those instances, each once.
  [[nodiscard]] const std::vector<const Class*>& classes_in_use() const { return classes_in_use_; }

  /// The value of the first member of that name that exists, from `index` on.
  const Value& member(Instance& instance, std::uint32_t index) {
    const Value& value = declared(instance, index);
    const bool look_further = value.kind == Kind::absent && instance.type->members[index].alternative != no_member;
    return look_further ? alternative(instance, index) : value;
  }
  /// The model's one instance of the type that an `outer` declaration names: given several, of the first that it has.
  Instance& outer(syntax::List<syntax::Declaration> choices, const Namespace& scope);

  /// Valid in the current frame of scratch memory.
  Layers layers_of(Instance& instance, const Member& member, const Type& type);
  /// `motor.coil.R`
  [[nodiscard]] std::string name_of(const Instance& instance, const Member& member) const {
    return dyad::name_of(build_.model.names, instance, member);
  }
  /// Whether the member is a parameter that is replaced by its value, and so has no `ParamId`.
  [[nodiscard]] static bool is_folded(const Instance& instance, const Member& member, const Type& type);

 private:
  struct MemberOf {
    Instance* instance;
    std::uint32_t index;
  };

  const Value& declared(Instance& instance, std::uint32_t index) {
    if (instance.members[index].progress != MemberState::Progress::ready) declare_now(instance, index);
    return instance.members[index].value;
  }
  const Value& alternative(Instance& instance, std::uint32_t index);
  void declare_now(Instance& instance, std::uint32_t index);
  Value declare_on_new_stack(Instance& instance, const Member& member);
  [[noreturn]] void report_cycle(const Instance& instance, std::uint32_t index);

  // declare.cpp
  Value declare(Instance& instance, const Member& member);
  Value declare_leaves(Instance& instance, const Member& member, const Type& type, Layers layers);
  Value declare_instances(Instance& parent, const Member& member, const Type& declared, Layers layers);
  Shape generate(Instance& parent, const Member& member, std::size_t size_each, std::vector<const Local*>& indices);
  const Type& replaced_type(const Type& declared, Layers& layers);
  const Class& instantiable(const Definition& definition, SourceSpan use, const Member* member = nullptr);
  Instance* new_instance(const Instance* parent, SourceSpan declaration, NameId name);
  void initialize(Instance& instance, const Class& type, Layers layers);
  void check_depth(const Instance& parent, const Class& type, SourceSpan use);
  LabelId label(const Member& member, const Shape& shape, std::string_view unit, bool is_import = false);
  void require_room(std::size_t members, SourceSpan span);

  // instance_tree.cpp
  void expand(Instance& instance);
  bool is_unset_source(Instance& instance, std::uint32_t index);
  void give_streams_their_flows();
  void expand_or_wait(Instance& instance, std::uint32_t index);
  void expand_member(Instance& instance, std::uint32_t index);
  void check_absent(Instance& instance, const Member& member);

  // outer.cpp
  const Definition& outer_type(const syntax::Declaration& declaration, const Namespace& scope);
  Instance& make_stand_in(const syntax::Declaration& declaration, const Definition& type);
  Instance* find_outer(const Definition& type, SourceSpan use);
  Instance* search_unexpanded(const Definition& type);
  Instance* only_instance(const Definition& type, SourceSpan use);

  ModelBuilder& build_;
  Reporter& report_;
  Algebra& algebra_;
  ClassTable& classes_;
  Leniency& leniency_;
  ClockNames clocks_;
  Evaluator evaluator_;
  Paths paths_;
  std::unique_ptr<Foreign> foreign_;
  std::array<Symbol, 6> attribute_symbols_;
  Instance* root_;
  Instance* analysis_;
  std::vector<Layer> root_overrides_;
  std::vector<Instance*> all_;
  std::vector<const Class*> classes_in_use_;
  std::vector<MemberOf> pending_;  // the declarations under way; each waits for the next
  std::size_t depth_ = 0;          // of those declarations and of the expressions between them
  /// The depth at which the present stack counts as full. With one more expression on top, any thread has room for
  /// this.
  std::size_t stack_end_ = 250;
  SpareStacks stacks_;
  std::unordered_map<const MemberState*, Unresolved> unresolved_;
  std::size_t members_ = 0;
  std::unordered_map<const Definition*, Instance*> outers_;
  std::unordered_map<const Definition*, Instance*> stand_ins_;
  std::vector<std::pair<const Definition*, SourceSpan>> early_outers_;  // found before the tree was whole
  std::vector<MemberOf> unset_sources_;
  std::vector<MemberOf> waiting_for_paths_;
  std::vector<std::pair<VarId, Instance*>> streams_;  // each with its connector
  Symbol units_;
  bool is_expanded_ = false;
};

}  // namespace couplet::dyad

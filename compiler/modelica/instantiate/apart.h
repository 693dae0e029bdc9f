#pragma once

#include "compiler/modelica/instantiate/evaluator.h"

namespace couplet::modelica {

/// While it lives, an element is worked on as if nothing else were: apart from the function, the guard and the scratch
/// memory of the expression that has asked for it.
class Components::Apart {
 public:
  Apart(Components& components, const Element& element)
      : components_(components),
        frame_(components.build_.scratch),
        place_(components.report_.place,
               element.owner().is_in_model ? place_of(element.owner()) : components.report_.place),
        context_(components.evaluator_.context, {}),
        guard_(components.algebra_.guard, nullptr) {}

  /// The step is under way until the caller makes it ready.
  Apart(Components& components, const Element& element, Progress& step) : Apart(components, element) {
    if (step == Progress::failed) components.report_.abandon();
    step_ = &(step = Progress::under_way);
    components.pending_.push_back(&element);
  }
  Apart(const Apart&) = delete;
  Apart& operator=(const Apart&) = delete;
  ~Apart() {
    if (step_ == nullptr) return;
    components_.pending_.pop_back();
    if (*step_ != Progress::ready) *step_ = after_failure(components_.report_);
  }

 private:
  Components& components_;
  build::Pool::Frame frame_;
  Temporarily<Reporter::Place> place_;
  Temporarily<Evaluator::Context> context_;
  Temporarily<const build::Guard*> guard_;
  Progress* step_ = nullptr;
};

}  // namespace couplet::modelica

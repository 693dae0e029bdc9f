#pragma once

#include <memory>

namespace couplet::runtime {

struct Checkpoint;

/// How a run is joined to the one before it, and to the one after. Such a run solves its model as one system.
struct Continuation {
  std::shared_ptr<const Checkpoint> from;  ///< If set, it takes the place of initialization.
  bool saves = false;                      ///< Whether the report gets a checkpoint of the end.

  [[nodiscard]] bool is_wanted() const { return from || saves; }
};

}  // namespace couplet::runtime

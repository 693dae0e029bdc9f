#pragma once

#include <functional>
#include <span>

#include "tools/sweep/cluster.h"
#include "tools/sweep/runner.h"

namespace couplet::sweep {

/// Runs the cases on `threads` threads and on the other processes of the cluster, if there is one.
/// `take` gets the outcomes several times a second, in no set order, and returns whether to go on.
void lead(Runner& runner, std::span<const std::uint32_t> cases, std::size_t threads, Cluster* cluster,
          const std::function<bool(std::span<const Outcome>)>& take);

/// A worker waits for its first order before it reads the model, so that only the leader reports a fault in it.
[[nodiscard]] Order await_order(Cluster& cluster);
/// Runs the cases that the leader hands out, until there are no more.
void work(Runner& runner, std::size_t threads, Cluster& cluster);

}  // namespace couplet::sweep

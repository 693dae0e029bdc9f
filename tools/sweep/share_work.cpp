#include "tools/sweep/share_work.h"

#include <algorithm>

#include "tools/sweep/pool.h"

namespace couplet::sweep {
namespace {

using std::chrono::milliseconds;

constexpr int leader = 0;
/// A blocking receive would keep a core busy, so the processes look for messages this often.
constexpr milliseconds poll_interval{2};

/// Guided self-scheduling: the orders shrink with the queue, so that all workers finish together.
std::size_t order_size(std::size_t queued, std::size_t threads, const Cluster& cluster) {
  return std::clamp(queued / (4 * static_cast<std::size_t>(cluster.size())), threads, 64 * threads);
}

}  // namespace

void lead(Runner& runner, std::span<const std::uint32_t> cases, std::size_t threads, Cluster* cluster,
          const std::function<bool(std::span<const Outcome>)>& take) {
  Pool pool(runner, std::min(threads, cases.size()));
  pool.add(cases);
  int helpers = cluster == nullptr ? 0 : cluster->size() - 1;
  for (int rank = 1; rank <= helpers; ++rank) cluster->send(rank, pack(Order{runner.digest()}));
  while (helpers > 0 || !pool.is_empty()) {
    if (!take(pool.collect(helpers > 0 ? poll_interval : milliseconds(50)))) return;
    while (const auto message = helpers > 0 ? cluster->receive() : std::nullopt) {
      const auto report = unpack<Report>(message->bytes);
      if (report.idle_threads > 0) {
        const std::size_t size = order_size(pool.queued(), report.idle_threads, *cluster);
        cluster->send(message->sender, pack(Order{runner.digest(), pool.give_away(size)}));
      }
      if (report.is_last) --helpers;
      if (!take(report.outcomes)) return;
    }
  }
}

Order await_order(Cluster& cluster) {
  while (true) {
    if (const auto message = cluster.receive()) return unpack<Order>(message->bytes);
    std::this_thread::sleep_for(poll_interval / 2);
  }
}

void work(Runner& runner, std::size_t threads, Cluster& cluster) {
  Pool pool(runner, threads);
  bool has_more = true;
  for (Report report; !report.is_last;) {
    report = {pool.collect(pool.is_empty() ? milliseconds(0) : 5 * poll_interval)};
    if (has_more && pool.queued() == 0) report.idle_threads = static_cast<std::uint32_t>(pool.threads());
    report.is_last = !has_more && pool.is_empty();
    if (report.outcomes.empty() && report.idle_threads == 0 && !report.is_last) continue;
    cluster.send(leader, pack(report));
    if (report.idle_threads == 0) continue;
    const Order order = await_order(cluster);
    has_more = !order.cases.empty();
    pool.add(order.cases);
  }
}

}  // namespace couplet::sweep

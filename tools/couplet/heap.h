#pragma once

namespace couplet::cli {

/// Sets up `malloc` for a process whose time would otherwise go largely to page faults. Call it first.
///
/// Freed memory is kept. Once the heap has outgrown that of a small run, a second thread maps its pages just ahead of
/// their use; `operator new` is replaced so as to tell it how far that is. Huge pages would need no thread, but in a
/// virtual machine whose host takes free ones back, they cost six times as much as small ones.
void prepare_heap();

}  // namespace couplet::cli

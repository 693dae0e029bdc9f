#pragma once

namespace couplet::cli {

/// Sets up `malloc` for a process whose time would otherwise go largely to page faults. Call it first.
void prepare_heap();

}  // namespace couplet::cli

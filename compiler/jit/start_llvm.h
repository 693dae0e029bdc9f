#pragma once

namespace couplet {

/// Call it before any use of LLVM, on any thread.
///
/// LLVM's static constructors take longer than a small model's compilation, and most runs never need them. So a program
/// may be linked with `start_llvm.ld`, which sets them aside until this call.
void start_llvm();

}  // namespace couplet

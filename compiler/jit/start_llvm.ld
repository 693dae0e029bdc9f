/* Keeps LLVM's static constructors out of the list that runs before `main`; see start_llvm.h. */
SECTIONS {
  .llvm_constructors : ALIGN(8) {
    couplet_llvm_constructors = .;
    KEEP(*libLLVM*.a:*(.init_array))
    couplet_llvm_constructors_end = .;
  }
} INSERT BEFORE .init_array;

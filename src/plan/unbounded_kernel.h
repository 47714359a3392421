#pragma once

#include "plan/kernel.h"

namespace lochan::engine {

// Marks a kernel that can take very long on a short text, as a regular expression can. It is never
// tried on a value that no row has brought to it.
struct UnboundedKernel {
  Kernel run;

  void operator()(std::span<const ColumnView> args, size_t rows, ColumnWriter& result) const {
    run(args, rows, result);
  }
};

}  // namespace lochan::engine

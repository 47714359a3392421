#pragma once

#include "core/activity.h"
#include "exec/engine.h"
#include "files/record_format.h"

namespace lochan::engine::files {

// For a pass over a whole file, which gives no batches between which a query could be canceled.
class CancelPoint {
 public:
  explicit CancelPoint(const FormatContext& context) : activity_(&context.engine->activity()) {}

  void Pass() {
    if (++passes_ % kPassesPerCheck == 0) activity_->ThrowIfCanceled();
  }

 private:
  static constexpr size_t kPassesPerCheck = 256;

  const Activity* activity_;
  size_t passes_ = 0;
};

}  // namespace lochan::engine::files

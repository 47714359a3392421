#pragma once

#include <memory>

#include "plan/source.h"

namespace lochan::engine {

// A source that may cut one file into several parts, whose rows reach an aggregate in any order.
class SplitSource : public BatchSource {
 public:
  // The same rows, with one part for each file.
  virtual std::shared_ptr<const BatchSource> Unsplit() const = 0;
};

}  // namespace lochan::engine

#pragma once

#include <functional>

#include "duck/parquet/edit_prefetcher.h"

namespace lochan::engine::duck {

// Makes a task's row groups, and hands them over in order.
void RunEditTask(const EditContext& context, const EditTask& task, EditPrefetcher& prefetcher,
                 const std::function<void(EncodedRowGroup)>& emit);

}  // namespace lochan::engine::duck

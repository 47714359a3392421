#pragma once

#include "duck/duckdb_headers.h"

namespace lochan::engine::duck {

// Has one thread read each text file whose order an aggregate or a window shows, as `first` does.
// Spark promises no order there, but gives the file's, and programs rely on it.
void KeepFileOrder(duckdb::LogicalOperator& plan);

}  // namespace lochan::engine::duck

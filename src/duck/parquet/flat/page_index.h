#pragma once

#include <parquet_types.h>

#include <cstdint>
#include <vector>

#include "storage/object_store.h"

namespace lochan::engine::duck {

// The integers from `least` to `most`.
struct IntegerRange {
  int64_t least = INT64_MIN;
  int64_t most = INT64_MAX;
};

struct RowRange {
  size_t first;
  size_t end;
};

// The rows of those pages of a chunk of signed integers that have no value in `wanted`, as far as
// the file's page index tells. An index that is damaged or disagrees with the footer tells nothing.
std::vector<RowRange> PagesOutside(const storage::ObjectReader& file,
                                   const duckdb_parquet::ColumnChunk& chunk, size_t rows,
                                   IntegerRange wanted);

}  // namespace lochan::engine::duck

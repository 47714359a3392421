#pragma once

#include "duck/parquet/flat/page_buffer.h"

// Parquet's encodings. Every input must lie in a PageBuffer, since a few bytes past its end may be
// read. Each function throws unless the input holds `count` values.
namespace lochan::engine::duck {

// The hybrid of runs and bit-packed groups, with values of `bits` bits. Each takes `width` bytes of
// the result, which is 1, 2 or 4 and must be enough.
PageBuffer DecodeHybrid(duckdb::Allocator& allocator, PageBytes in, size_t bits, size_t count,
                        size_t width);
// Bit-packed values of at most 32 bits. `out` has room for whole groups of 8.
void UnpackGroups(const uint8_t* in, size_t bits, size_t groups, uint32_t* out);
// Whether the hybrid begins with one run of at least `count` ones.
bool IsRunOfOnes(PageBytes in, size_t count);
// A byte for each bit.
PageBuffer DecodeBits(duckdb::Allocator& allocator, PageBytes in, size_t count);

// These give the values as PLAIN stores them. `width` is the size of one, or 0 if each has its own.
PageBuffer DecodeDeltas(duckdb::Allocator& allocator, PageBytes in, size_t count, size_t width);
PageBuffer DecodeDeltaLengths(duckdb::Allocator& allocator, PageBytes in, size_t count,
                              size_t width);
PageBuffer DecodeDeltaPrefixes(duckdb::Allocator& allocator, PageBytes in, size_t count,
                               size_t width);
PageBuffer DecodeSplit(duckdb::Allocator& allocator, PageBytes in, size_t count, size_t width);

}  // namespace lochan::engine::duck

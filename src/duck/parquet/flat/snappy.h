#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>

#include "duck/parquet/flat/page_buffer.h"

namespace lochan::engine::duck {

// So many bytes after the input may be read, and so many after the output may be overwritten.
inline constexpr size_t kSnappyMargin = 80;

// False unless `in` is one raw Snappy block that exactly fills `out`.
//
// Decompressing is the largest cost of a scan. A column of numbers compresses to a short literal
// and a short copy for each value, and this takes such a pair in one step. With that, and with no
// tests for the ends of the buffers inside a step, it takes about two thirds of the library's time.
[[nodiscard]] bool DecompressSnappy(std::span<const uint8_t> in, std::span<uint8_t> out);

// Reads and decompresses one raw Snappy block a piece at a time, in the same few pages of memory.
// Touching new memory for a large block costs more than decompressing it.
class SnappyStream {
 public:
  // Fills its argument with the block's next stored bytes.
  using Source = std::function<void(std::span<uint8_t>)>;

  SnappyStream(duckdb::Allocator& allocator, Source source, size_t stored_size, size_t size);

  // The next bytes, which are valid until the next call. They are empty once the whole block has
  // proved sound. There is no result if it is unsound, or if it copies from more than 64 KiB back,
  // which the format allows and the usual compressors never do.
  std::optional<PageBytes> Next();

 private:
  void Refill();

  Source source_;
  size_t unread_;  // Of the stored bytes.
  size_t unmade_;
  PageBuffer memory_;  // The input, its margin, and then the output.
  uint8_t* in_;
  uint8_t* in_end_;
  uint8_t* const window_;
  uint8_t* out_;
  size_t literal_ = 0;  // What is left of a literal that did not fit.
  bool has_size_;
};

}  // namespace lochan::engine::duck

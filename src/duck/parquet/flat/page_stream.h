#pragma once

#include <vector>

#include "duck/parquet/flat/snappy.h"

namespace lochan::engine::duck {

// Goes once through a page that Snappy has compressed, and keeps only the parts that are taken.
class PageStream {
 public:
  // Thrown if the page is unsound or unusual, or if much of it is taken. Decoding it whole then
  // gives the values or names the fault.
  struct Declined : std::exception {};

  explicit PageStream(SnappyStream bytes) : bytes_(std::move(bytes)) {}

  // Takes a part that has its length before it, and gives both.
  std::vector<uint8_t> TakeSized();

  // These go through the page's `count` values to its end, since a damaged element of Snappy shifts
  // all that follows it and shows only there. They give the values whose places are `wanted`.
  //
  // PLAIN values have `width` bytes each, or their lengths before them if that is 0.
  std::vector<uint8_t> PickPlain(size_t count, size_t width, std::span<const uint32_t> wanted);
  // Indexes into a dictionary of so many entries.
  std::vector<uint32_t> PickIndexes(size_t count, size_t entries, std::span<const uint32_t> wanted);

 private:
  void Skip(size_t count, size_t width);
  void Take(size_t width, std::vector<uint8_t>& out);
  void Finish();
  bool Advance();
  // `out` may be null.
  void Pass(size_t size, uint8_t* out);
  // Of at most four bytes.
  uint32_t TakeNumber(size_t size);
  uint32_t TakeVarint();

  SnappyStream bytes_;
  PageBytes piece_;  // What is left of it.
};

}  // namespace lochan::engine::duck

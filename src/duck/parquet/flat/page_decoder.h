#pragma once

#include <parquet_types.h>

#include <memory>

#include "duck/parquet/flat/snappy.h"

namespace duckdb {
class ColumnReader;
class ParquetReader;
struct ParquetColumnSchema;
}  // namespace duckdb

namespace lochan::engine::duck {

// A page whose rows can be read in any order. It never changes, so threads and queries share it.
struct DecodedPage {
  enum class Form : uint8_t {
    kValues,   // As a vector of the column's type holds them, but perhaps not aligned.
    kIndexes,  // Into the chunk's dictionary. That of a NULL is the dictionary's size.
    kStrings,  // Where in `text` each is, with its length before it.
  };

  Form form = Form::kValues;
  size_t rows = 0;
  // An item of `width` bytes for each row, NULL or not. A dictionary has one more, for NULL.
  const uint8_t* items = nullptr;
  size_t width = 0;
  PageBuffer storage;
  PageBuffer text;
  PageBuffer present;  // A byte for each row, or none at all if no row is NULL.
  // A string that is not UTF-8 fails only a query that reads it.
  bool has_bad_text = false;

  bool has_nulls() const { return present.size() > 0; }
  size_t footprint() const {
    return sizeof(*this) + storage.footprint() + text.footprint() + present.footprint();
  }
  duckdb::string_t StringAt(uint32_t offset) const {
    const uint8_t* length = text.data() + offset;
    return {duckdb::const_char_ptr_cast(length + sizeof(uint32_t)), LoadAt<uint32_t>(length)};
  }
};

using PagePtr = std::shared_ptr<const DecodedPage>;

// Ascending rows of a row group. There is at least one, and at most a batch.
using RowNumbers = std::span<const uint32_t>;

// Decodes the pages of one column, on one thread. `stored` is what follows a page's header.
class PageDecoder {
 public:
  // Whether this is a column that is in no group or list, of a type that is decoded here.
  static bool CanDecode(const duckdb::ParquetColumnSchema& column);

  // The arguments must outlive this.
  PageDecoder(const duckdb::ParquetReader& file, const duckdb::ParquetColumnSchema& column);
  ~PageDecoder();

  const duckdb::ParquetColumnSchema& column() const { return column_; }
  // Whether a vector holds the very integers that the file does.
  bool KeepsIntegers() const;

  struct Input {
    const duckdb_parquet::PageHeader& header;
    duckdb_parquet::CompressionCodec::type codec;
    PageBuffer stored;
    duckdb::Allocator& allocator;
  };
  PagePtr DecodeDictionary(Input input);
  // `dictionary` may be null.
  PagePtr DecodeData(Input input, const DecodedPage* dictionary);
  // Makes a page of just these rows of a data page that Snappy has compressed, in little memory and
  // with all the checks of DecodeData. The page holds indexes into `dictionary`, or PLAIN values if
  // that is null. The result is null if the page is one for DecodeData.
  PagePtr PickRows(const duckdb_parquet::PageHeader& header, const SnappyStream::Source& stored,
                   const DecodedPage* dictionary, size_t first_row, RowNumbers rows,
                   duckdb::Allocator& allocator);

  // Throws if the column is text and the string is not UTF-8.
  void CheckText(const duckdb::string_t& value) const;

 private:
  struct Values;

  void Decompress(duckdb_parquet::CompressionCodec::type codec, PageBytes in,
                  std::span<uint8_t> out);
  PageBuffer Decompress(Input& input, size_t plain_bytes);
  void DecodeValues(duckdb::Allocator& allocator, Values values, DecodedPage& page);
  void DecodePlain(duckdb::Allocator& allocator, Values values, DecodedPage& page);
  void FindStrings(duckdb::Allocator& allocator, Values values, DecodedPage& page) const;

  const duckdb::ParquetColumnSchema& column_;
  // DuckDB's own, for its codecs and for the types whose stored values need converting.
  const std::unique_ptr<duckdb::ColumnReader> reader_;
};

}  // namespace lochan::engine::duck

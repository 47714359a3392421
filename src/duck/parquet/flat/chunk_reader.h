#pragma once

#include <span>

#include "duck/parquet/flat/page_sequence.h"

namespace lochan::engine::duck {

// Makes vectors of any rows of one column chunk.
class ChunkReader {
 public:
  // The arguments must outlive this.
  ChunkReader(const storage::ObjectReader& file, const duckdb_parquet::ColumnMetaData& chunk,
              size_t rows, PageDecoder& decoder, duckdb::Allocator& allocator);

  PageSequence& pages() { return pages_; }

  // Calls visit(place, start, count) for each run of the rows that one page holds.
  template <typename Visit>
  void ForEachPage(RowNumbers rows, const Visit& visit) {
    ForEachPlace(rows, [&](const PageSequence::Place& place, size_t start, size_t count) {
      visit(place.page ? place : pages_.At(rows[start]), start, count);
    });
  }

  // `out` is a flat vector without NULLs. Read may make it refer to the chunk's dictionary instead,
  // and it is then valid until the next Read. No more rows before `settled` will be wanted, so a
  // page that ends by then need not be decoded whole.
  void Read(RowNumbers rows, size_t settled, duckdb::Vector& out);
  void ReadFlat(RowNumbers rows, size_t settled, duckdb::Vector& out);

  // The dictionary's entries, followed by a NULL if `with_null`.
  const duckdb::buffer_ptr<duckdb::VectorChildBuffer>& Entries(bool with_null);

 private:
  // As ForEachPage, but a place may lack its page.
  template <typename Visit>
  void ForEachPlace(RowNumbers rows, const Visit& visit) {
    for (size_t start = 0; start < rows.size();) {
      const PageSequence::Place& place = pages_.Find(rows[start]);
      const RowNumbers rest = rows.subspan(start);
      const size_t count = rest.back() < place.end_row
                               ? rest.size()
                               : std::ranges::lower_bound(rest, place.end_row) - rest.begin();
      visit(place, start, count);
      start += count;
    }
  }

  bool KeepsDictionary() const;
  bool Picks(const PageSequence::Place& place, size_t rows, size_t settled) const;
  void CopyRows(const PageSequence::Place& place, RowNumbers rows, size_t start,
                duckdb::Vector& out);

  PageDecoder& decoder_;
  PageSequence pages_;
  std::array<duckdb::buffer_ptr<duckdb::VectorChildBuffer>, 2> entries_;
  duckdb::SelectionVector indexes_;
};

}  // namespace lochan::engine::duck

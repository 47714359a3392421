#include "duck/parquet/flat/chunk_reader.h"

#include <atomic>
#include <numeric>
#include <parquet_column_schema.hpp>

namespace lochan::engine::duck {
namespace {

using Form = DecodedPage::Form;
using Place = PageSequence::Place;

// With more entries than this, evaluating a function for each entry seldom pays for numbers.
constexpr size_t kMostKeptEntries = 4 * size_t{STANDARD_VECTOR_SIZE};

// Keeps the text that a vector's strings point into.
struct PageHold final : duckdb::VectorBuffer {
  explicit PageHold(PagePtr held)
      : VectorBuffer(duckdb::VectorBufferType::OPAQUE_BUFFER), page(std::move(held)) {}

  const PagePtr page;
};

struct DictionaryEntries final : duckdb::VectorChildBuffer {
  DictionaryEntries(const duckdb::LogicalType& type, PagePtr held)
      : VectorChildBuffer(duckdb::Vector(type, const_cast<uint8_t*>(held->items))),
        page(std::move(held)) {}

  const PagePtr page;
};

// Sets out[i] to map(the item of rows[i]).
template <typename Item, typename T, typename Map>
void Gather(const Place& place, RowNumbers rows, T* __restrict out, Map map) {
  const uint8_t* __restrict items = place.page->items;
  const size_t first = place.first_row;
  if (rows.back() - rows.front() == rows.size() - 1) {
    items += (rows.front() - first) * sizeof(Item);
    for (size_t i = 0; i < rows.size(); ++i) out[i] = map(LoadAt<Item>(items, i));
  } else {
#pragma unroll 4
    for (size_t i = 0; i < rows.size(); ++i) out[i] = map(LoadAt<Item>(items, rows[i] - first));
  }
}

void MarkNulls(const Place& place, RowNumbers rows, size_t start, duckdb::ValidityMask& validity) {
  validity.EnsureWritable();
  duckdb::validity_t* words = validity.GetData();
  const uint8_t* present = place.page->present.data();
  for (size_t i = 0; i < rows.size();) {
    const size_t word = (start + i) / 64;
    uint64_t nulls = 0;
    for (size_t bit = (start + i) % 64; bit < 64 && i < rows.size(); ++bit, ++i) {
      nulls |= uint64_t{present[rows[i] - place.first_row] ^ 1U} << bit;
    }
    words[word] &= ~nulls;
  }
}

}  // namespace

ChunkReader::ChunkReader(const storage::ObjectReader& file,
                         const duckdb_parquet::ColumnMetaData& chunk, size_t rows,
                         PageDecoder& decoder, duckdb::Allocator& allocator)
    : decoder_(decoder), pages_(file, chunk, rows, decoder, allocator) {}

// Grouping, hashing and functions can then work on the entries. Arithmetic prefers flat values.
bool ChunkReader::KeepsDictionary() const {
  const duckdb::LogicalType& type = decoder_.column().type;
  return type.InternalType() == duckdb::PhysicalType::VARCHAR ||
         (type.id() != duckdb::LogicalTypeId::DECIMAL &&
          pages_.dictionary()->rows <= kMostKeptEntries);
}

bool ChunkReader::Picks(const Place& place, size_t rows, size_t settled) const {
  return place.end_row <= settled && pages_.PrefersToPick(place, rows);
}

void ChunkReader::Read(RowNumbers rows, size_t settled, duckdb::Vector& out) {
  bool is_indexed = true;
  bool has_nulls = entries_[1] != nullptr;
  ForEachPlace(rows, [&](const Place& place, size_t start, size_t count) {
    is_indexed = is_indexed && !Picks(place, count, settled);
    if (!is_indexed) return;
    const DecodedPage& page = *pages_.At(rows[start]).page;
    is_indexed = page.form == Form::kIndexes;
    has_nulls = has_nulls || page.has_nulls();
  });
  if (!is_indexed || !KeepsDictionary()) return ReadFlat(rows, settled, out);
  if (!indexes_.IsSet()) indexes_.Initialize(STANDARD_VECTOR_SIZE);
  ForEachPage(rows, [&](const Place& place, size_t start, size_t count) {
    WithIndexWidth(place.page->width, [&]<typename Index>(Index) {
      Gather<Index>(place, rows.subspan(start, count), indexes_.data() + start, std::identity());
    });
  });
  out.Dictionary(Entries(has_nulls), indexes_);
}

void ChunkReader::ReadFlat(RowNumbers rows, size_t settled, duckdb::Vector& out) {
  ForEachPlace(rows, [&](const Place& place, size_t start, size_t count) {
    const RowNumbers part = rows.subspan(start, count);
    if (place.page) return CopyRows(place, part, start, out);
    PagePtr picked = Picks(place, count, settled) ? pages_.Pick(part) : nullptr;
    if (!picked) return CopyRows(pages_.At(part.front()), part, start, out);
    std::vector<uint32_t> all(count);
    std::iota(all.begin(), all.end(), 0);
    CopyRows({0, count, 0, std::move(picked)}, all, start, out);
  });
}

// Puts rows of one page into `out`, from `start` on.
void ChunkReader::CopyRows(const Place& place, RowNumbers rows, size_t start, duckdb::Vector& out) {
  const bool is_string = out.GetType().InternalType() == duckdb::PhysicalType::VARCHAR;
  const DecodedPage& page = *place.page;
  const size_t count = rows.size();
  const PagePtr& source = page.form == Form::kIndexes ? pages_.dictionary() : place.page;
  if (page.form == Form::kStrings) {
    const std::span strings(duckdb::FlatVector::GetData<duckdb::string_t>(out) + start, count);
    Gather<uint32_t>(place, rows, strings.data(), [&](uint32_t at) { return page.StringAt(at); });
    for (size_t i = 0; page.has_bad_text && i < count; ++i) decoder_.CheckText(strings[i]);
  } else {
    WithWidth(source->width, [&]<typename T>(T) {
      T* values = reinterpret_cast<T*>(out.GetData()) + start;
      if (page.form == Form::kValues) return Gather<T>(place, rows, values, std::identity());
      WithIndexWidth(page.width, [&]<typename Index>(Index) {
        Gather<Index>(place, rows, values,
                      [entries = source->items](Index index) { return LoadAt<T>(entries, index); });
      });
    });
  }
  if (is_string) duckdb::StringVector::AddBuffer(out, duckdb::make_buffer<PageHold>(source));
  if (page.has_nulls()) MarkNulls(place, rows, start, duckdb::FlatVector::Validity(out));
}

const duckdb::buffer_ptr<duckdb::VectorChildBuffer>& ChunkReader::Entries(bool with_null) {
  auto& entries = entries_[with_null ? 1 : 0];
  if (entries) return entries;
  const PagePtr& page = pages_.dictionary();
  const duckdb::LogicalType& type = decoder_.column().type;
  entries = duckdb::make_buffer<DictionaryEntries>(type, page);
  // Operators know a dictionary by its id, and keep what they have computed from it.
  static std::atomic<uint64_t> dictionaries = 0;
  entries->id = fmt::format("p{}", ++dictionaries);
  entries->size = page->rows + (with_null ? 1 : 0);
  duckdb::ValidityMask& validity = duckdb::FlatVector::Validity(entries->data);
  validity.Reset(page->rows + 1);
  if (with_null) validity.SetInvalid(page->rows);
  if (type.InternalType() == duckdb::PhysicalType::VARCHAR) {
    duckdb::StringVector::AddBuffer(entries->data, duckdb::make_buffer<PageHold>(page));
  }
  return entries;
}

}  // namespace lochan::engine::duck

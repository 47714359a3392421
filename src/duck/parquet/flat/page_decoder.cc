#include "duck/parquet/flat/page_decoder.h"

#include <bit>
#include <numeric>
#include <reader/string_column_reader.hpp>

#include "duck/parquet/flat/encodings.h"
#include "duck/parquet/flat/page_stream.h"
#include "duck/private_members.h"

namespace lochan::engine::duck {

// The encoded values of a page's rows that are not NULL.
struct PageDecoder::Values {
  duckdb_parquet::Encoding::type encoding;
  size_t count;
  PageBytes bytes;
  PageBuffer owner;
};

namespace {

using duckdb::PhysicalType;
using duckdb_parquet::Encoding;
using duckdb_parquet::Type;
using Codec = duckdb_parquet::CompressionCodec;
using Form = DecodedPage::Form;

bool IsString(const duckdb::ParquetColumnSchema& column) {
  return column.type.InternalType() == PhysicalType::VARCHAR;
}

// Zero for BYTE_ARRAY and BOOLEAN.
size_t StoredWidth(const duckdb::ParquetColumnSchema& column) {
  switch (column.parquet_type) {
    case Type::INT32:
    case Type::FLOAT: return 4;
    case Type::INT64:
    case Type::DOUBLE: return 8;
    case Type::INT96: return 12;
    case Type::FIXED_LEN_BYTE_ARRAY: return column.type_length;
    default: return 0;
  }
}

bool IsStoredAsInVector(const duckdb::ParquetColumnSchema& column) {
  using Info = duckdb::ParquetExtraTypeInfo;
  return column.parquet_type != Type::FIXED_LEN_BYTE_ARRAY && column.type_info != Info::UNIT_MS &&
         column.type_info != Info::UNIT_NS &&
         StoredWidth(column) == duckdb::GetTypeIdSize(column.type.InternalType());
}

// Takes a part that has its length before it.
PageBytes TakeSized(PageBytes& in) {
  RequireSound(in.size() >= sizeof(uint32_t), "A page lacks its levels");
  const size_t size = LoadAt<uint32_t>(in.data());
  RequireSound(size <= in.size() - sizeof(uint32_t), "A page's levels are too long");
  const PageBytes part = in.subspan(sizeof(uint32_t), size);
  in = in.subspan(sizeof(uint32_t) + size);
  return part;
}

void SetItems(DecodedPage& page, Form form, size_t width, PageBuffer items) {
  page.form = form;
  page.width = width;
  page.items = items.data();
  page.storage = std::move(items);
}

// Returns the number of rows that are not NULL.
size_t DecodeLevels(duckdb::Allocator& allocator, PageBytes levels, DecodedPage& page) {
  if (IsRunOfOnes(levels, page.rows)) return page.rows;
  PageBuffer present = DecodeHybrid(allocator, levels, 1, page.rows, 1);
  uint32_t count = 0;
  for (const uint8_t level : present.bytes()) count += level;
  if (count < page.rows) page.present = std::move(present);
  return count;
}

void DecodeIndexes(duckdb::Allocator& allocator, PageBytes in, size_t count, size_t entries,
                   DecodedPage& page) {
  RequireSound(count == 0 || (!in.empty() && in[0] <= 32), "A page's indexes have no sound width");
  const size_t bits = count == 0 ? 0 : in[0];
  const size_t needed = std::max<size_t>(bits, page.has_nulls() ? std::bit_width(entries) : 0);
  const size_t width = std::bit_ceil((needed + 7) / 8);
  SetItems(page, Form::kIndexes, width,
           DecodeHybrid(allocator, in.subspan(count == 0 ? 0 : 1), bits, count, width));
  if (count == 0 || entries >> bits != 0) return;
  RequireSound(entries > 0, "A page refers to an entry that its dictionary lacks");
  WithIndexWidth(width, [&]<typename T>(T) {
    const auto last = static_cast<T>(entries - 1);
    T is_beyond = 0;
    for (const T index : std::span(page.storage.data<T>(), count)) is_beyond |= index > last;
    RequireSound(is_beyond == 0, "A page refers to an entry that its dictionary lacks");
  });
}

// Moves each item to its row, and gives the NULL rows the item `filler`.
void SpreadItems(duckdb::Allocator& allocator, uint32_t filler, DecodedPage& page) {
  PageBuffer spread(allocator, page.rows * page.width);
  const std::array<uint32_t, 4> padded_filler = {filler};
  WithWidth(page.width, [&]<typename T>(T) {
    const auto* null = duckdb::const_data_ptr_cast(padded_filler.data());
    const uint8_t* next = page.items;
    T* out = spread.data<T>();
    for (const uint8_t is_present : page.present.bytes()) {
      *out++ = LoadAt<T>(__builtin_unpredictable(is_present != 0) ? next : null);
      next += is_present * sizeof(T);
    }
  });
  SetItems(page, page.form, page.width, std::move(spread));
}

PageBuffer CopyOf(duckdb::Allocator& allocator, PageBytes bytes) {
  PageBuffer copy(allocator, bytes.size());
  std::ranges::copy(bytes, copy.data());
  return copy;
}

// Reads a data page as far as its values, and gives `page` its rows and its NULLs.
PageStream OpenValues(duckdb::Allocator& allocator, const duckdb_parquet::PageHeader& header,
                      const SnappyStream::Source& stored, bool has_levels, DecodedPage& page) {
  const size_t stored_size = header.compressed_page_size;
  const size_t size = header.uncompressed_page_size;
  if (header.type == duckdb_parquet::PageType::DATA_PAGE) {
    page.rows = header.data_page_header.num_values;
    PageStream stream({allocator, stored, stored_size, size});
    if (!has_levels) return stream;
    if (header.data_page_header.definition_level_encoding != Encoding::RLE) {
      throw PageStream::Declined();
    }
    DecodeLevels(allocator, CopyOf(allocator, stream.TakeSized()).bytes().subspan(sizeof(uint32_t)),
                 page);
    return stream;
  }
  const auto& second = header.data_page_header_v2;
  page.rows = second.num_values;
  const size_t start = static_cast<uint32_t>(second.repetition_levels_byte_length);
  const size_t end = start + static_cast<uint32_t>(second.definition_levels_byte_length);
  if (!second.is_compressed || end >= std::min(size, stored_size)) throw PageStream::Declined();
  PageBuffer levels(allocator, end);
  stored({levels.data(), end});
  if (has_levels) DecodeLevels(allocator, levels.bytes().subspan(start), page);
  return PageStream({allocator, stored, stored_size - end, size - end});
}

// Gives the places of the wanted rows among the values of the `whole` page, and returns the number
// of those values. `picked` learns which of its rows are NULL.
size_t FindValues(duckdb::Allocator& allocator, const DecodedPage& whole, size_t first_row,
                  RowNumbers rows, std::vector<uint32_t>& places, DecodedPage& picked) {
  const auto values_in = [&](size_t from, size_t to) {
    if (!whole.has_nulls()) return to - from;
    return std::accumulate(whole.present.data() + from, whole.present.data() + to, size_t{0});
  };
  PageBuffer present(allocator, rows.size());
  size_t last = 0;
  size_t before = 0;
  for (size_t i = 0; i < rows.size(); ++i) {
    const size_t row = rows[i] - first_row;
    before += values_in(std::exchange(last, row), row);
    present.data()[i] = values_in(row, row + 1);
    if (present.data()[i] != 0) places.push_back(before);
  }
  if (places.size() < rows.size()) picked.present = std::move(present);
  return before + values_in(last, whole.rows);
}

bool IsAscii(PageBytes bytes) {
  uint8_t all = 0;
  for (const uint8_t byte : bytes) all |= byte;
  return all < 0x80;
}

}  // namespace

bool PageDecoder::CanDecode(const duckdb::ParquetColumnSchema& column) {
  if (column.schema_type != duckdb::ParquetColumnSchemaType::COLUMN || !column.children.empty() ||
      column.type.IsNested() || column.max_repeat > 0 || column.max_define > 1) {
    return false;
  }
  if (IsString(column)) return column.parquet_type == Type::BYTE_ARRAY;
  if (column.parquet_type == Type::BOOLEAN) return column.type.InternalType() == PhysicalType::BOOL;
  return column.parquet_type != Type::FIXED_LEN_BYTE_ARRAY || column.type_length > 0;
}

PageDecoder::PageDecoder(const duckdb::ParquetReader& file,
                         const duckdb::ParquetColumnSchema& column)
    : column_(column), reader_(duckdb::ColumnReader::CreateReader(file, column).release()) {}

PageDecoder::~PageDecoder() = default;

bool PageDecoder::KeepsIntegers() const {
  return (column_.parquet_type == Type::INT32 || column_.parquet_type == Type::INT64) &&
         IsStoredAsInVector(column_);
}

PagePtr PageDecoder::DecodeDictionary(Input input) {
  const duckdb_parquet::DictionaryPageHeader& header = input.header.dictionary_page_header;
  RequireSound(
      input.header.__isset.dictionary_page_header && header.num_values >= 0 &&
          (header.encoding == Encoding::PLAIN || header.encoding == Encoding::PLAIN_DICTIONARY),
      "A dictionary has an impossible header");
  auto page = std::make_shared<DecodedPage>();
  page->rows = header.num_values;
  PageBuffer body = Decompress(input, 0);
  const PageBytes bytes = body.bytes();
  DecodePlain(input.allocator, {Encoding::PLAIN, page->rows, bytes, std::move(body)}, *page);
  if (page->form == Form::kStrings) {
    PageBuffer strings(input.allocator, page->rows * sizeof(duckdb::string_t));
    for (size_t i = 0; i < page->rows; ++i) {
      strings.data<duckdb::string_t>()[i] = page->StringAt(LoadAt<uint32_t>(page->items, i));
      if (page->has_bad_text) CheckText(strings.data<duckdb::string_t>()[i]);
    }
    SetItems(*page, Form::kValues, sizeof(duckdb::string_t), std::move(strings));
  }
  std::memset(page->storage.data() + page->rows * page->width, 0, page->width);
  return page;
}

PagePtr PageDecoder::DecodeData(Input input, const DecodedPage* dictionary) {
  const auto& first = input.header.data_page_header;
  const auto& second = input.header.data_page_header_v2;
  const bool is_first_kind = input.header.type == duckdb_parquet::PageType::DATA_PAGE;
  auto page = std::make_shared<DecodedPage>();
  page->rows = is_first_kind ? first.num_values : second.num_values;

  Values values{is_first_kind ? first.encoding : second.encoding, page->rows};
  PageBytes levels;
  if (is_first_kind) {
    values.owner = Decompress(input, 0);
    values.bytes = values.owner.bytes();
    if (column_.max_define > 0) {
      RequireSound(first.definition_level_encoding == Encoding::RLE,
                   "A page's levels have an encoding other than RLE, which Lochan does not read");
      levels = TakeSized(values.bytes);
    }
  } else {
    const size_t start = static_cast<uint32_t>(second.repetition_levels_byte_length);
    const size_t size = static_cast<uint32_t>(second.definition_levels_byte_length);
    if (!second.is_compressed) input.codec = Codec::UNCOMPRESSED;
    values.owner = Decompress(input, start + size);
    levels = values.owner.bytes().subspan(start, size);
    values.bytes = values.owner.bytes().subspan(start + size);
  }
  if (column_.max_define > 0) values.count = DecodeLevels(input.allocator, levels, *page);

  size_t filler = 0;
  const bool is_indexed =
      values.encoding == Encoding::PLAIN_DICTIONARY || values.encoding == Encoding::RLE_DICTIONARY;
  if (is_indexed && (dictionary != nullptr || values.count > 0)) {
    RequireSound(dictionary != nullptr, "A page refers to a dictionary that is missing");
    DecodeIndexes(input.allocator, values.bytes, values.count, dictionary->rows, *page);
    filler = dictionary->rows;
  } else {
    DecodeValues(input.allocator, std::move(values), *page);
    // The margin reads as an empty string.
    filler = page->text.size();
  }
  if (page->has_nulls()) SpreadItems(input.allocator, filler, *page);
  return page;
}

PagePtr PageDecoder::PickRows(const duckdb_parquet::PageHeader& header,
                              const SnappyStream::Source& stored, const DecodedPage* dictionary,
                              size_t first_row, RowNumbers rows, duckdb::Allocator& allocator) {
  if (column_.parquet_type == Type::BOOLEAN) return nullptr;
  auto page = std::make_shared<DecodedPage>();
  page->rows = rows.size();
  try {
    DecodedPage whole;
    PageStream stream = OpenValues(allocator, header, stored, column_.max_define > 0, whole);
    std::vector<uint32_t> places;
    const size_t count = FindValues(allocator, whole, first_row, rows, places, *page);
    if (dictionary != nullptr) {
      const std::vector<uint32_t> indexes = stream.PickIndexes(count, dictionary->rows, places);
      PageBuffer items(allocator, indexes.size() * sizeof(uint32_t));
      std::ranges::copy(indexes, items.data<uint32_t>());
      SetItems(*page, Form::kIndexes, sizeof(uint32_t), std::move(items));
    } else {
      PageBuffer values = CopyOf(allocator, stream.PickPlain(count, StoredWidth(column_), places));
      const PageBytes bytes = values.bytes();
      DecodePlain(allocator, {Encoding::PLAIN, places.size(), bytes, std::move(values)}, *page);
    }
  } catch (const PageStream::Declined&) {
    return nullptr;
  }
  if (page->has_nulls()) {
    SpreadItems(allocator, dictionary != nullptr ? dictionary->rows : page->text.size(), *page);
  }
  return page;
}

void PageDecoder::CheckText(const duckdb::string_t& value) const {
  reader_->Cast<duckdb::StringColumnReader>().VerifyString(value.GetData(), value.GetSize());
}

void PageDecoder::Decompress(Codec::type codec, PageBytes in, std::span<uint8_t> out) {
  if (out.empty()) return;
  if (codec != Codec::SNAPPY) return DecompressPage(*reader_, codec, in, out);
  static_assert(PageBuffer::kMargin >= kSnappyMargin);
  RequireSound(DecompressSnappy(in, out), "A page is not in the Snappy format");
}

// The first `plain_bytes` are stored as they are.
PageBuffer PageDecoder::Decompress(Input& input, size_t plain_bytes) {
  const size_t size = input.header.uncompressed_page_size;
  RequireSound(plain_bytes <= std::min(size, input.stored.size()), "A page's levels are too long");
  if (input.codec == Codec::UNCOMPRESSED) {
    RequireSound(size == input.stored.size(), "A page has two sizes");
    return std::move(input.stored);
  }
  PageBuffer body(input.allocator, size);
  std::copy_n(input.stored.data(), plain_bytes, body.data());
  Decompress(input.codec, input.stored.bytes().subspan(plain_bytes),
             {body.data() + plain_bytes, size - plain_bytes});
  body.ClearMargin();
  input.stored = {};
  return body;
}

void PageDecoder::DecodeValues(duckdb::Allocator& allocator, Values values, DecodedPage& page) {
  if (values.encoding == Encoding::PLAIN || values.count == 0) {
    return DecodePlain(allocator, std::move(values), page);
  }
  const Type::type type = column_.parquet_type;
  if (values.encoding == Encoding::RLE && type == Type::BOOLEAN) {
    return SetItems(page, Form::kValues, 1,
                    DecodeHybrid(allocator, TakeSized(values.bytes), 1, values.count, 1));
  }
  const bool is_bytes = type == Type::BYTE_ARRAY || type == Type::FIXED_LEN_BYTE_ARRAY;
  decltype(&DecodeDeltas) decode = nullptr;
  switch (values.encoding) {
    case Encoding::DELTA_BINARY_PACKED:
      if (type == Type::INT32 || type == Type::INT64) decode = DecodeDeltas;
      break;
    case Encoding::DELTA_LENGTH_BYTE_ARRAY:
      if (is_bytes) decode = DecodeDeltaLengths;
      break;
    case Encoding::DELTA_BYTE_ARRAY:
      if (is_bytes) decode = DecodeDeltaPrefixes;
      break;
    case Encoding::BYTE_STREAM_SPLIT:
      if (StoredWidth(column_) > 0) decode = DecodeSplit;
      break;
    default: break;
  }
  RequireSound(decode != nullptr, "A page has an encoding that Lochan does not read for its type");
  values.owner = decode(allocator, values.bytes, values.count, StoredWidth(column_));
  values.bytes = values.owner.bytes();
  DecodePlain(allocator, std::move(values), page);
}

void PageDecoder::DecodePlain(duckdb::Allocator& allocator, Values values, DecodedPage& page) {
  if (column_.parquet_type == Type::BOOLEAN) {
    return SetItems(page, Form::kValues, 1, DecodeBits(allocator, values.bytes, values.count));
  }
  const size_t least_width = StoredWidth(column_) > 0 ? StoredWidth(column_) : sizeof(uint32_t);
  RequireSound(values.count <= values.bytes.size() / least_width,
               "A page ends before its values do");
  if (IsString(column_)) return FindStrings(allocator, std::move(values), page);
  const size_t width = duckdb::GetTypeIdSize(column_.type.InternalType());
  if (IsStoredAsInVector(column_)) {
    SetItems(page, Form::kValues, width, std::move(values.owner));
    page.items = values.bytes.data();
    return;
  }
  SetItems(page, Form::kValues, width, PageBuffer(allocator, values.count * width));
  duckdb::Vector converted(column_.type, page.storage.data());
  ConvertPlainValues(*reader_, values.bytes, values.count, converted);
}

void PageDecoder::FindStrings(duckdb::Allocator& allocator, Values values,
                              DecodedPage& page) const {
  PageBuffer offsets(allocator, values.count * sizeof(uint32_t));
  const uint8_t* text = values.owner.data();
  const size_t end = values.owner.size();
  size_t next = values.bytes.data() - text;
  const std::span places(offsets.data<uint32_t>(), values.count);
  for (uint32_t& place : places) {
    place = next;
    next += sizeof(uint32_t) + LoadAt<uint32_t>(text + next);
    RequireSound(next <= end, "A page ends before its values do");
  }
  page.text = std::move(values.owner);
  if (column_.type.id() == duckdb::LogicalTypeId::VARCHAR && !IsAscii(values.bytes)) {
    page.has_bad_text = std::ranges::any_of(places, [&](uint32_t place) {
      const auto* value = duckdb::const_char_ptr_cast(text + place + sizeof(uint32_t));
      return !duckdb::StringColumnReader::IsValid(value, LoadAt<uint32_t>(text + place), true);
    });
  }
  SetItems(page, Form::kStrings, sizeof(uint32_t), std::move(offsets));
}

}  // namespace lochan::engine::duck

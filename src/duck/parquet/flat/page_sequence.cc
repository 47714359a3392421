#include "duck/parquet/flat/page_sequence.h"

#include <thrift/protocol/TCompactProtocol.h>

#include <parquet_column_schema.hpp>

#include "duck/parquet/encoded_row_group.h"

namespace lochan::engine::duck {
namespace {

using duckdb_parquet::Encoding;
using duckdb_parquet::PageType;

// Nearly every header comes in one read, and so does a small chunk.
constexpr size_t kHeaderBytes = 1024;
constexpr const char* kBeyondEnd = "It refers to bytes beyond its end";
// Picking a row costs far more than copying it from a decoded page, so it is for few rows.
constexpr size_t kPicksOfAnyPage = 2;
constexpr size_t kRowsPerFurtherPick = 256;
// A smaller page that the cache would take is decoded whole, which costs little more.
constexpr int32_t kLeastBytesToWithhold = 256 << 10;

int32_t RowsOf(const duckdb_parquet::PageHeader& data_page) {
  return data_page.type == PageType::DATA_PAGE ? data_page.data_page_header.num_values
                                               : data_page.data_page_header_v2.num_values;
}

}  // namespace

class PageSequence::HeaderInput final : public duckdb_apache::thrift::transport::TTransport {
 public:
  HeaderInput(PageSequence& pages, size_t offset) : pages_(pages), offset_(offset) {}

  size_t offset() const { return offset_; }

  uint32_t readAll_virt(uint8_t* bytes, uint32_t size) override {
    pages_.Read(offset_, {bytes, size}, kHeaderBytes);
    offset_ += size;
    return size;
  }

 private:
  PageSequence& pages_;
  size_t offset_;
};

PageSequence::PageSequence(const storage::ObjectReader& file,
                           const duckdb_parquet::ColumnMetaData& chunk, size_t rows,
                           PageDecoder& decoder, duckdb::Allocator& allocator)
    : file_(file), chunk_(chunk), rows_(rows), decoder_(decoder), allocator_(allocator) {
  const int64_t start = StartOf(chunk);
  RequireSound(start > 0 && start < file.info().size && chunk.total_compressed_size > 0,
               kBeyondEnd);
  next_offset_ = start;
  end_offset_ = start + std::min(chunk.total_compressed_size, file.info().size - start);
}

void PageSequence::UseCache(const ChunkCache& cache, std::string key, bool offers) {
  const auto [known, fits, is_wanted] = cache.Find(key, chunk_.total_uncompressed_size);
  is_cached_ = known || is_wanted;
  if (known) {
    dictionary_ = known->dictionary;
    size_t row = 0;
    for (const PagePtr& page : known->pages) {
      places_.push_back({row, row + page->rows, 0, page});
      row += page->rows;
    }
  } else if (is_wanted || (fits && offers)) {
    offer_ = Offer{&cache, std::move(key)};
    while (is_wanted && offer_) At(offer_->rows);
  }
}

// The offer ends once it is whole, has missed a page, or has proved too large.
void PageSequence::AddToOffer(const Place& place) {
  offer_->bytes += place.page->footprint();
  if (place.first_row != offer_->rows || offer_->bytes > offer_->cache->most_chunk_bytes()) {
    return offer_.reset();
  }
  offer_->chunk.pages.push_back(place.page);
  offer_->rows = place.end_row;
  if (offer_->rows < rows_) return;
  offer_->chunk.dictionary = dictionary_;
  offer_->cache->Add(offer_->key, std::make_shared<DecodedChunk>(std::move(offer_->chunk)));
  offer_.reset();
}

PageSequence::Place& PageSequence::Locate(size_t row) {
  while (places_.empty() || places_.back().end_row <= row) FindNextPage();
  return *std::ranges::upper_bound(places_, row, {}, &Place::end_row);
}

// Afterwards `header_` is that of the page, and `dictionary_` is there if the page needs it.
void PageSequence::PrepareToDecode(const Place& place) {
  if (place.is_indexed && stored_dictionary_ && !dictionary_) {
    dictionary_ = decoder_.DecodeDictionary(
        ReadBody(stored_dictionary_->header, stored_dictionary_->body_offset));
  }
  if (header_offset_ != place.offset) ReadHeader(place.offset);
  RequireSound(static_cast<size_t>(RowsOf(header_)) == place.end_row - place.first_row,
               "It changed as it was read");
}

const PageSequence::Place& PageSequence::At(size_t row) {
  Place& place = Locate(row);
  if (!place.page) {
    PrepareToDecode(place);
    place.page = decoder_.DecodeData(ReadBody(header_, body_offset_), dictionary_.get());
    if (offer_) AddToOffer(place);
  }
  return place;
}

bool PageSequence::PrefersToPick(const Place& place, size_t rows) const {
  return !place.page && chunk_.codec == duckdb_parquet::CompressionCodec::SNAPPY &&
         (place.is_plain || (place.is_indexed && stored_dictionary_)) &&
         rows <= kPicksOfAnyPage + (place.end_row - place.first_row) / kRowsPerFurtherPick &&
         (!offer_ || place.bytes >= kLeastBytesToWithhold);
}

PagePtr PageSequence::Pick(RowNumbers rows) {
  offer_.reset();
  const Place& place = Locate(rows.front());
  PrepareToDecode(place);
  size_t offset = body_offset_;
  const auto read = [&](std::span<uint8_t> out) {
    Read(offset, out, 0);
    offset += out.size();
  };
  return decoder_.PickRows(header_, read, place.is_indexed ? dictionary_.get() : nullptr,
                           place.first_row, rows, allocator_);
}

void PageSequence::ReleaseBefore(size_t row) {
  for (; first_held_ < places_.size() && places_[first_held_].end_row <= row; ++first_held_) {
    places_[first_held_].page = nullptr;
  }
}

void PageSequence::ReleaseWithin(size_t first_row, size_t end_row) {
  const auto end = std::ranges::upper_bound(places_, end_row, {}, &Place::end_row);
  // This is called as the rows advance, so the pages before a freed one have been seen to.
  for (auto place = std::make_reverse_iterator(end); place != places_.rend(); ++place) {
    if (place->first_row < first_row || !place->page) return;
    place->page = nullptr;
  }
}

void PageSequence::FindNextPage() {
  // Old writers left a dictionary's header out of the chunk's size, so a page may end after it.
  RequireSound(next_offset_ < end_offset_, "A column has fewer values than its row group has rows");
  const size_t offset = next_offset_;
  ReadHeader(offset);
  next_offset_ = body_offset_ + header_.compressed_page_size;
  if (header_.type == PageType::DICTIONARY_PAGE) {
    RequireSound(!stored_dictionary_, "A column chunk has two dictionaries");
    stored_dictionary_ = {header_, body_offset_};
    return;
  }
  const bool is_first_kind = header_.type == PageType::DATA_PAGE;
  if (!is_first_kind && header_.type != PageType::DATA_PAGE_V2) return;
  const size_t first = places_.empty() ? 0 : places_.back().end_row;
  const int32_t rows = RowsOf(header_);
  RequireSound(rows >= 0 && static_cast<size_t>(rows) <= rows_ - first,
               "A column has more values than its row group has rows");
  if (rows == 0) return;
  const Encoding::type encoding =
      is_first_kind ? header_.data_page_header.encoding : header_.data_page_header_v2.encoding;
  places_.push_back({first, first + rows, offset, nullptr, encoding == Encoding::PLAIN,
                     encoding == Encoding::PLAIN_DICTIONARY || encoding == Encoding::RLE_DICTIONARY,
                     header_.uncompressed_page_size});
}

void PageSequence::ReadHeader(size_t offset) {
  const auto input = std::make_shared<HeaderInput>(*this, offset);
  const auto longest = static_cast<int32_t>(std::min<int64_t>(file_.info().size, INT32_MAX));
  duckdb_apache::thrift::protocol::TCompactProtocolT<duckdb_apache::thrift::transport::TTransport>
      protocol(input, longest, longest);
  header_ = {};
  header_.read(&protocol);
  header_offset_ = offset;
  body_offset_ = input->offset();
  RequireSound(
      header_.uncompressed_page_size >= 0 && header_.compressed_page_size >= 0 &&
          header_.compressed_page_size + body_offset_ <= static_cast<size_t>(file_.info().size),
      "A page has an impossible size");
  RequireSound(header_.type == PageType::DATA_PAGE      ? header_.__isset.data_page_header
               : header_.type == PageType::DATA_PAGE_V2 ? header_.__isset.data_page_header_v2
                                                        : true,
               "A page lacks the header of its kind");
}

PageDecoder::Input PageSequence::ReadBody(const duckdb_parquet::PageHeader& header, size_t offset) {
  PageBuffer stored(allocator(), header.compressed_page_size);
  Read(offset, {stored.data(), stored.size()}, 0);
  return {header, chunk_.codec, std::move(stored), allocator()};
}

// If it has to ask the file for fewer than `ahead` bytes, it takes that many from the chunk.
void PageSequence::Read(size_t offset, std::span<uint8_t> out, size_t ahead) {
  std::span rest(duckdb::char_ptr_cast(out.data()), out.size());
  if (offset >= ahead_offset_ && offset - ahead_offset_ < ahead_.size()) {
    const size_t count = ahead_.copy(rest.data(), rest.size(), offset - ahead_offset_);
    offset += count;
    rest = rest.subspan(count);
  }
  if (rest.empty()) return;
  RequireSound(offset + rest.size() <= static_cast<size_t>(file_.info().size), kBeyondEnd);
  ahead = std::min(ahead, end_offset_ - std::min(offset, end_offset_));
  if (rest.size() >= ahead) return file_.ReadAt(static_cast<int64_t>(offset), rest);
  ahead_.resize(ahead);
  ahead_offset_ = offset;
  file_.ReadAt(static_cast<int64_t>(offset), ahead_);
  ahead_.copy(rest.data(), rest.size());
}

}  // namespace lochan::engine::duck

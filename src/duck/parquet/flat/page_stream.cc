#include "duck/parquet/flat/page_stream.h"

#include <algorithm>

#include "duck/parquet/flat/encodings.h"

namespace lochan::engine::duck {
namespace {

// What is taken does not count towards the memory limit.
constexpr size_t kMostTakenBytes = size_t{1} << 20;
// Bit-packed indexes are unpacked so many at a time. They come in groups of 8.
constexpr size_t kUnpackedIndexes = 512;

}  // namespace

std::vector<uint8_t> PageStream::TakeSized() {
  std::vector<uint8_t> part;
  Take(0, part);
  return part;
}

std::vector<uint8_t> PageStream::PickPlain(size_t count, size_t width,
                                           std::span<const uint32_t> wanted) {
  std::vector<uint8_t> picked;
  size_t next = 0;
  for (const size_t place : wanted) {
    Skip(place - next, width);
    Take(width, picked);
    next = place + 1;
  }
  Skip(count - next, width);
  Finish();
  return picked;
}

// Every index is checked, because a damaged run often shows only in the indexes that follow it.
std::vector<uint32_t> PageStream::PickIndexes(size_t count, size_t entries,
                                              std::span<const uint32_t> wanted) {
  const size_t bits = TakeNumber(1);
  if (bits > 32 || entries == 0) throw Declined();
  const auto last = static_cast<uint32_t>(std::min<uint64_t>(entries, uint64_t{1} << bits) - 1);
  std::vector<uint32_t> picked;
  const auto wants_before = [&](size_t end) {
    return picked.size() < wanted.size() && wanted[picked.size()] < end;
  };
  std::array<uint8_t, kUnpackedIndexes * sizeof(uint32_t) + sizeof(uint64_t)> packed = {};
  std::array<uint32_t, kUnpackedIndexes> indexes;
  for (size_t next = 0; next < count;) {
    const size_t header = TakeVarint();
    if (header % 2 == 0) {
      const uint32_t index = TakeNumber((bits + 7) / 8);
      if (index > last) throw Declined();
      next += header / 2;
      while (wants_before(next)) picked.push_back(index);
      continue;
    }
    for (const size_t end = std::min(next + header / 2 * 8, count); next < end;) {
      const size_t size = std::min(end - next, kUnpackedIndexes);
      Pass((size * bits + 7) / 8, packed.data());
      UnpackGroups(packed.data(), bits, (size + 7) / 8, indexes.data());
      uint32_t is_beyond = 0;
      for (size_t i = 0; i < size; ++i) is_beyond |= indexes[i] > last ? 1 : 0;
      if (is_beyond != 0) throw Declined();
      while (wants_before(next + size)) picked.push_back(indexes[wanted[picked.size()] - next]);
      next += size;
    }
  }
  Finish();
  return picked;
}

void PageStream::Skip(size_t count, size_t width) {
  if (width > 0) return Pass(count * width, nullptr);
  while (count > 0) {
    size_t next = 0;
    for (; count > 0 && next + sizeof(uint32_t) <= piece_.size(); --count) {
      next += sizeof(uint32_t) + LoadAt<uint32_t>(piece_.data() + next);
    }
    Pass(next, nullptr);
    if (count == 0) return;
    Pass(TakeNumber(sizeof(uint32_t)), nullptr);
    --count;
  }
}

void PageStream::Take(size_t width, std::vector<uint8_t>& out) {
  const size_t head = width > 0 ? 0 : sizeof(uint32_t);
  const uint32_t length = width > 0 ? width : TakeNumber(sizeof(uint32_t));
  const size_t start = out.size();
  if (start + head + length > kMostTakenBytes) throw Declined();
  out.resize(start + head + length);
  std::memcpy(out.data() + start, &length, head);
  Pass(length, out.data() + start + head);
}

void PageStream::Finish() {
  while (Advance()) continue;
}

// False at the end.
bool PageStream::Advance() {
  const std::optional<PageBytes> piece = bytes_.Next();
  if (!piece) throw Declined();
  piece_ = *piece;
  return !piece_.empty();
}

void PageStream::Pass(size_t size, uint8_t* out) {
  while (size > 0) {
    if (piece_.empty() && !Advance()) throw Declined();
    const size_t count = std::min(size, piece_.size());
    if (out != nullptr) out = std::copy_n(piece_.data(), count, out);
    piece_ = piece_.subspan(count);
    size -= count;
  }
}

uint32_t PageStream::TakeNumber(size_t size) {
  std::array<uint8_t, sizeof(uint32_t)> bytes = {};
  Pass(size, bytes.data());
  return LoadAt<uint32_t>(bytes.data());
}

uint32_t PageStream::TakeVarint() {
  uint32_t number = 0;
  for (int shift = 0; shift < 28; shift += 7) {
    const uint32_t byte = TakeNumber(1);
    number |= (byte & 0x7f) << shift;
    if (byte < 0x80) return number;
  }
  throw Declined();
}

}  // namespace lochan::engine::duck

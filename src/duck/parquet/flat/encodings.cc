#include "duck/parquet/flat/encodings.h"

#include <utility>

namespace lochan::engine::duck {
namespace {

constexpr const char* kEndsEarly = "A page ends before its values do";
constexpr size_t kGroup = 8;  // Bit-packed values come in groups of this many.

PageBytes Take(PageBytes& in, size_t size) {
  RequireSound(size <= in.size(), kEndsEarly);
  const PageBytes taken = in.first(size);
  in = in.subspan(size);
  return taken;
}

uint64_t TakeVarint(PageBytes& in) {
  uint64_t value = 0;
  for (int shift = 0;; shift += 7) {
    RequireSound(shift < 64, "A page has a number that is too long");
    const uint8_t byte = Take(in, 1)[0];
    value |= uint64_t{byte & 0x7fU} << shift;
    if (byte < 0x80) return value;
  }
}

uint64_t TakeZigzag(PageBytes& in) {
  const uint64_t value = TakeVarint(in);
  return (value >> 1) ^ -(value & 1);
}

template <typename T, size_t kBits>
void Unpack(const uint8_t* __restrict in, size_t groups, T* __restrict out) {
  constexpr uint64_t kMask = (uint64_t{1} << kBits) - 1;
  for (; groups > 0; --groups, in += kBits, out += kGroup) {
#pragma unroll
    for (size_t i = 0; i < kGroup; ++i) {
      out[i] = static_cast<T>(LoadAt<uint64_t>(in + i * kBits / 8) >> i * kBits % 8 & kMask);
    }
  }
}

template <typename T, size_t... kBits>
constexpr auto Unpackers(std::index_sequence<kBits...> /*bits*/) {
  return std::array{&Unpack<T, kBits>...};
}

// May write a few values past `end`.
template <typename T>
void DecodeRuns(PageBytes in, size_t bits, T* out, const T* end) {
  static constexpr auto kUnpackers = Unpackers<T>(std::make_index_sequence<8 * sizeof(T) + 1>());
  const auto unpack = kUnpackers.at(bits);
  while (out < end) {
    const uint64_t header = TakeVarint(in);
    size_t count = std::min<uint64_t>(header >> 1, end - out);
    if ((header & 1) != 0) {
      const size_t groups = std::min<size_t>(count, (end - out + kGroup - 1) / kGroup);
      count = std::min<size_t>(groups * kGroup, end - out);
      // Some writers leave out the padding of the last group.
      unpack(Take(in, (count * bits + 7) / 8).data(), groups, out);
    } else {
      const PageBytes bytes = Take(in, (bits + 7) / 8);
      const uint64_t value = LoadAt<uint64_t>(bytes.data()) & ((1ULL << 8 * bytes.size()) - 1);
      RequireSound(value >> bits == 0, "A page has a value that is too wide");
      std::fill_n(out, count, static_cast<T>(value));
    }
    out += count;
  }
}

// Moves `in` past the values. Sums wrap around, as the writer's differences did.
template <typename T>
PageBuffer TakeDeltas(duckdb::Allocator& allocator, PageBytes& in, size_t count) {
  const uint64_t block_size = TakeVarint(in);
  const uint64_t miniblocks = TakeVarint(in);
  RequireSound(TakeVarint(in) == count, "A page has two counts of its values");
  RequireSound(miniblocks > 0 && block_size > 0 && block_size <= UINT32_MAX &&
                   block_size % miniblocks == 0 && block_size / miniblocks % kGroup == 0,
               "A page has blocks of an impossible size");
  const size_t miniblock_size = block_size / miniblocks;
  PageBuffer values(allocator, count * sizeof(T));
  T* out = values.data<T>();
  auto last = static_cast<T>(TakeZigzag(in));
  if (count > 0) out[0] = last;
  for (size_t done = 1; done < count;) {
    const auto least = static_cast<T>(TakeZigzag(in));
    for (const size_t bits : Take(in, miniblocks)) {
      if (done == count) break;
      RequireSound(bits <= 64, "A page has a value that is too wide");
      const size_t used = std::min(miniblock_size, count - done);
      RequireSound((used * bits + 7) / 8 <= in.size(), kEndsEarly);
      const uint8_t* packed = Take(in, std::min(miniblock_size * bits / 8, in.size())).data();
      const uint64_t mask = bits == 64 ? UINT64_MAX : (uint64_t{1} << bits) - 1;
      for (size_t i = 0; i < used; ++i) {
        const uint8_t* first = packed + i * bits / 8;
        uint64_t word = LoadAt<uint64_t>(first) >> i * bits % 8;
        if (bits > 56) word |= uint64_t{first[8]} << 56 << (8 - i * bits % 8);
        last += least + static_cast<T>(word & mask);
        out[done++] = last;
      }
    }
  }
  return values;
}

// Value i is the first prefixes[i] bytes of the value before it, and then its own suffix.
PageBuffer JoinByteArrays(duckdb::Allocator& allocator, const uint32_t* prefixes, PageBytes in,
                          size_t count, size_t width) {
  const PageBuffer lengths = TakeDeltas<uint32_t>(allocator, in, count);
  const auto* suffixes = lengths.data<uint32_t>();
  const auto prefix_of = [&](size_t i) -> size_t { return prefixes != nullptr ? prefixes[i] : 0; };
  const size_t head = width == 0 ? sizeof(uint32_t) : 0;
  size_t size = 0;
  for (size_t i = 0, length = 0, stored = 0; i < count; ++i) {
    RequireSound(prefix_of(i) <= length, "A value's prefix is longer than the value before it");
    length = prefix_of(i) + suffixes[i];
    stored += suffixes[i];
    size += head + length;
    RequireSound(stored <= in.size(), kEndsEarly);
    RequireSound(width == 0 || length == width, "A value has not the length of its type");
    RequireSound(size < UINT32_MAX, "A page's values are too long");
  }
  PageBuffer values(allocator, size);
  uint8_t* out = values.data();
  const uint8_t* last = out;
  for (size_t i = 0; i < count; ++i) {
    const uint32_t length = prefix_of(i) + suffixes[i];
    std::memcpy(out, &length, head);
    out += head;
    std::ranges::copy(Take(in, suffixes[i]), std::copy_n(last, prefix_of(i), out));
    last = out;
    out += length;
  }
  return values;
}

}  // namespace

PageBuffer DecodeHybrid(duckdb::Allocator& allocator, PageBytes in, size_t bits, size_t count,
                        size_t width) {
  PageBuffer values(allocator, count * width);
  WithIndexWidth(width, [&]<typename T>(T) {
    DecodeRuns(in, bits, values.data<T>(), values.data<T>() + count);
  });
  return values;
}

void UnpackGroups(const uint8_t* in, size_t bits, size_t groups, uint32_t* out) {
  static constexpr auto kUnpackers = Unpackers<uint32_t>(std::make_index_sequence<33>());
  kUnpackers.at(bits)(in, groups, out);
}

bool IsRunOfOnes(PageBytes in, size_t count) {
  const uint64_t header = TakeVarint(in);
  return (header & 1) == 0 && header >> 1 >= count && Take(in, 1)[0] == 1;
}

PageBuffer DecodeBits(duckdb::Allocator& allocator, PageBytes in, size_t count) {
  const PageBytes groups = Take(in, (count + kGroup - 1) / kGroup);
  PageBuffer values(allocator, count);
  Unpack<uint8_t, 1>(groups.data(), groups.size(), values.data());
  return values;
}

PageBuffer DecodeDeltas(duckdb::Allocator& allocator, PageBytes in, size_t count, size_t width) {
  return width == sizeof(uint32_t) ? TakeDeltas<uint32_t>(allocator, in, count)
                                   : TakeDeltas<uint64_t>(allocator, in, count);
}

PageBuffer DecodeDeltaLengths(duckdb::Allocator& allocator, PageBytes in, size_t count,
                              size_t width) {
  return JoinByteArrays(allocator, nullptr, in, count, width);
}

PageBuffer DecodeDeltaPrefixes(duckdb::Allocator& allocator, PageBytes in, size_t count,
                               size_t width) {
  const PageBuffer prefixes = TakeDeltas<uint32_t>(allocator, in, count);
  return JoinByteArrays(allocator, prefixes.data<uint32_t>(), in, count, width);
}

PageBuffer DecodeSplit(duckdb::Allocator& allocator, PageBytes in, size_t count, size_t width) {
  RequireSound(in.size() == count * width, "A page holds part of a value");
  PageBuffer values(allocator, in.size());
  uint8_t* out = values.data();
  for (size_t byte = 0; byte < width; ++byte) {
    for (size_t i = 0; i < count; ++i) out[i * width + byte] = in[byte * count + i];
  }
  return values;
}

}  // namespace lochan::engine::duck

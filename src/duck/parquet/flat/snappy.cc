#include "duck/parquet/flat/snappy.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

namespace lochan::engine::duck {
namespace {

// The two low bits of an element's first byte, which is its tag.
enum Kind : uint8_t { kLiteral, kCopyWith1Byte, kCopyWith2Bytes, kCopyWith4Bytes };

constexpr size_t kShortLiteral = 32;
constexpr size_t kShortCopy = 16;
constexpr size_t kLongestCopy = 64;
constexpr size_t kLongestLiteralInTag = 60;
// Looking for steps after every element would slow other data, so each stretch decides anew.
constexpr ptrdiff_t kStretchBytes = 8 << 10;
constexpr ptrdiff_t kManyStepsBytes = 128;

// Of a stream's input and output.
constexpr size_t kPieceBytes = size_t{64} << 10;
constexpr size_t kHistoryBytes = size_t{64} << 10;

// The first `size` bytes, of at most 8, as a number.
uint64_t LoadFirst(const uint8_t* from, size_t size) {
  return LoadAt<uint64_t>(from) & (UINT64_MAX >> (64 - 8 * size));
}

// The ranges may overlap.
template <size_t kSize>
void Move(uint8_t* to, const uint8_t* from) {
  std::memmove(to, from, kSize);
}

// What a tag says of a copy with one or two bytes of offset. Any other tag gives the offset 0.
struct ShortCopy {
  uint16_t length = 1;
  uint16_t offset_mask = 0;
  uint32_t offset_base = 0;
};

constexpr std::array<ShortCopy, 256> kShortCopies = [] {
  std::array<ShortCopy, 256> copies;
  for (uint32_t tag = 0; tag < copies.size(); ++tag) {
    if (tag % 4 == kCopyWith1Byte) {
      copies[tag] = {static_cast<uint16_t>(tag / 4 % 8 + 4), 0xff, tag / 32 * 256};
    } else if (tag % 4 == kCopyWith2Bytes) {
      copies[tag] = {static_cast<uint16_t>(tag / 4 + 1), 0xffff, 0};
    }
  }
  return copies;
}();

// Repeats the last `offset` bytes, which are fewer than `length`.
void Repeat(uint8_t* to, size_t offset, size_t length) {
  if (offset > 8) {
    for (size_t done = 0; done < length; done += 8) Move<8>(to + done, to + done - offset);
    return;
  }
  constexpr std::array<uint8_t, 9> kWholeRepeats = {0, 8, 8, 6, 8, 5, 6, 7, 8};
  uint64_t pattern = LoadFirst(to - offset, offset);
  for (size_t bits = 8 * offset; bits < 64; bits *= 2) pattern |= pattern << bits;
  for (size_t done = 0; done < length; done += kWholeRepeats[offset]) {
    std::memcpy(to + done, &pattern, sizeof(pattern));
  }
}

// Takes the size that a block begins with. False unless it is `expected`.
bool TakeSize(PageBytes& in, size_t expected) {
  uint64_t size = 0;
  for (size_t i = 0; i < in.size() && i < 5; ++i) {
    size |= uint64_t{in[i] & 0x7fU} << 7 * i;
    if (in[i] >= 0x80) continue;
    in = in.subspan(i + 1);
    return size == expected;
  }
  return false;
}

// A step may pass either end by less than the margin, and decoding then stops. The methods are
// inlined so that the fields stay in registers, which a store of bytes could otherwise change.
class SnappyDecoder {
 public:
  // Copies may reach back to `start`.
  SnappyDecoder(PageBytes in, const uint8_t* start, std::span<uint8_t> out)
      : in_(in.data()),
        in_end_(in_ + in.size()),
        start_(start),
        out_(out.data()),
        out_end_(out_ + out.size()) {}

  // False if it stops before an end, at an unsound copy or after the length of a long literal.
  [[gnu::always_inline]] bool Run() {
    while (HasMore()) {
      const uint8_t* const pause = out_ + std::min(kStretchBytes, out_end_ - out_);
      TakeSteps();
      const bool expects_steps = std::exchange(has_many_steps_, false);
      if (!(expects_steps ? TakeStretch<true>(pause) : TakeStretch<false>(pause))) return false;
    }
    return true;
  }

  const uint8_t* in() const { return in_; }
  uint8_t* out() const { return out_; }
  // The length of the literal that passes an end, or 0.
  size_t long_literal() const { return long_literal_; }

 private:
  bool HasMore() const { return in_ < in_end_ && out_ < out_end_; }
  size_t Made() const { return out_ - start_; }

  // Ascending 64-bit numbers, such as ids, compress to steps: a literal with the low bytes of a
  // number, and a copy of the high bytes of the one before. Loading what has just been stored in
  // two parts stalls the processor, so this keeps the high bytes at hand.
  [[gnu::always_inline]] void TakeSteps() {
    const size_t tag = *in_;
    const size_t low_bytes = tag / 4 + 1;
    if (tag % 4 != kLiteral || low_bytes > 4 || Made() < 8) return;
    const size_t copy_shift = 8 * (1 + low_bytes);
    const uint64_t copy = kCopyWith1Byte | (4 - low_bytes) << 2 | 8 << 8;
    const uint64_t tags = tag | copy << copy_shift;
    const uint64_t tags_mask = 0xff | uint64_t{0xffff} << copy_shift;
    const uint64_t low_mask = (uint64_t{1} << 8 * low_bytes) - 1;
    const uint64_t high = LoadAt<uint64_t>(out_ - 8) & ~low_mask;
    const uint8_t* const first = out_;
    while (HasMore() && (LoadAt<uint64_t>(in_) & tags_mask) == tags) {
      const uint64_t number = high | (LoadAt<uint64_t>(in_ + 1) & low_mask);
      std::memcpy(out_, &number, sizeof(number));
      out_ += sizeof(number);
      in_ += low_bytes + 3;
    }
    has_many_steps_ = has_many_steps_ || out_ - first >= kManyStepsBytes;
  }

  template <bool kExpectsSteps>
  [[gnu::always_inline]] bool TakeStretch(const uint8_t* pause) {
    while (true) {
      TakeShortElements<kExpectsSteps>(pause);
      if (in_ >= in_end_ || out_ >= pause) return true;
      if (!TakeAnyElement()) return false;
    }
  }

  template <bool kExpectsSteps>
  [[gnu::always_inline]] void TakeShortElements(const uint8_t* pause) {
    // Each tag tells where the next is, and that chain sets the pace. So a tag is loaded as early
    // as it can be.
    size_t tag = *in_;
    while (in_ < in_end_ && out_ < pause) {
      if (tag % 4 == kLiteral) {
        const size_t last = tag / 4;
        if (last >= kShortLiteral) [[unlikely]] {
          return;
        }
        Move<kShortLiteral>(out_, in_ + 1);
        tag = in_[last + 2];
        in_ += last + 2;
        out_ += last + 1;
      }
      const ShortCopy& copy = kShortCopies[tag];
      const size_t length = copy.length;
      const auto after_tag = LoadAt<uint32_t>(in_ + 1);
      const size_t offset = (after_tag & copy.offset_mask) + copy.offset_base;
      if (length > kShortCopy || offset < length || offset > Made()) [[unlikely]] {
        return;
      }
      in_ += tag % 4 + 1;
      tag = static_cast<uint8_t>(after_tag >> tag % 4 * 8);
      Move<kShortCopy>(out_, out_ - offset);
      out_ += length;
      if (kExpectsSteps) {
        TakeSteps();
        tag = *in_;
      }
    }
  }

  [[gnu::always_inline]] bool TakeAnyElement() {
    const size_t tag = *in_++;
    size_t length = tag / 4 + 1;
    if (tag % 4 == kLiteral) return TakeLiteral(length);
    size_t offset = 0;
    if (tag % 4 == kCopyWith4Bytes) {
      offset = LoadAt<uint32_t>(in_);
      in_ += sizeof(uint32_t);
    } else {
      const ShortCopy& copy = kShortCopies[tag];
      length = copy.length;
      offset = (LoadAt<uint16_t>(in_) & copy.offset_mask) + copy.offset_base;
      in_ += tag % 4;
    }
    if (offset == 0 || offset > Made()) return false;
    offset >= length ? Move<kLongestCopy>(out_, out_ - offset) : Repeat(out_, offset, length);
    out_ += length;
    return true;
  }

  [[gnu::always_inline]] bool TakeLiteral(size_t length) {
    if (length > kLongestLiteralInTag) {
      const size_t size = length - kLongestLiteralInTag;
      length = LoadFirst(in_, size) + 1;
      in_ += size;
    }
    const auto needed = static_cast<ptrdiff_t>(length);
    if (needed > in_end_ - in_ || needed > out_end_ - out_) {
      long_literal_ = length;
      return false;
    }
    if (length <= kLongestCopy) {
      Move<kLongestCopy>(out_, in_);
    } else {
      std::memcpy(out_, in_, length);
    }
    in_ += length;
    out_ += length;
    return true;
  }

  const uint8_t* in_;
  const uint8_t* const in_end_;
  const uint8_t* const start_;
  uint8_t* out_;
  const uint8_t* const out_end_;
  size_t long_literal_ = 0;
  bool has_many_steps_ = false;  // In one run, since this stretch began.
};

}  // namespace

bool DecompressSnappy(std::span<const uint8_t> in, std::span<uint8_t> out) {
  if (!TakeSize(in, out.size())) return false;
  SnappyDecoder decoder(in, out.data(), out);
  return decoder.Run() && decoder.in() == in.data() + in.size() &&
         decoder.out() == out.data() + out.size();
}

SnappyStream::SnappyStream(duckdb::Allocator& allocator, Source source, size_t stored_size,
                           size_t size)
    : source_(std::move(source)),
      unread_(stored_size),
      unmade_(size),
      memory_(allocator, std::min(stored_size, kPieceBytes) + kSnappyMargin +
                             std::min(size, kHistoryBytes + kPieceBytes)),
      in_(memory_.data()),
      in_end_(in_),
      window_(in_ + std::min(stored_size, kPieceBytes) + kSnappyMargin),
      out_(window_) {
  Refill();
  PageBytes in(in_, in_end_);
  has_size_ = TakeSize(in, size);
  in_ = in_end_ - in.size();
}

void SnappyStream::Refill() {
  const size_t kept = in_end_ - in_;
  const size_t count = std::min(unread_, kPieceBytes - kept);
  std::memmove(memory_.data(), in_, kept);
  in_ = memory_.data();
  source_({in_ + kept, count});
  unread_ -= count;
  in_end_ = in_ + kept + count;
  std::memset(in_end_, 0, kSnappyMargin);
}

std::optional<PageBytes> SnappyStream::Next() {
  if (!has_size_) return std::nullopt;
  if (unmade_ == 0) {
    return unread_ == 0 && in_ == in_end_ && literal_ == 0 ? std::optional(PageBytes())
                                                           : std::nullopt;
  }
  if (static_cast<size_t>(out_ - window_) > kHistoryBytes) {
    std::memmove(window_, out_ - kHistoryBytes, kHistoryBytes);
    out_ = window_ + kHistoryBytes;
  }
  uint8_t* const first = out_;
  uint8_t* const end = first + std::min(unmade_, kPieceBytes);
  while (out_ < end) {
    if (unread_ > 0 && static_cast<size_t>(in_end_ - in_) <= kSnappyMargin) Refill();
    if (in_ >= in_end_) return std::nullopt;
    if (literal_ > 0) {
      const size_t count = std::min<size_t>(literal_, std::min(in_end_ - in_, end - out_));
      out_ = std::copy_n(in_, count, out_);
      in_ += count;
      literal_ -= count;
      continue;
    }
    // Stopping a margin short keeps a step from taking bytes that have not come yet.
    SnappyDecoder decoder({in_, in_end_ - (unread_ > 0 ? kSnappyMargin : 0)}, window_, {out_, end});
    if (!decoder.Run() && decoder.long_literal() == 0) return std::nullopt;
    in_ += decoder.in() - in_;
    out_ = decoder.out();
    literal_ = decoder.long_literal();
  }
  const PageBytes piece(first, out_);
  if (piece.size() > unmade_) return std::nullopt;
  unmade_ -= piece.size();
  return piece;
}

}  // namespace lochan::engine::duck

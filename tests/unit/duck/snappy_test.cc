#include "duck/parquet/flat/snappy.h"

#include <gtest/gtest.h>

#include <optional>
#include <random>
#include <vector>

namespace lochan::engine::duck {
namespace {

using Bytes = std::vector<uint8_t>;

void AppendNumber(Bytes& out, size_t number, size_t size) {
  for (size_t i = 0; i < size; ++i) out.push_back(number >> 8 * i);
}

struct Block {
  Bytes plain;
  Bytes stored;
};

Block BlockOf(Bytes plain, const Bytes& elements) {
  Bytes stored;
  size_t size = plain.size();
  for (; size >= 0x80; size >>= 7) stored.push_back(size | 0x80);
  stored.push_back(size);
  stored.insert(stored.end(), elements.begin(), elements.end());
  return {std::move(plain), std::move(stored)};
}

// As ascending 64-bit numbers give them: a short literal, and a copy from 8 bytes back.
void AppendSteps(std::mt19937& random, Bytes& plain, Bytes& elements) {
  const size_t low_bytes = 1 + random() % 4;
  for (size_t left = random() % 40; left > 0; --left) {
    elements.push_back((low_bytes - 1) * 4);
    for (size_t i = 0; i < low_bytes; ++i) elements.push_back(plain.emplace_back(random()));
    elements.push_back(1 + (4 - low_bytes) * 4);
    elements.push_back(8);
    for (size_t i = low_bytes; i < 8; ++i) plain.push_back(plain[plain.size() - 8]);
  }
}

// It has every form of element, also those that no compressor chooses.
Block RandomBlock(std::mt19937& random, size_t most_elements = 40) {
  Bytes plain;
  Bytes elements;
  for (size_t left = 1 + random() % most_elements; left > 0; --left) {
    if (plain.size() >= 8 && random() % 16 == 0) AppendSteps(random, plain, elements);
    const size_t kind = plain.empty() ? 0 : random() % 4;
    if (kind == 0) {
      const bool is_huge = most_elements > 40 && random() % 1000 == 0;
      const size_t length = 1 + random() % (is_huge ? 150000 : random() % 4 == 0 ? 200 : 36);
      const size_t size = is_huge ? 3 : length > 60 || random() % 8 == 0 ? 1 + random() % 4 : 0;
      elements.push_back((size > 0 ? 59 + size : length - 1) * 4);
      AppendNumber(elements, length - 1, size);
      for (size_t i = 0; i < length; ++i) elements.push_back(plain.emplace_back(random()));
      continue;
    }
    const size_t reach = random() % 2 ? 20 : kind == 1 ? 2047 : 65535;
    const size_t offset = 1 + random() % std::min(plain.size(), reach);
    const size_t length = kind == 1 ? 4 + random() % 8 : 1 + random() % 64;
    elements.push_back(kind +
                       (kind == 1 ? (length - 4) * 4 + offset / 256 * 32 : (length - 1) * 4));
    AppendNumber(elements, offset, kind == 3 ? 4 : kind);
    for (size_t i = 0; i < length; ++i) plain.push_back(plain[plain.size() - offset]);
  }
  return BlockOf(std::move(plain), elements);
}

std::optional<Bytes> Decompress(Bytes stored, size_t size) {
  constexpr size_t kGuard = 256;
  const size_t stored_size = stored.size();
  stored.resize(stored_size + kSnappyMargin);
  Bytes out(size + kSnappyMargin + kGuard, 0xaa);
  const bool is_sound = DecompressSnappy({stored.data(), stored_size}, {out.data(), size});
  EXPECT_EQ(Bytes(out.end() - kGuard, out.end()), Bytes(kGuard, 0xaa));
  out.resize(size);
  return is_sound ? std::optional(out) : std::nullopt;
}

std::optional<Bytes> Stream(const Bytes& stored, size_t size) {
  PageBytes rest = stored;
  const auto source = [&](std::span<uint8_t> out) {
    ASSERT_LE(out.size(), rest.size());
    std::ranges::copy(rest.first(out.size()), out.begin());
    rest = rest.subspan(out.size());
  };
  SnappyStream stream(duckdb::Allocator::DefaultAllocator(), source, stored.size(), size);
  Bytes out;
  while (const std::optional<PageBytes> piece = stream.Next()) {
    if (piece->empty()) return out;
    out.insert(out.end(), piece->begin(), piece->end());
  }
  return std::nullopt;
}

TEST(Snappy, AStreamGivesTheSameBytesAndRefusesTheSameBlocks) {
  std::mt19937 random(2);  // NOLINT(bugprone-random-generator-seed)
  for (int round = 0; round < 500; ++round) {
    auto [plain, stored] = RandomBlock(random, round % 25 == 0 ? 20000 : 40);
    ASSERT_EQ(Decompress(stored, plain.size()), plain);
    ASSERT_EQ(Stream(stored, plain.size()), plain);
    ASSERT_FALSE(Stream(stored, plain.size() + 1));
    for (int damage = 0; damage < 5; ++damage) {
      Bytes changed = stored;
      changed[random() % changed.size()] = random();
      if (const auto streamed = Stream(changed, plain.size())) {
        ASSERT_EQ(streamed, Decompress(changed, plain.size()));
      }
    }
    stored.resize(random() % 2 == 0 ? random() % stored.size() : stored.size() + 1 + random() % 3);
    ASSERT_FALSE(Stream(stored, plain.size()));
  }
}

TEST(Snappy, AStreamDeclinesACopyFromBeyondItsWindow) {
  constexpr size_t kLiteral = 300000;
  Bytes plain(kLiteral + 1);
  plain.front() = plain.back() = 7;
  Bytes elements = {62 * 4};
  AppendNumber(elements, kLiteral - 1, 3);
  elements.insert(elements.end(), plain.begin(), plain.end() - 1);
  elements.push_back(3);
  AppendNumber(elements, kLiteral, 4);
  const Bytes stored = BlockOf(plain, elements).stored;
  EXPECT_EQ(Decompress(stored, plain.size()), plain);
  EXPECT_FALSE(Stream(stored, plain.size()));
}

TEST(Snappy, ReadsEveryFormAndRefusesABlockOfAnotherLength) {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed)
  for (int round = 0; round < 3000; ++round) {
    auto [plain, stored] = RandomBlock(random);
    ASSERT_EQ(Decompress(stored, plain.size()), plain);
    ASSERT_FALSE(Decompress(stored, plain.size() - 1));
    Bytes changed = stored;
    changed[random() % changed.size()] = random();
    Decompress(changed, plain.size());
    stored.resize(random() % 2 == 0 ? random() % stored.size() : stored.size() + 1 + random() % 3);
    ASSERT_FALSE(Decompress(stored, plain.size()));
  }
}

TEST(Snappy, RefusesACopyFromBeforeTheStart) {
  EXPECT_EQ(Decompress({5, 0, 7, 1, 1}, 5), Bytes(5, 7));
  EXPECT_FALSE(Decompress({5, 0, 7, 1, 0}, 5));
  EXPECT_FALSE(Decompress({5, 0, 7, 1, 2}, 5));
  EXPECT_FALSE(Decompress({5, 0, 7, 1, 9}, 5));
}

}  // namespace
}  // namespace lochan::engine::duck

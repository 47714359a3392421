#include <cstring>
#include <numeric>

#include "exec/checkpoint_io.h"
#include "storage/memory_store.h"
#include "target.h"

namespace lochan::fuzz {
namespace {

constexpr size_t kTailBytes = 8;

uint32_t WordAt(std::string_view bytes, size_t offset) {
  uint32_t word = 0;
  std::memcpy(&word, bytes.data() + offset, sizeof(word));
  return word;
}

bool HasItsFooter(std::string_view file) {
  if (file.size() < kTailBytes) return false;
  const size_t size = WordAt(file, file.size() - kTailBytes) + kTailBytes;
  if (size > file.size()) return false;
  const auto add = [](uint32_t sum, uint8_t byte) { return sum * 257 + byte; };
  return std::accumulate(file.end() - size, file.end(), uint32_t{0}, add) == WordAt(file, 0);
}

}  // namespace

// A file whose first four bytes are a checksum of its footer. That keeps the search to the pages,
// which we decode, and away from the footer, which DuckDB does.
void Consume(std::string_view input) {
  if (!HasItsFooter(input)) return;
  static const auto store = storage::MemoryStore(SystemClock());
  static const auto files = engine::MakeCheckpointIo(std::make_shared<engine::Engine>(
      engine::EngineOptions{.store = store, .threads = 1, .memory_limit_bytes = 256 << 20}));
  store->Put("/f", input);
  log::ParquetRead read{"/f", files->ReadSchema("/f")};
  std::vector<Row> rows;
  files->Read(read, [&](const Row& row) { rows.push_back(row); });

  // Rows that lie far apart are picked from their pages, which are then not decoded whole.
  for (const int64_t step : {3, 17}) {
    read.positions.emplace();
    for (int64_t row = 1; row < std::ssize(rows); row += step) read.positions->push_back(row);
    size_t next = 0;
    files->Read(read, [&](const Row& row) {
      CheckInvariant(row == rows.at(read.positions->at(next++)), "a row reads the same alone");
    });
  }
}

}  // namespace lochan::fuzz

#include "core/heap_room.h"

#include <algorithm>
#include <array>
#include <cstdlib>

namespace lochan {

// The room that a block has made stays when it is freed, and costs no memory until it is used.
void MakeRoomOnHeap(size_t bytes) {
  constexpr size_t kBlockBytes = size_t{120} << 10;  // A larger one would be mapped on its own.
  std::array<void* volatile, 64> blocks;
  const size_t count = std::min(bytes / kBlockBytes, blocks.size());
  for (size_t i = 0; i < count; ++i) blocks[i] = std::malloc(kBlockBytes);
  for (size_t i = 0; i < count; ++i) std::free(blocks[i]);
}

}  // namespace lochan

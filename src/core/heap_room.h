#pragma once

#include <cstddef>

namespace lochan {

// For a thread that is about to make many small allocations of so many bytes in all. glibc grows a
// thread's heap by no more than a request lacks, so they would cost a system call for each page.
void MakeRoomOnHeap(size_t bytes);

}  // namespace lochan

#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace lochan::storage {

// A child prints to our standard error, so that nothing of it mixes with a statement's results.
struct ChildCommand {
  // The first names the program, which is looked for on PATH unless it has a slash.
  std::vector<std::string> arguments;
  std::optional<std::vector<std::string>> environment;  // Ours by default.
  // Each of ours that the child is to have, and its number there.
  std::vector<std::pair<int, int>> descriptors;
  bool reads_input = true;
  // Of posix_spawnattr_setflags. Those for signals unblock all, and restore all defaults.
  int flags = 0;
};

// Gives zero, or an errno.
int StartChild(ChildCommand command, pid_t& child);

}  // namespace lochan::storage

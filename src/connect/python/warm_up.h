#pragma once

#include <string_view>

#include "connect/client_session.h"

namespace lochan::connect {

// Has one of the session's workers import what functions need, and does not wait for that. The
// imports take half a second, which the session's first function is then spared.
void WarmUpWorker(ClientSession& client, std::string_view python_version);

}  // namespace lochan::connect

#pragma once

#include "connect/client_session.h"
#include "connect/protocol.h"

namespace lochan::connect {

// spark.conf, on the session's settings.
proto::ConfigResponse Configure(const proto::ConfigRequest::Operation& operation,
                                ClientSession& client);

}  // namespace lochan::connect

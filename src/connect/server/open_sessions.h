#pragma once

#include <deque>
#include <set>

#include "connect/client_session.h"
#include "connect/server/running_plan.h"
#include "core/mutex.h"

namespace lochan::connect {

using Instant = std::chrono::steady_clock::time_point;
// Takes what users should know though nothing has failed. Any thread may call it.
using NoticeSink = std::function<void(const std::vector<std::string>&)>;

// A session as the server tracks it: with its plans, by the ids that the client gave them.
// Thread-safe.
class OpenSession {
 public:
  OpenSession(std::string user_id, std::string id, session::Session session,
              const ServerFacts& server, NoticeSink notices);
  // Waits for the session's work, and rolls back its transaction.
  ~OpenSession();

  ClientSession& client() { return client_; }
  // Tells a client whether this is still the session that it began with.
  const std::string& server_side_id() const { return server_side_id_; }

  // If the id is known, `body` is dropped: the client has sent the plan again.
  std::shared_ptr<RunningPlan> Start(const std::string& id, std::vector<std::string> tags,
                                     std::function<void(Responder&)> body);
  // Throws unless the plan can be reattached to.
  std::shared_ptr<RunningPlan> Get(const std::string& id) const;
  // Null if it is unknown or released.
  std::shared_ptr<RunningPlan> Find(const std::string& id) const;
  std::map<std::string, std::shared_ptr<RunningPlan>> plans() const;
  // Does nothing for an id that is not known.
  void Release(const std::string& id);

  // Passes on notices, releases the plans that no client has read since `abandoned`, and frees
  // those that have ended. Returns whether any work is left.
  bool Tidy(Instant abandoned);
  // Interrupts all work, and refuses any more. A call that is reading from a plan still learns how
  // it ended, since a write may be past stopping.
  void Close();

 private:
  void CheckNotReleased(const std::string& id) const REQUIRES(mutex_);
  void PassNotices();

  ClientSession client_;
  const std::string server_side_id_;
  const NoticeSink notices_;

  mutable Mutex mutex_;
  bool is_closed_ GUARDED_BY(mutex_) = false;
  std::map<std::string, std::shared_ptr<RunningPlan>> plans_ GUARDED_BY(mutex_);
  // Released, but their threads still run.
  std::vector<std::shared_ptr<RunningPlan>> ending_ GUARDED_BY(mutex_);
  // The ids of the latest plans that were released, and the same in order.
  std::set<std::string> released_ GUARDED_BY(mutex_);
  std::deque<std::string> released_in_order_ GUARDED_BY(mutex_);
};

// Every session of a server, by user and id. Thread-safe.
class OpenSessions {
 public:
  using Key = std::pair<std::string, std::string>;

  // Each new session starts with `settings`.
  OpenSessions(std::shared_ptr<session::Database> database,
               const std::map<std::string, std::string>& settings, const ServerFacts& server,
               NoticeSink notices);

  // Opens the session if it is new. `known_as` is the server-side id that the client has seen.
  std::shared_ptr<OpenSession> Use(const Key& key, std::string_view known_as);
  // Opens a session that starts with the settings and temporary objects of `original`.
  std::shared_ptr<OpenSession> Clone(OpenSession& original, const Key& key);
  // Null if it is not open.
  std::shared_ptr<OpenSession> Find(const Key& key);
  void Close(const Key& key);
  bool IsEmpty() { return slots().empty(); }
  // Closes every session, and opens no more. The destructor waits for their work.
  void Stop();

  // Closes the sessions that have had no work and no call since `idle`.
  void Expire(Instant idle, Instant abandoned);

 private:
  struct Slot {
    std::shared_ptr<OpenSession> session;
    Instant last_used;
  };

  std::shared_ptr<OpenSession> Open(const Key& key, const session::Session& model) REQUIRES(mutex_);
  std::map<Key, Slot> slots();

  const std::shared_ptr<session::Database> database_;
  session::Session model_;
  const ServerFacts& server_;
  const NoticeSink notices_;

  Mutex mutex_;
  bool is_stopped_ GUARDED_BY(mutex_) = false;
  std::map<Key, Slot> sessions_ GUARDED_BY(mutex_);
};

}  // namespace lochan::connect

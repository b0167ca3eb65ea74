package io.github.ulda4j.simulation;

import io.github.ulda4j.Access;
import io.github.ulda4j.CloseReason;
import io.github.ulda4j.ErrorCode;
import io.github.ulda4j.internal.session.Message;
import io.github.ulda4j.storage.Change;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Which records the host's policy has stopped permitting one connection, and since when. */
final class Consent {
  private final Connection connection;
  private final Server server;
  private final World world;

  /** The last version of each withdrawn record that was committed before it was withdrawn. */
  private final Map<Long, Integer> lastPermitted = new HashMap<>();

  Consent(Connection connection) {
    this.connection = connection;
    this.server = connection.server;
    this.world = server.world;
  }

  /** The connection has just learnt a version of the record, which the host may soon withdraw. */
  void mayWithdraw(long id) {
    if (server.ledger.isKept && world.strikes(Fault.POLICY_WITHDRAWS_A_WATCHED_RECORD)) {
      world.within(5, () -> lastPermitted.putIfAbsent(id, server.database.history(id).size() - 1));
    }
  }

  /** Answers the server's question ahead of a notification or a later fragment. */
  boolean judge(Access access) {
    server.threads.checkOn(Threads.Kind.PLUGIN);
    boolean throwing = world.strikes(Fault.PLUGIN_THROWS);
    boolean denied = access.entries().stream().anyMatch(e -> lastPermitted.containsKey(e.id()));
    if (throwing || denied) {
      server.causesToClose.add(CloseReason.REVOKED);
      connection.excuseLaterFragments(throwing ? ErrorCode.STORAGE_ERROR : ErrorCode.INVALID_PROOF);
    }
    if (throwing) {
      throw new Injected();
    }
    if (denied) {
      world.note(Milestone.CHANGE_KEPT_FROM_A_DENIED_WATCHER);
    }
    return !denied;
  }

  /** Checks a message that is leaving the server. */
  void checkLeaving(Message.Content content) {
    List<Change> changes = List.of();
    if (content instanceof Message.Changed changed) {
      changes = changed.changes();
    } else if (content instanceof Message.ChangedInParts changed) {
      changes = changed.changes();
    }
    for (Change change : changes) {
      // The view has met this change, so it knows its number even where storage counts none.
      world.check(
          connection.view.numberOf(change)
              <= lastPermitted.getOrDefault(change.id(), Integer.MAX_VALUE),
          Rule.A_DENIAL_STOPS_LATER_CHANGES,
          connection);
    }
  }
}

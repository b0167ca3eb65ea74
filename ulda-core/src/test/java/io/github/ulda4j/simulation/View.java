package io.github.ulda4j.simulation;

import io.github.ulda4j.storage.Change;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;

/** The records that one connection watches, each at the last version that it was told of. */
final class View {
  private final Connection connection;
  private final World world;
  private final Database database;
  private final Map<Long, Version> known = new HashMap<>();
  private final Map<Change, Version> heard = new IdentityHashMap<>();
  private boolean ended;

  View(Connection connection) {
    this.connection = connection;
    this.world = connection.server.world;
    this.database = connection.server.database;
  }

  int size() {
    return known.size();
  }

  boolean hasEnded() {
    return ended;
  }

  void end() {
    ended = true;
    known.clear();
  }

  /** Whether it watches the record, and has not been told of this version yet. */
  boolean lacks(Version version) {
    Version last = known.get(version.id());
    return last != null && last.number() < version.number();
  }

  /** A watcher must have heard of a version before it reads it. */
  void read(Version version) {
    advance(version, 0);
  }

  void wrote(Version version) {
    advance(version, 1);
  }

  void changed(List<Change> changes, boolean inParts) {
    List<Version> versions = changes.stream().map(this::identify).toList();
    world.trace(connection, "hears of", versions);
    world.check(!versions.isEmpty(), Rule.CHANGED_IS_FILTERED, connection);
    world.check(
        versions.stream()
            .noneMatch(version -> database.owners.wasHiddenWhenWritten(version, connection)),
        Rule.A_STRANGER_LEARNS_NOTHING,
        connection);
    Op writer = versions.get(0).writer();
    world.check(writer.connection != connection, Rule.CHANGED_IS_FILTERED, writer);
    List<Version> share = writer.written.stream().filter(this::lacks).toList();
    world.check(versions.equals(share), Rule.CHANGED_IS_COMPLETE, writer);
    world.check(
        inParts ? connection.acceptsParts && !Replies.fitPacket(share) : Replies.fitPacket(share),
        Rule.CHANGED_IS_COMPLETE,
        writer);
    versions.forEach(version -> advance(version, 1));
    boolean local = writer.server() == connection.server;
    world.note(local ? Milestone.CHANGED_LOCALLY : Milestone.CHANGED_REMOTELY);
    if (inParts) {
      world.note(Milestone.CHANGED_IN_PARTS);
    }
  }

  /** Returns the record's next version, which is the only one that a change may be. */
  private Version identify(Change change) {
    Version last = known.get(change.id());
    world.check(last != null, Rule.CHANGED_IS_FILTERED, connection);
    List<Version> history = database.history(change.id());
    int next = last.number() + 1;
    world.check(
        next < history.size() && history.get(next).matches(change),
        Rule.VERSIONS_COME_ONE_BY_ONE,
        connection);
    heard.put(change, history.get(next));
    return history.get(next);
  }

  /** Returns the number of the version that a change has told it of. */
  int numberOf(Change change) {
    return heard.get(change).number();
  }

  private void advance(Version version, int step) {
    Version last = known.remove(version.id());
    world.check(
        last == null || last.number() + step == version.number(),
        Rule.VERSIONS_COME_ONE_BY_ONE,
        connection);
    if (!ended && !version.isDeletion()) {
      known.put(version.id(), version);
      connection.consent.mayWithdraw(version.id());
    }
  }

  void checkCurrent() {
    known.forEach(
        (id, version) ->
            world.check(
                version == database.current(id), Rule.NOBODY_IS_SILENTLY_STALE, connection));
  }
}

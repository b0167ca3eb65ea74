package io.github.ulda4j.examples.sqlite;

import io.github.ulda4j.JournalConsumer;
import io.github.ulda4j.storage.JournalStorage;
import java.io.IOException;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.Collections;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;

/**
 * The consumers of a {@link SqliteStorage}'s journal. Another process may deliver too, so each
 * consumer has a lock file, which is held while it is called.
 */
record SqliteJournal(Path directory, Transactions database) implements JournalStorage {
  private static final String REGISTER =
      """
      INSERT INTO journal_consumer (name, position, max_lag) VALUES (?1, %s, ?2)
      ON CONFLICT (name) DO UPDATE SET max_lag = ?2"""
          .formatted(JournalTable.NEWEST);
  private static final String LAGS =
      "SELECT name, " + JournalTable.NEWEST + " - position FROM journal_consumer";
  private static final String STANDING =
      "SELECT id, position, " + JournalTable.NEWEST + " FROM journal_consumer WHERE name = ?";

  // A consumer that was removed and registered again meanwhile has another ID.
  private static final String MOVE = "UPDATE journal_consumer SET position = ? WHERE id = ?";
  private static final String REMOVE = "DELETE FROM journal_consumer WHERE id = ?";

  private record Standing(long id, long position, long newest) {
    boolean standsWith(Standing other) {
      return id == other.id && position == other.position;
    }
  }

  @Override
  public void register(String name, long maxLag) {
    change(REGISTER, name, maxLag);
  }

  @Override
  public boolean remove(String name) throws InterruptedException {
    Optional<Standing> standing = standing(name);
    return standing.isPresent() && change(REMOVE, standing.get().id()) > 0;
  }

  @Override
  public Map<String, Long> lags() throws InterruptedException {
    return database
        .read(session -> session.list(row -> Map.entry(row.getString(1), row.getLong(2)), LAGS))
        .stream()
        .collect(Collectors.toMap(Map.Entry::getKey, Map.Entry::getValue));
  }

  @Override
  public Delivery deliver(String name, JournalConsumer consumer) throws Exception {
    Optional<Standing> standing = standing(name);
    if (standing.isEmpty()) {
      return Delivery.UNREGISTERED;
    } else if (standing.get().position() == standing.get().newest()) {
      return Delivery.NOTHING;
    }
    try (LockFile lock = new LockFile(directory.resolve(DataFiles.consumerLock(name)))) {
      // Somebody else may have delivered just before the lock was free.
      return tryLock(lock, name) && standing(name).filter(standing.get()::standsWith).isPresent()
          ? deliverFrom(standing.get(), consumer)
          : Delivery.BUSY;
    }
  }

  private boolean tryLock(LockFile lock, String name) {
    try {
      DataFiles.prepareBeside(directory, DataFiles.consumerLock(name));
      return lock.tryLock();
    } catch (IOException | SQLException e) {
      throw Database.unusable(directory, e);
    }
  }

  private Delivery deliverFrom(Standing standing, JournalConsumer consumer) throws Exception {
    JournalTable.Next next =
        database.read(session -> JournalTable.after(session, standing.position()));
    if (next.missed() > 0) {
      consumer.missed(next.missed());
    } else if (!next.entries().isEmpty()) {
      consumer.accept(Collections.unmodifiableList(next.entries()));
    }
    long position = standing.position() + next.missed() + next.entries().size();
    change(MOVE, position, standing.id());
    return position < standing.newest() ? Delivery.MORE : Delivery.CAUGHT_UP;
  }

  private Optional<Standing> standing(String name) throws InterruptedException {
    return database
        .read(
            session ->
                session.list(
                    row -> new Standing(row.getLong(1), row.getLong(2), row.getLong(3)),
                    STANDING,
                    name))
        .stream()
        .findAny();
  }

  /** Consuming frees space, so it must work on a full disk. */
  private int change(String sql, Object... parameters) {
    return database.writeEvenIfFull(
        session -> {
          int changed = session.update(sql, parameters);
          JournalTable.trim(session);
          return changed;
        });
  }
}

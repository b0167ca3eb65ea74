package io.github.ulda4j.examples.sqlite;

import io.github.ulda4j.Lifetime;
import io.github.ulda4j.storage.ExpiryStorage;
import io.github.ulda4j.storage.Mutation;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** The expiry of a {@link SqliteStorage}. */
record SqliteExpiry(Transactions database) implements ExpiryStorage {
  private static final String BY_END =
      """
      SELECT id, witness, version, owner, length(payload), expires_at
      FROM lifetime CROSS JOIN resource USING (id) LEFT JOIN ownership USING (id)
      ORDER BY expires_at LIMIT ?""";

  @Override
  public int setLifetime(long[] ids, Lifetime lifetime) {
    return database.write(
        0,
        session -> {
          Instant now = Instant.now();
          Map<Long, Records.Head> heads = Records.heads(session, ids);
          heads.values().removeIf(head -> head.hasExpired(now));
          for (Map.Entry<Long, Records.Head> record : heads.entrySet()) {
            Instant old = record.getValue().expiresAt();
            Records.changeEnd(session, record.getKey(), old, lifetime.end(now, old));
          }
          return heads.size();
        });
  }

  @Override
  public Due due(int limit) throws InterruptedException {
    return database.read(session -> due(session, limit));
  }

  private static Due due(Session session, int limit) throws SQLException {
    long now = System.currentTimeMillis();
    List<Mutation.Delete> deletions = new ArrayList<>();
    try (ResultSet row = session.query(BY_END, limit + 1L)) {
      while (row.next()) {
        long left = row.getLong(6) - now;
        if (left > 0 || deletions.size() == limit) {
          return new Due(deletions, Duration.ofMillis(left));
        }
        deletions.add(Mutation.Delete.expired(row.getLong(1), Records.witness(row)));
      }
    }
    return new Due(deletions, null);
  }
}

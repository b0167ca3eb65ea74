package io.github.ulda4j.postgres;

import io.github.ulda4j.storage.Mutation;
import io.github.ulda4j.storage.NewResource;
import java.sql.Array;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.function.LongSupplier;

/**
 * Writes resources, a whole group in one statement and one commit.
 *
 * <p>The server has just checked the witnesses, so a stale one is rare, and no rows are locked in
 * advance to look for it. If the statement meets one, it undoes everything and names the stale IDs,
 * and the other batches go again.
 */
final class Writes {
  private static final int CREATE_ATTEMPTS = 4;

  /** A write is logged for every member but its own server. */
  private static final long NO_SERVER = 0;

  private static final String CREATE = "CALL @schema@.ulda_create(?, ?, ?, ?, ?, ?, ?)";
  private static final String APPLY =
      "CALL @schema@.ulda_apply(?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, NULL)";

  private final Fence fence;
  private final String lockTimeout;
  private final LongSupplier newIds;

  Writes(Fence fence, PostgresOptions options, LongSupplier newIds) {
    this.fence = fence;
    this.lockTimeout = Long.toString(options.waitTimeout().toMillis());
    this.newIds = newIds;
  }

  long[] create(List<NewResource> batch) {
    WriteBuffer buffer = new WriteBuffer(batch.size());
    batch.forEach(resource -> buffer.add(resource.witness(), resource.payload()));
    return fence.write(new long[0], (lease, call) -> insert(lease, call, buffer));
  }

  /** {@code own} says that this server publishes the batches without its feed. */
  boolean[] applyGroup(List<List<Mutation>> batches, boolean own) {
    boolean[] current = new boolean[batches.size()];
    Arrays.fill(current, true);
    List<List<Mutation>> remaining = batches;
    while (!remaining.isEmpty()) {
      Set<Long> stale = applyAll(remaining, own);
      if (stale.isEmpty()) {
        break;
      }
      remaining = new ArrayList<>();
      for (int i = 0; i < current.length; i++) {
        current[i] &= batches.get(i).stream().noneMatch(entry -> stale.contains(entry.id()));
        if (current[i]) {
          remaining.add(batches.get(i));
        }
      }
    }
    return current;
  }

  private long[] insert(Lease lease, long call, WriteBuffer buffer) throws SQLException {
    long[] ids = new long[buffer.starts.length];
    for (int attempt = 1; ; attempt++) {
      Arrays.setAll(ids, i -> newIds.getAsLong());
      lease.allow(ids.length, buffer.getLength());
      try {
        lease.execute(
            CREATE,
            call,
            lockTimeout,
            ids,
            buffer.starts,
            buffer.witnessSizes,
            buffer.payloadSizes,
            buffer);
        return ids;
      } catch (SQLException e) {
        if (attempt == CREATE_ATTEMPTS || !Failures.state(e).equals(Failures.UNIQUE_VIOLATION)) {
          throw e;
        }
      }
    }
  }

  /** Returns the stale IDs. If there is any, no batch was applied. */
  private Set<Long> applyAll(List<List<Mutation>> batches, boolean own) {
    int[] batchSizes = new int[batches.size()];
    int count = 0;
    for (int i = 0; i < batchSizes.length; i++) {
      batchSizes[i] = batches.get(i).size();
      count += batchSizes[i];
    }
    long[] ids = new long[count];
    long[] versions = new long[count];
    byte[][] expected = new byte[count][];
    WriteBuffer buffer = new WriteBuffer(count);
    int next = 0;
    for (List<Mutation> batch : batches) {
      for (Mutation mutation : batch) {
        ids[next] = mutation.id();
        versions[next] = mutation.expected().version();
        expected[next++] = mutation.expected().witness();
        if (mutation instanceof Mutation.Update update) {
          buffer.add(update.witness(), update.payload());
        } else {
          buffer.addDeletion();
        }
      }
    }
    fence.requireSettled(ids, batches.size() > 1);
    return fence.write(
        ids,
        (lease, call) -> {
          lease.allow(ids.length, buffer.getLength());
          return lease.queryRow(
              APPLY,
              Writes::staleIds,
              call,
              lockTimeout,
              own ? fence.server() : NO_SERVER,
              fence.epoch(),
              batchSizes,
              ids,
              versions,
              expected,
              buffer.starts,
              buffer.witnessSizes,
              buffer.payloadSizes,
              buffer);
        });
  }

  private static Set<Long> staleIds(ResultSet row) throws SQLException {
    Array stale = row.getArray(1);
    return stale == null ? Set.of() : Set.copyOf(Arrays.asList((Long[]) stale.getArray()));
  }
}

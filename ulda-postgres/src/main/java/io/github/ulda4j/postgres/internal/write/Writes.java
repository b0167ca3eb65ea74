package io.github.ulda4j.postgres.internal.write;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toSet;

import io.github.ulda4j.Lifetime;
import io.github.ulda4j.postgres.internal.connection.Failures;
import io.github.ulda4j.postgres.internal.connection.Lease;
import io.github.ulda4j.postgres.internal.connection.Settings;
import io.github.ulda4j.postgres.internal.connection.SqlArrays;
import io.github.ulda4j.storage.Metadata;
import io.github.ulda4j.storage.Mutation;
import io.github.ulda4j.storage.NewResource;
import io.github.ulda4j.storage.StoredWitness;
import io.github.ulda4j.storage.UsageChanges;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Writes resources, a whole group in one statement and one commit.
 *
 * <p>The server has just checked the witnesses, so a stale one is rare, and no rows are locked in
 * advance to look for it. If the statement meets one, it undoes everything and names the stale IDs,
 * and the other batches go again.
 */
public final class Writes {
  private static final int ATTEMPTS = 8;

  /** The author of a write that no server publishes by itself, so that every feed reports it. */
  private static final long NO_SERVER = 0;

  /** No stored record matches this, so a mutation that expects it is stale. */
  private static final Metadata ABSENT = new Metadata(null, -1);

  // The nulls stand for a routine's results. A placeholder is added for each argument.
  private static final String INSERT = "CALL @schema@.ulda_insert(NULL";
  private static final String REPLACE = "CALL @schema@.ulda_replace(NULL, NULL, NULL";
  private static final String ERASE = "CALL @schema@.ulda_erase(NULL, ?, ?, ?, ?, ?, ?)";

  /** The feed of a server that publishes its own commits. */
  public interface Publisher {
    /** Returns the snapshot up to which the feed has read the log. */
    String position();

    /**
     * Reports assignments that the feed has not read yet, because the server is about to publish a
     * later commit to those records. The former owner's watchers must not get that commit.
     */
    void reportEarly(long[] reassigned);
  }

  /**
   * What became of one statement.
   *
   * @param stale if there is any, no batch was applied
   * @param reassigned the records whose new owner this server's feed has yet to report
   */
  private record Result(Set<Long> stale, long[] reassigned) {
    Result(long[] stale, long[] reassigned) {
      this(Arrays.stream(stale).boxed().collect(toSet()), reassigned);
    }

    static Result read(ResultSet row) throws SQLException {
      return new Result(SqlArrays.longs(row, 2), SqlArrays.longs(row, 3));
    }
  }

  /** The arguments that a write leaves out if it does not need them. */
  private record Extras(
      List<Object> charges,
      @Nullable Long @Nullable [] lifetimes,
      byte @Nullable [][] principals) {}

  private final Fence fence;
  private final LockWaits waits;
  private final Vacuum vacuum;
  private final LongSupplier newIds;
  private final Function<long[], List<@Nullable StoredWitness>> lookup;

  public Writes(
      Fence fence,
      Vacuum vacuum,
      Settings settings,
      LongSupplier newIds,
      Function<long[], List<@Nullable StoredWitness>> lookup) {
    this.fence = fence;
    this.waits = new LockWaits(fence, settings);
    this.vacuum = vacuum;
    this.lookup = lookup;
    this.newIds = newIds;
  }

  public long[] create(List<NewResource> batch) {
    WriteBuffer buffer = new WriteBuffer(batch.size());
    batch.forEach(resource -> buffer.add(resource.witness(), resource.payload()));
    @Nullable String[] owners = batch.stream().map(NewResource::owner).toArray(String[]::new);
    List<Object> charges = Charges.arguments(owners, new UsageChanges().addCreate(batch));
    Extras extras =
        new Extras(
            charges,
            Lifetimes.encode(batch.stream().map(NewResource::lifetime)),
            Principals.encode(batch.stream().map(NewResource::principal), owners));
    // The only rows that a create can wait for are those of its owners' usage.
    boolean shared = Arrays.stream(owners).anyMatch(owner -> !Objects.equals(owner, owners[0]));
    return waits.write(
        new long[0],
        shared,
        (lease, call, lockTimeout) -> insert(lease, call, lockTimeout, buffer, extras));
  }

  /** {@code own} is this server's feed, if the server publishes the batches without it. */
  public boolean[] applyGroup(List<List<Mutation>> batches, @Nullable Publisher own) {
    boolean[] current = new boolean[batches.size()];
    Arrays.fill(current, true);
    List<List<Mutation>> remaining = batches;
    while (!remaining.isEmpty()) {
      Result result = isErasure(remaining) ? eraseAll(remaining) : applyAll(remaining, own);
      Set<Long> stale = result.stale();
      if (stale.isEmpty()) {
        if (own != null && result.reassigned().length > 0) {
          own.reportEarly(result.reassigned());
        }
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

  private long[] insert(
      Lease lease, long call, String lockTimeout, WriteBuffer buffer, Extras extras)
      throws SQLException {
    long[] ids = new long[buffer.starts.length];
    return repeatAfter(
        Failures.UNIQUE_VIOLATION,
        lease,
        attempt -> {
          Arrays.setAll(ids, i -> newIds.getAsLong());
          return callRoutine(
              lease, INSERT, List.of(call, lockTimeout, ids), buffer, extras, row -> ids);
        });
  }

  private static <T> T callRoutine(
      Lease lease,
      String routine,
      List<Object> first,
      WriteBuffer buffer,
      Extras extras,
      Lease.Reader<T> result)
      throws SQLException {
    List<Object> arguments = new ArrayList<>(first);
    Collections.addAll(arguments, buffer.starts, buffer.witnessSizes, buffer.payloadSizes, buffer);
    arguments.addAll(extras.charges());
    String sql = routine + ", ?".repeat(arguments.size());
    if (extras.lifetimes() != null) {
      sql += ", _lifetimes => ?";
      arguments.add(extras.lifetimes());
    }
    if (extras.principals() != null) {
      sql += ", _principals => ?";
      arguments.add(extras.principals());
    }
    lease.allow(buffer.starts.length, buffer.getLength());
    return lease.queryRow(
        sql + ")",
        row -> {
          Charges.requireAccepted(row);
          return result.read(row);
        },
        arguments.toArray());
  }

  /** Runs a statement again, a few times, while PostgreSQL undoes it with that SQLState. */
  private static <T> T repeatAfter(String state, Lease lease, Lease.Work<T> statement)
      throws SQLException {
    for (int attempt = 1; ; attempt++) {
      try {
        return statement.run(lease);
      } catch (SQLException e) {
        if (attempt == ATTEMPTS || !Failures.state(e).equals(state)) {
          throw e;
        }
      }
    }
  }

  /** Returns what each mutation replaces, which is looked up for those that do not say. */
  private Function<Mutation, Metadata> replacedBy(List<List<Mutation>> batches) {
    long[] ids =
        batches.stream()
            .flatMap(List::stream)
            .filter(mutation -> mutation.expected().metadata() == null)
            .mapToLong(Mutation::id)
            .toArray();
    List<@Nullable StoredWitness> stored = ids.length == 0 ? List.of() : lookup.apply(ids);
    Map<Long, Metadata> found = new HashMap<>();
    for (int i = 0; i < ids.length; i++) {
      StoredWitness witness = stored.get(i);
      found.put(ids[i], witness == null ? ABSENT : requireNonNull(witness.metadata()));
    }
    return mutation -> {
      Metadata expected = mutation.expected().metadata();
      return expected == null ? requireNonNull(found.get(mutation.id())) : expected;
    };
  }

  /** Whether these are an administrator's deletions or expiry's, which expect no version. */
  private static boolean isErasure(List<List<Mutation>> batches) {
    return batches.stream().flatMap(List::stream).findFirst().orElse(null)
            instanceof Mutation.Delete deletion
        && deletion.kind() != Mutation.Delete.Kind.ORDINARY;
  }

  private Result eraseAll(List<List<Mutation>> batches) {
    List<Mutation> all = batches.stream().flatMap(List::stream).toList();
    int[] batchSizes = batches.stream().mapToInt(List::size).toArray();
    long[] ids = all.stream().mapToLong(Mutation::id).toArray();
    List<Metadata> listed = all.stream().map(replacedBy(batches)).toList();
    @Nullable String[] owners = listed.stream().map(Metadata::owner).toArray(String[]::new);
    long[] sizes = listed.stream().mapToLong(Metadata::size).toArray();
    boolean shared = batches.size() > 1;
    fence.requireSettled(ids, shared);
    long[] stale =
        waits.write(
            ids,
            shared,
            (lease, call, lockTimeout) -> {
              lease.allow(ids.length, Math.max(0, Arrays.stream(sizes).sum()));
              return lease.queryRow(
                  ERASE,
                  row -> SqlArrays.longs(row, 1),
                  call,
                  lockTimeout,
                  batchSizes,
                  ids,
                  owners,
                  all.get(0).expectsExpired());
            });
    if (stale.length == 0) {
      vacuum.replaced(sizes);
    }
    return new Result(stale, new long[0]);
  }

  private static Lifetime lifetimeOf(Mutation mutation) {
    return mutation instanceof Mutation.Update update ? update.lifetime() : Lifetime.unchanged();
  }

  private Result applyAll(List<List<Mutation>> batches, @Nullable Publisher own) {
    Function<Mutation, Metadata> replaced = replacedBy(batches);
    UsageChanges usage = new UsageChanges();
    int[] batchSizes = new int[batches.size()];
    int count = 0;
    for (int i = 0; i < batchSizes.length; i++) {
      usage.addBatch(batches.get(i), replaced);
      batchSizes[i] = batches.get(i).size();
      count += batchSizes[i];
    }
    boolean shared = batches.size() > 1;
    long[] ids = new long[count];
    long[] versions = new long[count];
    byte[][] expected = new byte[count][];
    @Nullable String[] owners = new String[count];
    long[] oldSizes = new long[count];
    WriteBuffer buffer = new WriteBuffer(count);
    int next = 0;
    for (List<Mutation> batch : batches) {
      for (Mutation mutation : batch) {
        Metadata old = replaced.apply(mutation);
        ids[next] = mutation.id();
        owners[next] = old.owner();
        oldSizes[next] = old.size();
        versions[next] = mutation.expected().version();
        expected[next++] = mutation.expected().witness();
        if (mutation instanceof Mutation.Update update) {
          buffer.add(update.witness(), update.payload());
        } else {
          buffer.addDeletion();
        }
      }
    }
    Extras extras =
        new Extras(
            Charges.arguments(owners, usage),
            Lifetimes.encode(batches.stream().flatMap(List::stream).map(Writes::lifetimeOf)),
            Principals.encode(
                batches.stream().flatMap(List::stream).map(Mutation::principal), owners));
    fence.requireSettled(ids, shared);
    // If a resource changes hands and then changes back, the routine skips its row but finds
    // nothing stale. It reports that as a serialization failure, and is simply run again.
    Result result =
        waits.write(
            ids,
            shared,
            (lease, call, lockTimeout) ->
                repeatAfter(
                    Failures.SERIALIZATION_FAILURE,
                    lease,
                    attempt ->
                        callRoutine(
                            lease,
                            REPLACE,
                            List.of(
                                call,
                                lockTimeout,
                                own == null ? NO_SERVER : fence.server(),
                                fence.epoch(),
                                own == null ? "" : own.position(),
                                batchSizes,
                                ids,
                                versions,
                                expected,
                                oldSizes),
                            buffer,
                            extras,
                            Result::read)));
    if (result.stale().isEmpty()) {
      vacuum.replaced(oldSizes);
    }
    return result;
  }
}

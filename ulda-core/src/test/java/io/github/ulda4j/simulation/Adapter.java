package io.github.ulda4j.simulation;

import io.github.ulda4j.CloseReason;
import io.github.ulda4j.ErrorCode;
import io.github.ulda4j.Lifetime;
import io.github.ulda4j.internal.protocol.ProtocolLimits;
import io.github.ulda4j.storage.ChangeFeed;
import io.github.ulda4j.storage.ExpiryStorage;
import io.github.ulda4j.storage.GroupCommitStorage;
import io.github.ulda4j.storage.Mutation;
import io.github.ulda4j.storage.NewResource;
import io.github.ulda4j.storage.OwnershipStorage;
import io.github.ulda4j.storage.PiecewiseStorage;
import io.github.ulda4j.storage.ReadResult;
import io.github.ulda4j.storage.Resource;
import io.github.ulda4j.storage.StorageException;
import io.github.ulda4j.storage.StoredWitness;
import java.io.IOException;
import java.io.OutputStream;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;

/**
 * One server's way to the {@link Database}, with every failure that the contract allows. A call
 * takes effect in an instant; the time that it takes lies between the steps of its worker.
 */
class Adapter implements PiecewiseStorage, ExpiryStorage {
  private final Server server;
  private final World world;
  private final Database database;
  private final Set<StoredWitness> lookedUp = Collections.newSetFromMap(new IdentityHashMap<>());

  private Adapter(Server server) {
    this.server = server;
    this.world = server.world;
    this.database = server.database;
  }

  static Adapter of(Server server) {
    return server.world.scenario.groupsCommits ? new Grouping(server) : new Adapter(server);
  }

  @Override
  public ReadResult read(long[] ids, long maxBytes) {
    List<Resource> rows =
        lookUp(
            ids,
            v ->
                new Resource(
                    v.id(),
                    v.witness().bytes(),
                    v.payload(),
                    database.storedNumber(v),
                    database.owners.of(v.id())));
    long[] sizes =
        rows.stream()
            .mapToLong(row -> row == null ? ReadResult.Sizes.ABSENT : row.payload().length)
            .toArray();
    if (Arrays.stream(sizes).filter(size -> size > 0).sum() <= maxBytes) {
      if (sizes.length == 1 && sizes[0] > ProtocolLimits.MAX_FRAGMENT) {
        server.arrivals.noteLargePayloadLoaded(ids[0]);
      }
      return new ReadResult.Rows(rows);
    }
    world.note(Milestone.READ_OVERFLOWED_ITS_BOUND);
    return new ReadResult.Sizes(sizes);
  }

  @Override
  public StoredWitness readInPieces(long id, OutputStream payload) throws IOException {
    world.check(readsInPieces(), Rule.STORAGE_IS_CALLED_AS_AGREED, server);
    StoredWitness stored = readWitnesses(new long[] {id}).get(0);
    if (stored != null) {
      server.arrivals.noteLargePayloadLoaded(id);
      byte[] bytes = database.current(id).payload();
      int half = bytes.length / 2;
      payload.write(bytes, 0, half);
      // The storage may fail halfway, too.
      beginLookup(new long[] {id});
      payload.write(bytes, half, bytes.length - half);
      world.note(Milestone.READ_IN_PIECES);
    }
    return stored;
  }

  @Override
  public boolean readsInPieces() {
    return world.scenario.readsInPieces;
  }

  @Override
  public List<StoredWitness> readWitnesses(long[] ids) {
    List<StoredWitness> found = lookUp(ids, v -> database.lookUp(v.id()));
    lookedUp.addAll(found);
    return found;
  }

  private <T> List<T> lookUp(long[] ids, Function<Version, T> toRow) {
    if (!server.isAdministered) {
      beginLookup(ids);
    }
    List<T> rows = new ArrayList<>();
    for (long id : ids) {
      Version current = database.live(id);
      rows.add(current == null ? null : toRow.apply(current));
    }
    world.trace(server, "looks up", Arrays.toString(ids));
    return rows;
  }

  private void beginLookup(long[] ids) {
    server.threads.checkOn(Threads.Kind.STORAGE);
    world.check(
        ids.length > 0 && Arrays.stream(ids).distinct().count() == ids.length,
        Rule.STORAGE_IS_CALLED_AS_AGREED,
        server);
    if (world.strikes(Fault.READ_FAILS)) {
      server.arrivals.excuse(ids, ErrorCode.STORAGE_ERROR);
      throw world.dice.oneIn(2) ? new Injected() : StorageException.unavailable("injected");
    }
  }

  @Override
  public long[] create(List<NewResource> batch) {
    List<Op> ops = server.arrivals.creatorsOf(batch);
    write(ops, () -> database.create(ops, batch));
    return ops.stream().flatMap(op -> op.written.stream()).mapToLong(Version::id).toArray();
  }

  @Override
  public boolean apply(List<Mutation> batch) {
    return applyGroup(List.of(batch))[0];
  }

  public boolean[] applyGroup(List<List<Mutation>> batches) {
    if (server.isAdministered) {
      return database.compareAndSet(batches.stream().map(Op::erasure).toList(), batches);
    }
    if (batches.get(0).get(0).expectsExpired()) {
      return sweep(batches);
    }
    List<Op> ops = batches.stream().map(server.arrivals::authorOf).toList();
    boolean[] applied = new boolean[ops.size()];
    write(
        ops,
        () -> {
          boolean[] outcomes = database.compareAndSet(ops, batches);
          for (int i = 0; i < applied.length; i++) {
            applied[i] = outcomes[i];
            if (!lookedUp.contains(batches.get(i).get(0).expected())) {
              world.note(
                  applied[i]
                      ? Milestone.WRITTEN_WITHOUT_A_LOOKUP
                      : Milestone.GUESSED_WITNESS_WAS_STALE);
            }
          }
        });
    return applied;
  }

  private boolean[] sweep(List<List<Mutation>> batches) {
    server.threads.checkOn(Threads.Kind.STORAGE);
    if (world.strikes(Fault.WRITE_FINDS_NO_ROOM)) {
      throw StorageException.full("injected");
    }
    boolean[] applied = database.compareAndSet(batches.stream().map(Op::erasure).toList(), batches);
    if (!applied[0]) {
      world.note(Milestone.SWEEP_WAS_STALE);
    }
    if (world.strikes(Fault.WRITE_FAILS_AFTER_COMMIT)) {
      throw unknownOutcome(List.of());
    }
    return applied;
  }

  @Override
  public Optional<ExpiryStorage> expiry() {
    return world.scenario.expires ? Optional.of(this) : Optional.empty();
  }

  @Override
  public Due due(int limit) {
    if (!server.isAdministered && world.strikes(Fault.READ_FAILS)) {
      throw StorageException.unavailable("injected");
    }
    return database.lifetimes.due(limit);
  }

  @Override
  public int setLifetime(long[] ids, Lifetime lifetime) {
    throw new UnsupportedOperationException();
  }

  private void write(List<Op> ops, Runnable commit) {
    server.threads.checkOn(Threads.Kind.STORAGE);
    boolean alone = ops.size() == 1;
    if (!alone) {
      world.check(this instanceof Grouping, Rule.STORAGE_IS_CALLED_AS_AGREED, server);
      world.note(Milestone.WRITES_GROUPED);
    }
    ops.forEach(server.arrivals::checkMayWrite);
    if (world.strikes(Fault.WRITE_FINDS_NO_DATABASE)) {
      ops.forEach(op -> op.excuses.add(ErrorCode.STORAGE_ERROR));
      throw StorageException.unavailable("injected");
    }
    // After these two, the members of a group must be tried alone, and so have no excuse yet.
    if (world.strikes(Fault.WRITE_FINDS_NO_ROOM)) {
      if (alone) {
        ops.get(0).excuses.add(ErrorCode.TOO_LARGE);
      }
      throw StorageException.full("injected");
    }
    if (world.strikes(Fault.WRITE_IS_ROLLED_BACK)) {
      if (alone) {
        abandon(ops);
      }
      throw StorageException.rolledBack("injected");
    }
    if (world.strikes(Fault.WRITE_FAILS_BEFORE_COMMIT)) {
      throw unknownOutcome(ops);
    }
    // Only a feed can tell the server of a commit that follows the end of its call.
    if (world.scenario.hasFeed && world.strikes(Fault.WRITE_COMMITS_LATE)) {
      world.within(20, () -> commitLate(ops, commit));
      throw unknownOutcome(ops);
    }
    try {
      commit.run();
    } catch (StorageException overQuota) {
      world.note(Milestone.WRITE_OVER_QUOTA);
      if (alone) {
        ops.get(0).excuses.add(ErrorCode.TOO_LARGE);
      }
      throw overQuota;
    }
    if (world.strikes(Fault.WRITE_FAILS_AFTER_COMMIT)) {
      throw unknownOutcome(ops);
    }
  }

  private void commitLate(List<Op> ops, Runnable commit) {
    try {
      commit.run();
    } catch (StorageException overQuota) {
      world.note(Milestone.WRITE_OVER_QUOTA);
    }
    ops.stream()
        .filter(op -> op.written != null)
        .forEach(op -> world.note(Milestone.COMMITTED_LATE));
  }

  private RuntimeException unknownOutcome(List<Op> ops) {
    abandon(ops);
    return world.dice.oneIn(2) ? new Injected() : StorageException.unknown("injected");
  }

  private void abandon(List<Op> ops) {
    ops.forEach(op -> op.unanswerable = true);
    server.causesToClose.add(CloseReason.UNKNOWN_OUTCOME);
  }

  @Override
  public int maxConcurrency() {
    return world.scenario.storageConcurrency;
  }

  @Override
  public Optional<OwnershipStorage> ownership() {
    return world.scenario.hasOwners() ? Optional.of(new OwnedStorage(database)) : Optional.empty();
  }

  @Override
  public Optional<ChangeFeed> openFeed(ChangeFeed.Listener listener) {
    if (!world.scenario.hasFeed) {
      return Optional.empty();
    }
    Feed feed = new Feed(server, listener);
    database.attach(feed);
    return Optional.of(feed);
  }

  private static final class Grouping extends Adapter implements GroupCommitStorage {
    Grouping(Server server) {
      super(server);
    }
  }
}

package io.github.ulda4j.testkit;

import io.github.ulda4j.storage.ChangeFeed;
import io.github.ulda4j.storage.ExpiryStorage;
import io.github.ulda4j.storage.GroupCommitStorage;
import io.github.ulda4j.storage.JournalStorage;
import io.github.ulda4j.storage.Mutation;
import io.github.ulda4j.storage.NewResource;
import io.github.ulda4j.storage.OwnershipStorage;
import io.github.ulda4j.storage.PiecewiseStorage;
import io.github.ulda4j.storage.ReadResult;
import io.github.ulda4j.storage.StorageAdapter;
import io.github.ulda4j.storage.StoredWitness;
import java.io.OutputStream;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * Wraps an adapter so that a test can fail, hold and count its calls. It has group commit, reads in
 * pieces and a feed exactly if the wrapped adapter does.
 *
 * <pre>{@code
 * FaultyStorage storage = FaultyStorage.wrap(new InMemoryStorage());
 * storage.after(Call.APPLY).failOnce(new IOException("the reply was lost"));
 *
 * try (Fault held = storage.before(Call.READ).hold()) {
 *   reply = client.send(Command.read(id));
 *   held.awaitHits(1);
 *   // The read is now stuck in storage.
 * }
 * }</pre>
 */
public sealed class FaultyStorage implements PiecewiseStorage {
  /** A kind of storage call. */
  public enum Call {
    /** {@link StorageAdapter#read} or {@link PiecewiseStorage#readInPieces}. */
    READ,
    /**
     * {@link StorageAdapter#readWitnesses}. The server may skip this call for records that it has
     * just updated.
     */
    READ_WITNESSES,
    /** {@link StorageAdapter#create}. */
    CREATE,
    /** {@link StorageAdapter#apply} or {@link GroupCommitStorage#applyGroup}. */
    APPLY
  }

  private final StorageAdapter delegate;
  private final List<Fault> faults = new CopyOnWriteArrayList<>();
  private final Map<Call, Integer> counts = new ConcurrentHashMap<>();

  private FaultyStorage(StorageAdapter delegate) {
    this.delegate = delegate;
  }

  /**
   * Wraps an adapter, with no fault yet.
   *
   * @param delegate the adapter that does the work
   * @return the wrapper, whose {@link #close()} closes the adapter
   */
  public static FaultyStorage wrap(StorageAdapter delegate) {
    return delegate instanceof GroupCommitStorage grouping && grouping.commitsGroups()
        ? new Grouping(grouping)
        : new FaultyStorage(delegate);
  }

  /**
   * Chooses the moment before a call reaches the wrapped adapter.
   *
   * @param call the kind of call
   * @return the place for a fault
   */
  public Point before(Call call) {
    return new Point(call, false);
  }

  /**
   * Chooses the moment after a call has taken effect, and before it returns.
   *
   * @param call the kind of call
   * @return the place for a fault
   */
  public Point after(Call call) {
    return new Point(call, true);
  }

  /**
   * Counts the calls that have begun, whatever became of them.
   *
   * @param call the kind of call
   * @return how many there were
   */
  public int calls(Call call) {
    return counts.getOrDefault(call, 0);
  }

  /** A moment in a kind of call. Of several faults there, a call meets the oldest that is left. */
  public final class Point {
    private final Call call;
    private final boolean after;

    private Point(Call call, boolean after) {
      this.call = call;
      this.after = after;
    }

    /**
     * Fails every call until the fault is closed.
     *
     * @param failure what they throw
     * @return the fault
     */
    public Fault fail(Exception failure) {
      return new Fault(this, Integer.MAX_VALUE, failure);
    }

    /**
     * Fails the next call.
     *
     * @param failure what it throws
     * @return the fault
     */
    public Fault failOnce(Exception failure) {
      return new Fault(this, 1, failure);
    }

    /**
     * Holds every call until the fault is closed.
     *
     * @return the fault
     */
    public Fault hold() {
      return new Fault(this, Integer.MAX_VALUE, null);
    }

    /**
     * Holds the next call until the fault is closed, and lets later ones pass.
     *
     * @return the fault
     */
    public Fault holdOnce() {
      return new Fault(this, 1, null);
    }
  }

  /** A failure or a hold that is in force. */
  public final class Fault implements AutoCloseable {
    private final Point point;
    private final int maxHits;
    private final @Nullable Exception failure;
    private final AtomicInteger hits = new AtomicInteger();
    private final CountDownLatch closed = new CountDownLatch(1);

    private Fault(Point point, int maxHits, @Nullable Exception failure) {
      this.point = point;
      this.maxHits = maxHits;
      this.failure = failure;
      faults.add(this);
    }

    /**
     * Waits until calls have been failed or are held.
     *
     * @param count how many, in all
     * @throws AssertionError if that takes 30 seconds
     */
    public void awaitHits(int count) {
      if (!Waits.until(Waits.PATIENCE, () -> hits.get() >= count)) {
        throw new AssertionError(hits + " of " + count + " " + point.call + " calls met the fault");
      }
    }

    /** Ends the fault, and lets the calls that it holds go on. */
    @Override
    public void close() {
      faults.remove(this);
      closed.countDown();
    }

    private boolean claims(Call call, boolean after) {
      return point.call == call
          && point.after == after
          && hits.getAndUpdate(n -> Math.min(n + 1, maxHits)) < maxHits;
    }
  }

  final <T> T intercept(Call call, Callable<T> work) throws Exception {
    counts.merge(call, 1, Integer::sum);
    pass(call, false);
    T result = work.call();
    pass(call, true);
    return result;
  }

  private void pass(Call call, boolean after) throws Exception {
    for (Fault fault : faults) {
      if (fault.claims(call, after)) {
        if (fault.failure != null) {
          throw fault.failure;
        }
        fault.closed.await();
        return;
      }
    }
  }

  @Override
  public ReadResult read(long[] ids, long maxBytes) throws Exception {
    return intercept(Call.READ, () -> delegate.read(ids, maxBytes));
  }

  @Override
  public @Nullable StoredWitness readInPieces(long id, OutputStream payload) throws Exception {
    PiecewiseStorage piecewise = (PiecewiseStorage) delegate;
    return intercept(Call.READ, () -> Optional.ofNullable(piecewise.readInPieces(id, payload)))
        .orElse(null);
  }

  @Override
  public boolean readsInPieces() {
    return delegate instanceof PiecewiseStorage piecewise && piecewise.readsInPieces();
  }

  @Override
  public List<@Nullable StoredWitness> readWitnesses(long[] ids) throws Exception {
    return intercept(Call.READ_WITNESSES, () -> delegate.readWitnesses(ids));
  }

  @Override
  public long[] create(List<NewResource> batch) throws Exception {
    return intercept(Call.CREATE, () -> delegate.create(batch));
  }

  @Override
  public boolean apply(List<Mutation> batch) throws Exception {
    return intercept(Call.APPLY, () -> delegate.apply(batch));
  }

  @Override
  public int maxConcurrency() {
    return delegate.maxConcurrency();
  }

  @Override
  public long maxRecordBytes() {
    return delegate.maxRecordBytes();
  }

  /** Asks the wrapped adapter, as a call of the kind {@link Call#READ_WITNESSES}. */
  @Override
  public void checkReady() throws Exception {
    intercept(
        Call.READ_WITNESSES,
        () -> {
          delegate.checkReady();
          return true;
        });
  }

  @Override
  public Optional<OwnershipStorage> ownership() {
    return delegate.ownership();
  }

  @Override
  public Optional<ExpiryStorage> expiry() {
    return delegate.expiry();
  }

  @Override
  public Optional<JournalStorage> journal() {
    return delegate.journal();
  }

  @Override
  public Optional<ChangeFeed> openFeed(ChangeFeed.Listener listener) throws Exception {
    return delegate.openFeed(listener);
  }

  /** Ends every fault, and closes the wrapped adapter. */
  @Override
  public void close() {
    faults.forEach(Fault::close);
    delegate.close();
  }

  private static final class Grouping extends FaultyStorage implements GroupCommitStorage {
    private final GroupCommitStorage grouping;

    Grouping(GroupCommitStorage grouping) {
      super(grouping);
      this.grouping = grouping;
    }

    @Override
    public boolean[] applyGroup(List<List<Mutation>> batches) throws Exception {
      return intercept(Call.APPLY, () -> grouping.applyGroup(batches));
    }
  }
}

package io.github.ulda4j.storage;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.util.Objects.requireNonNull;

import java.io.OutputStream;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The base of a decorator. It passes every call on, so the decorator keeps all that its delegate
 * can do, such as group commit and the change feed.
 *
 * <p>Every update and delete goes through {@link #applyGroup}, so that is the method to override. A
 * decorator that changes payloads extends {@link TransformingStorageAdapter}, which also covers the
 * change feed, exports and imports.
 *
 * <p>A decorator that overrides {@link #read} sees every payload there, however large, unless it
 * overrides {@link #readInPieces} too.
 */
public abstract class ForwardingStorageAdapter implements GroupCommitStorage, PiecewiseStorage {
  final StorageAdapter delegate;

  /** A record that exists only here, to show whether a subclass changes what it reads. */
  private final Resource sample =
      new Resource(ResourceIds.random(), new byte[1], "as a client wrote it".getBytes(US_ASCII));

  /** Wraps an adapter, which {@link #close} closes. */
  protected ForwardingStorageAdapter(StorageAdapter delegate) {
    this.delegate = requireNonNull(delegate, "delegate");
  }

  @Override
  public ReadResult read(long[] ids, long maxBytes) throws Exception {
    if (ids.length == 1 && ids[0] == sample.id()) {
      return new ReadResult.Rows(List.of(sample.withPayload(sample.payload().clone())));
    }
    return delegate.read(ids, maxBytes);
  }

  @Override
  public @Nullable StoredWitness readInPieces(long id, OutputStream payload) throws Exception {
    return ((PiecewiseStorage) delegate).readInPieces(id, payload);
  }

  /**
   * Says no if reading in pieces would bypass an override of {@link #read}, which may change
   * payloads. Any other decorator keeps reading in pieces, so a large record stays off the heap.
   */
  @Override
  public boolean readsInPieces() {
    return delegate instanceof PiecewiseStorage piecewise
        && piecewise.readsInPieces()
        && declarerOf("read", long[].class, long.class)
            .isAssignableFrom(declarerOf("readInPieces", long.class, OutputStream.class));
  }

  private Class<?> declarerOf(String method, Class<?>... parameters) {
    try {
      return getClass().getMethod(method, parameters).getDeclaringClass();
    } catch (NoSuchMethodException impossible) {
      throw new LinkageError(method, impossible);
    }
  }

  @Override
  public List<@Nullable StoredWitness> readWitnesses(long[] ids) throws Exception {
    return delegate.readWitnesses(ids);
  }

  @Override
  public long[] create(List<NewResource> batch) throws Exception {
    return delegate.create(batch);
  }

  /** Calls {@link #applyGroup}. It is final, because a group would bypass an override. */
  @Override
  public final boolean apply(List<Mutation> batch) throws Exception {
    return applyGroup(List.of(batch))[0];
  }

  /** If the delegate has no group commit, the server passes one batch at a time. */
  @Override
  public boolean[] applyGroup(List<List<Mutation>> batches) throws Exception {
    return delegate instanceof GroupCommitStorage grouping
        ? grouping.applyGroup(batches)
        : applyEach(batches);
  }

  final boolean[] applyEach(List<List<Mutation>> batches) throws Exception {
    boolean[] applied = new boolean[batches.size()];
    boolean hasWritten = false;
    for (int i = 0; i < applied.length; i++) {
      try {
        applied[i] = delegate.apply(batches.get(i));
      } catch (StorageException e) {
        // The exception may say that nothing was written, which is no longer true of the group.
        throw hasWritten ? StorageException.unknown("a part of a group was written", e) : e;
      }
      hasWritten |= applied[i];
    }
    return applied;
  }

  @Override
  public boolean commitsGroups() {
    return delegate instanceof GroupCommitStorage grouping && grouping.commitsGroups();
  }

  @Override
  public int maxConcurrency() {
    return delegate.maxConcurrency();
  }

  @Override
  public long maxRecordBytes() {
    return delegate.maxRecordBytes();
  }

  @Override
  public void checkReady() throws Exception {
    delegate.checkReady();
  }

  @Override
  public Optional<JournalStorage> journal() {
    return delegate.journal();
  }

  @Override
  public Optional<ChangeFeed> openFeed(ChangeFeed.Listener listener) throws Exception {
    return delegate.openFeed(listener);
  }

  @Override
  public Optional<ExpiryStorage> expiry() {
    return delegate.expiry();
  }

  /** An import stores payloads as they come, so it fails if {@link #read} would change them. */
  @Override
  public Optional<OwnershipStorage> ownership() {
    return delegate
        .ownership()
        .map(
            owned ->
                new ForwardingOwnership(owned) {
                  @Override
                  public void importAll(Source source) throws Exception {
                    requireUnchangedPayloads();
                    super.importAll(source);
                  }
                });
  }

  private void requireUnchangedPayloads() {
    Exception failure = null;
    try {
      if (read(new long[] {sample.id()}, Integer.MAX_VALUE) instanceof ReadResult.Rows rows
          && rows.resources().get(0) != null
          && Arrays.equals(requireNonNull(rows.resources().get(0)).payload(), sample.payload())) {
        return;
      }
    } catch (Exception undecodable) {
      failure = undecodable;
    }
    throw StorageException.unavailable(
        "nothing was imported: "
            + getClass().getName()
            + " does not read payloads as they are stored. Import its own exports into the adapter"
            + " that it wraps, or have it extend TransformingStorageAdapter",
        failure);
  }

  @Override
  public void close() {
    delegate.close();
  }
}

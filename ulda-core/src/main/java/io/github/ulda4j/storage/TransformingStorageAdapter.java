package io.github.ulda4j.storage;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The base of a decorator that stores payloads in another form, such as encrypted once more. Every
 * payload passes through {@link #encode} or {@link #decode}: in writes, reads, the change feed,
 * exports and imports. An export thus holds what clients wrote, and suits any other storage.
 *
 * <p>Usage and quotas count the stored bytes. A large payload is read whole, never in pieces. If
 * encoding adds bytes, override {@link #maxRecordBytes} to take them off.
 */
public abstract class TransformingStorageAdapter extends ForwardingStorageAdapter {
  /** Wraps an adapter, which {@link #close} closes. */
  protected TransformingStorageAdapter(StorageAdapter delegate) {
    super(delegate);
  }

  /** Returns what to store for a client's payload. It must not change the array that it gets. */
  protected abstract byte[] encode(byte[] payload);

  /** Undoes {@link #encode}. It must not change the array that it gets. */
  protected abstract byte[] decode(byte[] stored);

  @Override
  public ReadResult read(long[] ids, long maxBytes) throws Exception {
    ReadResult stored = super.read(ids, maxBytes);
    if (!(stored instanceof ReadResult.Rows rows)) {
      return stored;
    }
    List<@Nullable Resource> decoded = new ArrayList<>(ids.length);
    rows.resources().forEach(row -> decoded.add(row == null ? null : decoded(row)));
    // Decoding may have made the payloads larger than the bound.
    long[] sizes =
        decoded.stream()
            .mapToLong(row -> row == null ? ReadResult.Sizes.ABSENT : row.payload().length)
            .toArray();
    return Arrays.stream(sizes).filter(size -> size > 0).sum() <= maxBytes
        ? new ReadResult.Rows(decoded)
        : new ReadResult.Sizes(sizes);
  }

  @Override
  public long[] create(List<NewResource> batch) throws Exception {
    return super.create(batch.stream().map(row -> row.withPayload(encode(row.payload()))).toList());
  }

  @Override
  public boolean[] applyGroup(List<List<Mutation>> batches) throws Exception {
    return super.applyGroup(
        batches.stream().map(batch -> batch.stream().map(this::encoded).toList()).toList());
  }

  @Override
  public Optional<ChangeFeed> openFeed(ChangeFeed.Listener listener) throws Exception {
    return super.openFeed(new DecodingListener(listener, this::decoded));
  }

  @Override
  public Optional<OwnershipStorage> ownership() {
    return delegate.ownership().map(TransformingOwnership::new);
  }

  private Mutation encoded(Mutation mutation) {
    return mutation instanceof Mutation.Update update
        ? update.withPayload(encode(update.payload()))
        : mutation;
  }

  private Resource encoded(Resource row) {
    return row.withPayload(encode(row.payload()));
  }

  private Resource decoded(Resource row) {
    return row.withPayload(decode(row.payload()));
  }

  private final class TransformingOwnership extends ForwardingOwnership {
    TransformingOwnership(OwnershipStorage stored) {
      super(stored);
    }

    @Override
    public void export(@Nullable String owner, Sink sink) throws Exception {
      super.export(owner, row -> sink.accept(row.withResource(decoded(row.resource()))));
    }

    @Override
    public void importAll(Source source) throws Exception {
      super.importAll(
          () -> {
            PortableRecord row = source.next();
            return row == null ? null : row.withResource(encoded(row.resource()));
          });
    }
  }
}

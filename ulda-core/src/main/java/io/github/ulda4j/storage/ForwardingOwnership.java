package io.github.ulda4j.storage;

import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Passes every call on, for a decorator that steps into exports or imports. */
abstract class ForwardingOwnership implements OwnershipStorage {
  private final OwnershipStorage delegate;

  ForwardingOwnership(OwnershipStorage delegate) {
    this.delegate = delegate;
  }

  @Override
  public List<OwnerUsage> usage(List<String> owners) throws Exception {
    return delegate.usage(owners);
  }

  @Override
  public List<OwnerUsage> listUsage(@Nullable String after, int limit) throws Exception {
    return delegate.listUsage(after, limit);
  }

  @Override
  public List<RecordInfo> listByOwner(@Nullable String owner, long afterId, int limit)
      throws Exception {
    return delegate.listByOwner(owner, afterId, limit);
  }

  @Override
  public List<RecordInfo> listByOwner(
      @Nullable String owner, long afterRank, long afterId, int limit) throws Exception {
    return delegate.listByOwner(owner, afterRank, afterId, limit);
  }

  @Override
  public List<RecordInfo> listByLastWrite(Instant afterTime, long afterId, int limit)
      throws Exception {
    return delegate.listByLastWrite(afterTime, afterId, limit);
  }

  @Override
  public long[] assign(long[] ids, String owner) throws Exception {
    return delegate.assign(ids, owner);
  }

  @Override
  public void revoke(String principalName) throws Exception {
    delegate.revoke(principalName);
  }

  @Override
  public void export(@Nullable String owner, Sink sink) throws Exception {
    delegate.export(owner, sink);
  }

  @Override
  public void importAll(Source source) throws Exception {
    delegate.importAll(source);
  }
}

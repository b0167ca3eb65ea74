package io.github.ulda4j.storage;

import java.util.List;
import java.util.function.UnaryOperator;
import org.slf4j.LoggerFactory;

/** Stands between a feed and its server, and decodes the records that the feed reports. */
record DecodingListener(ChangeFeed.Listener server, UnaryOperator<Resource> decoder)
    implements ChangeFeed.Listener {
  /** A commit that cannot be decoded counts as lost, so that no watcher misses it unawares. */
  @Override
  public void committed(List<Change> batch) {
    List<Change> decoded;
    try {
      decoded = batch.stream().map(this::decode).toList();
    } catch (RuntimeException failure) {
      LoggerFactory.getLogger("io.github.ulda4j")
          .error(
              "A payload from the change feed could not be decoded: {}",
              failure.getClass().getName());
      server.lost();
      return;
    }
    server.committed(decoded);
  }

  private Change decode(Change change) {
    return change instanceof Change.Updated updated
        ? new Change.Updated(decoder.apply(updated.resource()))
        : change;
  }

  @Override
  public long[] watched(long[] ids) {
    return server.watched(ids);
  }

  @Override
  public void lost() {
    server.lost();
  }

  @Override
  public void reassigned(long[] ids) {
    server.reassigned(ids);
  }

  @Override
  public void revoked(String principalName) {
    server.revoked(principalName);
  }

  @Override
  public void revocationsLost() {
    server.revocationsLost();
  }

  @Override
  public void recordsExpired() {
    server.recordsExpired();
  }

  @Override
  public boolean isOwn(List<Mutation> batch) {
    return server.isOwn(batch);
  }

  @Override
  public boolean hasWatchers() {
    return server.hasWatchers();
  }

  @Override
  public boolean hasConnections() {
    return server.hasConnections();
  }

  @Override
  public boolean hasPendingDeletion() {
    return server.hasPendingDeletion();
  }
}
